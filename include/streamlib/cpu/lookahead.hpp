#pragma once

#include <cstddef>

#include <streamlib/core/box.hpp>
#include <streamlib/core/list.hpp>

namespace streamlib::detail::cpu {

/// The memory that a sliding tile will copy next. Strips prefetch it bit by bit as they compute, so that the core
/// never stands idle for a whole band.
class Lookahead {
 public:
  /// What one strip prefetches, a little with each vector.
  struct Pace {
    std::uintptr_t address;
    std::int64_t stride;

    STREAMLIB_INLINE void prefetch() {
      __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
      __builtin_prefetch(reinterpret_cast<const void*>(address + 64), 0, 2);
      address += stride;
    }
  };

  /// Forgets the runs. The strips of the last round tell how fast those of the next must go.
  void start_round() {
    vectors_in_round_ = vectors_, vectors_ = 0;
    runs_.size = next_ = 0;
    bytes_ = done_ = stride_ = 0;
  }
  void add(const std::byte* begin, std::int64_t bytes) {
    runs_.push({reinterpret_cast<std::uintptr_t>(begin), bytes});
    bytes_ += bytes;
  }
  void set_pace() { stride_ = least(128, divide_up(5 * bytes_, 4 * vectors_in_round_ + 1)); }

  STREAMLIB_INLINE Pace take(std::int64_t vectors) {
    vectors_ += vectors;
    if (next_ == runs_.size) return {reinterpret_cast<std::uintptr_t>(this), 0};
    const Run run = runs_.at[next_];
    const Pace pace{run.begin + done_, stride_};
    if ((done_ += vectors * stride_) >= run.bytes) ++next_, done_ = 0;
    return pace;
  }

 private:
  struct Run {
    std::uintptr_t begin;
    std::int64_t bytes;
  };

  List<Run> runs_;
  int next_ = 0;
  std::int64_t bytes_ = 0, done_ = 0, stride_ = 0, vectors_ = 0, vectors_in_round_ = 0;
};

}  // namespace streamlib::detail::cpu
