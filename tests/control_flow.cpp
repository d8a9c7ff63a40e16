// Branches, loops and calls. Most bodies are templates, run once on traced values and once on plain ones.
#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "samples.hpp"

namespace {

/// The loops of the kernel language on plain values, so that one body serves as its own reference.
struct Plain {
  using Number = int;
  template <int N>
  using Array = std::array<int, N>;
  static auto helper(auto body) { return body; }
  static void count(int begin, int end, auto body, auto&... state) {
    for (int k = begin; k < end; ++k) {
      if constexpr (std::is_void_v<decltype(body(k, state...))>)
        body(k, state...);
      else if (!body(k, state...))
        break;
    }
  }
  static void repeat(auto condition, auto body, auto&... state) {
    while (condition(state...)) body(state...);
  }
};

struct Traced {
  using Number = Int;
  template <int N>
  using Array = LocalArray<int, N>;
  static constexpr auto helper(auto body) { return function(body); }
  static constexpr void count(auto begin, auto end, auto body, auto&... state) {
    for_range(begin, end, body, state...);
  }
  static constexpr void repeat(auto condition, auto body, auto&... state) { while_loop(condition, body, state...); }
};

/// Runs the cases of `Cases<Traced>` in one kernel, each in a `function`, on every pair of small numbers.
template <template <class> class Cases, int... which>
struct Compare {
  constexpr void operator()(Index<2> at, Scatter<int, 3> out) const {
    ((out(which, at[0], at[1]) = function(Cases<Traced>::template run<which>)(at[0] - 7, at[1] - 9)), ...);
  }

  static void check() {
    Stream<int, 3> out(sizeof...(which), 17, 23);
    kernel(Compare{})(DomainOfExecution<2>(17, 23), out);
    const auto check_case = [&](int number, auto plain) {
      INFO("case " << number);
      CHECK(out.slice(0, number).to_vector() ==
            tabulate(17 * 23, [&](int i) { return plain(i / 23 - 7, i % 23 - 9); }));
    };
    (check_case(which, Cases<Plain>::template run<which>), ...);
  }
};

template <class Language>
struct Branches {
  using N = typename Language::Number;

  static constexpr N nested(N a, N b) {
    N result = a;
    if (a > b) {
      if (b > 0) return a * b;
      result += 100;
    } else if (a == b) {
      result = 7;
    }
    return result + (b < -3 ? a : 5);
  }

  static constexpr N plain_locals(N a, N b) {
    int count = 0;
    bool seen = false;
    for (int k = 0; k < 3; ++k)
      if (a > k * b) count += k + 1, seen = !seen;
    return seen ? a + count : b - count;
  }

  static constexpr N short_circuits(N a, N b) {
    N calls = 0;
    if ((b != 0 && a / b > 1) || ++calls + a > 3) calls += 10;
    return calls + N(a > 0 && b > 0);
  }

  static constexpr N references(N a, N b) {
    N& larger = a > b ? a : b;
    const N before = larger++;
    if (a % 2 == 0) std::swap(a, b);
    return 10'000 * before + 100 * a + std::max(b, N(2));
  }

  // Only a few of the 2^12 ways through are possible, and the rest must not be explored.
  static constexpr N repeated_condition(N a, N b) {
    for (int k = 0; k < 12; ++k)
      if (a > 0) b += k;
    return b;
  }

  static constexpr N same_operation_on_both_sides(N a, N b) {
    int factor = 2;
    if (a & 1)
      factor = 3, b = b * 5;
    else
      a = a * 5;
    return (a + b) * factor + b * 5;
  }

  static constexpr N enumerations_and_limits(N a, N b) {
    enum Side { left = -1, right = 1 };
    const N side = a < left ? left : right;
    return std::numeric_limits<N>::max() / 2 + side * b + (a == right);
  }

  static constexpr N several_results(N a, N b) {
    std::array<N, 2> pair{a, b};
    const auto [low, high] = Language::helper([](std::array<N, 2>& v) {
      if (v[0] < v[1]) return std::pair(v[0], v[1]++);
      return std::pair(v[1], v[0]--);
    })(pair);
    return low + 30 * high + 900 * pair[0] + 27'000 * pair[1];
  }

