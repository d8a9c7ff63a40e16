// Element types, literals and arithmetic: the same bits as plain C++, on every device.
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <locale>

#include "samples.hpp"

struct Padded {
  char tag;
  double weight;
  int count;
  bool operator==(const Padded&) const = default;
};
STREAMLIB_STRUCT(Padded, tag, weight, count)

struct Nested {
  bool flag;
  Padded inner;
  std::int16_t history[3];
  Vec<float, 3> position;
};
STREAMLIB_STRUCT(Nested, flag, inner, history, position)

namespace {

/// `cast<T>(x)` is a static_cast to T or to Val<T>, whichever suits x.
template <class T, class X>
constexpr auto cast(X x) {
  return static_cast<std::conditional_t<std::is_arithmetic_v<X>, T, Val<T>>>(x);
}

/// Every integer operator, on operands for which plain C++ defines it. Widening the results shows their promoted type.
template <class T>
constexpr auto integer_operators(auto a, auto b) {
  const auto small = cast<T>(a >> (4 * sizeof(T) + 1)), divisor = cast<T>((b & 0x7e) | 2);
  auto narrowed = small;
  narrowed += 100, narrowed *= 3, narrowed ^= b, narrowed >>= 1, narrowed--;
  const auto all = [](auto... results) { return std::array{cast<std::int64_t>(results)...}; };
  return all(small + divisor, small - divisor, small * small, -small, a / divisor, a % divisor, a / 7, a % 8, ~a, a & b,
             a | b, a ^ b, a << (b & 7), a >> (b & 7), !a, a < b, a >= b, a == b, (a > 0) + (b > 0), a + 1U,
             small * std::int64_t{-3}, narrowed, cast<std::int8_t>(a), cast<std::uint16_t>(a), cast<bool>(a),
             cast<float>(a) > 1e9F);
}

template <class T>
struct IntegerOperators {
  constexpr void operator()(Index<1> i, In<T> a, In<T> b, Scatter<std::int64_t, 2> out) const {
    int column = 0;
    for (const Long& result : integer_operators<T>(Val<T>(a), Val<T>(b))) out(i, column++) = result;
  }
};

template <class T>
void check_integer_operators() {
  INFO((std::is_signed_v<T> ? "signed, " : "unsigned, ") << sizeof(T) << " bytes");
  std::mt19937_64 engine(sizeof(T));
  const std::array<T, 4> special{0, 1, std::numeric_limits<T>::min(), static_cast<T>(-1)};
  const auto a = tabulate(67, [&](int i) { return i < 16 ? special[i / 4] : static_cast<T>(engine()); });
  const auto b = tabulate(67, [&](int i) { return i < 16 ? special[i % 4] : static_cast<T>(engine()); });
  const int columns = integer_operators<T>(a[0], b[0]).size();
  Stream<std::int64_t, 2> out(67, columns);
  kernel(IntegerOperators<T>{})(Stream<T>(a), Stream<T>(b), out);
  for (int column = 0; column < columns; ++column) {
    INFO("result " << column);
    CHECK(out.slice(1, column).to_vector() ==
          tabulate(67, [&](int i) { return integer_operators<T>(a[i], b[i])[column]; }));
  }
}

/// No product feeds a sum here, so that the compiler cannot contract the plain version.
constexpr auto floating_operators(auto x, auto y, auto n) {
  using std::fma, std::sqrt;
  auto total = x;
  total += n, total /= 3;
  const auto all = [](auto... results) { return std::array{cast<double>(results)...}; };
  // NOLINTNEXTLINE(bugprone-integer-division): it must truncate
  return all(x + 0.1F, x + 0.1, x * y, x / 3, x / 0.3F, n / 2 * x, x - n, -x, x + 0.F, x * 0, x - x, (x + 1e8F) - 1e8F,
             total, sqrt(x * x), sqrt(y * y), fma(x, x, -x), cast<float>(y), x < y, !(x >= y), x != x, cast<bool>(x),
             (x < 2) * 1.5F);
}

struct Polynomial {
  std::array<int, 3> coefficients;
  constexpr void operator()(InOut<int> x) const {
    Int sum = 0;
    for (const int coefficient : coefficients) sum = sum * x + coefficient;
    x = sum;
  }
};

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

constexpr float infinity = std::numeric_limits<float>::infinity(),
                not_a_number = std::numeric_limits<float>::quiet_NaN();

}  // namespace

TEST_CASE("Integer operators and promotions are those of C++") {
  check_integer_operators<std::int8_t>();
  check_integer_operators<std::uint16_t>();
  check_integer_operators<std::int32_t>();
  check_integer_operators<std::uint32_t>();
  check_integer_operators<std::int64_t>();
  check_integer_operators<std::uint64_t>();
}

