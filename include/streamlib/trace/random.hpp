#pragma once

// Counter-based random numbers. One body serves plain and traced values, and it uses only operations that are exact,
// so the host and every device draw the same bits.

#include <array>
#include <numbers>

#include <streamlib/core/float_modes.hpp>
#include <streamlib/trace/math.hpp>

namespace streamlib {
namespace detail {

/// A T that is traced if any of A is.
template <class T, class... A>
using Like = std::conditional_t<(TracedScalar<A> || ...), Val<T>, T>;

template <class A>
concept IntegerOperand = Operand<A> && std::is_integral_v<PlainOf<A>>;

/// Philox 4x32-10, of Salmon, Moraes, Dror and Shaw. `Wide` is std::uint64_t or ULong.
template <class Wide>
constexpr auto philox(const Wide& key, const Wide& high, const Wide& low) {
  using Word = Like<std::uint32_t, Wide>;
  Word a(low), b(low >> 32), c(high), d(high >> 32), first_key(key), second_key(key >> 32);
  for (int round = 0; round < 10; ++round) {
    const Wide first = Wide(a) * 0xD2511F53U;
    const Wide second = Wide(c) * 0xCD9E8D57U;
    a = Word(second >> 32) ^ b ^ first_key;
    b = Word(second);
    c = Word(first >> 32) ^ d ^ second_key;
    d = Word(first);
    first_key += 0x9E3779B9U;
    second_key += 0xBB67AE85U;
  }
  return Like<Vec<std::uint32_t, 4>, Wide>{a, b, c, d};
}

/// As many random bits as a T has: the first or the second such part of a block.
template <class T, class Block>
constexpr auto bits_for(const Block& block, int part) {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "streamlib: draw a float or a double");
  using Bits = Like<constant::Bits<T>, decltype(block.x)>;
  if constexpr (sizeof(T) == 4)
    return Bits(block[part]);
  else
    return Bits(block[2 * part + 1]) << 32 | block[2 * part];
}

/// A product that the host's compiler cannot fuse with a sum. Kernels never fuse unless asked to.
template <class Real>
constexpr Real unfused_product(const Real& a, const std::type_identity_t<Real>& b) {
  Real product = a * b;
  if constexpr (Scalar<Real>)
    if (!std::is_constant_evaluated()) product = static_cast<volatile Real&>(product);
  return product;
}

/// x (1 + ratio(1) x^2 (1 + ratio(2) x^2 (...))), by its coefficients.
template <int terms, class Real>
constexpr Real odd_polynomial(const Real& x, const auto& ratio) {
  using T = PlainOf<Real>;
  std::array<double, terms> coefficients{1};
  for (int n = 1; n < terms; ++n) coefficients[n] = coefficients[n - 1] * ratio(n);
  const Real square = x * x;
  Real sum = static_cast<T>(coefficients[terms - 1]);
  for (int n = terms - 2; n >= 0; --n) sum = unfused_product(sum, square) + static_cast<T>(coefficients[n]);
  return unfused_product(sum, x);
}

/// The logarithm of a positive normal number.
template <class Real>
constexpr Real portable_log(const Real& x) {
  using std::bit_cast;
  using streamlib::bit_cast;
  using T = PlainOf<Real>;
  using Bits = SignedBits<T>;
  constexpr int shift = constant::fraction_bits<T>;
  const auto exponent = (bit_cast<Bits>(x) - bit_cast<Bits>(std::numbers::sqrt2_v<T> / 2)) >> shift;
  const Real near_one = bit_cast<T>(bit_cast<Bits>(x) - (exponent << shift));
  const Real half = odd_polynomial < sizeof(T) == 4
                        ? 5
                        : 10 > ((near_one - 1) / (near_one + 1), [](int n) { return (2 * n - 1.0) / (2 * n + 1); });
  return unfused_product(Real(exponent), std::numbers::ln2_v<T>) + (half + half);
}

template <class T, class Block>
constexpr auto normal_of(const Block& block) {
  using Real = Like<T, decltype(block.x)>;
  using Signed = Like<SignedBits<T>, decltype(block.x)>;
  constexpr T unit = sizeof(T) == 4 ? T{0x1p-31} : T{0x1p-63};
  const Real uniform = Real(Signed(bits_for<T>(block, 0) >> 1 | 1)) * unit;
  // Half a turn is enough: the sine takes each of its values once there.
  const Real angle = Real(Signed(bits_for<T>(block, 1))) * (unit * std::numbers::pi_v<T> / 2);
  const Real sine = odd_polynomial<(sizeof(T) == 4 ? 7 : 11)>(angle, [](int n) { return -0.5 / (n * (2 * n + 1)); });
  const Real square = -2 * portable_log(uniform);
  if constexpr (Scalar<Real>)
    return unfused_product(std::is_constant_evaluated() ? constant::sqrt(square) : std::sqrt(square), sine);
  else
    return sqrt(square) * sine;
}

template <class T>
T normal_on_host(Vec<std::uint32_t, 4> block) {
  const DefaultFloatModes modes;
  asm volatile("" : "+m"(block));  // The arithmetic must not begin before the modes are set.
  return normal_of<T>(block);
}

}  // namespace detail

/// 128 random bits, as a Vec of four 32-bit words. The arguments count as 64-bit unsigned integers; the result is
/// traced if any of them is.
template <detail::IntegerOperand A, detail::IntegerOperand B, detail::IntegerOperand C>
constexpr auto random_bits(const A& seed, const B& stream, const C& counter) {
  using Wide = detail::Like<std::uint64_t, A, B, C>;
  return detail::philox(Wide(seed), Wide(stream), Wide(counter));
}

/// A multiple of 2^-24 (float) or 2^-53 (double) in [0, 1), each as likely as the next.
template <detail::Operand Result, detail::IntegerOperand A, detail::IntegerOperand B, detail::IntegerOperand C>
constexpr auto random_uniform(const A& seed, const B& stream, const C& counter) {
  using T = detail::PlainOf<Result>;
  using Real = detail::Like<T, A, B, C>;
  using Signed = detail::Like<detail::SignedBits<T>, A, B, C>;
  const auto bits = detail::bits_for<T>(random_bits(seed, stream, counter), 0);
  return Real(Signed(bits >> (8 * sizeof(T) - std::numeric_limits<T>::digits))) *
         (std::numeric_limits<T>::epsilon() / 2);
}

/// A normal deviate of mean 0 and variance 1, by the method of Box and Muller.
template <detail::Operand Result, detail::IntegerOperand A, detail::IntegerOperand B, detail::IntegerOperand C>
constexpr auto random_normal(const A& seed, const B& stream, const C& counter) {
  using T = detail::PlainOf<Result>;
  const auto block = random_bits(seed, stream, counter);
  if constexpr (!detail::Traced<decltype(block)>)
    if (!std::is_constant_evaluated()) return detail::normal_on_host<T>(block);
  return detail::normal_of<T>(block);
}

}  // namespace streamlib
