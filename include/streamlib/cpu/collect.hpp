#pragma once

#include <streamlib/cpu/arithmetic.hpp>
#include <streamlib/cpu/frame.hpp>

// The nodes that collect values from many instances: push, combine and print.

namespace streamlib::detail::cpu::inline STREAMLIB_TARGET {

/// How many nodes make up the push or print that starts here.
constexpr int run_length(const Program& program, int id) {
  int length = 1;
  while (id + length < program.size && program.nodes[id + length].op == program.nodes[id].op &&
         continues(program.nodes[id + length]))
    ++length;
  return length;
}

/// Stores the lanes in a set side by side, without a branch. It may write as much as the whole vector.
template <class V>
STREAMLIB_INLINE void store_packed(std::byte* to, V value, LaneSet set) {
#if STREAMLIB_REGISTER_BYTES == 64
  if constexpr (sizeof(V) == 64) {
    const __m512i packed = sizeof value[0] == 4
                               ? _mm512_maskz_compress_epi32(static_cast<__mmask16>(set), __m512i(value))
                               : _mm512_maskz_compress_epi64(static_cast<__mmask8>(set), __m512i(value));
    return _mm512_storeu_si512(to, packed);
  }
#endif
#pragma GCC unroll 16
  for (int lane = 0; lane < lane_count<V>; ++lane) {
    const LaneOf<V> one = value[lane];
    std::memcpy(to, &one, sizeof one);
    to += (set >> lane & 1) * sizeof one;
  }
}

template <int id, class Holder, int... leaf>
STREAMLIB_INLINE void run_push(Frame<Holder>& frame, LaneSet set, std::integer_sequence<int, leaf...>) {
  static constexpr const Node* nodes = Holder::program.nodes + id;
  static constexpr const Parameter& parameter = Holder::program.parameters[nodes->argument];
  std::byte* to = nullptr;
  if constexpr (parameter.pushes_once) {
    Pushed& pushed = frame.outcome->pushed[nodes->argument];
    to = pushed.room(std::int64_t{Layout<Holder>::lanes} * parameter.element_size);
    pushed.size += std::int64_t{__builtin_popcount(set)} * parameter.element_size;
  }
  if constexpr (parameter.pushes_once && parameter.scalar != Type::none) {
    store_packed(to, frame.template stored<nodes->in[0]>(), set);
  } else {
    for (; set != 0; set &= set - 1, to += parameter.element_size) {
      const int lane = __builtin_ctz(set);
      if constexpr (!parameter.pushes_once) to = frame.staged[nodes->argument].add(lane, parameter.element_size);
      const auto write = [to](int field, auto value) { std::memcpy(to + field, &value, sizeof value); };
      (write(nodes[leaf].field, frame.template stored<nodes[leaf].in[0]>()[lane]), ...);
    }
  }
}

template <int id, class Holder, int... operand>
STREAMLIB_INLINE void run_print(Frame<Holder>& frame, LaneSet set, std::integer_sequence<int, operand...>) {
  for (; set != 0; set &= set - 1) {
    const std::uint64_t values[]{
        to_bits(frame.template lanes<Holder::program.nodes[id + operand].in[0]>()[__builtin_ctz(set)])...};
    print_line(Holder::program, id, values);
  }
}

/// The first combine of the same leaf, whose slot is that leaf's accumulator.
constexpr int first_combine(const Program& program, int id) {
  int first = 0;
  while (static_cast<const Instruction&>(program.nodes[first]) != program.nodes[id]) ++first;
  return first;
}

template <int id, Mode mode, class Holder>
STREAMLIB_INLINE void run_combine(Frame<Holder>& frame, typename Layout<Holder>::Mask mask) {
  static constexpr auto& node = Holder::program.nodes[id];
  constexpr Fold fold = Holder::program.parameters[node.argument].fold;
  auto& total = frame.template at<first_combine(Holder::program, id)>();
  const auto value = frame.template lanes<node.in[0]>();
  auto folded = total;
  if constexpr (node.type == Type::boolean)
    folded = fold == Fold::sum || fold == Fold::max ? total | value : total & value;
  else
    folded = fold_lanes<fold>(total, value);
  total = mode.is_masked ? blend(mask, folded, total) : folded;
}

template <int id, class Holder>
STREAMLIB_INLINE void start_accumulator(Frame<Holder>& frame) {
  static constexpr auto& node = Holder::program.nodes[id];
  using V = typename Layout<Holder>::template Stored<node.type>;
  frame.template set_from_stored<id>(
      broadcast<V>(identity_of<Native<node.type>>(Holder::program.parameters[node.argument].fold)));
}

template <Fold fold, Type type>
std::uint64_t fold_bits(std::uint64_t a, std::uint64_t b) {
  return to_bits(evaluate_fold<fold>(from_bits<Native<type>>(a), from_bits<Native<type>>(b)));
}

template <int id, class Holder>
constexpr Accumulator describe_accumulator() {
  constexpr Node node = Holder::program.nodes[id];
  return {node.argument, node.field, size_of(node.type),
          fold_bits<Holder::program.parameters[node.argument].fold, node.type>};
}

/// Folds an accumulator's lanes, pairwise.
template <int id, class Holder>
STREAMLIB_INLINE std::uint64_t finish_accumulator(Frame<Holder>& frame) {
  static constexpr auto& node = Holder::program.nodes[id];
  using T = Native<node.type>;
  auto lanes = __builtin_bit_cast(std::array<T, Layout<Holder>::lanes>, frame.template stored<id>());
  for (int half = Layout<Holder>::lanes / 2; half > 0; half /= 2)
    for (int lane = 0; lane < half; ++lane)
      lanes[lane] = evaluate_fold<Holder::program.parameters[node.argument].fold>(lanes[lane], lanes[lane + half]);
  return to_bits(lanes[0]);
}

}  // namespace streamlib::detail::cpu::inline STREAMLIB_TARGET
