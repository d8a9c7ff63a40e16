#pragma once
#include "dice.hpp"
#include "plain.hpp"
#include "record.hpp"

/// The expressions of a program. `Ports` holds its parameters, and says whether they are traced.
template <class Ports>
struct Expressions {
  static constexpr bool is_traced = Ports::is_traced;
  template <class T>
  using Of = std::conditional_t<is_traced, streamlib::Val<T>, T>;

  const Ports* ports;
  Of<Record> variables{};
  int local = 0;  ///< A plain C++ variable in both worlds.

  /// An expression of about `size` operations.
  template <class T>
  constexpr Of<T> value(Dice dice, int size) const {
    if (size <= 0) return leaf<T>(dice);
    const int kind = dice.roll(16);
    const Dice first = dice.fork(), second = dice.fork();
    // Each type meets itself and one other, which between them show every kind of promotion.
    using Other = TypeNumber<static_cast<int>(streamlib::detail::type_of<T>) + 3>;
    if (kind < 2)
      return with_type(dice.roll(field_count), [&]<class U>(U) { return as<T>(value<U>(first, size - 1)); });
    if (kind == 2) return condition(dice, size / 3) ? value<T>(first, size / 3) : value<T>(second, size / 3);
    if (kind == 3) return as<T>(gathered(dice, size - 1));
    if (kind < 7) return unary<T>(dice, value<T>(first, size - 1));
    const Of<T> a = value<T>(first, (size - 1) / 2);
    if (kind < 10) return binary<T, Other>(dice, a, value<Other>(second, size / 2));
    const Of<T> b = value<T>(second, size / 2);
    return kind == 10 ? choose<T>(condition(dice, 0), a, b) : binary<T, T>(dice, a, b);
  }

  constexpr Of<bool> condition(Dice dice, int size) const {
    const int kind = dice.roll(8);
    const Dice first = dice.fork(), second = dice.fork();
    if (kind == 0 && size > 0) return condition(first, size / 2) && condition(second, size / 2);
    if (kind == 1 && size > 0) return condition(first, size / 2) || condition(second, size / 2);
    if (kind == 2) return value<bool>(first, size);
    return with_type(dice.roll(field_count), [&]<class T>(T) {
      const Of<T> a = value<T>(first, size / 2), b = value<T>(second, size / 2);
      return compare(dice.roll(6), a, b);
    });
  }

  template <class T>
  static constexpr Of<T> as(const auto& from) {
    if constexpr (is_traced)
      return Of<T>(from);
    else
      return plain::cast<T>(from);
  }

  static constexpr auto arithmetic(char symbol, const auto& a, const auto& b) {
    if constexpr (is_traced)
      return symbol == '+' ? a + b : symbol == '-' ? a - b : symbol == '*' ? a * b : a / b;
    else
      return plain::arithmetic(symbol, a, b);
  }

 private:
  template <class T>
  constexpr Of<T> leaf(Dice dice) const {
    const int kind = dice.roll(16);
    if (kind < 3) return dice.number<T>();
    if (kind < 6) return field<T>(ports->in);
    if (kind < 9) return as<T>(kind == 6 ? ports->index : kind == 7 ? ports->uniform : Of<int>(local));
    return kind < 11 ? as<T>(variables.i32) : field<T>(variables);
  }

  constexpr Of<double> gathered(Dice dice, int size) const {
    const int source = dice.roll(3), kind = dice.roll(4);
    const auto read = [&](const auto& at) {
      return source == 0   ? as<double>(ports->wrapping[at])
             : source == 1 ? as<double>(ports->reflecting[at])
                           : as<double>(ports->bordered[at]);
    };
    if (kind == 0) return read(value<std::int64_t>(dice, size));
    return read(kind == 1 ? value<int>(dice, size) : ports->index + (dice.roll(7) - 3));
  }

  template <class T>
  static constexpr Of<T> choose(const Of<bool>& test, const Of<T>& yes, const Of<T>& no) {
    if constexpr (is_traced)
      return select(test, yes, no);
    else
      return test ? yes : no;
  }

  static constexpr Of<bool> compare(int kind, const auto& a, const auto& b) {
    return kind == 0   ? a == b
           : kind == 1 ? a != b
           : kind == 2 ? a < b
           : kind == 3 ? a <= b
           : kind == 4 ? a > b
                       : a >= b;
  }

  template <class T>
  static constexpr Of<T> unary(Dice dice, const Of<T>& a) {
    using std::abs, std::ceil, std::countl_zero, std::floor, std::fma, std::popcount, std::rint, std::round, std::sqrt;
    const int kind = dice.roll(8);
    if (kind == 0) return as<T>(!a);
    if constexpr (std::is_floating_point_v<T>) {
      using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
      const Of<T> number = choose<T>(a == a, a, T{1});  // The bits of a NaN may differ.
      if (kind == 1) {
        if constexpr (is_traced)
          return as<T>(streamlib::bit_cast<Bits>(number));
        else
          return as<T>(std::bit_cast<Bits>(number));
      }
      if (kind == 2) return fma(a, a, Of<T>(dice.number<T>()));
      if (kind == 3) return dice.roll(2) == 0 ? round(a) : rint(a);
      if (kind == 4) return dice.roll(2) == 0 ? floor(a) : ceil(a);
      return kind == 5 ? sqrt(a) : kind == 6 ? abs(a) : -a;
    } else if constexpr (std::is_same_v<T, bool>) {
      return !a;
    } else {
      constexpr streamlib::Table<T, 4> table{3, std::numeric_limits<T>::max(), 0, std::numeric_limits<T>::min()};
      const auto bits = as<std::make_unsigned_t<T>>(a);
      if (kind < 3) return as<T>(kind == 1 ? popcount(bits) : countl_zero(bits));
      if (kind == 3) return table[a & 3];
      if constexpr (is_traced)
        return as<T>(kind < 6 ? ~a : -a);
      else
        return as<T>(kind < 6 ? ~a : plain::arithmetic('-', 0, a));
    }
  }

  template <class T, class U>
  static constexpr Of<T> binary(Dice dice, const Of<T>& a, const Of<U>& b) {
    using Common = decltype(T{} + U{});
    const int kind = dice.roll(std::is_integral_v<Common> ? 14 : 7);
    if (kind == 0) return as<T>(compare(dice.roll(6), as<Common>(a), as<Common>(b)));
    if constexpr (std::is_integral_v<Common>) {
      const bool is_quotient = dice.roll(2) == 0;
      const auto divide = [&](const Of<U>& by) {
        if constexpr (is_traced)
          return as<T>(is_quotient ? a / by : a % by);
        else
          return as<T>(is_quotient ? plain::arithmetic('/', a, by) : plain::remainder(a, by));
      };
      if (kind == 6) return divide(choose<U>(as<bool>(b), b, U{1}));
      if (kind == 7) return b ? divide(b) : a;  // Idle lanes hold the zeros.
      if (kind > 10) return as<T>(kind == 11 ? a & b : kind == 12 ? a | b : a ^ b);
      if (kind > 7) {
        if constexpr (is_traced)
          return as<T>(kind == 8 ? a << b : a >> b);
        else
          return as<T>(plain::shift(kind == 8, a, b));
      }
    }
    return as<T>(arithmetic("?++-**/"[kind], a, b));
  }
};
