#pragma once

#include <streamlib/core/text.hpp>
#include <streamlib/ir/program.hpp>

// How values and memory are spelled in OpenCL C. Node n is `vn` and argument n is `an`. `Offset` is the type of
// coordinates, strides and extents: int where that is enough, else long.

namespace streamlib::detail::opencl {

inline constexpr const char* axis_names[max_rank]{"w", "z", "y", "x"};

/// The type as it lies in memory or is passed to a kernel, which a bool cannot be.
constexpr const char* stored_name(Type type) { return type == Type::boolean ? "uchar" : name_of(type); }

/// What a buffer points to. Composite elements are reached by bytes.
constexpr const char* pointee_name(const Parameter& parameter) {
  return parameter.scalar == Type::none ? "uchar" : stored_name(parameter.scalar);
}

constexpr const char* unsigned_name(Type type) { return size_of(type) == 8 ? "ulong" : "uint"; }

/// The widest built-in type whose size divides an element's.
constexpr int unit_size(int element_size) { return static_cast<int>(least(16, element_size & -element_size)); }
constexpr const char* unit_name(int size) {
  return size == 1 ? "uchar" : size == 2 ? "ushort" : size == 4 ? "uint" : size == 8 ? "ulong" : "uint4";
}

/// The leaf at `field` of the element at `position` in a buffer.
STREAMLIB_COLD constexpr Text leaf_at(Piece buffer, const Parameter& parameter, Piece position, Type type, int field) {
  if (parameter.scalar != Type::none) return Text("$0[$1]", {buffer, position});
  // The union tells the compiler of an alignment, which lets it merge the accesses to neighbouring leaves.
  const int alignment = unit_size(parameter.element_size | field);
  return Text(alignment > size_of(type) ? "((global union { $0 leaf; $5 unit; }*)($1 + (long)($2) * $3 + $4))->leaf"
                                        : "(*(global $0*)($1 + (long)($2) * $3 + $4))",
              {stored_name(type), buffer, position, parameter.element_size, field, unit_name(alignment)});
}

/// `name + offset`, without a needless zero.
STREAMLIB_COLD constexpr Text shifted(Piece name, std::int64_t offset) {
  return Text(offset == 0 ? "$0" : offset > 0 ? "($0 + $1)" : "($0 - $1)", {name, offset < 0 ? -offset : offset});
}

STREAMLIB_COLD constexpr Text hexadecimal(std::uint64_t value, int digits) {
  Text text;
  while (digits-- > 0) text.add("$0", {std::string_view(&"0123456789abcdef"[(value >> 4 * digits) & 15], 1)});
  return text;
}

/// The bits of a 32- or 64-bit number, as an unsigned literal.
STREAMLIB_COLD constexpr Text bits_text(Type type, std::uint64_t bits) {
  return Text("0x$0$1", {hexadecimal(bits, 2 * size_of(type)), size_of(type) == 4 ? "u" : "ul"});
}

/// A constant, exactly.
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
    return Text("$0", {number});
  }
  return Text("as_$0($1)", {name_of(type), bits_text(type, bits)});
}

/// What only a kernel that collects is passed. Buffers come first.
enum class Extra : std::uint8_t {
  partials,
  ledger,
  spill,
  links,
  room,
  spread,
  is_rerun,
  tile_count,
  rounds,
  partial_count
};
inline constexpr const char* extra_names[]{"partials",   "a$0_ledger", "a$0_spill",  "a$0_links", "a$0_room",
                                           "a$0_spread", "is_rerun",   "tile_count", "rounds",    "partial_count"};
inline constexpr const char* extra_types[]{"global ulong*", "global uint*", "global $0*", "global uint*", "uint",
                                           "int",           "int",          "Count",      "Count",        "Count"};

/// A scalar or a buffer that the host passes to a kernel.
struct Binding {
  enum What : std::uint8_t { buffer, start, stride, extent, value, step, fault_record, fault_tag, grid, extra };

  What what = buffer;
  int argument = 0;  ///< For `grid`, which of its numbers.
  int detail = 0;    ///< The axis, a value's field, or which Extra.
  Type type = Type::none;

  static constexpr Binding of(Extra which, int argument = 0) { return {extra, argument, static_cast<int>(which)}; }
  friend constexpr bool operator==(const Binding&, const Binding&) = default;
};

/// The numbers that describe a sweep's grid, one an axis.
enum GridNumber {
  domain_begin,
  domain_end,
  inside_begin,
  inside_end,
  grid_origin,
  grid_shift,
  grid_tiles,
  first_group
};
inline constexpr const char* grid_names[]{"begin",  "end",   "inside_begin", "inside_end",
                                          "origin", "shift", "tiles",        "first_group"};

STREAMLIB_COLD constexpr Text name_of(const Binding& binding) {
  if (binding.what == Binding::extra) return Text(extra_names[binding.detail], {binding.argument});
  constexpr const char* patterns[]{"a$0",  "a$0_start", "a$0_$1",    "a$0_n$1", "a$0_$2",
                                   "step", "fault",     "fault_tag", "$3_$1"};
  const bool is_grid = binding.what == Binding::grid;
  return Text(patterns[binding.what],
              {binding.argument, axis_names[binding.what == Binding::value ? 0 : binding.detail], binding.detail,
               is_grid ? grid_names[binding.argument] : ""});
}

/// Its type in a list of parameters.
STREAMLIB_COLD constexpr Text type_text(const Program& program, const Binding& binding) {
  if (binding.what == Binding::fault_record) return Text("global long*");
  if (binding.what == Binding::extra)
    return Text(extra_types[binding.detail], {pointee_name(program.parameters[binding.argument])});
  if (binding.what != Binding::buffer) return Text(binding.type == Type::none ? "Offset" : stored_name(binding.type));
  const Parameter& parameter = program.parameters[binding.argument];
  return Text("global $0$1* RESTRICT", {is_output(parameter.role) ? "" : "const ", pointee_name(parameter)});
}

constexpr void add_once(List<Binding>& bindings, const Binding& binding) {
  for (const Binding& known : bindings)
    if (known == binding) return;
  bindings.push(binding);
}

}  // namespace streamlib::detail::opencl
