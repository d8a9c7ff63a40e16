// Scatter and its atomics, Append, LocalArray, Table and print.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <limits>

#include "samples.hpp"

namespace {

template <class T>
struct Atomics {
  constexpr void operator()(In<T> v, Scatter<T> totals, Out<T> ticket, Out<T> previous, Out<T> witnessed) const {
    totals[0] += v;
    totals[1] -= v;
    totals[2]++, ++totals[2], --totals[2];
    totals[3].min(v);
    totals[4].max(v);
    ticket = totals[5].fetch_add(1);
    previous = totals[6].exchange(v);
    witnessed = totals[7].compare_exchange(50, v);
    if constexpr (std::is_integral_v<T>) totals[8] &= v | 16, totals[9] |= v, totals[10] ^= v;
  }
};

template <class T>
std::vector<T> sorted(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

/// The values are small whole numbers, so floating-point sums are exact in any order.
template <class T>
void check_atomics() {
  const int n = 5003;
  const std::vector<int> numbers = random_ints(n, -40, 40);
  std::vector<T> values(numbers.begin(), numbers.end()), want(11, 50);
  Stream<T> totals(want), tickets(n), previous(n), witnessed(n);
  kernel(Atomics<T>{})(Stream<T>(values), totals, tickets, previous, witnessed);

  for (const T v : values) {
    want[0] += v, want[1] -= v, ++want[2], want[3] = std::min(want[3], v), want[4] = std::max(want[4], v), ++want[5];
    if constexpr (std::is_integral_v<T>) want[8] &= v | 16, want[9] |= v, want[10] ^= v;
  }
  const std::vector<T> got = totals.to_vector(), seen = witnessed.to_vector();
  const auto winner = std::find(seen.begin(), seen.end(), 50) - seen.begin();
  REQUIRE(winner < n);
  want[6] = got[6], want[7] = values[winner];
  CHECK(got == want);
  CHECK(std::count(seen.begin(), seen.end(), values[winner]) == n - 1);
  CHECK(sorted(tickets.to_vector()) == tabulate(n, [](int i) { return static_cast<T>(50 + i); }));

  std::vector<T> handed_on = previous.to_vector();
  handed_on.push_back(got[6]);
  values.push_back(50);
  CHECK(sorted(handed_on) == sorted(values));
}

/// What `action` writes to the standard output, by any route.
template <class Action>
std::string output_of(Action action) {
  std::FILE* file = std::tmpfile();
  REQUIRE(file != nullptr);
  std::fflush(stdout);
  const int original = dup(STDOUT_FILENO);
  dup2(fileno(file), STDOUT_FILENO);
  CHECK_NOTHROW(action());
  std::fflush(stdout);
  dup2(original, STDOUT_FILENO);
  close(original);

  std::string text(4096, '\0');
  std::fseek(file, 0, SEEK_SET);
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  return text;
}

constexpr auto repeat = kernel([](In<int> value, In<int> times, Append<int> out) {
  for_range(0, times, [=](Int k) { out.push(1000 * value + k); });
});

}  // namespace

TEST_CASE("Every atomic works on every type that has it") {
  check_atomics<std::int32_t>();
  check_atomics<std::uint32_t>();
  check_atomics<std::int64_t>();
  check_atomics<std::uint64_t>();
  check_atomics<float>();
  check_atomics<double>();
}

TEST_CASE("A floating-point atomic ends on NaN") {
  Stream<float> totals(std::vector(11, std::numeric_limits<float>::quiet_NaN())), a(99), b(99), c(99);
  kernel(Atomics<float>{})(Stream<float>(std::vector(99, 1.F)), totals, a, b, c);
  CHECK(std::isnan(totals.at(0)));
  CHECK(std::isnan(totals.at(5)));
}

TEST_CASE("A scatter wraps, keeps the order of an instance's stores, and leaves the rest alone") {
  constexpr auto shift = kernel([](Index<2> at, In<std::int8_t> v, Scatter<std::int8_t, 2, Edge::wrap> out) {
    auto [y, x] = at;
    if (v == 0) return;
    out(y - 4, x + 40) = -1;
    if (v > 1) out(y - 4, x + 40) = v;
  });
  const std::vector<int> numbers = random_ints(3 * 37, 0, 5);
  const std::vector<std::int8_t> start(numbers.begin(), numbers.end());
  Stream<std::int8_t, 2> s(start, 3, 37);
  shift(s, s);
  std::vector<std::int8_t> want = start;
  for (int i = 0; i < 3 * 37; ++i)
    if (start[i] != 0) want[(i / 37 + 2) % 3 * 37 + (i % 37 + 3) % 37] = start[i] > 1 ? start[i] : std::int8_t{-1};
  CHECK(s.to_vector() == want);
}

TEST_CASE("An Append grows by what was pushed, ordered by index and then by push") {
  Stream<int> out{-1};
  std::vector<int> want{-1};
  for (const auto& [n, most] : {std::pair{0, 1}, {9, 0}, {1, 999}, {20'011, 3}, {301, 999}}) {
    const std::vector<int> times = random_ints(n, 0, most);
    repeat(Stream<int>(counting(n)), Stream<int>(times), out);
    for (int i = 0; i < n; ++i)
      for (int k = 0; k < times[i]; ++k) want.push_back(1000 * i + k);
    REQUIRE(out.size() == std::ssize(want));
  }
  CHECK(out.to_vector() == want);

  out.clear();
  repeat(Stream<int, 2>(counting(6), 2, 3), Stream<int, 2>(std::vector{1, 0, 2, 1, 1, 0}, 2, 3), out);
  CHECK(out.to_vector() == std::vector{0, 2000, 2001, 3000, 4000});
}

TEST_CASE("A stream may be appended to while it is read") {
  Stream<int> s{1, 2};
  repeat(s, s, s);
  CHECK(s.to_vector() == std::vector{1, 2, 1000, 2000, 2001});
}

TEST_CASE("A cleared stream can be refilled from a view of its old elements") {
  constexpr auto twice = kernel([](In<int> value, Append<int> out) {
    if (value < 140'000) out.push(value), out.push(value);
  });
  Stream<int> values(counting(300'000));
  const Bound refill = twice.bind(View<int>(values), values);
  values.clear();
  iterate(1, refill);
  CHECK((values.to_vector() == tabulate(280'000, [](int i) { return i / 2; })));
}

TEST_CASE("Beside Appends that must grow, every other effect happens once") {
  constexpr auto split = kernel([](InOut<int> x, Scatter<int> calls, Append<int> even, Append<Vec<double, 2>> odd) {
    calls[0]++;
    if (x % 2 == 0)
      even.push(x), even.push(-x);
    else
      odd.push(Val<Vec<double, 2>>{x / 2.0, 1.0});
    x += 1;
  });
  const int n = 200'003;
  Stream<int> x(counting(n)), calls(1), even;
  Stream<Vec<double, 2>> odd;
  split(x, calls, even, odd);
  CHECK(calls.at(0) == n);
  CHECK(x.to_vector() == counting(n, 1));
  CHECK(even.to_vector() == tabulate(n + 1, [](int i) { return i % 2 == 0 ? i : 1 - i; }));
  CHECK(same_bits(odd.to_vector(), tabulate(n / 2, [](int i) { return Vec<double, 2>{i + 0.5, 1.0}; })));
}

TEST_CASE("Under iterate, pushes are ordered by step first") {
  constexpr auto log = kernel([](Step step, Index<1> i, Append<int> out) {
    if (i != step) out.push(10 * step + i);
  });
  Stream<int> out;
  iterate(Steps{1, 3}, log, DomainOfExecution<1>(3), out);
  CHECK(out.to_vector() == std::vector{10, 12, 20, 21, 30, 31, 32});
}

TEST_CASE("LocalArray and Table take traced indices, and fault outside") {
  static constexpr Table<int, 4> weights{1, 10, 100, 1000};
  constexpr auto count_digits = kernel([](In<int> number, Int base, Int probe, Out<int> out) {
    LocalArray<int, 4> counts{};
    while_loop([](Int rest, const auto&) { return rest > 0; },
               [=](Int& rest, auto& counts) {
                 counts[rest % base] += 1;
                 rest /= base;
               },
               number, counts);
    LocalArray<int, 4> copy = counts;
    if (counts[0] > 1) copy[3] = 9;
    Int sum = 0;
    for_range(0, 4, [=](Int k, Int& sum) { sum += weights[k] * (copy[k] + counts[k]); }, sum);
    out = sum + weights[probe];
  });
  const std::vector<int> numbers = random_ints(77, 0, 1000);
  Stream<int> out(77);
  count_digits(Stream<int>(numbers), 4, 2, out);
  CHECK(out.to_vector() == tabulate(77, [&](int i) {
          std::array<int, 4> c{};
          for (int rest = numbers[i]; rest > 0; rest /= 4) ++c[rest % 4];
          return 2 * (c[0] + 10 * c[1] + 100 * c[2]) + 1000 * (c[3] + (c[0] > 1 ? 9 : c[3])) + 100;
        }));
  CHECK_ERROR("effects.cpp:\\d+[^]*index 7", count_digits(Stream<int>(std::vector(77, 7)), 8, 0, out), (void)out.at(0));
  CHECK_ERROR("effects.cpp:\\d+[^]*index -1", count_digits(Stream<int>(numbers), 4, -1, out), (void)out.at(0));
}

TEST_CASE("print fills in its placeholders, and writes all else as it is") {
  constexpr auto report = kernel([](Index<1> i, In<float> x) {
    if (i == 18) print("{}: {} is 100% \"%d\" \\ ?\?/ {} {}\n", i, x, Long(i) << 40, UInt(-i));
  });
  const Stream<float> x(std::vector(21, 1.5F));
  const std::string text = output_of([&] { report(x), default_device().finish(); });
  CHECK(text == "18: 1.5 is 100% \"%d\" \\ ?\?/ 19791209299968 4294967278\n");
}
