#pragma once

#include <cstdint>

namespace streamlib::detail {

/// What moving, sharing or dropping an operation would change.
enum class Kind : std::uint8_t {
  pure,       ///< A function of its operands and of the launch's inputs.
  effect,     ///< Seen from outside, so it happens once and in order.
  structure,  ///< Part of a branch or a loop.
};

// The table of operations: name, kind, and for those that are one expression in OpenCL C, its pattern. `$0` to `$2`
// number the operands, `$3` is the result type, and `$4` casts to where overflow wraps. Node's members are named in the
// comments.
#define STREAMLIB_OPERATIONS(X)                                                                                     \
  X(constant, pure, "") /* `immediate` holds the bits */                                                            \
  X(value, pure, "")    /* the leaf `field` of a by-value `argument` */                                             \
  X(index, pure, "")    /* the instance's index on the axis `variant` */                                            \
  X(step, pure, "")                                                                                                 \
  X(extent, pure, "") /* of `argument` on the axis `variant` */                                                     \
  X(add, pure, "$4v$0 + $4v$1")                                                                                     \
  X(subtract, pure, "$4v$0 - $4v$1")                                                                                \
  X(multiply, pure, "$4v$0 * $4v$1")                                                                                \
  X(divide, pure, "v$0 / v$1")                                                                                      \
  X(remainder, pure, "v$0 % v$1")                                                                                   \
  X(negate, pure, "-$4v$0")                                                                                         \
  X(bit_and, pure, "v$0 & v$1")                                                                                     \
  X(bit_or, pure, "v$0 | v$1")                                                                                      \
  X(bit_xor, pure, "v$0 ^ v$1")                                                                                     \
  X(bit_not, pure, "~v$0")                                                                                          \
  X(logical_not, pure, "!v$0")                                                                                      \
  X(shift_left, pure, "$4v$0 << $4v$1")                                                                             \
  X(shift_right, pure, "v$0 >> v$1")                                                                                \
  X(equal, pure, "v$0 == v$1")                                                                                      \
  X(not_equal, pure, "v$0 != v$1")                                                                                  \
  X(less, pure, "v$0 < v$1")                                                                                        \
  X(less_equal, pure, "v$0 <= v$1")                                                                                 \
  X(select, pure, "v$0 ? v$1 : v$2")                                                                                \
  X(convert, pure, "($3)v$0")                                                                                       \
  X(reinterpret, pure, "as_$3(v$0)")                                                                                \
  X(popcount, pure, "popcount(v$0)")                                                                                \
  X(leading_zeros, pure, "clz(v$0)")                                                                                \
  X(math, pure, "")          /* the MathFunction `variant` */                                                       \
  X(check_index, pure, "")   /* its operand if that lies in [0, `immediate`), else a fault and 0 */                 \
  X(lookup, pure, "")        /* an entry of the table at `immediate` in the pool */                                 \
  X(tap, pure, "")           /* a leaf of `argument` at the index plus a constant; `variant` is 1 under a branch */ \
  X(gather, pure, "")        /* a leaf of `argument` at the operands */                                             \
  X(store, effect, "")       /* to a leaf of `argument` at the instance's index */                                  \
  X(scatter, effect, "")     /* the Update `variant` of a leaf: the index, then the values; gives the old value */  \
  X(push, effect, "")        /* one leaf; `variant` is 1 for all but an element's first */                          \
  X(combine, effect, "")     /* one leaf of a reduction */                                                          \
  X(print, effect, "")       /* one value for the format at `immediate`; `variant` is 1 for all but the first */    \
  X(begin_if, structure, "") /* `variant` is 1 if its arms are a loop's unchecked and checked forms */              \
  X(begin_else, structure, "")                                                                                      \
  X(end_if, structure, "")                                                                                          \
  X(phi, structure, "") /* follows end_if: the condition, and a value from each arm */                              \
  X(begin_loop, structure, "")                                                                                      \
  X(carry, structure, "")      /* follows begin_loop: a variable of the loop, and its first value */                \
  X(loop_while, structure, "") /* the loop's one exit, taken if the operand is false */                             \
  X(next, structure, "")       /* precedes end_loop: a carry, and its value in the next round */                    \
  X(end_loop, structure, "")                                                                                        \
  X(result, structure, "") /* follows end_loop: a carry's last value */                                             \
  X(yield, structure, "")  /* hands a value out of a body while it is traced */

enum class Op : std::uint8_t {
#define STREAMLIB_ENUMERATOR(name, kind, pattern) name,
  STREAMLIB_OPERATIONS(STREAMLIB_ENUMERATOR)
#undef STREAMLIB_ENUMERATOR
};

struct OpInfo {
  const char* name;
  Kind kind;
  const char* pattern;
};

inline constexpr OpInfo operations[]{
#define STREAMLIB_ROW(name, kind, pattern) {#name, Kind::kind, pattern},
    STREAMLIB_OPERATIONS(STREAMLIB_ROW)
#undef STREAMLIB_ROW
};

constexpr const OpInfo& info(Op op) { return operations[static_cast<int>(op)]; }
constexpr Kind kind_of(Op op) { return operations[static_cast<int>(op)].kind; }
constexpr bool is_comparison(Op op) { return op >= Op::equal && op <= Op::less_equal; }
constexpr bool is_division(Op op) { return op == Op::divide || op == Op::remainder; }

/// What a scatter does to an element. All but `store` are atomic.
enum class Update : std::uint8_t { store, add, bit_and, bit_or, bit_xor, min, max, exchange, compare_exchange };

/// How a reduction folds.
enum class Fold : std::uint8_t { sum, product, min, max };

}  // namespace streamlib::detail
