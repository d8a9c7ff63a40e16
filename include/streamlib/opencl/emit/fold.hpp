#pragma once

#include <streamlib/lower/lower.hpp>
#include <streamlib/opencl/emit/source.hpp>

namespace streamlib::detail::opencl {

/// An operation as OpenCL C, with the macros through which `fold_source` handles its elements leaf by leaf.
constexpr Text operation_source(const Program& operation) {
  const Draft draft = lower::lower_operation(operation);
  const Program program = view(draft);
  Text parameters, arguments, leaves, results;
  for (const Binding& binding : bindings_of(program)) {
    parameters.item(", ", "$0", {declaration(binding)});
    arguments.item(", ",
                   binding.is(Input::value)    ? "f$1_##$2"
                   : binding.is(Input::result) ? "&f$1_result"
                                               : "$0",
                   {attribute_name(binding), binding.field, binding.argument == 0 ? "a" : "b"});
    if (!binding.is(Input::result)) continue;
    leaves.add(" X($0, $1, a, b)", {stored_name(binding.type), binding.field});
    results.add(" $0 f$1_result;", {name_of(binding.type), binding.field});
  }
  const Printer printer(program);
  return Text(
      "$0__attribute__((always_inline))\nvoid operation($1) {\n$2}\n\n#define LEAVES(X, a, b)$3\n"
      "#define FOLD(to, a, b) {$4 operation($5); SET(to, result) }\n",
      {preamble(program, printer), parameters, as_piece(printer.code), leaves, results, arguments});
}

// The leaf at byte n of a variable v is a variable of its own, fn_v: one driver miscompiles copies of whole structs.
inline constexpr const char* fold_source = R"(
#define DECLARE_LEAF(T, n, space, v) space T f##n##_##v;
#define SET_LEAF(T, n, to, from) f##n##_##to = f##n##_##from;
#define LOAD_LEAF(T, n, to, from) f##n##_##to = *(global const T*)(from + n);
#define STORE_LEAF(T, n, to, from) *(global T*)(to + n) = f##n##_##from;
#define PARAMETER_LEAF(T, n, v, unused) , T f##n##_##v
#define PRIVATE(v) LEAVES(DECLARE_LEAF, , v)
#define LOCAL(v) LEAVES(DECLARE_LEAF, local, v)
#define SET(to, from) { LEAVES(SET_LEAF, to, from) }
#define LOAD(to, from) { global const uchar* address = from; LEAVES(LOAD_LEAF, to, address) }
#define STORE(to, from) { global uchar* address = to; LEAVES(STORE_LEAF, address, from) }
#define IDENTITY LEAVES(PARAMETER_LEAF, identity, )
#define EACH(k) _Pragma("unroll") for (int k = 0; k < UNROLL; ++k)

#define ARRAY(p) long p##_start, long p##_nz, long p##_ny, long p##_nx, long p##_w, long p##_z, long p##_y, long p##_x
#define PLACE(p, i) (p##_start + locate(i, p##_nz, p##_ny, p##_nx, p##_w, p##_z, p##_y, p##_x))
#define ELEMENT(p, i) (UNIT_STRIDE ? p##_start + (i) : PLACE(p, i))

long locate(Count i, Count nz, Count ny, Count nx, long w, long z, long y, long x) {
  if (i < nx) return i * x;
  const long in_row = i % nx * x;
  i /= nx;
  if (i < ny) return in_row + i * y;
  const long in_plane = in_row + i % ny * y;
  i /= ny;
  return in_plane + i % nz * z + i / nz * w;
}

// A numbered value has its index at byte 0 and its value at byte 8.
#ifdef Bare
#define READ(v, i) { f0_##v = i; f8_##v = ((global const Bare*)from)[corner + ELEMENT(block, i)]; }
#else
#define READ(v, i) LOAD(v, from + (corner + ELEMENT(block, i)) * SIZE)
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fold(global const uchar* RESTRICT from, global uchar* RESTRICT results, global const uchar* carries,
          global long* fault0, int fault_tag0, ARRAY(block), ARRAY(corners), ARRAY(to), long blocks, long length,
          long piece_size, long first_task, long last_task, int is_exclusive IDENTITY) {
  const uint item = get_local_id(0);
  // A scan runs forwards after a fold that ran backwards, so it starts on what is still in the cache.
  const long task = SCANS ? first_task + get_group_id(0) : last_task - (UNROLL ? get_group_id(0) : get_global_id(0));
  if (UNROLL == 0 && task < first_task) return;
  const Count piece = (Count)task / (Count)blocks;
  const long corner = PLACE(corners, (Count)task - piece * (Count)blocks);
  const Count begin = piece * piece_size, end = min((long)begin + piece_size, length);
  PRIVATE(total) PRIVATE(next)
  SET(total, identity)

#if UNROLL == 0
#pragma unroll 4
  for (Count i = begin; i < end; ++i) {
    READ(next, i)
    FOLD(total, total, next)
  }
  STORE(results + PLACE(to, task) * SIZE, total)
#else
  LOCAL(rows[GROUP + GROUP / RAKE])
#if SCANS || !COMMUTES
  LOCAL(tile[PADDED(GROUP * UNROLL)])
#endif
  PRIVATE(held[UNROLL]) PRIVATE(mine) PRIVATE(before) PRIVATE(whole) PRIVATE(carry)
  SET(carry, identity)
  if (SCANS && piece != 0) LOAD(carry, carries + (long)piece * SIZE)

  for (Count first = begin; first < end; first += GROUP * UNROLL) {
    const bool is_whole = end - first >= GROUP * UNROLL;
    if (is_whole) {
      EACH(k) READ(held[k], (long)(first + item) + k * GROUP)
    } else {
      EACH(k) {
        SET(held[k], identity)
        if (first + item + k * GROUP < end) READ(held[k], first + item + k * GROUP)
      }
    }
#if SCANS || !COMMUTES
    // Neighbours loaded neighbouring elements. Now each work-item gets a run of them.
    EACH(k) SET(tile[PADDED(k * GROUP + item)], held[k])
    barrier(CLK_LOCAL_MEM_FENCE);
    SET(mine, identity)
    EACH(k) {
      SET(held[k], mine)
      FOLD(mine, mine, tile[PADDED(item * UNROLL + k)])
    }
    SCAN_GROUP(SET, FOLD)
#if SCANS
    // Small terms are folded before they meet large ones, which keeps long sums accurate.
    FOLD(before, total, before)
    FOLD(before, carry, before)
    EACH(k) {
      if (is_exclusive) SET(next, held[k]) else if (k + 1 < UNROLL) SET(next, held[k + 1]) else SET(next, mine)
      FOLD(tile[PADDED(item * UNROLL + k)], before, next)
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(k) {
      if (is_whole || first + item + k * GROUP < end)
        STORE(results + ELEMENT(to, (long)(first + item) + k * GROUP) * SIZE, tile[PADDED(k * GROUP + item)])
    }
#endif
    FOLD(total, total, whole)
#elif defined(Bare)
    // With constant indices the operation shrinks to a comparison of the values.
    uint best = 0;
    SET(mine, held[0])
    EACH(k) {
      f0_mine = 0, f0_held[k] = 1;
      FOLD(mine, mine, held[k])
      if (f0_mine != 0) best = k;
    }
    f0_mine = first + item + best * GROUP;
    FOLD(total, total, mine)
#else
    SET(mine, identity)
    EACH(k) FOLD(mine, mine, held[k])
    FOLD(total, total, mine)
#endif
  }

#if !SCANS
#if COMMUTES
  SET(mine, total)
  SCAN_GROUP(SET, FOLD)
  SET(total, whole)
#endif
  if (item == 0) STORE(results + PLACE(to, task) * SIZE, total)
#endif
#endif
}
)";

}  // namespace streamlib::detail::opencl
