// reduce, reduce_to, arg_min, arg_max and the scans.
#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numeric>
#include <random>
#include <streamlib/opencl/launch/fold.hpp>
#include <vector>

#include "support.hpp"

/// The map x -> scale * x + shift. Composing maps is associative, and any change of order shows.
struct LinearMap {
  unsigned scale;
  std::uint16_t shift;
  bool operator==(const LinearMap&) const = default;
};
STREAMLIB_STRUCT(LinearMap, scale, shift)

namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN(),
                infinity = std::numeric_limits<float>::infinity();

constexpr auto compose = []<class Map>(Map first, Map second) {
  first.shift = decltype(first.shift)(first.shift * second.scale + second.shift);
  first.scale *= second.scale;
  return first;
};
constexpr LinearMap no_change{1, 0};

std::vector<LinearMap> random_maps(int count) {
  std::mt19937 random(count);
  std::vector<LinearMap> maps(count);
  for (LinearMap& map : maps) map = {static_cast<unsigned>(random()) | 1U, static_cast<std::uint16_t>(random())};
  return maps;
}

}  // namespace

TEST_CASE("a user's operation is applied in index order") {
  for (const int size : {0, 1, 63, 2048, 2049, 8193, 70'001}) {
    CAPTURE(size);
    const std::vector<LinearMap> maps = random_maps(size);
    std::vector<LinearMap> expected(size);
    Stream<LinearMap> from(maps), to(size);
    CHECK(reduce(from, compose, no_change) == std::accumulate(maps.begin(), maps.end(), no_change, compose));

    inclusive_scan(from, to, compose, no_change);
    std::partial_sum(maps.begin(), maps.end(), expected.begin(), compose);
    CHECK(to.to_vector() == expected);

    exclusive_scan(from, from, compose, no_change);
    expected.insert(expected.begin(), no_change);
    expected.pop_back();
    CHECK(from.to_vector() == expected);
  }
}

TEST_CASE("reduce_to folds rows, columns and boxes of a view, each in index order") {
  constexpr int rows = 390, columns = 300;
  const std::vector<LinearMap> maps = random_maps((rows + 2) * (columns + 2));
  const Stream<LinearMap, 2> whole(maps, rows + 2, columns + 2);
  for (const auto& [high, wide] : {std::pair{rows, 1}, {1, columns}, {195, 100}, {2, 3}, {1, 1}, {rows, columns}}) {
    std::vector<LinearMap> expected(high * wide, no_change);
    for (int y = 0; y < rows; ++y)
      for (int x = 0; x < columns; ++x) {
        LinearMap& total = expected[y / (rows / high) * wide + x / (columns / wide)];
        total = compose(total, maps[(y + 1) * (columns + 2) + x + 1]);
      }
    Stream<LinearMap, 3> to(high, wide, 2);
    reduce_to(whole.view(whole.domain().shrink(1)), to.slice(2, 1), compose, no_change);
    CAPTURE(high, wide);
    CHECK(to.slice(2, 1).to_vector() == expected);
    CHECK(to.slice(2, 0).to_vector() == std::vector<LinearMap>(expected.size()));
  }
}

TEST_CASE("reduce_to folds 4-D blocks of several pieces in index order") {
  constexpr int size = 6 * 10 * 14 * 9;
  const std::vector<LinearMap> maps = random_maps(size);
  std::vector<LinearMap> expected(2 * 2 * 2 * 3, no_change);
  for (int i = 0; i < size; ++i) {
    const int w = i / (10 * 14 * 9), z = i / (14 * 9) % 10, y = i / 9 % 14, x = i % 9;
    LinearMap& total = expected[((w / 3 * 2 + z / 5) * 2 + y / 7) * 3 + x / 3];
    total = compose(total, maps[i]);
  }
  Stream<LinearMap, 4> to(2, 2, 2, 3);
  reduce_to(Stream<LinearMap, 4>(maps, 6, 10, 14, 9), to, compose, no_change);
  CHECK(to.to_vector() == expected);
}

TEST_CASE("reduce_to takes maxima of blocks of every width, many side by side") {
  constexpr int rows = 130, columns = 4320;
  std::mt19937 random(1);
  std::vector<float> values(rows * columns);
  for (float& value : values) value = random() % 50'000 == 0 ? not_a_number : static_cast<float>(random() % 1'000'000);
  const Stream<float, 2> from(values, rows, columns);
  for (const auto& [high, wide] :
       {std::pair{rows, 1}, {2, 2}, {1, 4}, {26, 8}, {1, 5}, {65, 15}, {2, 16}, {10, 27}, {65, 48}}) {
    CAPTURE(high, wide);
    std::vector<float> expected(values.size() / high / wide, -infinity);
    for (int i = 0; i < rows * columns; ++i) {
      float& total = expected[i / columns / high * (columns / wide) + i % columns / wide];
      if (std::isnan(values[i]) || total < values[i]) total = values[i];
    }
    Stream<float, 2> to(rows / high, columns / wide);
    reduce_to(from, to, Max{});
    CHECK(std::ranges::equal(to.to_vector(), expected,
                             [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
  }
}

TEST_CASE("short scans, scans of views, and scans onto their own input") {
  for (int size = 1; size <= 2 * 64 + 1; ++size) {
    Stream<int> ones(std::vector<int>(size, 1));
    inclusive_scan(ones, ones, Sum{});
    std::vector<int> counting(size);
    std::iota(counting.begin(), counting.end(), 1);
    REQUIRE(ones.to_vector() == counting);
  }

  Stream<int, 2> grid({1, 2, 3, 4, 5, 6, 7, 8, 9}, 3, 3);
  const DomainOfExecution<2> corner(2, 2);
  exclusive_scan(grid.view(corner), grid.view(corner.with_offset(1, 1)), Sum{});
  CHECK(grid.to_vector() == std::vector{1, 2, 3, 4, 0, 1, 7, 3, 7});
  reduce_to(grid, grid.view(DomainOfExecution<2>(1, 3).with_offset(2, 0)), Sum{});
  CHECK(grid.slice(0, 2).to_vector() == std::vector{12, 5, 11});
}

TEST_CASE("empty input gives the identity, and shapes that do not fit are refused") {
  CHECK(reduce(Stream<float>(), Sum{}) == 0);
  CHECK(reduce(Stream<float, 2>(0, 5).reshaped(0), Max{}) == -infinity);
  CHECK_THAT(error_of([] { arg_min(Stream<float>()); }), ContainsSubstring("arg_min needs an element"));

  Stream<int, 2> sums({7, 7}, 1, 2), none(0, 2);
  const Stream<int, 2> grid(4, 5);
  CHECK_THAT(error_of([&] { reduce_to(grid, sums, Sum{}); }), ContainsSubstring("the shape 4x5 to the shape 1x2"));
  CHECK_THAT(error_of([&] { reduce_to(sums, none, Sum{}); }), ContainsSubstring("the shape 1x2 to the shape 0x2"));
  CHECK_THAT(error_of([&] { inclusive_scan(grid, sums, Sum{}); }),
             ContainsSubstring("the shape 4x5 into the shape 1x2"));
  CHECK(sums.to_vector() == std::vector{7, 7});
  reduce_to(none, sums, Sum{});
  CHECK(sums.to_vector() == std::vector{0, 0});
}

TEST_CASE("NaN passes through Max, and ties go to the lowest index") {
  for (const std::vector<float>& pair :
       {std::vector{not_a_number, not_a_number}, {1, not_a_number}, {not_a_number, 1}}) {
    Stream<float> values(pair);
    CHECK(std::isnan(reduce(values, Max{})));
    inclusive_scan(values, values, Max{});
    CHECK(std::isnan(values.at(1)));
  }

  std::vector<float> values(70'001, infinity);
  CHECK(arg_min(Stream<float>(values)) == Extremum<float>{0, infinity});
  values[69'999] = values[40'000 + 256] = values[40'001] = -0.F;
  values[40'000] = 0;
  const auto [index, value] = arg_min(Stream<float>(values));
  CHECK(index == 40'000);
  CHECK((value == 0 && !std::signbit(value)));
  values[70'000] = values[50'001] = not_a_number;
  CHECK(arg_min(Stream<float>(values)).index == 50'001);

  const Stream<std::int8_t, 2> grid({9, -3, -2, 9, -2, -5}, 2, 3);
  CHECK(arg_max(grid.view(DomainOfExecution<2>(2, 2).with_offset(0, 1))) == Extremum<std::int8_t>{1, -2});
}

TEST_CASE("long floating-point sums are accurate, and repeat exactly") {
  constexpr int size = 3'000'001;
  Stream<float> tenths(size), prefixes(size);
  tenths.fill(0.1F);
  const double exact = static_cast<double>(0.1F) * size;  // A plain loop is off by 3%.
  const float sum = reduce(tenths, Sum{});
  CHECK(sum == Approx(exact).epsilon(1e-4));
  CHECK(reduce(tenths, Sum{}) == sum);
  inclusive_scan(tenths, prefixes, Sum{});
  CHECK(prefixes.at(size - 1) == Approx(exact).epsilon(1e-4));
}

TEST_CASE("a product of complex numbers is complex") {
  using Complex = std::complex<float>;
  CHECK(reduce(Stream<Complex>{{0, 1}, {0, 2}, {3, 1}}, Product{}) == Complex(-6, -2));
}

TEST_CASE("an operation may branch, loop and fault") {
  constexpr auto common_divisor = [](Int a, Int b) {
    if (a < 0 || b < 0) return a / (b - b);
    while_loop([](Int, Int b) { return b != 0; }, [](Int& a, Int& b) { a = std::exchange(b, a % b); }, a, b);
    return a;
  };
  CHECK(reduce(Stream<int>{84, 36, 0, 120}, common_divisor, 0) == 12);
  CHECK_THAT(error_of([&] { reduce(Stream<int>{84, -1}, common_divisor, 0); }), ContainsSubstring("divided by zero"));
}

TEST_CASE("large elements are scanned field by field") {
  using Wide = Vec<double, 9>;
  std::vector<Wide> rows(700);
  for (int i = 0; i < 700; ++i) rows[i][0] = -i, rows[i][8] = i % 300;
  Stream<Wide> lowest(rows);
  inclusive_scan(lowest, lowest, Min{});
  for (Wide& row : rows) row[8] = 0;
  CHECK(lowest.to_vector() == rows);
}

TEST_CASE("the passes over more than 2^31 elements build") {
  if (on_cpu_back_end()) return;  // It has one form for all sizes.
  using namespace detail;
  const FoldCode code = CompiledOperation<int, Named<int, Fold::sum>, true>::for_folds();
  auto& backend = dynamic_cast<OpenclBackend&>(default_device().backend());
  for (const auto& [unroll, scans] : {std::pair<int, std::int16_t>{0, 0}, {4, 0}, {4, 1}}) {
    const opencl::FoldVariant wide{code.opencl_source.data(), {16, 1, 0, 0}, unroll, scans, 0};
    CHECK_NOTHROW(opencl::fold_executable(backend, code.operation, wide));
  }
}
