#pragma once

#include <vector>

#include <streamlib/cpu/bins.hpp>
#include <streamlib/cpu/threads.hpp>

namespace streamlib::detail::cpu {

/// Spares the scatters of a launch their atomics: all of them on one thread, and most of them on several.
class ThreadBins {
 public:
  ThreadBins(const Program& program, const Launch& launch, std::vector<Access>& accesses, int threads)
      : arguments_(program.parameter_count), threads_(threads), caches_(threads == 1 ? 0 : threads * arguments_) {
    accesses.resize(static_cast<std::size_t>(threads) * arguments_);
    for (int i = 0; i < arguments_; ++i) {
      accesses[i].is_private = threads == 1;
      const bool is_cached = threads > 1 && has_private_bins(program, i);
      for (int thread = threads; thread-- > 0;) {
        Access& access = accesses[thread * arguments_ + i] = accesses[i];
        if (!is_cached) continue;
        access.cache = &caches_[thread * arguments_ + i];
        has_caches_ = true;
        if (!copies_bins(program, launch, i, threads)) continue;
        access.cache->origin = access.memory + access.start;
        access.cache->size = launch.arguments[i].placement.size() * program.parameters[i].element_size;
      }
    }
  }

  void apply() const {
    const auto apply_all = [this](std::int64_t thread, int) {
      for (int i = 0; i < arguments_; ++i) {
        const BinCache& cache = caches_[thread * arguments_ + i];
        for (const BinCache::Entry& entry : cache.entries)
          if (entry.address != nullptr) cache.apply(entry);
        // Each thread merges one part of everyone's copy, so none needs atomics.
        const std::int64_t part = round_up(divide_up(cache.size, threads_), 64), first = thread * part;
        for (int other = 0; other < threads_ && first < cache.size; ++other)
          if (const BinCache& from = caches_[other * arguments_ + i]; from.copy != nullptr)
            from.merge(from.origin + first, &from.copy[first], least(part, cache.size - first));
      }
    };
    if (has_caches_) parallel_for(threads_, Load::even, apply_all);
  }

 private:
  int arguments_;
  int threads_;
  std::vector<BinCache> caches_;
  bool has_caches_ = false;
};

}  // namespace streamlib::detail::cpu
