#pragma once

#include <cstdint>
#include <cstdlib>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <streamlib/core/float_modes.hpp>
#include <streamlib/core/forks.hpp>
#include <streamlib/core/host_limits.hpp>

namespace streamlib::detail::cpu {

/// One of many jobs, and the number of the thread that runs it.
using Job = FunctionRef<void(std::int64_t index, int thread)>;

/// Even jobs keep their thread from launch to launch, and with it their cache. Uneven ones go to whoever is free.
enum class Load { even, uneven };

/// The threads. A program has them if any of its translation units is built with OpenMP.
struct Team {
  int (*size)() = [] { return 1; };
  void (*run)(std::int64_t count, Load load, Job job) = nullptr;
};
inline constinit Team team;

inline void parallel_for(std::int64_t count, Load load, Job job, bool is_worth_threads = true) {
  if (is_worth_threads && count > 1 && team.size() > 1) return team.run(count, load, job);
  for (std::int64_t index = 0; index < count; ++index) job(index, 0);
}

#ifdef _OPENMP
/// OpenMP's default counts the cores that the process may run on, but not its quota of their time.
inline int openmp_team_size() {
  static const int cores = omp_get_num_procs();
  static const std::int64_t quota = std::getenv("OMP_NUM_THREADS") != nullptr ? cores : GroupLimits().cores;
  const int wanted = omp_get_max_threads();
  return fork_depth > 0 ? 1 : wanted == cores ? static_cast<int>(least(cores, quota)) : wanted;
}

inline void run_on_openmp(std::int64_t count, Load load, Job job) {
  std::exception_ptr error;
  const auto guarded = [&](std::int64_t index) {
    try {
      job(index, omp_get_thread_num());
    } catch (...) {
#pragma omp critical(streamlib_error)
      error = std::current_exception();
    }
  };
#pragma omp parallel num_threads(openmp_team_size())
  {
    const DefaultFloatModes modes;
    if (load == Load::even) {
#pragma omp for schedule(static) nowait
      for (std::int64_t index = 0; index < count; ++index) guarded(index);
    } else {
#pragma omp for schedule(dynamic) nowait
      for (std::int64_t index = 0; index < count; ++index) guarded(index);
    }
  }
  if (error) std::rethrow_exception(error);
}

inline const bool has_openmp_team = (team = {openmp_team_size, run_on_openmp}, true);
#endif

}  // namespace streamlib::detail::cpu
