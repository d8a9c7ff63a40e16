#pragma once

#include <cstring>
#include <vector>

#include <streamlib/cpu/task.hpp>
#include <streamlib/cpu/threads.hpp>

namespace streamlib::detail::cpu {

/// The pushes of a launch. Chunks run in waves, and a wave's pushes move to their streams while they are in the cache.
class PushWaves {
 public:
  PushWaves(const Program& program, const Launch& launch, std::int64_t chunks_in_wave)
      : program_(&program),
        launch_(&launch),
        arguments_(program.parameter_count),
        pushed_(chunks_in_wave * arguments_),
        counts_(arguments_),
        starts_(chunks_in_wave + 1) {}

  /// Where a chunk of the wave pushes to.
  Pushed* of(std::int64_t chunk) { return &pushed_[chunk * arguments_]; }

  void deliver(std::int64_t chunks) {
    for (int i = 0; i < arguments_; ++i) {
      if (program_->parameters[i].role != Role::append) continue;
      for (std::int64_t chunk = 0; chunk < chunks; ++chunk) starts_[chunk + 1] = starts_[chunk] + of(chunk)[i].size;
      const int size = program_->parameters[i].element_size;
      const std::int64_t count = starts_[chunks] / size;
      if (count == 0) continue;
      const Access to(launch_->arguments[i].append->reserve(count, counts_[i]), size);
      const auto move = [&](std::int64_t chunk, int) {
        Pushed& pushed = of(chunk)[i];
        if (pushed.size != 0) std::memcpy(to.memory + to.start + starts_[chunk], pushed.bytes.data(), pushed.size);
        pushed.size = 0;
      };
      parallel_for(chunks, Load::even, move, starts_[chunks] > least_parallel_work);
      counts_[i] += count;
    }
  }

  /// No stream grows unless all of them can.
  void commit() const {
    for (int i = 0; i < arguments_; ++i)
      if (counts_[i] != 0) launch_->arguments[i].append->commit(counts_[i]);
  }

 private:
  const Program* program_;
  const Launch* launch_;
  int arguments_;
  std::vector<Pushed> pushed_;
  std::vector<std::int64_t> counts_, starts_;
};

}  // namespace streamlib::detail::cpu
