// What the tracer composes from other operations: each must match the standard library, on the default device.
#include <algorithm>
#include <complex>
#include <iomanip>
#include <utility>

#include "math_support.hpp"

// The library's names must win over std's for traced operands, and stay out of the way of plain ones.
using namespace std;

static_assert(is_same_v<decltype(sqrt(Int())), Double> && is_same_v<decltype(sqrt(In<float>())), Float>);
static_assert(is_same_v<decltype(pow(Float(), 2)), Double> && is_same_v<decltype(pow(2.f, Float())), Float>);
static_assert(is_same_v<decltype(abs(Val<short>())), Int> && is_same_v<decltype(max(Float(), 0)), Float>);
static_assert(is_same_v<decltype(min(In<int>(), In<int>())), Int> && is_same_v<decltype(min(1, 2)), const int&>);
static_assert(is_same_v<decltype(clamp(Float2(), Float2(), Float2())), Float2>);
static_assert(is_same_v<decltype(polar(Float(), Float())), Val<complex<float>>>);

namespace {

/// Runs `Body::of` on each triple of operands, traced and plain, and gives `check` each pair of results.
template <class Body, class T, class Result>
void compare_with_host(const vector<Vec<T, 3>>& operands, const auto& check) {
  constexpr int count = tuple_size_v<decltype(Body::template of<Result>(T{}, T{}, T{}))>;
  constexpr auto on_device = kernel([](In<Vec<T, 3>> in, Out<Vec<Result, count>> out) {
    const auto results = Body::template of<Val<Result>>(in.x, in.y, in.z);
    for (int f = 0; f < count; ++f) out[f] = results[f];
  });
  const auto got = map_on_device<Vec<Result, count>>(on_device, operands);
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto [a, b, c] = operands[i];
    const auto want = Body::template of<Result>(a, b, c);
    for (int f = 0; f < count; ++f)
      if (!check(got[i][f], want[f]))
        FAIL(setprecision(17) << "result " << f << " of " << +a << ", " << +b << ", " << +c << " is " << got[i][f]
                              << ", not " << want[f]);
  }
  SUCCEED();
}

template <class Result>
constexpr auto list_of(const auto&... values) {
  return array{Result(values)...};
}

template <class T, class X>
using Like = detail::Like<T, X>;

struct FloatingParts {
  template <class Result, class X>
  static constexpr auto of(X a, X b, X c) {
    Like<int, X> exponent = 0;
    X whole = 0;
    const X fraction = frexp(a, &exponent), rest = modf(a, &whole);
    const Like<int, X> power(fmin(fmax(b, X(-3000)), X(3000)));
    const X in_range = fmin(fmax(a, X(-1e9)), X(1e9));
    // Adding zero hides the sign of a zero, which fmin and fmax need not keep.
    return list_of<Result>(fraction, exponent, rest, whole, ldexp(a, power), scalbn(c, power / 8), logb(a), ilogb(a),
                           fpclassify(a), isnan(a), isinf(a), isfinite(a), isnormal(a), signbit(a), isgreater(a, b),
                           isgreaterequal(a, b), isless(a, b), islessequal(a, b), islessgreater(a, b),
                           isunordered(a, b), fmin(a, b) + 0, fmax(a, b) + 0, fdim(a, b), min(a, b), max(a, b), abs(a),
                           nearbyint(a), lround(in_range), llrint(in_range), clamp(a, -fabs(in_range), fabs(in_range)));
  }
};

struct BitCounts {
  template <class Result, class X>
  static constexpr auto of(X a, X b, X) {
    const Like<int, X> count = Like<signed char, X>(b);
    return list_of<Result>(popcount(a), countl_zero(a), countl_one(a), countr_zero(a), countr_one(a), bit_width(a),
                           has_single_bit(a), bit_floor(a), bit_ceil(X(a >> 1)), rotl(a, count), rotr(a, count));
  }
};

struct ComplexFunctions {
  template <class Result, class X>
  static constexpr auto of(X a, X b, X c) {
    const Result z(a, b), w(c, a + 1);
    const complex<detail::PlainOf<X>> plain(2, -1);
    Result changed = z;
    changed *= w;
    changed -= c;
    changed /= plain;
    changed.imag(changed.real() + imag(changed));
    return list_of<Result>(z + w, z - w, z * w, z / plain, plain / (w * conj(w) + X(1)), c - z, z + c, c * z, z / X(4),
                           c / (plain + norm(z)), -z, changed, X(z == w), X(z != a), abs(z), arg(z), polar(fabs(a), b),
                           exp(z), log(z), log10(z), sqrt(z), pow(z, w), pow(z, c), sin(z), cos(z), tan(z), sinh(z),
                           cosh(z), tanh(z), asin(z), acos(z), atan(z), asinh(z), acosh(z), atanh(z));
  }
};

