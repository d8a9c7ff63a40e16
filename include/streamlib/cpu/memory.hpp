#pragma once

#include <streamlib/cpu/frame.hpp>
#include <streamlib/cpu/indexed.hpp>

// The nodes that read and write streams.

namespace streamlib::detail::cpu::inline STREAMLIB_TARGET {

template <int id, class Holder>
STREAMLIB_INLINE Reference reference_of(Frame<Holder>& frame) {
  static constexpr const Node& node = Holder::program.nodes[id];
  return {frame.task->arguments[node.argument], Holder::program.parameters[node.argument], id, node.field,
          *frame.outcome};
}

template <int id, Mode mode, class Holder>
STREAMLIB_INLINE void run_tap(Frame<Holder>& frame, typename Layout<Holder>::Mask mask) {
  using L = Layout<Holder>;
  static constexpr const Node& node = Holder::program.nodes[id];
  constexpr int size = Holder::program.parameters[node.argument].element_size, row = L::rows.find(node);
  constexpr Axes offset = tap_offset(node);
  using V = typename L::template Stored<node.type>;
  const std::int64_t x = frame.index[last_axis] + offset[last_axis];
  if constexpr (mode.is_interior) {
    frame.template set_from_stored<id>(load<V, size>(frame.rows[row] + x * size + node.field));
  } else if (frame.is_direct) {
    frame.template set_from_stored<id>(load_some<V, size>(frame.rows[row] + x * size + node.field, lanes_of(mask)));
  } else {
    LaneSet faulted = 0;
    const Axes index{frame.index[0] + offset[0], frame.index[1] + offset[1], frame.index[2] + offset[2], x};
    frame.template set_from_stored<id>(tap_slowly<V>(reference_of<id>(frame), index, lanes_of(mask), faulted));
    frame.faulted |= faulted;
  }
}

template <int id, Mode mode, class Holder>
STREAMLIB_INLINE void run_store(Frame<Holder>& frame, typename Layout<Holder>::Mask mask) {
  using L = Layout<Holder>;
  static constexpr const Node& node = Holder::program.nodes[id];
  constexpr int size = Holder::program.parameters[node.argument].element_size, row = L::rows.find(node);
  using V = typename L::template Stored<node.type>;
  const V value = frame.template stored<node.in[0]>();
  const std::int64_t stride = mode.is_interior ? size : frame.task->arguments[node.argument].strides[last_axis];
  std::byte* to = frame.rows[row] + frame.index[last_axis] * stride + node.field;
  if constexpr (!mode.is_masked)
    store<V, size>(to, value);
  else if (stride == size)
    store_some<V, size>(to, value, lanes_of(mask));
  else
    store_lanes(to, stride, value, lanes_of(mask));
}

template <int id, class Holder, int... axis>
STREAMLIB_INLINE auto indices_of(Frame<Holder>& frame, std::integer_sequence<int, axis...>) {
  static constexpr const Node& node = Holder::program.nodes[id];
  Indices<Native<Holder::program.nodes[node.in[0]].type>, Layout<Holder>::lanes, sizeof...(axis)> indices;
  (frame.template spill<node.in[axis]>(indices.at[axis]), ...);
  return indices;
}

/// The index of the first lane, where none of its axes varies.
template <int id, class Holder, int... axis>
STREAMLIB_INLINE Axes first_index(Frame<Holder>& frame, std::integer_sequence<int, axis...>) {
  Axes index{};
  ((index[first_axis(sizeof...(axis)) + axis] = frame.template held<Holder::program.nodes[id].in[axis]>()), ...);
  return index;
}

/// Whether a gather's lanes read consecutive elements.
constexpr bool is_run(const Node& gather, const Home* homes) {
  for (int i = 0; i < gather.count; ++i)
    if (homes[gather.in[i]].spread != (i == gather.count - 1 ? Spread::linear : Spread::uniform)) return false;
  return true;
}

template <int id, class Holder>
STREAMLIB_INLINE void run_gather(Frame<Holder>& frame, typename Layout<Holder>::Mask mask) {
  using L = Layout<Holder>;
  static constexpr const Node& node = Holder::program.nodes[id];
  constexpr int size = Holder::program.parameters[node.argument].element_size;
  constexpr std::make_integer_sequence<int, node.count> axes;
  using V = typename L::template Stored<node.type>;
  const Access& access = frame.task->arguments[node.argument];
  std::byte* from = nullptr;
  if constexpr (L::allocation.homes[id].spread == Spread::uniform) {
    if (!locate_inside<node.count>(access, first_index<id>(frame, axes), node.field, from)) [[unlikely]] {
      LaneSet faulted = 0;
      from = locate_slowly(reference_of<id>(frame), first_index<id>(frame, axes), lanes_of(mask), faulted);
      frame.faulted |= faulted;
      if (from == nullptr) return void(frame.template at<id>() = {});
    }
    frame.template at<id>() = *reinterpret_cast<const Native<node.type>*>(from);
  } else {
    if constexpr (is_run(node, L::allocation.homes)) {
      using I = Native<Holder::program.nodes[node.in[0]].type>;
      const Axes index = first_index<id>(frame, axes);
      const bool has_room =
          index[last_axis] <= least(access.extents[last_axis], std::numeric_limits<I>::max()) - L::lanes;
      if (has_room && access.strides[last_axis] == size && locate_inside<node.count>(access, index, node.field, from))
          [[likely]]
        return frame.template set_from_stored<id>(load<V, size>(from));
    }
    LaneOf<V> values[L::lanes]{};
    frame.faulted |= gather(reference_of<id>(frame), indices_of<id>(frame, axes), lanes_of(mask), values);
    frame.template set_from_stored<id>(__builtin_bit_cast(V, values));
  }
}

/// The lanes of the vector that starts at `index` that lie in a box.
[[gnu::noinline]] inline LaneSet lanes_within(const Box& box, Axes index) {
  LaneSet set = 0;
  for (int lane = 0; lane < 16; ++lane, ++index[last_axis]) set |= box.contains(Box::at(index)) ? 1U << lane : 0;
  return set;
}

template <int id, class Holder>
STREAMLIB_INLINE void run_scatter(Frame<Holder>& frame, typename Layout<Holder>::Mask mask) {
  using L = Layout<Holder>;
  static constexpr const Node& node = Holder::program.nodes[id];
  constexpr int rank = Holder::program.parameters[node.argument].rank;
  using V = typename L::template Stored<node.type>;
  LaneSet set = lanes_of(mask);
  if (frame.task->owned != nullptr)
    set &= lanes_within(*frame.task->owned, {frame.index[0], frame.index[1], frame.index[2], frame.index[3]});
  using Values = std::array<LaneOf<V>, L::lanes>;
  auto first = __builtin_bit_cast(Values, frame.template stored<node.in[rank]>());
  const auto second = __builtin_bit_cast(Values, frame.template stored<node.in[node.count - 1]>());
  const auto indices = indices_of<id>(frame, std::make_integer_sequence<int, rank>{});
  frame.faulted |= scatter<Update(node.variant)>(reference_of<id>(frame), indices, set, first.data(), second.data());
  frame.template set_from_stored<id>(__builtin_bit_cast(V, first));
}

}  // namespace streamlib::detail::cpu::inline STREAMLIB_TARGET
