#pragma once

#include <streamlib/opencl/emit/names.hpp>

// What stands above a kernel: pragmas, and those helper functions that it calls.

namespace streamlib::detail::opencl {

inline constexpr const char* edge_names[]{"fault", "clamp", "wrap", "reflect", "symmetric", "zero"};
inline constexpr const char* update_names[]{"store", "add", "and", "or", "xor", "min", "max", "xchg", "cmpxchg"};

/// Collects the helpers that the code so far has called.
class Helpers {
 public:
  /// `index`, brought inside an axis by an edge that redirects.
  STREAMLIB_COLD constexpr Text redirected(Edge edge, bool is_wide, Piece index, Piece extent) {
    const char* type = is_wide ? "long" : "Offset";
    const Text name("$0_$1", {edge_names[static_cast<int>(edge)], is_wide ? "long" : "index"});
    if (is_new(name)) {
      text_.line("$0 $1($0 i, $0 n) {", {type, name});
      if (edge == Edge::clamp) {
        text_.line("return clamp(i, ($0)0, n - 1);", {type});
      } else {
        text_.line("if (i >= 0 && i < n) return i;");
        if (edge == Edge::wrap) {
          text_.line("if (i >= -n && i - n < n) return i < 0 ? i + n : i - n;");
          text_.line("return i % n < 0 ? i % n + n : i % n;");
        } else {
          // Mirrored, -1 - i lies as far inside as i lies outside. Unsigned, twice the extent cannot overflow.
          const char* count = is_wide ? "ulong" : "Count";
          text_.line(
              edge == Edge::reflect ? "const $0 period = max(2 * ($0)n - 2, ($0)1);" : "const $0 period = 2 * ($0)n;",
              {count});
          text_.line("const $0 phase = (i < 0 ? ($0)(-1 - i) + $1 : ($0)i) % period;",
                     {count, edge == Edge::reflect ? 1 : 0});
          text_.line("return phase < ($0)n ? phase : period - phase - $1;", {count, edge == Edge::reflect ? 0 : 1});
        }
      }
      text_.line("}\n");
    }
    return Text("$0($1, $2)", {name, index, extent});
  }

  /// Makes `report(fault, fault_tag, node, index..., extents...)` available. The first fault wins.
  STREAMLIB_COLD constexpr void use_report() {
    if (!is_new("report")) return;
    text_.line("void report(global long* fault, int tag, int node, long4 index, long4 extents) {");
    text_.line("if (atomic_xchg((volatile global int*)fault, 1) != 0) return;");
    text_.line("fault[1] = tag;");
    text_.line("fault[2] = node;");
    text_.line("vstore4(index, 0, fault + 3);");
    text_.line("vstore4(extents, 0, fault + 7);");
    text_.line("}\n");
  }

  /// Makes `PEEK(pointer)` available: a first guess for a compare-and-swap. OpenCL leaves a plain read undefined while
  /// others update, so elsewhere the guess is 0.
  STREAMLIB_COLD constexpr void use_peek() {
    if (is_new("PEEK")) text_.add("#if NVIDIA_GENERATION\n#define PEEK(p) *(p)\n#else\n#define PEEK(p) 0\n#endif\n\n");
  }

