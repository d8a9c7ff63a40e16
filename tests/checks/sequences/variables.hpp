// The library's streams and views, of an element type and a rank that are chosen at run time.
#pragma once
#include <array>
#include <stdexcept>
#include <tuple>
#include <variant>

#include "action.hpp"
#include "kernels.hpp"

namespace sequences {

using namespace streamlib;

template <template <class, int> class Of>
using AnyOf = std::variant<std::monostate, Of<unsigned, 1>, Of<unsigned, 2>, Of<unsigned, 3>, Of<unsigned, 4>,
                           Of<Tagged, 1>, Of<Tagged, 2>, Of<Tagged, 3>, Of<Tagged, 4>>;
using AnyStream = AnyOf<Stream>;
using AnyView = AnyOf<View>;

/// Calls `visit` with the stream or the view that is held.
template <class Any, class Visit>
void with(Any&& any, const Visit& visit) {
  std::visit(
      [&]<class Held>(Held& held) {
        if constexpr (std::is_same_v<std::remove_const_t<Held>, std::monostate>)
          throw std::logic_error("the variable holds nothing");
        else
          visit(held);
      },
      any);
}

/// Calls `visit` with the rank as a template argument.
template <class Visit>
void with_rank(std::size_t rank, const Visit& visit) {
  if (rank == 1) visit.template operator()<1>();
  if (rank == 2) visit.template operator()<2>();
  if (rank == 3) visit.template operator()<3>();
  if (rank == 4) visit.template operator()<4>();
}

/// Calls `call` with the numbers as its arguments.
template <int Dim, class Call>
auto spread(const Numbers& numbers, const Call& call) {
  return [&]<int... i>(std::integer_sequence<int, i...>) {
    return call(numbers[i]...);
  }(std::make_integer_sequence<int, Dim>{});
}

template <int Dim>
DomainOfExecution<Dim> to_domain(const Block& block) {
  const auto domain = spread<Dim>(block.shape, [](auto... extents) { return DomainOfExecution<Dim>(extents...); });
  return spread<Dim>(block.begin, [&](auto... offsets) { return domain.with_offset(offsets...); });
}

template <class T, int Dim>
AnyView after(const View<T, Dim>& view, const Cut& cut) {
  AnyView result = view;
  if (cut.kind == Cut::view) result = view.view(to_domain<Dim>({cut.begin, cut.numbers}));
  if constexpr (Dim > 1)
    if (cut.kind == Cut::slice) result = view.slice(cut.numbers[0], cut.numbers[1]);
  if (cut.kind == Cut::reshaped)
    with_rank(cut.numbers.size(), [&]<int rank>() {
      result = spread<rank>(cut.numbers, [&](auto... extents) { return view.reshaped(extents...); });
    });
  return result;
}

struct Variables {
  /// At most one of the two is held.
  struct Slot {
    AnyStream stream;
    AnyView view;
  };
  std::array<Slot, slot_count> slots;

  /// The operand, but for its resampling.
  AnyView find(const Operand& operand) {
    Slot& slot = slots[operand.slot];
    AnyView result = slot.view;
    if (slot.stream.index() != 0)
      with(slot.stream, [&]<class T, int Dim>(Stream<T, Dim>& stream) { result = View<T, Dim>(stream); });
    for (const Cut& cut : operand.cuts) with(AnyView(result), [&](const auto& view) { result = after(view, cut); });
    return result;
  }

  template <class T, int Dim>
  [[gnu::noinline]] View<T, Dim> output(const Operand& operand) {
    return std::get<View<T, Dim>>(find(operand));
  }

  /// Only inputs are resampled, and only by their last cut.
  template <class T, int Dim>
  [[gnu::noinline]] View<const T, Dim> input(const Operand& operand) {
    const View<T, Dim> view = output<T, Dim>(operand);
    if (operand.cuts.empty() || operand.cuts.back().kind != Cut::resampled) return view;
    return spread<Dim>(operand.cuts.back().numbers, [&](auto... extents) { return view.resampled(extents...); });
  }
};

}  // namespace sequences
