// Stencils at the limits of the CPU's strips: taps more than a vector away, the ends of rows, narrow elements, and too
// many rows to slide.
#include "iterate_support.hpp"

namespace {

constexpr auto far_sighted = kernel([](Index<1> i, Gather<double> u, Out<double> next) {
  next = (u[i - 9] - u[i - 8]) * 0.25 + (u[i + 8] + u[i + 1]) * 0.125 + u[i];
});

constexpr auto life = kernel([](Index<2> at, Gather<std::uint8_t, 2, Edge::wrap> cells, Out<std::uint8_t> next) {
  auto [y, x] = at;
  Int around = 0;
  for (int i = 0; i < 9; ++i) around += cells(y + i / 3 - 1, x + i % 3 - 1);
  next = Val<std::uint8_t>((around == 3) | ((around == 4) & (cells(y, x) != 0)));
});

constexpr auto box = kernel([](Index<3> at, Gather<int, 3> u, Out<int> next) {
  auto [z, y, x] = at;
  Int sum = z + 2 * y;
  for (int i = 0; i < 27; i += 2) sum = 3 * sum + u(z + i / 9 - 1, y + i / 3 % 3 - 1, x + i % 3 - 1);
  next = sum;
});

template <Edge rule>
constexpr auto far_past_the_edge = kernel([](Index<1> i, Gather<double, 1, rule> u, Out<double> next) {
  next = (u[i - 10] - u[i - 1]) * 0.25 + (u[i + 9] - u[i + 2]) * 0.125 + u[i];
});

constexpr auto bytes_at_the_edge =
    kernel([](Index<2> at, Gather<std::uint8_t, 2, Edge::zero, Edge::clamp> u, Out<std::uint8_t> next) {
      auto [y, x] = at;
      next = Val<std::uint8_t>(3 * u(y, x - 2) + 5 * u(y + 1, x + 1) + u(y - 1, x) + x);
    });

template <const auto& stencil, int border, class T, int Dim>
struct Problem {
  Stream<T, Dim> u;

  Calls step() {
    const Bound bound = stencil.bind(u.domain().shrink(border), u, u);
    CHECK(bound.call.strips.height > 0);
    return step_of(bound);
  }
  bool equals(const Problem& other) const { return has_same_bits(u, other.u); }
};

/// On OpenCL a kernel's text depends on the alignment of rows, and each new text is a slow build.
int width(Dice& dice, int most) { return on_cpu_back_end() ? dice(20, most) : 16 * dice(2, most / 16); }

}  // namespace

TEST_CASE("taps that lie a vector or more away tile") {
  check_tiling(
      2, 2, [](Dice& dice) { return Problem<far_sighted, 9, double, 1>{random_field<double>(1, width(dice, 700))}; });
}

TEST_CASE("strips run to the ends of rows") {
  check_tiling(2, 1, [](Dice& dice) {
    return Problem<far_past_the_edge<Edge::reflect>, 0, double, 1>{random_field<double>(1, width(dice, 300))};
  });
  check_tiling(2, 1, [](Dice& dice) {
    return Problem<far_past_the_edge<Edge::symmetric>, 0, double, 1>{random_field<double>(2, width(dice, 300))};
  });
  check_tiling(1, 1, [](Dice& dice) {
    const int rows = dice(3, 30);
    return Problem<bytes_at_the_edge, 0, std::uint8_t, 2>{random_field<std::uint8_t>(3, rows, width(dice, 100))};
  });
}

TEST_CASE("bytes tile") {
  check_tiling(1, 2, [](Dice& dice) {
    const int rows = dice(3, 60);
    return Problem<life, 0, std::uint8_t, 2>{random_field<std::uint8_t>(2, rows, width(dice, 100))};
  });
}

TEST_CASE("a box stencil tiles") {
  check_tiling(0, 2, [](Dice& dice) {
    const int planes = dice(3, 20), rows = dice(3, 30);
    return Problem<box, 1, int, 3>{random_field<int>(3, planes, rows, width(dice, 70))};
  });
}

TEST_CASE("a launch over large planes runs each instance once") {
  const int planes = 5, rows = 150, columns = 101;
  const auto u = random_field<int>(4, planes, rows, columns);
  Stream<int, 3> next(planes, rows, columns);
  box(u.domain().shrink(1), u, next);

  const std::vector<int> from = u.to_vector();
  std::vector<int> want(from.size());
  for (int z = 1; z < planes - 1; ++z)
    for (int y = 1; y < rows - 1; ++y)
      for (int x = 1; x < columns - 1; ++x) {
        unsigned sum = z + 2 * y;
        for (int i = 0; i < 27; i += 2)
          sum = 3 * sum + from[((z + i / 9 - 1) * rows + y + i / 3 % 3 - 1) * columns + x + i % 3 - 1];
        want[(z * rows + y) * columns + x] = static_cast<int>(sum);
      }
  CHECK(next.to_vector() == want);
}
