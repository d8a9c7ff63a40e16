#pragma once

#include <cstdint>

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

/// The element that `index` names on an axis, or -1 if it names none.
constexpr std::int64_t resolve(Edge edge, std::int64_t index, std::int64_t extent) {
  if (index >= 0 && index < extent) return index;
  if (!redirects(edge)) return -1;
  if (edge == Edge::clamp || extent == 1) return index < 0 ? 0 : extent - 1;
  if (edge == Edge::wrap) return index == -1 ? extent - 1 : index == extent ? 0 : modulo(index, extent);
  const std::int64_t period = edge == Edge::reflect ? 2 * extent - 2 : 2 * extent;
  const std::int64_t phase = modulo(index, period);
  return phase < extent ? phase : period - phase - (edge == Edge::symmetric ? 1 : 0);
}

}  // namespace detail
}  // namespace streamlib
