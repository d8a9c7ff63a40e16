// Launches or binds a kernel of the menu, by its name.
#pragma once
#include <deque>
#include <map>

#include "variables.hpp"

namespace sequences {

/// Hands out a launch's arguments in turn.
struct Arguments {
  Variables& variables;
  const Launch& launch;
  std::deque<unsigned>& totals;
  int next = 0;

  const Operand& operand() { return launch.operands[next++]; }
};

// How each argument is made. A `Dim` of 0 stands for the launch's.
template <class T = unsigned, int Dim = 0>
struct Reads {
  template <int rank>
  static auto take(Arguments& from) {
    return from.variables.input < T, Dim == 0 ? rank : Dim > (from.operand());
  }
};
template <class T = unsigned, int Dim = 0>
struct Writes {
  template <int rank>
  static auto take(Arguments& from) {
    return from.variables.output < T, Dim == 0 ? rank : Dim > (from.operand());
  }
};
struct Grows {
  template <int>
  static Stream<unsigned>& take(Arguments& from) {
    return std::get<Stream<unsigned>>(from.variables.slots[from.operand().slot].stream);
  }
};
struct Totals {
  template <int>
  static unsigned& take(Arguments& from) {
    return from.totals.emplace_back(12345);
  }
};

/// If there is a list of bound kernels, it adds to that, and launches nothing.
template <const auto& k, int rank, class... Parts>
void call(Arguments from, std::vector<Bound>* bound) {
  std::tuple<decltype(Parts::template take<rank>(from))...> arguments{Parts::template take<rank>(from)...};
  const auto over = [&](const auto&... domain) {
    std::apply(
        [&](auto&... each) {
          if (bound != nullptr) return bound->push_back(k.bind(domain..., each..., from.launch.number));
          if constexpr (!std::is_same_v<decltype(k), decltype((kernels::pull))>)  // Its Step needs `iterate`.
            k(domain..., each..., from.launch.number);
        },
        arguments);
  };
  from.launch.domain ? over(to_domain<rank>(*from.launch.domain)) : over();
}

template <const auto& k, class... Parts>
void call_at_any_rank(Arguments from, std::vector<Bound>* bound) {
  with(from.variables.find(from.launch.operands[0]),
       [&]<class T, int rank>(const View<T, rank>&) { call<k, rank, Parts...>(from, bound); });
}

inline void call_by_name(Arguments from, std::vector<Bound>* bound) {
  using R = Reads<>;
  using W = Writes<>;
  static const std::map<std::string, void (*)(Arguments, std::vector<Bound>*)> calls{
      {"mix", call_at_any_rank<kernels::mix, R, R, W>},
      {"bump", call_at_any_rank<kernels::bump, R, W>},
      {"split", call_at_any_rank<kernels::split, R, W, W>},
      {"scale", call_at_any_rank<kernels::scale, R, Reads<unsigned, 1>, W>},
      {"mask", call_at_any_rank<kernels::mask, R, W>},
      {"divide", call_at_any_rank<kernels::divide, R, W>},
      {"look_up", call_at_any_rank<kernels::look_up, R, Reads<unsigned, 1>, W>},
      {"count", call_at_any_rank<kernels::count, R, Writes<unsigned, 1>>},
      {"rotate", call<kernels::rotate, 1, R, W>},
      {"add_up", call_at_any_rank<kernels::add_up, R, Writes<unsigned, 1>>},
      {"residual", call_at_any_rank<kernels::residual, R, W, Totals>},
      {"keep", call_at_any_rank<kernels::keep, R, Grows>},
      {"wander", call<kernels::wander, 2, R, R, W>},
      {"pull", call<kernels::pull, 2, R, W>},
      {"tag", call_at_any_rank<kernels::tag, R, Writes<Tagged>>},
      {"untag", call<kernels::untag, 2, Reads<Tagged>, W>},
      {"rod", call<kernels::rod, 1, R, W>},
      {"plate", call<kernels::plate, 2, R, W>},
      {"inner_plate", call<kernels::inner_plate, 2, R, W>},
      {"block", call<kernels::block, 3, R, W>},
      {"four", call<kernels::four, 4, R, W>},
  };
  calls.at(from.launch.kernel)(from, bound);
}

}  // namespace sequences
