#pragma once

#include <streamlib/opencl/emit/helpers.hpp>
#include <streamlib/plan/collect.hpp>

// Scatter updates that a work-group gathers in local memory, and applies when it ends. `bin_spread` picks the form.

namespace streamlib::detail::opencl {

// The pieces are the name, the type, its bits' type, the number of bins, their identity, and the local and the global
// update. A cache keeps its values in the first half of the bins, and in the second half the position plus one of each.
inline constexpr const char* bins_source = R"(void clear_$0(local $1* bins, int spread) {
  for (int i = get_local_id(0); i < $3; i += GROUP) {
    if (spread < 0 && i >= $3 / 2)
      *(local uint*)(bins + i) = 0;
    else
      bins[i] = $4;
  }
}

__attribute__((always_inline))
void $0(global $1* to, long position, $1 value, local $1* bins, int spread) {
  if (spread >= 0) {
    $5(bins + ((uint)position << spread) + (get_local_id(0) & ((1 << spread) - 1)), value);
    return;
  }
  const uint tag = position + 1, slot = mul_hi(tag * 0x9e3779b1u, $3u / 2);
  bool is_cached = tag == position + 1;
  if (is_cached) {
    volatile local uint* held = (volatile local uint*)(bins + $3 / 2 + slot);
    uint owner = PEEK(held);
    if (owner == 0) owner = atomic_cmpxchg(held, 0, tag);
    is_cached = owner == 0 || owner == tag;
  }
  if (is_cached)
    $5(bins + slot, value);
  else
    $6(to + position, value);
}

void apply_$0(global $1* to, local $1* bins, int spread) {
  const int copies = 1 << max(spread, 0), count = spread < 0 ? $3 / 2 : $3 / copies;
  for (int i = get_local_id(0); i < count; i += GROUP) {
    $1 value = $4;
    for (int copy = 0; copy < copies; ++copy) {
      const $1 other = bins[i * copies + ((copy + i) & (copies - 1))];
      value = $7;
    }
    if (as_$2(value) != as_$2(($1)$4)) $6(to + (spread < 0 ? *(local uint*)(bins + count + i) - 1 : i), value);
  }
}

)";

/// The function that updates a bin as this scatter does. `clear_` and `apply_` before its name give two more.
STREAMLIB_COLD constexpr Text bins_function(Helpers& helpers, const Program& program, const Node& scatter) {
  const auto update = static_cast<Update>(scatter.variant);
  const Type type = scatter.type;
  helpers.use_peek();
  const Text in_local = helpers.atomic(update, type, "local"), in_global = helpers.atomic(update, type);
  Text name("binned_$0_$1", {update_names[scatter.variant], detail::name_of(type)});
  constexpr const char* merges[]{"",
                                 "value + other",
                                 "value & other",
                                 "value | other",
                                 "value ^ other",
                                 "other < value ? other : value",
                                 "value < other ? other : value"};
  const bool wraps = update == Update::add && is_signed_integer(type);
  if (Text* text = helpers.define(name))
    text->add(bins_source, {name, detail::name_of(type), unsigned_name(type), local_bin_count(program, type),
                            literal_text(type, identity_bits(update, type)), in_local, in_global,
                            Text(wraps ? "as_$0(($1)value + ($1)other)" : merges[scatter.variant],
                                 {detail::name_of(type), unsigned_name(type)})});
  return name;
}

/// Writes the parts of a sweep kernel that serve its bins.
class BinsWriter {
 public:
  constexpr BinsWriter(const Program& program, Helpers& helpers) : program_(program), helpers_(helpers) {
    for (int i = 0; i < program.parameter_count; ++i)
      if (has_private_bins(program, i)) scatters_.push(first_use(program, Op::scatter, i));
  }

  constexpr void begin_group(Text& code) const {
    for_each(code, "local $1 bins$0[$2];");
    for_each(code, "clear_$3(bins$0, a$0_spread);");
    if (scatters_.size != 0) code.line("barrier(CLK_LOCAL_MEM_FENCE);");
  }
  constexpr void end_group(Text& code) const {
    if (scatters_.size != 0) code.line("barrier(CLK_LOCAL_MEM_FENCE);");
    for_each(code, "apply_$3((global $1*)a$0, bins$0, a$0_spread);");
  }

 private:
  STREAMLIB_COLD constexpr void for_each(Text& code, const char* pattern) const {
    for (const int id : scatters_) {
      const Node& node = program_.nodes[id];
      code.line(pattern, {node.argument, detail::name_of(node.type), local_bin_count(program_, node.type),
                          bins_function(helpers_, program_, node)});
    }
  }

  const Program& program_;
  Helpers& helpers_;
  List<int> scatters_;
};

}  // namespace streamlib::detail::opencl