  static constexpr N array_entries(N a, N b) {
    typename Language::template Array<3> v{a, ++a};
    const N i = (a & 0xff) % 3, j = b & 1;
    auto copy = v[i];
    copy += 5;
    copy = 2 * copy;
    v[j] <<= 1;
    const N old = v[i]++;
    v[2 - j] = v[i];
    return copy + 7 * old + 100 * v[0] + 10'000 * v[1] + 1'000'000 * v[2];
  }

  template <int which>
  static constexpr auto run = [](N a, N b) {
    constexpr std::array cases{enumerations_and_limits,
                               several_results,
                               array_entries,
                               nested,
                               plain_locals,
                               short_circuits,
                               references,
                               repeated_condition,
                               same_operation_on_both_sides};
    return cases[which](a, b);
  };
};

template <class Language>
struct Loops {
  using N = typename Language::Number;

  static constexpr N rotation(N a, N b) {
    N c = 1, d = 2, e = 3;
    Language::count(
        a, b,
        [](N k, N& a, N& b, N& c, N& d, N& e) {
          std::swap(a, b);
          N local = 1;
          local += k;
          const N first = c;
          c = d, d = e, e = first + local;
        },
        a, b, c, d, e);
    return a + 3 * b + 17 * c + 101 * d + 1009 * e;
  }

  static constexpr N nested(N a, N b) {
    N sum = 0;
    Language::count(
        0, a,
        [=](N i, N& sum) {
          if (i == 2) return;
          Language::count(i, b, [=](N j, N& sum) { sum += (i + j) % 3 == 0 ? i * j : a; }, sum);
        },
        sum);
    return sum;
  }

  static constexpr N early_exit(N a, N b) {
    N last = -1;
    Language::count(
        0, 1'000'000,
        [=](N k, N& last) {
          last = k;
          return k * k < a * b;
        },
        last);
    return last;
  }

  static constexpr N collatz(N a, N b) {
    N n = a * b, steps = 0;
    if (b != 4)
      Language::repeat([](N n, N) { return n > 1; },
                       [](N& n, N& steps) {
                         n = n % 2 == 0 ? n / 2 : 3 * n + 1;
                         ++steps;
                       },
                       n, steps);
    return steps;
  }

  static constexpr N only_literals(N a, N b) {
    N sum = 0, untouched = 5;
    Language::count(1, 5, [](N k, N& sum) { sum += k * k; }, sum);
    Language::count(3, 3, [=](N, N& untouched) { untouched = b; }, untouched);
    return a * sum + untouched;
  }

  // The first rounds see only literals, the later ones a traced value too.
  static constexpr N traced_late(N a, N b) {
    N sum = 1;
    Language::count(
        0, 4,
        [=](N i, N& sum) {
          Language::count(
              0, 3,
              [=](N j, N& sum) {
                sum = 2 * sum + j;
                if (i == 2 && j == 1 && a < b) sum -= a;
              },
              sum);
        },
        sum);
    if (b > 0) sum += 1;
    return sum;
  }

  static constexpr N captured_copy_stays(N a, N b) {
    Language::count(0, 3, [a](N, N& changing) { changing += a; }, a);
    Language::repeat([b](N k) { return k < b; }, [](N& k) { k += 4; }, a);
    return a;
  }

  template <int which>
  static constexpr auto run = [](N a, N b) {
    constexpr std::array cases{rotation, nested, early_exit, collatz, only_literals, traced_late, captured_copy_stays};
    return cases[which](a, b);
  };
};

}  // namespace

TEST_CASE("Branches, variables and calls mean what they do on plain values") {
  Compare<Branches, 0, 1, 2, 3, 4, 5, 6, 7, 8>::check();
}

TEST_CASE("Loops mean what they do on plain values") { Compare<Loops, 0, 1, 2, 3, 4, 5, 6>::check(); }

