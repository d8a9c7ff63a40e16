#pragma once

#include <vector>

#include <streamlib/cpu/task.hpp>
#include <streamlib/cpu/threads.hpp>
#include <streamlib/plan/collect.hpp>

namespace streamlib::detail::cpu {

/// One thread's pending updates of one Scatter, by address. An update reaches memory when another bin needs its entry.
struct BinCache {
  struct Entry {
    std::byte* address;
    std::uint64_t bits;
  };

  std::size_t size = 0;  ///< A power of two, or 0 if the argument has no cache.
  std::vector<Entry> entries;
  void (*apply)(const Entry&) = nullptr;

  /// The first update opens the cache, since only it knows what kind the updates are.
  STREAMLIB_COLD void open(void (*apply_entry)(const Entry&)) { entries.resize(size), apply = apply_entry; }
};

/// Spares the scatters of a launch their atomics: all of them on one thread, and most of them on several.
class ThreadBins {
 public:
  ThreadBins(const Program& program, const Launch& launch, std::vector<Access>& accesses, int threads)
      : arguments_(program.parameter_count), threads_(threads), caches_(threads == 1 ? 0 : threads * arguments_) {
    accesses.resize(static_cast<std::size_t>(threads) * arguments_);
    for (int i = 0; i < arguments_; ++i) {
      accesses[i].is_private = threads == 1;
      const std::int64_t size =
          threads > 1 && has_private_bins(program, i) ? cached_bin_count(program, launch, i, threads) : 0;
      for (int thread = threads; thread-- > 0;) {
        Access& access = accesses[thread * arguments_ + i] = accesses[i];
        if (size != 0) (access.cache = &caches_[thread * arguments_ + i])->size = size;
      }
    }
  }

  void apply() const {
    const auto apply_all = [this](std::int64_t thread, int) {
      for (int i = 0; i < arguments_; ++i) {
        const BinCache& cache = caches_[thread * arguments_ + i];
        for (const BinCache::Entry& entry : cache.entries)
          if (entry.address != nullptr) cache.apply(entry);
      }
    };
    if (threads_ > 1) parallel_for(threads_, Load::even, apply_all);
  }

 private:
  int arguments_;
  int threads_;
  std::vector<BinCache> caches_;
};

}  // namespace streamlib::detail::cpu
