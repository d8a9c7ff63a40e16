#pragma once

#include <streamlib/core/math_function.hpp>
#include <streamlib/opencl/emit/names.hpp>

namespace streamlib::detail::opencl {

/// The expression of an operation that touches no memory and cannot fault.
STREAMLIB_COLD constexpr Text arithmetic(const Program& program, const Node& node) {
  if (node.op == Op::constant) return literal_text(node.type, node.immediate);
  if (node.op == Op::math) {
    const char* patterns[]{"$3(v$0)", "$3(v$0, v$1)", "$3(v$0, v$1, v$2)"};
    return Text(patterns[node.count - 1],
                {node.in[0], node.in[1], node.in[2], info(static_cast<MathFunction>(node.variant)).opencl_name});
  }
  const char* type = detail::name_of(node.type);
  if (node.op == Op::convert && is_integer(node.type) && is_floating(program.nodes[node.in[0]].type))
    return Text("isnan(v$0) ? 0 : convert_$1_sat(v$0)", {node.in[0], type});  // Not every driver maps NaN to 0.

  // Signed overflow is undefined in OpenCL C, so it happens in the unsigned type.
  const bool may_overflow =
      (node.op >= Op::add && node.op <= Op::multiply) || node.op == Op::negate || node.op == Op::shift_left;
  const bool wraps = may_overflow && is_signed_integer(node.type);
  const char* cast = !wraps ? "" : node.type == Type::i32 ? "(uint)" : "(ulong)";
  Text expression(info(node.op).pattern, {node.in[0], node.in[1], node.in[2], type, cast});
  if (wraps) return Text("as_$0($1)", {type, expression});
  return expression;
}

/// A call of printf. The user's text stays text: all but plain characters become escapes.
STREAMLIB_COLD constexpr Text print_call(const Program& program, int first) {
  Text format, values;
  const std::uint64_t* words = program.pool + program.nodes[first].immediate;
  for (int i = 1, id = first; i <= static_cast<int>(words[0]); ++i) {
    const char c = static_cast<char>(words[i]);
    if (c == 0) {
      const Node& node = program.nodes[id++];
      format.add(is_floating(node.type) ? "%g" : "%$0$1",
                 {size_of(node.type) == 8 ? "l" : "", is_signed_integer(node.type) ? "d" : "u"});
      values.add(", v$0", {node.in[0]});
    } else if (c == '%' || c == '\n') {
      format.add(c == '%' ? "%%" : "\\n");
    } else if (c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?') {
      format.add("$0", {std::string_view(&c, 1)});
    } else {
      format.add("\\$0$1$2", {words[i] >> 6, words[i] >> 3 & 7, words[i] & 7});
    }
  }
  return Text("printf(\"$0\"$1)", {format, values});
}

}  // namespace streamlib::detail::opencl
