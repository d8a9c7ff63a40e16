#pragma once

#include <streamlib/core/text.hpp>
#include <streamlib/ir/program.hpp>

// How types and constants are spelled in OpenCL C.

namespace streamlib::detail::opencl {

/// The type as it lies in memory or is passed to a kernel, which a bool cannot be.
constexpr const char* stored_name(Type type) { return type == Type::boolean ? "uchar" : name_of(type); }

/// Of the memory that a pointer, or an access through one, reaches.
constexpr const char* space_name(const Node* nodes, int id) {
  while (nodes[id].op == Op::address || !has_trait(nodes[id].op, Trait::pointer)) id = nodes[id].in[0];
  return nodes[id].op == Op::buffer ? "global" : nodes[id].op == Op::shared ? "local" : "private";
}

constexpr Piece as_piece(const List<char>& text) { return std::string_view(text.at, text.size); }

/// The widest built-in type whose size divides an element's.
constexpr int unit_size(int element_size) { return static_cast<int>(least(16, element_size & -element_size)); }
constexpr const char* unit_name(int size) {
  return size == 1 ? "uchar" : size == 2 ? "ushort" : size == 4 ? "uint" : size == 8 ? "ulong" : "uint4";
}

STREAMLIB_COLD constexpr Text hexadecimal(std::uint64_t value, int digits) {
  char text[17]{};
  for (; digits > 0; value >>= 4) text[--digits] = "0123456789abcdef"[value & 15];
  return Text(text);
}

/// The bits of a 32- or 64-bit number, as an unsigned literal.
STREAMLIB_COLD constexpr Text bits_text(Type type, std::uint64_t bits) {
  return Text("0x$0$1", {hexadecimal(bits, 2 * size_of(type)), size_of(type) == 4 ? "u" : "ul"});
}

constexpr const char* suffix_of(Type type) {
  return type == Type::u32 || type == Type::count ? "u" : type == Type::i64 ? "l" : type == Type::u64 ? "ul" : "";
}

/// A constant, exactly, and of its type unless that is narrow or an offset.
STREAMLIB_COLD constexpr Text literal_text(Type type, std::uint64_t bits) {
  const int size = size_of(type);
  if (type == Type::boolean) return Text(bits != 0 ? "true" : "false");
  if (is_floating(type)) {
    const int fraction_bits = size == 4 ? 23 : 52, bias = size == 4 ? 127 : 1023;
    const int exponent = static_cast<int>(bits >> fraction_bits) & (2 * bias + 1);
    if (exponent <= 2 * bias) {
      std::uint64_t fraction = (bits & ((std::uint64_t{1} << fraction_bits) - 1)) << (size == 4 ? 1 : 0);
      int digits = size == 4 ? 6 : 13;
      for (; digits > 1 && fraction % 16 == 0; --digits) fraction /= 16;
      const int power = exponent != 0 ? exponent - bias : fraction != 0 ? 1 - bias : 0;
      return Text("$00x$1.$2p$3$4", {bits >> (8 * size - 1) != 0 ? "-" : "", exponent != 0 ? 1 : 0,
                                     hexadecimal(fraction, digits), power, size == 4 ? "f" : ""});
    }
  } else if (const auto number = static_cast<std::int64_t>(bits); number > -2147483648 && number < 2147483648) {
    if (number >= 0 || is_signed_integer(type)) return Text("$0$1", {number, suffix_of(type)});
  }
  return Text(type == Type::count ? "($0)$1" : "as_$0($1)", {name_of(type), bits_text(type, bits)});
}

/// The format of a printf. The user's text stays text: all but plain characters become escapes.
STREAMLIB_COLD constexpr Text format_text(const Program& program, int first) {
  Text format("\"");
  const std::uint64_t* words = program.pool + program.nodes[first].immediate;
  for (int i = 1, id = first; i <= static_cast<int>(words[0]); ++i) {
    const char c = static_cast<char>(words[i]);
    if (c == 0) {
      const Node& node = program.nodes[id++];
      format.add(is_floating(node.type) ? "%g" : "%$0$1",
                 {size_of(node.type) == 8 ? "l" : "", is_signed_integer(node.type) ? "d" : "u"});
    } else if (c == '%' || c == '\n') {
      format.add(c == '%' ? "%%" : "\\n");
    } else if (c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?') {
      format.add("$0", {std::string_view(&c, 1)});
    } else {
      format.add("\\$0$1$2", {words[i] >> 6, words[i] >> 3 & 7, words[i] & 7});
    }
  }
  format.add("\"");
  return format;
}

}  // namespace streamlib::detail::opencl
