#pragma once

#include <initializer_list>
#include <limits>

#include <streamlib/ir/program.hpp>

// A counted loop that gathers at its counter becomes two: `if (every such index fits) unchecked else checked`. The
// second keeps each fault as it was, and the first has no branches, so compilers unroll it and batch its loads.

namespace streamlib::detail {

inline constexpr int most_hoisted_nodes = 400;

/// The most nodes that the pass adds to a program.
constexpr int room_to_hoist(const Program& program) {
  return program.has(Op::begin_loop) && program.has(Op::gather) ? most_hoisted_nodes : 0;
}

class CheckHoister {
 public:
  constexpr explicit CheckHoister(const Program& program) : program_(program), moved_to_(program.size, -1) {}

  constexpr List<Node> rewrite() {
    for (int id = 0; id < program_.size; ++id) {
      if (node(id).op == Op::begin_loop && examine(id))
        id = split();
      else
        copy(id);
    }
    return static_cast<List<Node>&&>(nodes_);
  }

 private:
  constexpr const Node& node(int id) const { return program_.nodes[id]; }
  constexpr bool is_invariant(int id) const { return id < begin_ && node(id).type == Type::i32; }

  /// Whether the loop is innermost, counts by ones up to an invariant, and has checks to hoist.
  constexpr bool examine(int begin) {
    begin_ = begin, end_ = program_.closer(begin), exit_ = program_.exit_of(begin);
    for (int id = begin + 1; id < end_; ++id)
      if (node(id).op == Op::begin_loop) return false;
    const Node& test = node(node(exit_).in[0]);
    counter_ = test.in[0], limit_ = test.in[1];
    if (test.op != Op::less || counter_ < begin || node(counter_).op != Op::carry || !is_invariant(limit_))
      return false;
    int size = 2 * (end_ - begin) + 8, gathers = 0;  // Covers the second loop, its results and their phis.
    for (int id = exit_; id < end_; ++id) {
      if (is_hoistable(id)) size += 16 * node(id).count, ++gathers;
      if (node(id).op != Op::next || node(id).in[0] != counter_) continue;
      const Node& step = node(node(id).in[1]);
      if (step.op != Op::add || step.in[0] != counter_) return false;
      if (node(step.in[1]).op != Op::constant || node(step.in[1]).immediate != 1) return false;
    }
    return gathers > 0 && nodes_.size - begin + size <= most_hoisted_nodes;
  }

  /// Whether an index rises by one each round.
  constexpr bool follows_counter(int id) const {
    const Node& sum = node(id);
    if (id == counter_) return true;
    if (sum.op == Op::add && sum.in[1] == counter_) return is_invariant(sum.in[0]);
    return (sum.op == Op::add || sum.op == Op::subtract) && sum.in[0] == counter_ && is_invariant(sum.in[1]);
  }

  constexpr bool is_hoistable(int id) const {
    if (id < exit_ || node(id).op != Op::gather) return false;
    for (int i = 0; i < node(id).count; ++i)
      if (!is_invariant(node(id).in[i]) && !follows_counter(node(id).in[i])) return false;
    return true;
  }

  /// It reads the same element in every round, so the unchecked loop reads it beforehand.
  constexpr bool is_fixed_gather(int id) const {
    for (int i = 0; i < node(id).count; ++i)
      if (!is_invariant(node(id).in[i])) return false;
    return is_hoistable(id);
  }

  constexpr int add(Instruction what, std::initializer_list<int> operands = {}) {
    return add_node(nodes_, what, operands);
  }
  constexpr int constant(Type type, std::uint64_t value) {
    return add(instruction(Op::constant, type, 0, 0, 0, value));
  }
  constexpr int test(Op op, int a, int b) { return add(instruction(op, Type::boolean), {a, b}); }

  constexpr void copy(int id) {
    Node copied = node(id);
    for (int i = 0; i < copied.count; ++i) copied.in[i] = moved_to_.at[copied.in[i]];
    moved_to_.at[id] = nodes_.size;
    nodes_.push(copied);
  }

  constexpr void copy_unchecked(int id) {
    copy(id);
    if (is_hoistable(id)) nodes_.at[nodes_.size - 1].variant = 1;
  }

  /// An index as it is when the counter has this value.
  constexpr int index_at(int id, int count) {
    if (is_invariant(id)) return moved_to_.at[id];
    if (id == counter_) return count;
    const int other = node(id).in[node(id).in[0] == counter_ ? 1 : 0];
    return add(node(id), {count, moved_to_.at[other]});
  }

  /// An extent as an int, or the largest int.
  constexpr int extent(int argument, int axis) {
    const int whole = add(instruction(Op::extent, Type::i64, axis, argument));
    const int largest = constant(Type::i64, std::numeric_limits<int>::max());
    const int chosen = add(instruction(Op::select, Type::i64), {test(Op::less, whole, largest), whole, largest});
    return add(instruction(Op::convert, Type::i32), {chosen});
  }

  /// An index that wraps on its way ends below where it began, so the ends decide.
  constexpr int every_index_fits() {
    const int first = moved_to_.at[node(counter_).in[0]], limit = moved_to_.at[limit_], zero = constant(Type::i32, 0);
    const int last = add(instruction(Op::subtract, Type::i32), {limit, constant(Type::i32, 1)});
    int fits = test(Op::less, first, limit);
    for (int id = exit_; id < end_; ++id) {
      for (int i = 0; is_hoistable(id) && i < node(id).count; ++i) {
        const int low = index_at(node(id).in[i], first), high = index_at(node(id).in[i], last);
        const int size = extent(node(id).argument, first_axis(node(id).count) + i);
        fits = test(Op::bit_and, fits, test(Op::less_equal, zero, low));
        if (low != high) fits = test(Op::bit_and, fits, test(Op::less_equal, low, high));
        fits = test(Op::bit_and, fits, test(Op::less, high, size));
      }
    }
    return fits;
  }

  /// Writes both loops, and returns the last node that they replace.
  constexpr int split() {
    int last = end_;
    while (last + 1 < program_.size && node(last + 1).op == Op::result) ++last;
    const int fits = every_index_fits();
    add(instruction(Op::begin_if, Type::none, 1), {fits});
    for (int id = exit_; id < end_; ++id)
      if (is_fixed_gather(id)) copy_unchecked(id);
    for (int id = begin_; id <= last; ++id)
      if (!is_fixed_gather(id)) copy_unchecked(id);
    const int unchecked_last = nodes_.size - 1;
    add(instruction(Op::begin_else));
    for (int id = begin_; id <= last; ++id) copy(id);
    add(instruction(Op::end_if));
    for (int id = end_ + 1; id <= last; ++id)
      moved_to_.at[id] =
          add(instruction(Op::phi, node(id).type), {fits, unchecked_last - (last - id), moved_to_.at[id]});
    return last;
  }

  Program program_;
  List<int> moved_to_;
  List<Node> nodes_;
  int begin_ = 0, exit_ = 0, end_ = 0, counter_ = 0, limit_ = 0;  // Of the loop at hand.
};

constexpr void hoist_checks(Draft& draft) {
  if (room_to_hoist(view(draft)) > 0) draft.nodes = CheckHoister(view(draft)).rewrite();
}

}  // namespace streamlib::detail
