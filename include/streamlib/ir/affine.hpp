#pragma once

#include <streamlib/ir/program.hpp>

namespace streamlib::detail {

/// A value of the form `source + offset`, where the source is an axis of the index, the step, or nothing.
struct Affine {
  static constexpr int constant = -1, step = -2, unknown = -3;

  int source = unknown;
  std::int64_t offset = 0;

  friend constexpr bool operator==(const Affine&, const Affine&) = default;
};

/// Looks at most `depth` operations back. Offsets stay small, so nothing can have wrapped on the way.
STREAMLIB_COLD constexpr Affine affine_form(const Node* nodes, int id, int depth = 6) {
  const Node& node = nodes[id];
  if (depth == 0 || (node.type != Type::i32 && node.type != Type::i64)) return {};
  const auto operand = [&](int i) { return affine_form(nodes, node.in[i], depth - 1); };
  const auto small = [](int source, std::int64_t offset) {
    return offset < -max_tap_offset || offset > max_tap_offset ? Affine{} : Affine{source, offset};
  };
  switch (node.op) {
    case Op::constant:
      return small(Affine::constant, static_cast<std::int64_t>(node.immediate));
    case Op::index:
      return {node.axis(), 0};
    case Op::step:
      return {Affine::step, 0};
    case Op::convert:
      return node.type == Type::i64 ? operand(0) : Affine{};
    case Op::add:
    case Op::subtract: {
      const Affine a = operand(0);
      if (a.source == Affine::unknown) return {};
      const Affine b = operand(1);
      if (b.source == Affine::constant) return small(a.source, a.offset + (node.op == Op::add ? b.offset : -b.offset));
      const bool is_swapped = node.op == Op::add && a.source == Affine::constant && b.source != Affine::unknown;
      return is_swapped ? small(b.source, a.offset + b.offset) : Affine{};
    }
    case Op::select:
    case Op::phi: {
      const Affine a = operand(1);
      return a.source != Affine::unknown && a == operand(2) ? a : Affine{};
    }
    default:
      return {};
  }
}

/// The packed offset of a gather that reads at the instance's index plus a constant.
struct StencilOffset {
  bool exists = false;
  std::uint64_t packed = 0;

  friend constexpr bool operator==(const StencilOffset&, const StencilOffset&) = default;
};

constexpr StencilOffset stencil_offset(const Node* nodes, const Node& gather) {
  StencilOffset offset{true, 0};
  for (int i = 0; i < gather.count; ++i) {
    const int axis = first_axis(gather.count) + i;
    const Affine form = affine_form(nodes, gather.in[i]);
    if (form.source != axis) return {};
    offset.packed |= pack_offset(form.offset, axis);
  }
  return offset;
}

}  // namespace streamlib::detail