TEST_CASE("Floating-point operators and promotions are those of C++") {
  constexpr auto apply = kernel([](Index<1> i, In<float> x, In<double> y, In<int> n, Scatter<double, 2> out) {
    int column = 0;
    for (const Double& result : floating_operators(x, y, n)) out(i, column++) = result;
  });
  const std::vector<int> n = random_ints(45, -100'000'000, 100'000'000);
  const std::array special{0.F, -0.F, infinity, not_a_number, 1e-40F, 1.F, 5.F};
  const auto x = tabulate(45, [&](int i) { return i < 7 ? special[i] : static_cast<float>(n[44 - i]) / 7e6F; });
  const auto y = tabulate(45, [&](int i) { return n[i] / 3e6; });
  const int columns = floating_operators(0.F, 0., 0).size();
  Stream<double, 2> out(45, columns);
  apply(Stream<float>(x), Stream<double>(y), Stream<int>(n), out);
  const std::vector<double> got = out.to_vector();
  for (int k = 0; k < 45 * columns; ++k) {
    const int i = k / columns;
    const double want = floating_operators(x[i], y[i], n[i])[k % columns];
    INFO("result " << k % columns << " of " << x[i] << " is " << got[k] << ", not " << want);
    CHECK((std::isnan(want) ? std::isnan(got[k]) : same_bits<double>({got[k]}, {want})));
  }
}

TEST_CASE("What C++ leaves undefined wraps or saturates, for literals too") {
  static constexpr auto results = [](Int big, Int count, Float huge, Float nan) {
    return std::array<Long, 14>{big + 1,      big + 1 > big,           big * 2,   -(big + 1),      1 << count,
                                big >> count, Long(1) << (count + 32), Int(huge), Int(-huge),      UInt(-huge),
                                Long(huge),   Val<std::uint8_t>(huge), Int(nan),  (26 - count) % 3};
  };
  constexpr auto apply =
      kernel([](In<int> big, In<int> count, In<float> huge, In<float> nan, Scatter<std::int64_t, 2> out) {
        const auto traced = results(big, count, huge, nan), literal = results(INT32_MAX, 33, 1e30F, not_a_number);
        for (int k = 0; k < 14; ++k) out(0, k) = traced[k], out(1, k) = literal[k];
      });
  Stream<std::int64_t, 2> out(2, 14);
  apply(Stream<int>{INT32_MAX}, Stream<int>{33}, Stream<float>{1e30F}, Stream<float>{not_a_number}, out);
  const std::vector<std::int64_t> want{INT32_MIN, 0,         -2,  INT32_MIN, 2, INT32_MAX / 2, 2, INT32_MAX, INT32_MIN,
                                       0,         INT64_MAX, 255, 0,         -1};
  CHECK(out.slice(0, 0).to_vector() == want);
  CHECK(out.slice(0, 1).to_vector() == want);
}

TEST_CASE("Literals and tables keep their bits") {
  static constexpr Table floats{1.00000012F, infinity, -infinity, not_a_number, -0.F, 1e-45F, 3.4028235e38F};
  static constexpr Table doubles{0.1, -0.0, 5e-324, double{infinity}, double{not_a_number}};
  static constexpr Table<std::int64_t, 3> longs{INT64_MIN, INT64_MAX, INT32_MIN};
  constexpr auto store = kernel([](Int zero, Scatter<float, 2> f, Scatter<double, 2> d, Scatter<std::int64_t, 2> l) {
    const auto both_ways = [&](auto to, const auto& table) {
      for (int k = 0; k < table.size(); ++k) to(0, k) = table[k], to(1, k) = table[zero + k];
    };
    both_ways(f, floats), both_ways(d, doubles), both_ways(l, longs);
  });
  Stream<float, 2> f(2, floats.size());
  Stream<double, 2> d(2, doubles.size());
  Stream<std::int64_t, 2> l(2, longs.size());
  store(DomainOfExecution<1>(1), 0, f, d, l);
  const auto twice = [](const auto& table) {
    return tabulate(2 * table.size(), [&](int k) { return table[k % table.size()]; });
  };
  CHECK(same_bits(f.to_vector(), twice(floats)));
  CHECK(same_bits(d.to_vector(), twice(doubles)));
  CHECK(l.to_vector() == twice(longs));
}

TEST_CASE("A float kernel needs no fp64, and no particular locale") {
  constexpr auto scale = kernel([](InOut<float> x) { x = x * 1.5F + 1000; });
#ifndef STREAMLIB_NO_OPENCL
  static_assert(scale.opencl_source().find("float") != std::string_view::npos);
#endif
  static_assert(scale.opencl_source().find("double") == std::string_view::npos);
  static_assert(scale.opencl_source().find("fp64") == std::string_view::npos);
  const std::locale original = std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  Stream<float> x{2.F};
  scale(x);
  const float got = x.at(0);
  std::locale::global(original);
  CHECK(got == 1003.F);
}

