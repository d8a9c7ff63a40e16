// Kernels that collect from many instances: Reduction, Append, and Scatter updates.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "samples.hpp"

namespace {

struct Record {
  char tag;
  double weight;
  int id;
  bool operator==(const Record&) const = default;
};

}  // namespace
STREAMLIB_STRUCT(Record, tag, weight, id)

TEST_CASE("several reductions run in one kernel, beside its stores") {
  constexpr auto summarise = kernel([](In<int> x, Out<int> twice, Reduction<std::int64_t> sum, Reduction<int, Min> low,
                                       Reduction<Record, Max> high, Reduction<bool, Product> all) {
    twice = 2 * x;
    sum.combine(x);
    if (x % 2 == 1) low.combine(x);
    high.combine(Val<Record>{Val<char>(x % 100), -Double(x), x});
    all.combine(x != 77);
  });
  for (const int size : {0, 1, 255, 4097, 70'001}) {
    const std::vector<int> values = random_ints(size, 0, 9999);
    Stream<int> twice(size), low(1);
    std::int64_t sum = -1;
    Record high{};
    bool all = false;
    summarise(Stream<int>(values), twice, sum, low, high, all);

    int lowest = std::numeric_limits<int>::max();
    Record highest{std::numeric_limits<char>::min(), -std::numeric_limits<double>::infinity(), -lowest - 1};
    for (const int x : values) {
      if (x % 2 == 1) lowest = std::min(lowest, x);
      highest = {std::max(highest.tag, static_cast<char>(x % 100)), std::max<double>(highest.weight, -x),
                 std::max(highest.id, x)};
    }
    CAPTURE(size);
    CHECK(sum == std::accumulate(values.begin(), values.end(), std::int64_t{0}));
    CHECK(low.at(0) == lowest);
    CHECK(high == highest);
    CHECK(all == (std::count(values.begin(), values.end(), 77) == 0));
    CHECK(std::ranges::equal(twice.to_vector(), values, {}, {}, [](int x) { return 2 * x; }));
  }
}

TEST_CASE("pushes come by index and then by push, and an unordered append has the same ones") {
  constexpr auto repeat = kernel([](Index<2> at, Gather<int, 2> times, Append<Record> ordered,
                                    Append<int, Order::unordered> unordered, Reduction<int> total) {
    for_range(0, times[at], [=](Int k) {
      ordered.push(Val<Record>{Val<char>(k), Double(at[0]), at[1]});
      unordered.push(at[0] * 1000 + at[1]);
      total.combine(1);
    });
  });
  const std::vector<int> times = random_ints(37 * 101, 0, 3);
  std::vector<Record> records{{1, 2, 3}};
  std::vector<int> places;
  for (int y = 1; y < 36; ++y)
    for (int x = 1; x < 100; ++x)
      for (int k = 0; k < times[y * 101 + x]; ++k)
        records.push_back({static_cast<char>(k), 1.0 * y, x}), places.push_back(y * 1000 + x);

  const Stream<int, 2> grid(times, 37, 101);
  Stream<Record> ordered{{1, 2, 3}};
  Stream<int> unordered;
  int total = 0;
  repeat(grid.domain().shrink(1), grid, ordered, unordered, total);
  CHECK(ordered.to_vector() == records);
  std::vector<int> got = unordered.to_vector();
  std::sort(got.begin(), got.end());
  CHECK(got == places);
  CHECK(total == std::ssize(places));
}

TEST_CASE("more pushes than expected are all kept, and every other effect happens once") {
  using Wide = Vec<std::int64_t, 8>;
  constexpr auto keep =
      kernel([](InOut<int> x, Append<Wide> kept, Append<Wide, Order::unordered> any, Scatter<int> calls) {
        Val<Wide> wide;
        wide[7] = x;
        if (x % 8 != 0) kept.push(wide), any.push(wide);
        ++x;
        ++calls[0];
      });
  std::vector<int> values = counting(140'001);
  Stream<int> x(values), calls(1);
  Stream<Wide> kept, any;
  for (int launches = 1; launches <= 2; ++launches) {  // The second finds room in the streams.
    kept.clear(), any.clear();
    keep(x, kept, any, calls);
    std::vector<std::int64_t> expected, in_order, sorted;
    for (int& value : values)
      if (value++ % 8 != 0) expected.push_back(value - 1);
    for (const Wide& wide : kept.to_vector()) in_order.push_back(wide[7]);
    for (const Wide& wide : any.to_vector()) sorted.push_back(wide[7]);
    std::sort(sorted.begin(), sorted.end());
    CHECK(in_order == expected);
    CHECK(sorted == expected);
    CHECK(x.to_vector() == values);
    CHECK(calls.at(0) == launches * std::ssize(values));
  }
}

TEST_CASE("updates reach few bins, crowded bins and very many bins") {
  constexpr auto tally =
      kernel([](In<int> bin, Scatter<int> counts, Scatter<Vec<float, 2>> sums, Scatter<std::int64_t> lowest) {
        ++counts[bin];
        sums[bin].y += 0.5F;
        lowest[bin].min(-Long(bin));
      });
  for (const int bins : {1, 256, 1000, 100'000}) {
    std::vector<int> values = random_ints(150'001, 0, bins - 1);
    for (std::size_t i = 0; i < values.size(); i += 2) values[i] = bins / 2;
    Stream<int, 2> table(bins, 2);
    table.fill(5);
    Stream<Vec<float, 2>> sums(bins);
    Stream<std::int64_t> lowest(bins);
    tally(Stream<int>(values), table.slice(1, 1), sums, lowest);

    std::vector<int> counts(2 * bins, 5);
    std::vector<Vec<float, 2>> halves(bins);
    std::vector<std::int64_t> least(bins);
    for (const int bin : values) ++counts[2 * bin + 1], halves[bin].y += 0.5F, least[bin] = -bin;
    CAPTURE(bins);
    CHECK(table.to_vector() == counts);
    CHECK(sums.to_vector() == halves);
    CHECK(lowest.to_vector() == least);
  }
}

TEST_CASE("one instance may push more than expected, and an append that cannot fit leaves its stream as it was") {
  constexpr auto count_to = kernel([](In<int> end, Append<Vec<int, 16>> numbers) {
    for_range(0, end, [=](Int k) {
      Val<Vec<int, 16>> number;
      number[15] = k;
      numbers.push(number);
    });
  });
  const auto last_fields = [](const Stream<Vec<int, 16>>& stream) {
    const auto all = stream.to_vector();
    return tabulate(static_cast<int>(all.size()), [&](int i) { return all[i][15]; });
  };
  Stream<Vec<int, 16>> numbers;
  count_to(Stream<int>{0, 3}, numbers);
  const Stream<int> many{0, 70'000, 2};

  std::int64_t& limit = default_device().backend().limits.max_allocation;
  const std::int64_t usual = std::exchange(limit, 1 << 20);
  CHECK_ERROR("cannot allocate", count_to(many, numbers));
  limit = usual;
  CHECK(last_fields(numbers) == counting(3));

  count_to(many, numbers);
  CHECK(last_fields(numbers) == tabulate(70'005, [](int i) { return i < 3 ? i : (i - 3) % 70'000; }));
}

TEST_CASE("narrow elements are right at any alignment") {
  constexpr auto add = kernel([](Index<1> i, In<std::uint8_t> a, InOut<std::int16_t> b) { b += a + i; });
  const auto bytes = tabulate(10'000, [](int i) { return static_cast<std::uint8_t>(7 * i); });
  const Stream<std::uint8_t> a(bytes);
  for (const auto& [start, first] : {std::pair{0, 0}, {32, 48}, {1, 0}, {16, 3}}) {
    const auto part = DomainOfExecution<1>(9001).with_offset(start);
    Stream<std::int16_t> b(10'000);
    add(DomainOfExecution<1>::between({first}, {9001}), a.view(part), b.view(part));
    CHECK(b.to_vector() == tabulate(10'000, [&, start = start, first = first](int i) {
            return static_cast<std::int16_t>(i < start + first || i >= start + 9001 ? 0 : bytes[i] + i - start);
          }));
  }
}

TEST_CASE("a large fill stops at the ends of its view") {
  Stream<std::int16_t> values(600'000);
  values.view(DomainOfExecution<1>::between({3}, {599'995})).fill(258);
  CHECK(values.to_vector() ==
        tabulate(600'000, [](int i) { return static_cast<std::int16_t>(i >= 3 && i < 599'995 ? 258 : 0); }));
}
