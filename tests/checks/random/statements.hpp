// A random program. It exists only as a seed: one walk runs it on plain values, or on traced ones as a kernel's body.
#pragma once
#include "expressions.hpp"

/// The statements of a program. Each returns false if the body that it is in ends there.
template <class Ports>
struct Statements : Expressions<Ports> {
  using Base = Expressions<Ports>;
  template <class T>
  using Of = typename Base::template Of<T>;

  /// Starts with some variables as literals, since the tracer runs loops of those for real.
  static constexpr void run(const Ports& ports, Of<float>& in_out, std::uint64_t seed) {
    Dice dice{seed};
    Statements body{{&ports}};
    for (int type = 0; type < field_count; ++type)
      with_type(type, [&]<class T>(T) {
        field<T>(body.variables) = dice.roll(3) == 0 ? Of<T>(dice.number<T>()) : field<T>(ports.in);
      });
    if (dice.roll(2) == 0) body.variables.f32 = in_out;
    const int size = 4 + dice.roll(12);
    if (!body.block(dice.fork(), size)) return;
    ports.out() = body.variables;
    if (dice.roll(2) == 0) in_out = Base::arithmetic('+', body.variables.f32, body.local);
  }

  constexpr bool block(Dice dice, int size) {
    while (size > 0) {
      const int share = 1 + dice.roll(size);
      size -= share;
      if (!statement(dice.fork(), share)) return false;
    }
    return true;
  }

 private:
  constexpr bool statement(Dice dice, int size) {
    const int kind = dice.roll(12), type = dice.roll(field_count);
    const Dice first = dice.fork(), second = dice.fork();
    if (size == 1) {
      if (kind < 7)
        with_type(type, [&]<class T>(T) { field<T>(this->variables) = this->template value<T>(first, dice.roll(7)); });
      if (kind == 7) this->local = this->local * 3 % 101 + 1 + type;
      if (kind > 7) effect(first, type);
      return true;
    }
    if (kind < 5) {
      const int share = 1 + dice.roll(size - 1);
      if (this->condition(dice, type % 3)) return block(first, share) && (kind != 0 || type > 5);
      return block(second, size - 1 - share);
    }
    if (kind == 5) return block(first, size / 2) && block(first, size / 2);  // A plain loop, unrolled.
    with_type(type, [&]<class T>(T) { inner_body<T>(first, kind - 6, size - 1); });
    return true;
  }

  constexpr void effect(Dice dice, int type) const {
    const Ports& ports = *this->ports;
    const int kind = dice.roll(8);
    const Dice first = dice.fork();
    const auto value = [&]<class T>(T) { return this->template value<T>(first, 2); };
    if (kind == 0) with_type(type, [&]<class T>(T zero) { field<T>(ports.out()) = value(zero); });
    if (kind == 1) ports.mirrored[-1 - ports.index] = value(std::int16_t{});
    if (kind == 2) ports.sums[this->template value<int>(dice, 1)] += value(0);
    if (kind == 3) ports.highs[this->template value<std::int64_t>(dice, 1)].max(value(std::uint64_t{}));
    if (kind == 4) ports.total.combine(value(std::int64_t{}));
    if (kind == 5) ports.highest.combine(value(std::uint16_t{}));
    if (kind > 5) ports.pushed.push(value(0));
  }

  /// A loop or a function, which sees copies of the variables and changes one of them.
  template <class T>
  constexpr void inner_body(Dice dice, int kind, int size) {
    const Dice inside = dice.fork(), of_test = dice.fork();
    const auto entered = [outer = *this](const Of<int>& counter, const Of<T>& state) {
      Statements inner = outer;
      inner.variables.i32 = counter;
      field<T>(inner.variables) = state;
      return inner;
    };
    const auto round = [=](const Of<int>& counter, Of<T>& state) {
      Statements inner = entered(counter, state);
      const bool goes_on = inner.block(inside, size);
      state = Base::template as<T>(Base::arithmetic('+', field<T>(inner.variables), inner.variables.i32));
      return goes_on || kind < 2;
    };
    const auto test = [=](const Of<int>& counter, const Of<T>& state) -> Of<bool> {
      return (counter < 3) & (kind != 3 ? Of<bool>(true) : entered(counter, state).condition(of_test, 1));
    };
    const auto counted = [=](Of<int>& counter, Of<T>& state) { round(counter, state), ++counter; };

    Of<T>& state = field<T>(this->variables);
    Of<int> begin = dice.roll(2);
    const Of<int> end = dice.roll(2) == 0 ? Of<int>(dice.roll(4)) : this->template value<int>(dice, 1) & 3;
    if constexpr (Base::is_traced) {
      if (kind < 3) for_range(begin, end, round, state);
      if (kind == 3 || kind == 4) while_loop(test, counted, begin, state);
      if (kind == 5) streamlib::function(round)(end, state);
    } else {
      while (kind < 3 && begin < end && round(begin, state)) ++begin;
      while ((kind == 3 || kind == 4) && test(begin, state)) counted(begin, state);
      if (kind == 5) round(end, state);
    }
  }
};