TEST_CASE("A product and a sum are fused only under fast_math") {
  constexpr auto body = [](In<float> x, Out<float> out) { out = x * x - (1 + 0x1p-11F); };
  const Stream<float> x(std::vector(35, 1 + 0x1p-12F));
  Stream<float> out(35);
  out.fill(1.F);
  kernel(body, fast_math)(x, out);
  CHECK((out.at(0) == 0.F || out.at(0) == 0x1p-24F));
  kernel(body)(x, out);
  CHECK(out.to_vector() == std::vector(35, 0.F));
}

TEST_CASE("Kernels that differ in one operand, or in a functor's state, stay apart") {
  Stream<int> x{0};
  kernel([](Int d, Int e, Out<int> out) { out = d * e - e; })(8, 5, x);
  CHECK(x.at(0) == 35);
  kernel([](Int d, Int e, Out<int> out) { out = d * e - d; })(8, 5, x);
  CHECK(x.at(0) == 32);
  kernel<Polynomial{{1, 0, -1000}}>()(x);
  CHECK(x.at(0) == 24);
  kernel<Polynomial{{0, 2, 1}}>()(x);
  CHECK(x.at(0) == 49);
}

TEST_CASE("bool and narrow integers are elements and arguments, and true is 1") {
  constexpr auto apply =
      kernel([](In<int> x, Bool flip, Val<std::int16_t> offset, InOut<bool> flag, Out<std::uint8_t> out) {
        out = Int(x < 2) + 2 * flag + offset;
        flag = (x < 2) != flip;
      });
  Stream<bool> flags(tabulate(37, [](int i) { return i % 3 == 0; }));
  Stream<std::uint8_t> out(37);
  apply(Stream<int>(tabulate(37, [](int i) { return i % 2 == 0 ? 1 : 5; })), true, -256, flags, out);
  CHECK(out.to_vector() ==
        tabulate(37, [](int i) -> std::uint8_t { return (i % 2 == 0 ? 1 : 0) + (i % 3 == 0 ? 2 : 0); }));
  CHECK(flags.to_vector() == tabulate(37, [](int i) { return i % 2 == 1; }));
}

TEST_CASE("Vectors are laid out as arrays, and have swizzles and products") {
  static_assert(sizeof(Vec<float, 3>) == 12 && alignof(Vec<float, 4>) == alignof(float));
  constexpr auto apply = kernel([](InOut<Vec<float, 3>> v, Float3 w, Out<Vec<float, 4>> out) {
    const Float2 swapped = v.yx();
    out = Float4{dot(v, w), length(Float2{3 * v.z, 4 * v.z}), swapped.x, swapped[1]};
    v = cross(v, w) + 2.F * v - w / 2;
    if (v.x > 15) v.y = -v.y;
  });
  Stream<Vec<float, 3>> v{{1, 2, 3}, {4, 5, 6}};
  Stream<Vec<float, 4>> out(2);
  apply(v, Vec<float, 3>{2, 0, 4}, out);
  CHECK(same_bits(out.to_vector(), {{14, 15, 2, 1}, {32, 30, 5, 4}}));
  CHECK(same_bits(v.to_vector(), {{9, 6, 0}, {27, -6, 0}}));
}

TEST_CASE("A struct has the host's layout, padding included") {
  constexpr auto add_fields = kernel([](In<Padded> p, Out<double> sum) { sum = p.tag + p.weight + p.count; });
  Stream<double> sums(2);
  add_fields(Stream<Padded>{{1, 2.5, 3}, {4, 5.5, 6}}, sums);
  CHECK(sums.to_vector() == std::vector{6.5, 15.5});
}

TEST_CASE("Nested structs with arrays go through gathers, branches, loops and arguments") {
  constexpr auto apply =
      kernel([](Index<1> i, Gather<Nested, 1, Edge::wrap> all, Val<Padded> spare, InOut<Nested> own) {
        const Val<Nested> next = all[i + 1];
        own.inner = own.flag ? next.inner : spare;
        own.flag = !own.flag;
        for_range(
            0, i,
            [](Int, Val<Nested>& n) {
              std::swap(n.history[0], n.history[2]);
              n.position.z += n.history[1];
            },
            own);
      });
  const auto start = tabulate(21, [](int i) {
    const auto small = static_cast<std::int16_t>(i);
    return Nested{i % 3 == 0, {static_cast<char>(i), i / 2.0, -i}, {-1, small, 1}, {1, 2, 3}};
  });
  const Padded spare{'s', 0.25, 99};
  Stream<Nested> s(start);
  apply(s, spare, s);
  const std::vector<Nested> got = s.to_vector();
  for (int i = 0; i < 21; ++i) {
    CHECK(got[i].flag == !start[i].flag);
    CHECK(got[i].inner == (start[i].flag ? start[(i + 1) % 21].inner : spare));
    CHECK((got[i].history[0] == (i % 2 == 0 ? -1 : 1) && got[i].history[1] == i &&
           got[i].history[2] == -got[i].history[0]));
    CHECK((got[i].position[1] == 2 && got[i].position[2] == static_cast<float>(3 + i * i)));
  }
}
