#pragma once

#include <cstdlib>
#include <numeric>

#include <streamlib/core/placement.hpp>

// Two strided arrays share a byte if the distance between them is a sum of whole steps along their axes.

namespace streamlib::detail {

class StepSum {
 public:
  /// Allows 0 to `count` steps of `stride`.
  STREAMLIB_COLD void allow(std::int64_t stride, std::int64_t count) {
    if (stride == 0 || count == 0) return;
    if (stride < 0) least_ += stride * count, stride = -stride;
    int at = 0;
    while (at < size_ && terms_[at].stride > stride) ++at;
    if (at == size_ || terms_[at].stride != stride) {
      for (int i = size_++; i > at; --i) terms_[i] = terms_[i - 1];
      terms_[at] = {stride, 0};
    }
    terms_[at].count += count;
  }

  bool reaches(std::int64_t distance) const { return search(0, distance - least_); }

 private:
  /// Longest steps first. Those of one array nest, so few counts are worth trying at each level.
  STREAMLIB_OUTLINED bool search(int from, std::int64_t rest) const {
    if (from == size_ || rest <= 0) return rest == 0;
    std::int64_t span = 0, divisor = terms_[from].stride;
    for (int i = from + 1; i < size_; ++i)
      span += terms_[i].stride * terms_[i].count, divisor = std::gcd(divisor, terms_[i].stride);
    if (rest % divisor != 0) return false;
    const auto [stride, count] = terms_[from];
    for (std::int64_t n = least(count, rest / stride); n >= 0 && rest - n * stride <= span; --n)
      if (search(from + 1, rest - n * stride)) return true;
    return false;
  }

  struct Term {
    std::int64_t stride, count;
  };
  Term terms_[2 * max_rank + 1]{};
  int size_ = 0;
  std::int64_t least_ = 0;
};

/// Whether two arrays in one address space share a byte.
STREAMLIB_OUTLINED inline bool overlap(const Placement& a, int a_size, const Placement& b, int b_size) {
  if (a.size() == 0 || b.size() == 0) return false;
  const std::int64_t distance = b.address(b_size) - a.address(a_size);
  if (distance == 0) return true;
  std::int64_t span = a_size + b_size;
  for (int axis = 0; axis < max_rank; ++axis)
    span += std::abs(a.strides[axis]) * a_size * (a.extents[axis] - 1) +
            std::abs(b.strides[axis]) * b_size * (b.extents[axis] - 1);
  if (std::abs(distance) >= span) return false;

  StepSum sum;
  for (int axis = 0; axis < max_rank; ++axis) {
    sum.allow(a.strides[axis] * a_size, a.extents[axis] - 1);
    sum.allow(-b.strides[axis] * b_size, b.extents[axis] - 1);
  }
  if (a_size == b_size && distance % a_size == 0) return sum.reaches(distance);
  sum.allow(1, a_size - 1);
  sum.allow(-1, b_size - 1);
  return sum.reaches(distance);
}

/// Whether two indices of one array name the same element.
STREAMLIB_COLD inline bool overlaps_itself(const Placement& array) {
  for (int axis = 0; axis < max_rank && array.size() != 0; ++axis) {
    if (array.extents[axis] == 1) continue;
    // They differ first on this axis, by one step or more.
    StepSum sum;
    std::int64_t distance = -array.strides[axis];
    sum.allow(array.strides[axis], array.extents[axis] - 2);
    for (int inner = axis + 1; inner < max_rank; ++inner) {
      sum.allow(array.strides[inner], 2 * (array.extents[inner] - 1));
      distance += array.strides[inner] * (array.extents[inner] - 1);
    }
    if (sum.reaches(distance)) return true;
  }
  return false;
}

}  // namespace streamlib::detail
