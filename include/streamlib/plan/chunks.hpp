#pragma once

#include <streamlib/core/box.hpp>

namespace streamlib::detail {

/// Cuts a box into runs of consecutive indices, about `size` each. The cuts do not depend on the number of threads, so
/// neither does a floating-point reduction.
class Chunks {
 public:
  constexpr Chunks(const Box& box, std::int64_t size, int row_multiple = 1) : box_(box) {
    std::int64_t inner = 1;
    for (; axis_ > 0 && inner * box.extent(axis_) <= size; --axis_) inner *= box.extent(axis_);
    length_ = divide_up(box.extent(axis_), divide_up(box.extent(axis_), most(1, size / inner)));
    if (axis_ == last_axis) length_ = round_up(length_, 16);  // Whole vectors.
    if (axis_ == last_axis - 1) length_ = round_up(length_, row_multiple);
    count_ = pieces_ = divide_up(box.extent(axis_), length_);
    for (int axis = 0; axis < axis_; ++axis) count_ *= box.extent(axis);
  }

  constexpr std::int64_t count() const { return count_; }

  /// How many chunks from `index` on, and before `end`, make up one box.
  constexpr std::int64_t joinable(std::int64_t index, std::int64_t end) const {
    return least(end - index, pieces_ - index % pieces_);
  }

  constexpr Box operator[](std::int64_t index) const { return joined(index, 1); }
  constexpr Box joined(std::int64_t index, std::int64_t count) const {
    Box chunk = box_;
    chunk.begin[axis_] += index % pieces_ * length_;
    chunk.end[axis_] = least(box_.end[axis_], chunk.begin[axis_] + count * length_);
    index /= pieces_;
    for (int axis = axis_ - 1; axis >= 0; index /= box_.extent(axis--)) {
      chunk.begin[axis] += index % box_.extent(axis);
      chunk.end[axis] = chunk.begin[axis] + 1;
    }
    return chunk;
  }

  /// An order of all chunks in which each lies right behind the last on the next slower axis. A stencil then finds most
  /// of what it reads in cache, however large the planes are.
  constexpr std::int64_t across_planes(std::int64_t turn) const {
    const std::int64_t planes = count_ / pieces_;
    return turn % planes * pieces_ + turn / planes;
  }

 private:
  Box box_;
  int axis_ = last_axis;  // The one that is cut. Those after it stay whole.
  std::int64_t length_ = 1, pieces_ = 1, count_ = 1;
};

}  // namespace streamlib::detail