struct RandomNumbers {
  template <class Result, class X>
  static constexpr auto of(X seed, X stream, X counter) {
    const auto bits = random_bits(seed, stream, counter);
    return list_of<Result>(bits.x, bits.y, bits.z, bits.w, random_uniform<float>(seed, stream, counter),
                           random_uniform<double>(seed, stream, counter), random_normal<float>(seed, stream, counter),
                           random_normal<double>(seed, stream, counter));
  }
};

/// Runs of ones and zeros of every length, and random bits.
template <class T>
vector<Vec<T, 3>> bit_patterns() {
  mt19937_64 random(2027);
  vector<Vec<T, 3>> patterns;
  for (int shift = 0; shift < 64; ++shift) {
    const uint64_t bit = uint64_t{1} << shift;
    for (const uint64_t bits : {bit, bit - 1, bit + 1, ~bit, 0 - bit, random() >> shift, random() << shift, random()})
      patterns.push_back({static_cast<T>(bits), static_cast<T>(random()), static_cast<T>(random())});
  }
  return patterns;
}

}  // namespace

TEMPLATE_TEST_CASE("taking floating-point numbers apart matches <cmath>", "[math]", float, double) {
  compare_with_host<FloatingParts, TestType, double>(operand_triples<TestType>(5'000),
                                                     [](double got, double want) { return ulp_error(got, want) == 0; });
}

TEMPLATE_TEST_CASE("counting and rotating bits matches <bit>", "[math]", uint8_t, uint32_t, uint64_t) {
  compare_with_host<BitCounts, TestType, uint64_t>(bit_patterns<TestType>(), equal_to{});
}

TEST_CASE("complex numbers match <complex>, also on the branch cuts", "[math]") {
  vector<Vec<double, 3>> operands;
  for (const double real : {-3., -0.5, -1e-9, 0.25, 1.5})
    for (const double imaginary : {-2., -0., 0., 1e-9, 0.75}) operands.push_back({real, imaginary, real - imaginary});
  compare_with_host<ComplexFunctions, double, complex<double>>(
      operands, [](auto got, auto want) { return abs(got - want) <= 1e-14 * abs(want); });
}

TEST_CASE("complex quotients and roots survive extreme parts", "[math]") {
  using Z = Val<complex<float>>;
  const auto plain = [](const Z& z) { return complex(folded(z.real()), folded(z.imag())); };
  CHECK(plain(Z(0x1p100f, 0x1p100f) / Z(0x1p99f, -0x1p99f)) == complex(0.f, 2.f));
  CHECK(plain(sqrt(Z(-0x1p-148f, -0.f))) == complex(0.f, -0x1p-74f));
  CHECK(plain(sqrt(Z(0x3p126f, 0x3p126f))).real() == Approx(sqrt(complex(0x3p126, 0x3p126)).real()));
  CHECK(plain(sqrt(Z(0))) == 0.f);
  CHECK(plain(pow(Z(0), 2)) == 0.f);
  CHECK(plain(pow(Z(0), 0)) == 1.f);
  CHECK(plain(tanh(Z(200, 0))).real() == Approx(1));
}

TEST_CASE("vector geometry, lerp and casts", "[math]") {
  constexpr auto measure = kernel([](In<Vec<float, 3>> v, Out<std::array<Vec<float, 3>, 9>> out) {
    out[0] = cross(v, Vec<float, 3>{1, 0, 2});
    out[1] = Float3(dot(v, v.zyx()), length(v), rsqrt(v.y));
    out[2] = normalize(v);
    out[3] = clamp(v, -1, Float3(5, 2, 20));
    out[4] = sqrt(abs(v) + 4 * Float3(isless(v, 0.f)) + Float3(2, 0, 4));
    out[5] = lerp(v, 1e30f, Float3(0, 1, 0));
    out[6] = Float3(saturate_cast<int8_t>(v * 50));
    out[7] = Float3(saturate_cast<uint8_t>(Int3(v) * 50));
    out[8] = Float3(lerp(v.y, v.z, 0.25f), bit_cast<float>(bit_cast<uint32_t>(v.x) >> 1 << 1 ^ 1U << 31),
                    round(hypot(v.x, v.y, v.z) * 1000));
  });
  using V = Vec<float, 3>;
  const auto got = map_on_device<std::array<V, 9>>(measure, vector<V>{{-3, 4, 12}})[0];
  CHECK(got[0] == V{8, 18, -4});
  CHECK(got[1] == V{-56, 13, 0.5});
  CHECK(got[2] == V{-3.f / 13, 4.f / 13, 12.f / 13});
  CHECK(got[3] == V{-1, 2, 12});
  CHECK(got[4] == V{3, 2, 4});
  CHECK(got[5] == V{-3, 1e30f, 12});
  CHECK(got[6] == V{-128, 127, 127});
  CHECK(got[7] == V{0, 200, 255});
  CHECK(got[8] == V{6, 3, 13'000});

  STATIC_REQUIRE(folded(saturate_cast<int>(ULong(~0ULL))) == numeric_limits<int>::max());
  STATIC_REQUIRE(folded(saturate_cast<uint64_t>(Int(-1))) == 0);
  STATIC_REQUIRE(folded(saturate_cast<short>(sqrt(Float(-1)))) == 0);
  STATIC_REQUIRE(folded(abs(Int(-7))) == 7);
  STATIC_REQUIRE(folded(popcount(Val<int8_t>(-1))) == 8);
}

TEST_CASE("random_bits gives Philox 4x32-10's published vectors", "[math]") {
  using Block = Vec<uint32_t, 4>;
  STATIC_REQUIRE(random_bits(0, 0, 0) == Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(random_bits(-1, -1, -1) == Block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(random_bits(0x299f31d0'a4093822, 0x03707344'13198a2e, 0x85a308d3'243f6a88) ==
        Block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("the device draws the same random numbers as the host", "[math]") {
  compare_with_host<RandomNumbers, uint64_t, double>(bit_patterns<uint64_t>(), equal_to{});
}

TEST_CASE("a random walk can be replayed on the host", "[math]") {
  constexpr auto random_walk = kernel([](Index<1> walker, Step step, InOut<float> position, ULong seed) {
    position += random_normal<float>(seed, walker, step);
  });
  Stream<float> positions(37);
  iterate(10, random_walk, positions, 2027);
  vector<float> want(37);
  for (int walker = 0; walker < 37; ++walker)
    for (int step = 0; step < 10; ++step) want[walker] += random_normal<float>(2027, walker, step);
  CHECK(positions.to_vector() == want);
}

TEMPLATE_TEST_CASE("random numbers follow their distributions", "[math]", float, double) {
  constexpr int count = 50'000;
  // Kolmogorov's distance, which a true sample exceeds one time in a thousand.
  const auto fits = [](auto draw, auto distribution) {
    vector<double> levels;
    for (int i = 0; i < count; ++i) levels.push_back(distribution(draw(i)));
    if (!ranges::all_of(levels, [](double level) { return level >= 0 && level < 1; })) return false;  // Also for a NaN.
    ranges::sort(levels);
    double distance = 0;
    for (int i = 0; i < count; ++i) distance = max(distance, abs(levels[i] - (i + 0.5) / count));
    return distance < 1.95 / sqrt(count);
  };
  CHECK(fits([](int i) { return random_uniform<TestType>(7, 1, i); }, [](double x) { return x; }));
  CHECK(fits([](int i) { return random_normal<TestType>(7, i, 1); },
             [](double x) { return erfc(-x / numbers::sqrt2) / 2; }));

  // The portable logarithm and sine against the C library's.
  constexpr int bits = 8 * sizeof(TestType);
  double worst = 0;
  for (int i = 0; i < 2'000; ++i) {
    const auto block = random_bits(7, 1, i);
    const auto radial = detail::bits_for<TestType>(block, 0) >> 1 | 1;
    const auto angular = static_cast<detail::SignedBits<TestType>>(detail::bits_for<TestType>(block, 1));
    const long double want = sqrt(-2 * log(ldexp(static_cast<long double>(static_cast<TestType>(radial)), 1 - bits))) *
                             sin(ldexp(angular * numbers::pi_v<long double>, -bits));
    worst = max(worst, ulp_error(random_normal<TestType>(7, 1, i), want));
  }
  CHECK(worst <= 8);
}
