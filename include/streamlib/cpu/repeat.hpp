#pragma once

#include <cstddef>
#include <cstring>

#include <streamlib/core/box.hpp>

namespace streamlib::detail::cpu {

/// Repeats an element, in runs that double until they would leave the first-level cache.
inline void repeat(std::byte* to, const std::byte* element, int size, std::int64_t count) {
  std::memcpy(to, element, size);
  for (std::int64_t done = 1, run = 1; done < count; done += run) {
    if (done * size <= 1 << 14) run = done;
    std::memcpy(to + done * size, to, least(run, count - done) * size);
  }
}

}  // namespace streamlib::detail::cpu
