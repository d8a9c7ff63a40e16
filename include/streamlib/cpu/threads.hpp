#pragma once

#include <cstdint>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <streamlib/core/function_ref.hpp>
#include <streamlib/core/target.hpp>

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
  if (load == Load::even) {
#pragma omp parallel for schedule(static)
    for (std::int64_t index = 0; index < count; ++index) guarded(index);
  } else {
#pragma omp parallel for schedule(dynamic)
    for (std::int64_t index = 0; index < count; ++index) guarded(index);
  }
  if (error) std::rethrow_exception(error);
}

inline const bool has_openmp_team = (team = {[] { return omp_get_max_threads(); }, run_on_openmp}, true);
#endif

}  // namespace streamlib::detail::cpu
