#pragma once

#include <streamlib/ir/rewriter.hpp>

// Moves what a loop cannot change to before it. Compilers do so for arithmetic, but not for a whole inner loop, and
// hoist_checks must see that `row * n` in `a[row * n + k]` is fixed.

namespace streamlib::detail {

class InvariantHoister {
 public:
  constexpr explicit InvariantHoister(const Program& program) : program_(program), depth_of_(program.size, 0) {}

  /// The nodes in their new order.
  constexpr List<int> order() {
    Scope whole{nullptr, 0, false, false, {}};
    place(0, program_.size, whole);
    return static_cast<List<int>&&>(whole.order);
  }

 private:
  /// A branch or a loop, and the nodes that end up in it.
  struct Scope {
    Scope* parent;
    int depth;
    bool is_loop, surely_runs;
    List<int> order;
  };

  constexpr const Node& node(int id) const { return program_.nodes[id]; }

  /// Whether it touches no memory and cannot fault.
  constexpr bool is_arithmetic(const Node& of) const {
    return has_trait(of.op, Trait::leaf | Trait::arithmetic) && !is_checked_division(program_.nodes, of);
  }

  /// Whether the loop's first test compares constants, and passes.
  constexpr bool surely_runs(int begin) const {
    const Node& test = node(node(program_.exit_of(begin)).in[0]);
    if (test.op != Op::less || test.in[0] < begin || node(test.in[0]).op != Op::carry) return false;
    const Node &first = node(node(test.in[0]).in[0]), &limit = node(test.in[1]);
    return first.op == Op::constant && limit.op == Op::constant && is_signed_integer(first.type) &&
           static_cast<std::int64_t>(first.immediate) < static_cast<std::int64_t>(limit.immediate);
  }

  /// The outermost scope that the nodes from `first` to `last` can move to. Arithmetic may run when its loop does not,
  /// but an inner loop, which might never end, may not.
  constexpr Scope& home(int first, int last, Scope& scope) const {
    if (!scope.is_loop) return scope;
    int depth = 0;
    for (int id = first; id <= last; ++id) {
      if (!is_arithmetic(node(id)) && (first == last || kind_of(node(id).op) != Kind::structure)) return scope;
      for (int i = 0; i < node(id).count; ++i)
        if (node(id).in[i] < first && depth_of_.at[node(id).in[i]] > depth) depth = depth_of_.at[node(id).in[i]];
    }
    Scope* target = &scope;
    while (target->depth > depth && target->is_loop && (first == last || target->surely_runs)) target = target->parent;
    return *target;
  }

  constexpr void put(int id, Scope& scope) {
    scope.order.push(id);
    depth_of_.at[id] = scope.depth;
  }

  constexpr void place(int from, int to, Scope& scope) {
    for (int id = from; id < to; ++id) {
      if (nesting(node(id).op) == 0) {
        put(id, home(id, id, scope));
        continue;
      }
      const bool is_loop = node(id).op == Op::begin_loop;
      const int end = is_loop ? program_.closer(id) : program_.closer(program_.closer(id));
      Scope& host = is_loop ? home(id, end, scope) : scope;
      Scope inner{&host, host.depth + 1, is_loop, is_loop && surely_runs(id), {}};
      place(id + 1, end, inner);
      put(id, host);
      for (const int inside : inner.order) host.order.push(inside);
      put(id = end, host);
      while (id + 1 < to && node(id + 1).op == Op::result) put(++id, host);
    }
  }

  Program program_;
  List<int> depth_of_;
};

constexpr void hoist_invariants(Draft& draft) {
  Rewriter r(draft);
  for (const int id : InvariantHoister(r.old).order()) r.copy(id);
}

}  // namespace streamlib::detail
