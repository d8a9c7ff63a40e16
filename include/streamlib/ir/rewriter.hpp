#pragma once

#include <streamlib/ir/builder.hpp>

namespace streamlib::detail {

/// Takes a draft's nodes away, for a pass to build them anew: it copies those that stay, and replaces the others.
class Rewriter : public IrBuilder {
 public:
  Program old;

  /// Each old node may have several `versions` at once.
  STREAMLIB_COLD constexpr explicit Rewriter(Draft& draft, int versions = 1)
      : IrBuilder(draft.nodes), old(view(draft)), taken_(static_cast<List<Node>&&>(draft.nodes)) {
    nodes.reserve(old.size + 128);
    open(old, versions);
  }

  /// Copies from another program from here on.
  STREAMLIB_COLD constexpr void open(const Program& program, int versions = 1) {
    old = program;
    places_.reserve(versions * old.size + 1);
    turn_to(0);
  }
  constexpr void turn_to(int version) { moved_ = places_.at + version * old.size; }

  /// What an old node has become.
  constexpr Expr operator[](int id) const { return {nodes, moved_[id]}; }
  constexpr void replace(int id, Expr value) { moved_[id] = static_cast<int>(value.id); }

  /// Returns the position of the copy.
  STREAMLIB_OUTLINED constexpr int copy(int id) {
    if (nodes.size == nodes.capacity) nodes.reserve(nodes.size + 1);
    Node& node = nodes.at[nodes.size] = old.nodes[id];
    for (int i = 0; i < node.count; ++i) node.in[i] = moved_[node.in[i]];
    return moved_[id] = nodes.size++;
  }
  constexpr void copy(int from, int to) {
    while (from < to) copy(from++);
  }

  /// Drops the copy of `id` that was just made, for the node at `same`.
  constexpr void take_back(int id, int same) { moved_[id] = same, --nodes.size; }

  /// Replaces the phis after an end_if by their values from the first arm or the second. Returns the last.
  STREAMLIB_COLD constexpr int take_arm(int end, bool is_first) {
    for (; end + 1 < old.size && old.nodes[end + 1].op == Op::phi; ++end)
      moved_[end + 1] = moved_[old.nodes[end + 1].in[is_first ? 1 : 2]];
    return end;
  }

 private:
  List<Node> taken_;
  List<int> places_;
  int* moved_ = nullptr;
};

}  // namespace streamlib::detail
