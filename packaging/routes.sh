# shellcheck shell=bash
# Sourced by the scripts that use streamlib as a consumer would, in a folder outside the checkout.
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CACHE_HOME=$scratch/cache STREAMLIB_DEVICE=opencl OMP_WAIT_POLICY=passive

# Builds and runs the project packaging/consumers/<name> in the current folder; the other arguments go to CMake.
consume() {
  cp "$checkout/examples/hot_edge.cpp" app.cpp
  cp "$checkout/packaging/consumers/$1"/* .
  cmake -S . -B build -G Ninja "${@:2}"
  cmake --build build
  build/app
}

# Calls each named function in an empty folder, $jobs at a time, and shows the output of those that fail.
run_routes() {
  local route status=0
  for route; do
    while (($(jobs -rp | wc -l) >= jobs)); do wait -n || true; done
    mkdir "$scratch/$route"
    (
      cd "$scratch/$route"
      set -x
      "$route"
      touch passed
    ) &>"$scratch/$route.log" &
  done
  wait
  for route; do
    if [[ -e $scratch/$route/passed ]]; then
      echo "ok      $route"
    else
      cat "$scratch/$route.log"
      echo "FAILED  $route"
      status=1
    fi
  done
  return $status
}
