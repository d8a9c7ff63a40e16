#pragma once

#include <streamlib/cpu/sweep.hpp>
#include <streamlib/plan/fold.hpp>

namespace streamlib::detail::cpu {

STREAMLIB_ENTRY void run_fold(Backend& backend, const FoldCode& code, const FoldPass& whole, const Launch& launch) {
  const auto cut = [](FoldPass& pass) {
    pass.piece_size = reads_along_blocks(pass) ? cpu_piece_size : least_piece_size;
  };
  const auto run = [&](const FoldPass& pass) {
    const PassRunner runner = pass.is_scan ? (pass.is_exclusive ? code.exclusive_scan : code.inclusive_scan)
                                           : (pass.is_bare ? code.fold_bare : code.fold);
    const std::int64_t work = least(pass.piece_size, pass.block.size()) * most(4, code.operation.program.traits.cost);
    const int threads = pass.tasks() * work >= least_parallel_work ? team.size() : 1;
    const std::int64_t per_job = divide_up(pass.tasks(), threads);
    FirstFault first_fault(launch);
    parallel_for(divide_up(pass.tasks(), per_job), Load::even, [&](std::int64_t job, int) {
      Outcome outcome;
      runner(pass, job * per_job, least(pass.tasks(), (job + 1) * per_job), launch.arguments[0].value, outcome);
      first_fault.offer(outcome.fault, job);
    });
  };
  fold_in_passes(backend, code.operation, whole, cut, run);
}

}  // namespace streamlib::detail::cpu