  /// The function that makes an atomic update and returns the old value.
  STREAMLIB_COLD constexpr Text atomic(Update update, Type type, const char* space = "global") {
    const char* prefix = size_of(type) == 8 ? "atom" : "atomic";
    const char* what = update_names[static_cast<int>(update)];
    if (!is_floating(type)) return Text("$0_$1", {prefix, what});
    Text name("$0_$1_$2", {space, what, detail::name_of(type)});
    if (!is_new(name)) return name;
    use_peek();
    const Pieces pieces{detail::name_of(type), unsigned_name(type), prefix, name, space};
    text_.line(update == Update::compare_exchange ? "$0 $3($4 $0* to, $0 expected, $0 value) {"
                                                  : "$0 $3($4 $0* to, $0 value) {",
               pieces);
    text_.line("volatile $4 $1* bits = (volatile $4 $1*)to;", pieces);
    if (update == Update::exchange) {
      text_.line("return as_$0($2_xchg(bits, as_$1(value)));", pieces);
    } else if (update == Update::compare_exchange) {
      text_.line("return as_$0($2_cmpxchg(bits, as_$1(expected), as_$1(value)));", pieces);
    } else {
      if (update == Update::add && *space == 'g') add_natively(type);
      // Comparing bits, not numbers, lets the loop end on NaN. A wrong first guess only costs a round.
      text_.line("for ($1 guess = PEEK(bits);;) {", pieces);
      text_.line("const $0 old = as_$0(guess);", pieces);
      text_.line(update == Update::add   ? "const $0 updated = old + value;"
                 : update == Update::min ? "const $0 updated = value < old ? value : old;"
                                         : "const $0 updated = old < value ? value : old;",
                 pieces);
      text_.line("const $1 seen = $2_cmpxchg(bits, guess, as_$1(updated));", pieces);
      text_.line("if (seen == guess) return old;");
      text_.line("guess = seen;");
      text_.line("}");
    }
    text_.line("}\n");
    return name;
  }

  /// Where to write the helper of this name, or null if it is there already.
  constexpr Text* define(Piece name) { return is_new(name) ? &text_ : nullptr; }

  /// The top of a source file, for kernels with these traits.
  STREAMLIB_COLD constexpr Text preamble(const Traits& traits) const {
    Text text;
    if (traits.uses_double) text.line("#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
    if (traits.uses_wide_atomics) {
      text.line("#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable");
      text.line("#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable");
    }
    if (!traits.fast_math) text.line("#pragma OPENCL FP_CONTRACT OFF");
    text.add(
        "#ifndef GROUP  // A launch sets these to suit its device and its arguments.\n"
        "#define GROUP 256\n#define WIDE 1\n#define UNIT_STRIDE 0\n#define RESTRICT\n#endif\n"
        "#if WIDE\ntypedef long Offset;\ntypedef ulong Count;\n#else\ntypedef int Offset;\ntypedef uint "
        "Count;\n#endif\n\n$0",
        {text_});
    return text;
  }

 private:
  /// NVIDIA has an instruction for it. That flushes subnormal floats, which a term this large cannot meet or make.
  STREAMLIB_COLD constexpr void add_natively(Type type) {
    text_.line("#if NVIDIA_GENERATION >= 6");
    text_.line(type == Type::f32 ? "if (fabs(value) >= 0x1p-100f) {" : "{");
    text_.line("$0 old;", {detail::name_of(type)});
    text_.line(R"(asm volatile("atom.global.add.f$0 %0, [%1], %2;" : "=$1"(old) : "l"(to), "$1"(value));)",
               {8 * size_of(type), type == Type::f32 ? "f" : "d"});
    text_.line("return old;");
    text_.line("}");
    text_.line("#endif");
  }

  STREAMLIB_COLD constexpr bool is_new(Piece name) {
    std::uint64_t key = 0;
    for (int i = 0; name.number < 0 ? name.characters[i] != 0 : i < name.number; ++i)
      key = key * 131 + static_cast<std::uint64_t>(name.characters[i]);
    for (const std::uint64_t known : defined_)
      if (known == key) return false;
    defined_.push(key);
    return true;
  }

  Text text_;
  List<std::uint64_t> defined_;  // Hashes of names.
};

/// A work-group folds in two short passes over rows of RAKE values, which takes few barriers and assumes no wave width.
inline constexpr const char* rake_source = "#define RAKE (GROUP < 16 ? GROUP : 16)\n\n";
constexpr void use_rake(Helpers& helpers) {
  if (Text* text = helpers.define("RAKE")) text->add(rake_source);
}

}  // namespace streamlib::detail::opencl