TEST_CASE("In and InOut behave as a value and a reference, and an Out keeps what is not assigned") {
  constexpr auto update = kernel([](In<int> in, InOut<int> io, Out<int> out) {
    auto old = io;
    in += 1;
    io = in > 0 ? in : 0;
    if (old < -5) return;
    out = old;
    if (old > 5) out = select((in > 0) & (in < 4), io, -old);
    io += old;
  });
  std::vector<int> in = random_ints(301, -9, 9, 1), io = random_ints(301, -9, 9, 2), out(301, 77);
  Stream<int> in_stream(in), io_stream(io), out_stream(out);
  update(in_stream, io_stream, out_stream);
  for (int i = 0; i < 301; ++i) {
    const int old = io[i], next = in[i] + 1;
    io[i] = std::max(next, 0);
    if (old < -5) continue;
    out[i] = old;
    if (old > 5) out[i] = next > 0 && next < 4 ? io[i] : -old;
    io[i] += old;
  }
  CHECK(in_stream.to_vector() == in);
  CHECK(io_stream.to_vector() == io);
  CHECK(out_stream.to_vector() == out);
}

TEST_CASE("A function keeps its branches to itself, and may change its reference arguments") {
  static constexpr auto order = function([](Int& low, Int& high) {
    if (high < low) std::swap(low, high);
  });
  // Ten comparisons in one body would be 1,024 paths.
  constexpr auto sort_rows = kernel([](Index<1> row, Gather<int, 2> from, Scatter<int, 2> to) {
    std::array<Int, 5> v;
    for (int i = 0; i < 5; ++i) v[i] = from(row, i);
    for (int end = 4; end > 0; --end)
      for (int i = 0; i < end; ++i) order(v[i], v[i + 1]);
    for (int i = 0; i < 5; ++i) to(row, i) = v[i];
  });
  std::vector<int> want = random_ints(5 * 43, -50, 50);
  Stream<int, 2> rows(want, 43, 5);
  sort_rows(DomainOfExecution<1>(43), rows, rows);
  for (auto row = want.begin(); row != want.end(); row += 5) std::sort(row, row + 5);
  CHECK(rows.to_vector() == want);
}

TEST_CASE("A kernel calls kernels, passing on gathers, outputs and its index") {
  static constexpr auto difference = kernel([](Index<1> i, Gather<int, 1, Edge::wrap> a, Out<int> out) {
    if (a[i] == 0) return;
    out = a[i + 1] - a[i];
  });
  static constexpr auto accumulate = kernel([](In<int> x, InOut<int> total, Int weight) { total += weight * x; });
  constexpr auto both = kernel([](Index<1> i, Gather<int, 1, Edge::wrap> a, Out<int> out, InOut<int> total) {
    difference(i, a, out);
    Int local = -1;
    difference(i, a, local);
    for_range(0, 3, [=](Int k, Int& total) { accumulate(local, total, k); }, total);
  });
  const std::vector<int> a = random_ints(53, 0, 4);
  Stream<int> out(53), total(counting(53));
  both(Stream<int>(a), out, total);
  const auto slope = [&](int i, int otherwise) { return a[i] == 0 ? otherwise : a[(i + 1) % 53] - a[i]; };
  CHECK(out.to_vector() == tabulate(53, [&](int i) { return slope(i, 0); }));
  CHECK(total.to_vector() == tabulate(53, [&](int i) { return i + 3 * slope(i, -1); }));
}

TEST_CASE("An Out is assigned from inside loops, also where a caller's variable stands in for it") {
  static constexpr auto last_divisor = kernel([](In<int> n, Out<int> divisor) {
    for_range(0, 2, [=](Int k) { divisor = k; });
    for_range(2, 4, [=](Int from) {
      for_range(from, n, [=](Int k) {
        if (n % k == 0) divisor = k;
      });
    });
  });
  constexpr auto all_ways = kernel([](Index<1> n, Out<int> direct, InOut<int> repeated) {
    last_divisor(n, direct);
    Int of_literal, local;
    last_divisor(Int(15), of_literal);
    last_divisor(n, local);
    last_divisor(local, repeated);
    repeated += 100 * of_literal;
  });
  Stream<int> direct(13), repeated(13);
  all_ways(direct, repeated);
  CHECK(direct.to_vector() == std::vector{1, 1, 1, 1, 2, 1, 3, 1, 4, 3, 5, 1, 6});
  CHECK(repeated.to_vector() == tabulate(13, [](int n) { return n == 8 ? 502 : n == 12 ? 503 : 501; }));
}
