#pragma once

#include <memory>
#include <vector>

#include <streamlib/cpu/rows.hpp>
#include <streamlib/plan/collect.hpp>

namespace streamlib::detail::cpu {

/// One thread's pending updates of one Scatter, by address. An update reaches memory when another bin needs its entry.
struct BinCache {
  struct Entry {
    std::byte* address;
    std::uint64_t bits;
  };

  std::vector<Entry> entries;
  void (*apply)(const Entry&) = nullptr;

  // Or else a copy of all the bins, which lie in `size` bytes from `origin`.
  std::byte* origin = nullptr;
  std::int64_t size = 0;
  std::unique_ptr<std::byte[]> copy;
  void (*merge)(std::byte* to, const std::byte* from, std::int64_t bytes) = nullptr;

  /// The first update opens the cache, since only it knows what kind the updates are.
  STREAMLIB_COLD void open(void (*apply_entry)(const Entry&)) { entries.resize(cached_bin_count), apply = apply_entry; }
};

/// Where this thread may update an argument's elements without atomics, or null.
STREAMLIB_INLINE std::byte* own_origin_of(const Access& access) {
  return access.is_private ? origin_of(access) : access.cache != nullptr ? access.cache->copy.get() : nullptr;
}

}  // namespace streamlib::detail::cpu
