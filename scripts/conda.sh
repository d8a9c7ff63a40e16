# shellcheck shell=bash
# conda_prefix <name> <package>... installs from conda-forge what Debian 12 lacks, once, and prints where it is.
conda_prefix() {
  local prefix=$PWD/build/tools/$1
  if [[ ! -e $prefix/.complete ]]; then
    command -v micromamba >/dev/null || { echo "$0 needs micromamba, to install: ${*:2}" >&2 && exit 1; }
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${@:2}" >&2 || exit 1
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}
