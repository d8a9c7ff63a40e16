#pragma once

#include <streamlib/opencl/emit/helpers.hpp>
#include <streamlib/plan/collect.hpp>

// Reductions. Values fold within a tile, then a work-item, then a work-group. If there are several groups, one more
// launch of the same kernel, with no tiles, folds their partial totals. The order is always the same.

namespace streamlib::detail::opencl {

inline constexpr const char* fold_names[]{"sum", "product", "min", "max"};

/// The function that folds two values, as `evaluate_fold` does.
STREAMLIB_COLD constexpr Text fold_function(Helpers& helpers, Fold fold, Type type) {
  Text name("$0_of_$1", {fold_names[static_cast<int>(fold)], detail::name_of(type)});
  Text* text = helpers.define(name);
  if (text == nullptr) return name;
  const char* body = fold == Fold::sum ? "($0)(($1)a + ($1)b)" : "($0)(($1)a * ($1)b)";
  if (is_floating(type)) body = fold == Fold::sum ? "a + b" : "a * b";
  if (fold == Fold::min) body = is_floating(type) ? "b < a || b != b ? b : a" : "min(a, b)";
  if (fold == Fold::max) body = is_floating(type) ? "a < b || b != b ? b : a" : "max(a, b)";
  if (type == Type::boolean) body = fold == Fold::sum || fold == Fold::max ? "a | b" : "a & b";
  text->line("$0 $1($0 a, $0 b) { return $2; }\n",
             {stored_name(type), name, Text(body, {stored_name(type), unsigned_name(type)})});
  return name;
}

inline constexpr const char* group_fold_source = R"(// The first work-item gets the result.
$0 group_$1($0 value, local $0* values) {
  const int item = get_local_id(0);
  values[item] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < RAKE) {
    for (int i = RAKE; i < GROUP; i += RAKE) value = $1(value, values[item + i]);
    values[item] = value;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0)
    for (int i = 1; i < RAKE; ++i) value = $1(value, values[i]);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return value;
}

)";

/// The first combine of each leaf of each reduction.
STREAMLIB_COLD constexpr List<int> find_totals(const Program& program) {
  List<int> totals;
  for (int id = 0; id < program.size; ++id) {
    if (program.nodes[id].op != Op::combine) continue;
    bool is_new = true;
    for (const int known : totals)
      is_new = is_new && static_cast<const Instruction&>(program.nodes[known]) != program.nodes[id];
    if (is_new) totals.push(id);
  }
  return totals;
}

/// For each node, whether it has a use when nothing is combined.
STREAMLIB_COLD constexpr List<bool> needed_without_reductions(const Program& program) {
  List<bool> is_needed(program.size, false);
  for (int id = program.size; id-- > 0;) {
    const Node& node = program.nodes[id];
    if (node.may_fault || (kind_of(node.op) != Kind::pure && node.op != Op::combine)) is_needed.at[id] = true;
    for (int i = 0; i < node.count && is_needed.at[id]; ++i) is_needed.at[node.in[i]] = true;
  }
  return is_needed;
}

/// Writes the parts of a sweep kernel that serve its reductions.
class TotalsWriter {
 public:
  constexpr TotalsWriter(const Program& program, Helpers& helpers)
      : program_(program), helpers_(helpers), totals_(find_totals(program)) {}

  constexpr void begin_group(Text& code) const {
    if (totals_.size != 0) code.line("local ulong folded[GROUP];");
    for_each(code, "$0 total$1 = $2;");
  }
  constexpr void begin_tile(Text& code) const { for_each(code, "$0 part$1 = $2;"); }
  constexpr void end_tile(Text& code) const { for_each(code, "total$1 = $3(total$1, part$1);"); }

  STREAMLIB_COLD constexpr void end_group(Text& code, List<Binding>& bindings) const {
    if (totals_.size == 0) return;
    add_once(bindings, Binding::of(Extra::partials));
    add_once(bindings, Binding::of(Extra::partial_count));
    code.line("#pragma unroll 8");
    code.line("for (Count i = get_local_id(0); i < partial_count; i += GROUP) {");
    for_each(code, "total$1 = $3(total$1, ((global $0*)(partials + $4 * partial_count))[i]);");
    code.line("}");
    for (const int id : totals_) {
      const Node& node = program_.nodes[id];
      const Text fold = fold_function(helpers_, program_.parameters[node.argument].fold, node.type);
      use_rake(helpers_);
      if (Text* text = helpers_.define(Text("group_$0", {fold})))
        text->add(group_fold_source, {stored_name(node.type), fold});
    }
    for_each(code, "total$1 = group_$3(total$1, (local $0*)folded);");
    code.line("if (get_local_id(0) == 0 && get_num_groups(0) == 1) {");
    for_each(code, "$5 = total$1;");
    code.line("} else if (get_local_id(0) == 0) {");
    for_each(code, "((global $0*)(partials + $4 * get_num_groups(0)))[get_group_id(0)] = total$1;");
    code.line("}");
  }

 private:
  /// A line for each total, from its type, name, identity, fold, number and destination.
  STREAMLIB_COLD constexpr void for_each(Text& code, const char* pattern) const {
    for (int i = 0; i < totals_.size; ++i) {
      const Node& node = program_.nodes[totals_.at[i]];
      const Parameter& parameter = program_.parameters[node.argument];
      code.line(pattern, {stored_name(node.type), Text("$0_$1", {node.argument, node.field}),
                          literal_text(node.type, identity_bits(parameter.fold, node.type)),
                          fold_function(helpers_, parameter.fold, node.type), i,
                          leaf_at(Text("a$0", {node.argument}), parameter, "0", node.type, node.field)});
    }
  }

  const Program& program_;
  Helpers& helpers_;
  List<int> totals_;
};

}  // namespace streamlib::detail::opencl
