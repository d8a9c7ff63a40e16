#pragma once

#include <streamlib/core/box.hpp>

namespace streamlib {
namespace detail {

/// One integer an axis, written in braces.
template <int Dim>
struct PerAxis {
  Axes values;

  template <std::integral... Integers>
    requires(sizeof...(Integers) == Dim)
  constexpr PerAxis(Integers... each) : values(to_axes(0, each...)) {}
};

}  // namespace detail

/// A box of indices: the instances of a launch, or the part of a stream that a view shows.
template <int Dim = 1>
class DomainOfExecution {
  static_assert(Dim >= 1 && Dim <= detail::max_rank, "streamlib: a domain has 1 to 4 dimensions");

 public:
  template <std::integral... Extents>
    requires(sizeof...(Extents) == Dim)
  constexpr explicit DomainOfExecution(Extents... extents)
      : box_(detail::Box::of(detail::checked_extents(detail::to_axes(1, extents...), Dim))) {}
  constexpr explicit DomainOfExecution(const detail::Box& box) : box_(box) {}

  /// From `begin` up to, but not including, `end`.
  static constexpr DomainOfExecution between(detail::PerAxis<Dim> begin, detail::PerAxis<Dim> end) {
    detail::Axes extents{1, 1, 1, 1};
    for (int axis = first; axis < detail::max_rank; ++axis) extents[axis] = end.values[axis] - begin.values[axis];
    return placed(begin.values, detail::checked_extents(extents, Dim));
  }

  /// The same extents, starting at this index.
  template <std::integral... Offsets>
    requires(sizeof...(Offsets) == Dim)
  [[nodiscard]] constexpr DomainOfExecution with_offset(Offsets... offsets) const {
    return placed(detail::to_axes(0, offsets...), box_.extents());
  }

  /// Without the outer `low` and `high` indices of each axis. It is empty if none are left.
  [[nodiscard]] constexpr DomainOfExecution shrink(detail::PerAxis<Dim> low, detail::PerAxis<Dim> high) const {
    const detail::Box inner = detail::Reach{low.values, high.values}.shrink(box_);
    return placed(inner.begin, detail::checked_extents(inner.extents(), Dim));
  }
  [[nodiscard]] constexpr DomainOfExecution shrink(std::integral auto margin) const {
    return [&]<int... axes>(std::integer_sequence<int, axes...>) {
      return shrink({(void(axes), margin)...}, {(void(axes), margin)...});
    }(std::make_integer_sequence<int, Dim>{});
  }

  constexpr std::int64_t size() const { return box_.size(); }
  constexpr bool empty() const { return box_.empty(); }
  constexpr std::int64_t extent(int axis) const { return box_.extent(detail::checked_axis(axis, Dim)); }
  constexpr std::int64_t offset(int axis) const { return box_.begin[detail::checked_axis(axis, Dim)]; }
  constexpr const detail::Box& box() const { return box_; }

  friend constexpr bool operator==(const DomainOfExecution&, const DomainOfExecution&) = default;

 private:
  static constexpr int first = detail::first_axis(Dim);

  static constexpr DomainOfExecution placed(const detail::Axes& begin, detail::Axes extents) {
    for (int axis = 0; axis < detail::max_rank; ++axis) extents[axis] += begin[axis];
    return DomainOfExecution(detail::Box{begin, extents});
  }

  detail::Box box_;
};

template <std::integral... Extents>
DomainOfExecution(Extents...) -> DomainOfExecution<sizeof...(Extents)>;

}  // namespace streamlib
