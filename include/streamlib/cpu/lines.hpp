#pragma once

#include <streamlib/cpu/allocation.hpp>

// A gather such as `a(y, k)` or `a(k, 2 * x + 1)` reads along a line that is known once the row is. So it is placed and
// checked once a row, as a tap is, and the interior loop only loads.

namespace streamlib::detail::cpu {

template <int size>
struct Lines {
  int of[size + 1]{};         ///< For such a gather, its number from 1.
  bool is_setup[size + 1]{};  ///< Whether a node must run to place them.
  int count = 0;

  constexpr Lines(const Program& program, const Home* homes) {
    if (!program.has(Op::gather)) return;
    List<bool> is_known(size, false);
    for (int id = 0, depth = 0; id < size; ++id) {
      const Node& node = program.nodes[id];
      depth += nesting(node.op);
      bool has_known_operands = depth == 0;
      for (int i = 0; i < node.count; ++i) has_known_operands = has_known_operands && is_known.at[node.in[i]];
      if (!has_known_operands) continue;
      is_known.at[id] =
          has_trait(node.op, Trait::leaf | Trait::arithmetic) && !node.may_fault && homes[id].spread != Spread::varying;
      if (node.op == Op::gather && runs_along_a_row(node, homes)) of[id] = ++count;
    }
    for (int id = size; id-- > 0;)
      for (int i = 0; i < program.nodes[id].count && (of[id] != 0 || is_setup[id]); ++i)
        is_setup[program.nodes[id].in[i]] = true;
  }

 private:
  static constexpr bool runs_along_a_row(const Node& gather, const Home* homes) {
    for (int i = 0; i + 1 < gather.count; ++i)
      if (homes[gather.in[i]].spread != Spread::uniform) return false;
    return homes[gather.in[gather.count - 1]].slope >= 0;
  }
};

}  // namespace streamlib::detail::cpu
