#pragma once

#include <streamlib/ir/rewriter.hpp>

namespace streamlib::detail {

constexpr bool is_same_operation(const Node& a, const Node& b) {
  if (static_cast<const Instruction&>(a) != b || a.count != b.count) return false;
  for (int i = 0; i < a.count; ++i)
    if (a.in[i] != b.in[i]) return false;
  return true;
}

/// Replaces a pure operation by an earlier, equal one that is in scope, and drops choices between equals.
constexpr void share_values(Draft& draft) {
  Rewriter r(draft);
  const int size = r.old.size;
  List<int> buckets(size + 1, -1), chain(size, -1), bucket_of(size, 0);  // A hash table of what is in scope.
  List<int> in_scope;                                                    // With -1 where a scope begins.
  for (int id = 0; id < size; ++id) {
    const int own = r.copy(id);
    const Node& node = r.nodes.at[own];
    if ((node.op == Op::select || node.op == Op::phi) && node.in[1] == node.in[2]) {
      r.take_back(id, node.in[1]);
    } else if (kind_of(node.op) == Kind::pure) {
      std::uint64_t hash =
          static_cast<int>(node.op) + 67 * (node.immediate % 1000003 + 31 * node.argument + node.field);
      for (int i = 0; i < node.count; ++i) hash = hash * 8191 + node.in[i];
      const int bucket = static_cast<int>(hash % buckets.size);
      int equal = buckets.at[bucket];
      while (equal >= 0 && !is_same_operation(r.nodes.at[equal], node)) equal = chain.at[equal];
      if (equal >= 0) {
        r.take_back(id, equal);
        continue;
      }
      chain.at[own] = buckets.at[bucket];
      buckets.at[bucket_of.at[own] = bucket] = own;
      in_scope.push(own);
    } else {
      if (node.op == Op::begin_else || nesting(node.op) < 0)
        for (int gone = 0; (gone = in_scope.at[--in_scope.size]) >= 0;) buckets.at[bucket_of.at[gone]] = chain.at[gone];
      if (node.op == Op::begin_else || nesting(node.op) > 0) in_scope.push(-1);
    }
  }
}

}  // namespace streamlib::detail
