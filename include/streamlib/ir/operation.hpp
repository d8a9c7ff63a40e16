#pragma once

#include <cstdint>

namespace streamlib::detail {

/// What moving, sharing or dropping an operation would change.
enum class Kind : std::uint8_t {
  pure,       ///< A function of its operands and of the launch's inputs.
  state,      ///< Makes or reads memory that effects change. It may be dropped, but neither moved nor shared.
  effect,     ///< Seen from outside, so it happens once and in order.
  structure,  ///< Part of a branch or a loop.
};

/// What passes may ask of an operation.
struct Trait {
  enum : unsigned {
    leaf = 1,        ///< It has no operands, and costs nothing.
    arithmetic = 2,  ///< It computes on its operands alone.
    infix = 4,
    binary = arithmetic | infix,
    compares = 8,
    wraps = 16,     ///< On overflow.
    accesses = 32,  ///< The elements of `argument`.
    pointer = 64,   ///< Its value is an address, and its type that of what lies there.
    part = 128,     ///< It only spells out an operand of its users.
    opens = 256,
    closes = 512,
  };
};

// The table of operations: name, kind, traits, and for those that are one expression in OpenCL C, its pattern, which
// opencl/emit/printer.hpp explains. The comments name Node's members, and the type of the operation's attribute.
// clang-format off
#define STREAMLIB_OPERATIONS(X)                                                                                        \
  X(constant, pure, leaf, "")      /* `immediate` holds the bits */                                                    \
  X(value, pure, leaf, "")         /* the leaf `field` of a by-value `argument` */                                     \
  X(index, pure, leaf, "")         /* the instance's index on an axis */                                               \
  X(step, pure, leaf, "")                                                                                              \
  X(extent, pure, leaf, "")        /* of `argument` on an axis */                                                      \
  X(add, pure, binary | wraps, "$w$0 + $w$1")                                                                          \
  X(subtract, pure, binary | wraps, "$w$0 - $w$1")                                                                     \
  X(multiply, pure, binary | wraps, "$w$0 * $w$1")                                                                     \
  X(divide, pure, binary, "$0 / $1")                                                                                   \
  X(remainder, pure, binary, "$0 % $1")                                                                                \
  X(negate, pure, arithmetic | wraps, "-$w($*)")                                                                       \
  X(bit_and, pure, binary, "$0 & $1")                                                                                  \
  X(bit_or, pure, binary, "$0 | $1")                                                                                   \
  X(bit_xor, pure, binary, "$0 ^ $1")                                                                                  \
  X(bit_not, pure, arithmetic, "~$0")                                                                                  \
  X(logical_not, pure, binary, "!$0")                                                                                  \
  X(shift_left, pure, binary | wraps, "$w$0 << $w$1")                                                                  \
  X(shift_right, pure, binary, "$0 >> $1")                                                                             \
  X(equal, pure, binary | compares, "$0 == $1")                                                                        \
  X(not_equal, pure, binary | compares, "$0 != $1")                                                                    \
  X(less, pure, binary | compares, "$0 < $1")                                                                          \
  X(less_equal, pure, binary | compares, "$0 <= $1")                                                                   \
  X(select, pure, binary, "$0 ? $1 : $2")                                                                              \
  X(convert, pure, arithmetic, "($t)$0")                                                                               \
  X(reinterpret, pure, arithmetic, "as_$t($*)")                                                                        \
  X(popcount, pure, arithmetic, "popcount($*)")                                                                        \
  X(leading_zeros, pure, arithmetic, "clz($*)")                                                                        \
  X(math, pure, arithmetic, "$a($*)") /* a MathFunction */                                                             \
  X(check_index, pure, 0, "")      /* its operand if that lies in [0, `immediate`), else a fault and 0 */              \
  X(lookup, pure, 0, "")           /* an entry of the table at `immediate` in the pool */                              \
  X(tap, pure, accesses, "")       /* a leaf at the index plus a constant, with Bounds; lowered, takes the index */    \
  X(gather, pure, accesses, "")    /* a leaf at the operands, with Bounds */                                           \
  X(store, effect, accesses, "")   /* a value to a leaf at the index; lowered, takes the index too */                  \
  X(scatter, effect, accesses, "") /* an Update of a leaf: the index, then the values; gives the old value */          \
  X(push, effect, accesses, "")    /* one leaf of an element, in a Run */                                              \
  X(combine, effect, accesses, "") /* one leaf of a reduction */                                                       \
  X(print, effect, 0, "")          /* one value for the format at `immediate`, in a Run */                             \
  X(begin_if, structure, opens, "") /* has the Form of the loop in its first arm */                                    \
  X(begin_else, structure, 0, "")                                                                                      \
  X(end_if, structure, closes, "")                                                                                     \
  X(phi, structure, 0, "")         /* follows end_if: the condition, and a value from each arm */                      \
  X(begin_loop, structure, opens, "")                                                                                  \
  X(carry, structure, 0, "")       /* follows begin_loop: a variable of the loop, and its first value */               \
  X(loop_while, structure, 0, "if (!$0) break;") /* the loop's one exit; has the loop's Form */                        \
  X(next, structure, 0, "const $t $v = $>;") /* precedes end_loop: a carry, and its value in the next round */         \
  X(end_loop, structure, closes, "")                                                                                   \
  X(result, structure, part, "$0") /* follows end_loop: a carry's last value */                                        \
  X(yield, structure, 0, "return $*;") /* hands a value out of a body or a function */                                 \
  /* Only lowered programs have the rest. They describe a work-item, not an instance. */                               \
  X(begin_for, structure, opens, "") /* a counter: first, limit, stride, perhaps "is interior"; has an Unroll */       \
  X(input, pure, leaf, "$a")       /* an Input that the host passes, for `argument` and the axis or leaf `field` */    \
  X(builtin, pure, leaf, "$a")     /* an Input that the device or the build gives */                                   \
  X(buffer, pure, leaf | pointer, "$a") /* an Input that is memory, with elements of `immediate` bytes */              \
  X(shared, state, pointer, "")    /* a group's array with a Label: `immediate` items, and `field` a work-item */      \
  X(variable, state, pointer, "")  /* a work-item's scalar, or `immediate` of them, with a Label and a first value */  \
  X(address, pure, pointer | part, "") /* a pointer, plus a position times `immediate` bytes, plus `field` bytes */    \
  X(read, state, 0, "")            /* some lanes at a pointer; zero if there is a second operand, and it is false */   \
  X(write, effect, 0, "")          /* a value or a pack of some lanes to a pointer */                                  \
  X(atomic, effect, 0, "")         /* an Update at a pointer; gives the old value */                                   \
  X(pack, pure, part, "($T$l)($*)") /* some lanes as a vector, or with no type, more operands for a call */            \
  X(lane, pure, part, "$0.s$i")    /* the lane `immediate` of a read */                                                \
  X(let, pure, 0, "$*")            /* gives a value a Label */                                                         \
  X(redirect, pure, arithmetic, "$a_$t($*)") /* an index and an extent, through an Edge */                             \
  X(fold, pure, arithmetic, "$a_of_$t($*)")  /* two values, through a Fold */                                          \
  X(check, effect, 0, "")          /* a condition, and an index and extents for the fault of the node `immediate` */   \
  X(barrier, effect, 0, "")        /* a Barrier */                                                                     \
  X(shuffle, effect, 0, "")        /* its operand in the work-item `field` ahead, for the window `immediate` */        \
  X(group_fold, effect, 0, "group_$a_of_$t($*)") /* a Fold of a value over the group, through a shared array */        \
  X(call, effect, 0, "$a($*)")     /* a Routine */
// clang-format on

enum class Op : std::uint8_t {
#define STREAMLIB_ROW(name, ...) name,
  STREAMLIB_OPERATIONS(STREAMLIB_ROW)
#undef STREAMLIB_ROW
};

struct OpInfo : Trait {
  const char* name;
  Kind kind;
  unsigned traits;
  const char* pattern;

  static const OpInfo table[];
};

inline constexpr OpInfo OpInfo::table[]{
#define STREAMLIB_ROW(name, kind, traits, pattern) {{}, #name, Kind::kind, traits, pattern},
    STREAMLIB_OPERATIONS(STREAMLIB_ROW)
#undef STREAMLIB_ROW
};

constexpr const OpInfo& info(Op op) { return OpInfo::table[static_cast<int>(op)]; }
constexpr Kind kind_of(Op op) { return OpInfo::table[static_cast<int>(op)].kind; }
/// Whether it has any of these.
constexpr bool has_trait(Op op, unsigned traits) { return (OpInfo::table[static_cast<int>(op)].traits & traits) != 0; }
constexpr bool is_comparison(Op op) { return has_trait(op, Trait::compares); }
constexpr bool is_division(Op op) { return op == Op::divide || op == Op::remainder; }

/// +1 where a branch or a loop begins, -1 where it ends.
constexpr int nesting(Op op) {
  const unsigned traits = OpInfo::table[static_cast<int>(op)].traits;
  return (traits & Trait::opens) != 0 ? 1 : (traits & Trait::closes) != 0 ? -1 : 0;
}

}  // namespace streamlib::detail
