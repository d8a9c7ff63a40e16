#pragma once

#include <vector>

#include <streamlib/core/box.hpp>

// Which rank has which rows, and which it needs. A row is all that has one index on the slowest axis.

namespace streamlib::detail::mpi {

/// A half-open range of rows.
struct Rows {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  static constexpr Rows of(const Box& box, int rank) {
    return {box.begin[first_axis(rank)], box.end[first_axis(rank)]};
  }

  constexpr std::int64_t count() const { return most(0, end - begin); }
  constexpr bool empty() const { return end <= begin; }
  constexpr Rows intersection(Rows other) const { return {most(begin, other.begin), least(end, other.end)}; }
  constexpr std::int64_t count_before(std::int64_t row) const { return intersection({begin, row}).count(); }

  /// The box with these rows in place of its own.
  constexpr Box in(Box box, int rank) const {
    box.begin[first_axis(rank)] = begin;
    box.end[first_axis(rank)] = begin + count();
    return box;
  }
};

/// The rows that a rank owns. The first ranks take one more, if they do not divide.
constexpr Rows share_of(std::int64_t rows, int rank, int ranks) {
  const auto first_of = [&](int r) { return r * (rows / ranks) + least(r, rows % ranks); };
  return {first_of(rank), first_of(rank + 1)};
}

/// A local array that holds some rows, in order, in order to compute `result`.
/// Across a wrapping edge it holds the first rows and the last. Its own edges are then the real ones.
struct Window {
  Rows result;
  Rows low;
  Rows high;  ///< Empty unless the window crosses the edge.

  constexpr std::int64_t count() const { return low.count() + high.count(); }

  /// Where those of these rows that it holds lie in the array.
  constexpr Rows local(Rows rows) const {
    return {low.count_before(rows.begin) + high.count_before(rows.begin),
            low.count_before(rows.end) + high.count_before(rows.end)};
  }
};

/// The rows that a result depends on, on either side of it.
struct Halo {
  std::int64_t width = 0;
  bool wraps = false;

  constexpr Window around(Rows result, std::int64_t rows) const {
    const Rows all{0, rows}, wanted{result.begin - width, result.end + width};
    if (wraps && wanted.count() >= rows) return {result, all, {}};
    if (wraps && wanted.begin < 0) return {result, {0, wanted.end}, {rows + wanted.begin, rows}};
    if (wraps && wanted.end > rows) return {result, {0, wanted.end - rows}, {wanted.begin, rows}};
    return {result, wanted.intersection(all), {}};
  }

  /// What a rank can compute from its own rows alone.
  constexpr Window interior(Rows own, std::int64_t rows) const {
    if (own.count() == rows) return {own, own, {}};
    return {
        {own.begin + (own.begin > 0 || wraps ? width : 0), own.end - (own.end < rows || wraps ? width : 0)}, own, {}};
  }

  /// The rest of its rows, in order. Each of these windows needs rows from other ranks.
  std::vector<Window> borders(Rows own, std::int64_t rows) const {
    Rows inner = interior(own, rows).result;
    if (inner.empty()) inner = {own.end, own.end};
    std::vector<Window> windows;
    for (const Rows result : {Rows{own.begin, inner.begin}, Rows{inner.end, own.end}})
      if (!result.empty()) windows.push_back(around(result, rows));
    return windows;
  }
};

/// The steps between two exchanges. Each exchange costs a pass over memory, worth about six steps, and the borders add
/// up to six halos of work to every step. The sum is least near the root of the share. Tiles gain less beyond 2-D.
constexpr std::int64_t steps_per_exchange(std::int64_t share, std::int64_t reach, int rank) {
  const std::int64_t square = share / reach / (rank > 2 ? 4 : 1);
  std::int64_t steps = 2;
  while (4 * steps * steps <= square && steps < 256) steps *= 2;
  return steps;
}

}  // namespace streamlib::detail::mpi
