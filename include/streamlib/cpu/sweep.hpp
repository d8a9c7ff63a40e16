#pragma once

#include <cstring>
#include <mutex>
#include <vector>

#include <streamlib/cpu/task.hpp>
#include <streamlib/cpu/threads.hpp>
#include <streamlib/plan/chunks.hpp>

namespace streamlib::detail::cpu {

inline Access access_to(const Parameter& parameter, const LaunchArgument& argument) {
  if (parameter.role != Role::value || parameter.is_on_device) return {argument.placement, parameter.element_size};
  return {Placement{const_cast<void*>(argument.value)}, parameter.element_size};
}

/// Below this many instructions, waking threads costs more than it saves.
inline constexpr std::int64_t least_parallel_work = 1 << 17;

inline Chunks chunks_for(const Program& program, const Box& domain) {
  const std::int64_t cost = most(4, program.traits.cost);
  const bool is_large = domain.size() > (64 << 13) && !program.traits.has_loops;
  return {domain, is_large ? 1 << 13 : most(16, least(1 << 12, (program.traits.has_loops ? 1 << 16 : 1 << 18) / cost))};
}

/// Keeps the fault of the earliest job, whichever thread meets one first.
class FirstFault {
 public:
  explicit FirstFault(const Launch& launch) : record_(static_cast<Fault*>(launch.fault_record)) {}

  void offer(const Fault& fault, std::int64_t job) {
    if (fault.is_set == 0) return;
    const std::lock_guard lock(mutex_);
    if (job < earliest_) earliest_ = job, *record_ = fault;
  }

 private:
  Fault* record_;
  std::mutex mutex_;
  std::int64_t earliest_ = max_count;
};

/// Folds the chunks' totals pairwise, which keeps long sums accurate, and delivers the results.
inline void deliver_reductions(const Program& program, const Code& code, const Launch& launch,
                               std::vector<std::uint64_t>& totals) {
  const std::size_t count = code.accumulators.size();
  for (std::size_t k = 0; k < count; ++k) {
    const Accumulator& accumulator = code.accumulators[k];
    for (std::size_t gap = count; gap < totals.size(); gap *= 2)
      for (std::size_t i = k; i + gap < totals.size(); i += 2 * gap)
        totals[i] = accumulator.fold(totals[i], totals[i + gap]);
    const LaunchArgument& argument = launch.arguments[accumulator.argument];
    const Access to(argument.result != nullptr ? Placement{argument.result} : argument.placement,
                    program.parameters[accumulator.argument].element_size);
    if (to.memory != nullptr) std::memcpy(to.memory + to.start + accumulator.field, &totals[k], accumulator.size);
  }
}

/// Appends the chunks' pushes in order. No stream grows unless all of them can.
STREAMLIB_COLD inline void deliver_pushes(const Program& program, const Launch& launch,
                                          const std::vector<std::vector<std::byte>>& pushed) {
  const int arguments = program.parameter_count;
  const std::int64_t chunks = std::ssize(pushed) / arguments;
  std::vector<std::int64_t> counts(arguments), starts(chunks + 1);
  for (int i = 0; i < arguments; ++i) {
    if (program.parameters[i].role != Role::append) continue;
    const int size = program.parameters[i].element_size;
    for (std::int64_t chunk = 0; chunk < chunks; ++chunk)
      starts[chunk + 1] = starts[chunk] + std::ssize(pushed[chunk * arguments + i]);
    counts[i] = starts[chunks] / size;
    const Access to(launch.arguments[i].append->reserve(counts[i]), size);
    const auto copy = [&](std::int64_t chunk, int) {
      const std::vector<std::byte>& bytes = pushed[chunk * arguments + i];
      if (!bytes.empty()) std::memcpy(to.memory + to.start + starts[chunk], bytes.data(), bytes.size());
    };
    parallel_for(chunks, Load::even, copy, starts[chunks] > least_parallel_work);
  }
  for (int i = 0; i < arguments; ++i)
    if (counts[i] != 0) launch.arguments[i].append->commit(counts[i]);
}

/// Runs one launch over a domain that is not empty.
inline void sweep(const Program& program, const Code& code, const Launch& launch) {
  std::vector<Access> accesses;
  accesses.reserve(program.parameter_count);
  for (int i = 0; i < program.parameter_count; ++i)
    accesses.push_back(access_to(program.parameters[i], launch.arguments[i]));
  const Task task{accesses.data(), launch.step};

  const Chunks chunks = chunks_for(program, launch.domain);
  std::vector<std::uint64_t> totals(chunks.count() * code.accumulators.size());
  std::vector<std::vector<std::byte>> pushed(program.has(Role::append) ? chunks.count() * program.parameter_count : 0);
  FirstFault first_fault(launch);
  const auto run = [&](std::int64_t chunk, int) {
    Outcome outcome{{},
                    totals.data() + chunk * code.accumulators.size(),
                    pushed.empty() ? nullptr : &pushed[chunk * program.parameter_count]};
    code.run(task, chunks[chunk], outcome);
    first_fault.offer(outcome.fault, chunk);
  };
  const bool is_worth_threads =
      program.traits.has_loops || launch.domain.size() >= least_parallel_work / most(4, program.traits.cost);
  parallel_for(chunks.count(), program.traits.has_loops ? Load::uneven : Load::even, run, is_worth_threads);

  if (!pushed.empty()) deliver_pushes(program, launch, pushed);
  deliver_reductions(program, code, launch, totals);
}

}  // namespace streamlib::detail::cpu
