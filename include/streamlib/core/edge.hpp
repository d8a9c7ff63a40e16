#pragma once

#include <cstdint>

#include <streamlib/core/target.hpp>

namespace streamlib {

/// What an index outside a stream means.
enum class Edge : std::uint8_t {
  fault,      ///< An error.
  clamp,      ///< The nearest element.
  wrap,       ///< The stream repeats.
  reflect,    ///< Mirrored about the outer element: -1 reads 1.
  symmetric,  ///< Mirrored about the boundary: -1 reads 0.
  zero,       ///< A zero.
};

namespace detail {

/// Whether the edge turns every index into one inside the stream.
constexpr bool redirects(Edge edge) { return edge != Edge::fault && edge != Edge::zero; }

constexpr std::int64_t modulo(std::int64_t index, std::int64_t period) {
  const std::int64_t rest = index % period;
  return rest < 0 ? rest + period : rest;
}

// The rules themselves, for integers, for SIMD lanes and for expressions of the IR.

/// Where one turn of an edge takes an index that is outside. `by_side(a, b)` gives `a` below the stream, else `b`.
template <class I>
STREAMLIB_INLINE constexpr I turned(Edge edge, I index, I extent, const auto& by_side) {
  if (edge == Edge::clamp) return by_side(I{}, extent - 1);
  if (edge == Edge::wrap) return index + by_side(extent, I{} - extent);
  if (edge == Edge::reflect) return by_side(I{}, extent + extent - 2) - index;
  return by_side(I{}, extent + extent) - index - 1;
}

/// After how many indices the elements repeat. It is 0 for a single element that is reflected.
template <class I>
constexpr I period_of(Edge edge, I extent) {
  return edge == Edge::wrap ? extent : (extent - (edge == Edge::reflect ? 1 : 0)) * 2;
}

/// The element that `index` names on an axis, or -1 if it names none.
constexpr std::int64_t resolve(Edge edge, std::int64_t index, std::int64_t extent) {
  if (index >= 0 && index < extent) return index;
  if (!redirects(edge)) return -1;
  if (extent == 1) return 0;
  if (edge != Edge::clamp && (index <= -extent || index / 2 >= extent - 1))
    index = modulo(index, period_of(edge, extent));
  if (index >= 0 && index < extent) return index;
  return turned(edge, index, extent, [=](std::int64_t below, std::int64_t above) { return index < 0 ? below : above; });
}

}  // namespace detail
}  // namespace streamlib
