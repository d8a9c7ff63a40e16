#pragma once

#include <streamlib/opencl/emit/helpers.hpp>
#include <streamlib/plan/collect.hpp>

// Appends. An instance keeps its first push in registers and links later ones in a spill buffer. A work-group then
// claims one chunk of a log for its tile, and fills it in order. What does not fit is only counted.

namespace streamlib::detail::opencl {

/// The start of an Append's ledger. A sum for each work-group follows it, then four numbers for each chunk.
struct Ledger {
  std::uint64_t pushes = 0;
  std::uint64_t spills = 0;
  std::uint64_t chunks = 0;
};

inline constexpr const char* ledger_source = R"(enum { PUSHES = 0, SPILLS = 2, CHUNKS = 4, SUMS = 6 };

// Adds to a 64-bit counter, and returns the low half of what it held.
uint claim(global uint* counter, uint count) {
  const uint before = atomic_add(counter, count);
  if (before + count < before) atomic_inc(counter + 1);
  return before;
}

// The sum of `count` over the work-items before this one.
uint sum_before(uint count, local uint* rows, uint* total) {
  const int item = get_local_id(0);
  rows[item + item / RAKE] = count;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < GROUP / RAKE) {
    local uint* row = rows + item * (RAKE + 1);
    uint sum = 0;
    for (int i = 0; i < RAKE; ++i) {
      const uint next = sum + row[i];
      row[i] = sum;
      sum = next;
    }
    row[RAKE] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint before = rows[item + item / RAKE];
  *total = 0;
  for (int row = 0; row < GROUP / RAKE; ++row) {
    if (row == item / RAKE) before += *total;
    *total += rows[row * (RAKE + 1) + RAKE];
  }
  return before;
}

)";

inline constexpr const char* place_source = R"(#define PADDED(i) ((i) + (i) / 32)
#define OWN(k) (GROUP < 32 ? PADDED(k * GROUP + item) : k * PADDED(GROUP) + PADDED(item))

// Finds where each instance's pushes go in the tile's chunk, which starts at `*start` in the log. Returns false if the
// chunk does not fit. Neighbouring instances belong to neighbouring work-items, so the counts change hands to be summed.
__attribute__((always_inline))
bool place(const uint* counts, uint* places, uint* start, local uint* ranks, local uint* rows, global uint* ledger,
           uint room, bool is_ordered, uint* group_sum) {
  const uint item = get_local_id(0);
  local uint* run = ranks + PADDED(item * $0);
  local uint* before_run = ranks + PADDED(GROUP * $0);
#pragma unroll
  for (uint k = 0; k < $0; ++k) ranks[OWN(k)] = counts[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  uint sum = 0, total;
#pragma unroll
  for (uint k = 0; k < $0; ++k) {
    const uint count = run[k];
    run[k] = sum;
    sum += count;
  }
  before_run[item] = sum_before(sum, rows, &total);
  if (item == 0) {
    const uint chunk = total != 0 && is_ordered ? atomic_inc(ledger + CHUNKS) : room;
    const uint claimed = before_run[GROUP] = total != 0 ? claim(ledger + PUSHES, total) : 0;
    if (chunk < room)
      vstore4((uint4)(claimed, total, (uint)get_group_id(0), *group_sum), chunk, ledger + SUMS + get_num_groups(0));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (uint k = 0; k < $0; ++k)
    places[k] = before_run[GROUP < $0 ? (k * GROUP + item) / $0 : k * (GROUP / $0) + item / $0] + ranks[OWN(k)];
  *start = before_run[GROUP];
  *group_sum += total;
  return (ulong)*start + total <= room;
}

)";

STREAMLIB_COLD constexpr void use_ledger(Helpers& helpers) {
  use_rake(helpers);
  if (Text* text = helpers.define("ledger")) text->add("$0", {ledger_source});
}

constexpr bool spills_pushes(const Parameter& append) { return append.is_ordered && !append.pushes_once; }

/// Calls `visit` with each leaf of the push that starts at `first`.
STREAMLIB_COLD constexpr void for_each_pushed_leaf(const Program& program, int first, const auto& visit) {
  for (int id = first;
       id == first || (id < program.size && program.nodes[id].op == Op::push && continues(program.nodes[id])); ++id)
    visit(program.nodes[id]);
}

/// Calls `visit(type, name)` for each variable in which an instance keeps its pushes to an argument.
STREAMLIB_COLD constexpr void for_each_push_variable(const Program& program, int argument, const auto& visit) {
  const int first = first_use(program, Op::push, argument);
  if (first < 0) return;
  visit("uint", Text("pushes$0", {argument}));
  if (spills_pushes(program.parameters[argument])) visit("uint", Text("link$0", {argument}));
  for_each_pushed_leaf(program, first, [&](const Node& leaf) {
    visit(stored_name(leaf.type), Text("pushed$0_$1", {argument, leaf.field}));
  });
}

/// Writes the push that starts at `first`, within an instance.
STREAMLIB_COLD constexpr void write_push(Text& code, const Program& program, int first, Helpers& helpers,
                                         List<Binding>& bindings) {
  const int i = program.nodes[first].argument;
  const Parameter& append = program.parameters[i];
  const auto use = [&](const Binding& binding) { return add_once(bindings, binding), name_of(binding); };
  if (!append.pushes_once) {
    use_ledger(helpers);
    code.line("if (*pushes$0 != 0) {", {i});
    code.line("const uint slot = claim($0 + $1, 1);",
              {use(Binding::of(Extra::ledger, i)), append.is_ordered ? "SPILLS" : "PUSHES"});
    code.line("if (slot < $0) {", {use(Binding::of(Extra::room, i))});
    const Text buffer = use(append.is_ordered ? Binding::of(Extra::spill, i) : Binding{Binding::buffer, i});
    for_each_pushed_leaf(program, first, [&](const Node& leaf) {
      code.line("$0 = v$1;", {leaf_at(buffer, append, "slot", leaf.type, leaf.field), leaf.in[0]});
    });
    if (append.is_ordered) code.line("$0[slot] = *link$1;", {use(Binding::of(Extra::links, i)), i});
    code.line("}");
    if (append.is_ordered) code.line("*link$0 = slot, ++*pushes$0;", {i});
    code.line("} else {");
  }
  for_each_pushed_leaf(program, first,
                       [&](const Node& leaf) { code.line("*pushed$0_$1 = v$2;", {i, leaf.field, leaf.in[0]}); });
  code.line("*pushes$0 = 1;", {i});
  if (!append.pushes_once) code.line("}");
}

/// Writes the parts of a sweep kernel that serve its appends.
class PushesWriter {
 public:
  constexpr PushesWriter(const Program& program, int unroll, Helpers& helpers)
      : program_(program), unroll_(unroll), helpers_(helpers) {
    for (int i = 0; i < program.parameter_count; ++i)
      if (program.parameters[i].role == Role::append && program.parameters[i].is_used) appends_.push(i);
  }

  STREAMLIB_COLD constexpr void begin_group(Text& code) const {
    if (appends_.size == 0) return;
    use_ledger(helpers_);
    helpers_.define("place")->add(place_source, {unroll_});
    code.line("local uint ranks[PADDED(GROUP * $0) + GROUP + 1], rows[GROUP + GROUP / RAKE];", {unroll_});
    for (const int i : appends_) code.line("uint group_sum$0 = 0;", {i});
  }

  STREAMLIB_COLD constexpr void begin_tile(Text& code) const {
    for (const int i : appends_)
      for_each_push_variable(program_, i, [&](const char* type, const Text& name) {
        code.line("$0 $1[$2] = {0};", {type, name, unroll_});
      });
  }

  STREAMLIB_COLD constexpr void end_tile(Text& code, List<Binding>& bindings) const {
    for (const int i : appends_) {
      const Parameter& append = program_.parameters[i];
      add_once(bindings, Binding::of(Extra::ledger, i));
      add_once(bindings, Binding::of(Extra::room, i));
      code.line("uint places$0[$1], start$0;", {i, unroll_});
      code.line("if (place(pushes$0, places$0, &start$0, ranks, rows, a$0_ledger, a$0_room, $1, &group_sum$0)) {",
                {i, append.is_ordered ? "true" : "false"});
      code.line("#pragma unroll");
      code.line("for (int k = 0; k < $0; ++k) {", {unroll_});
      code.line("if (pushes$0[k] == 0) continue;", {i});
      code.line("const uint at = start$0 + places$0[k];", {i});
      write_pushes(code, i);
      code.line("}");
      code.line("}");
    }
  }

  STREAMLIB_COLD constexpr void end_group(Text& code) const {
    for (const int i : appends_)
      if (program_.parameters[i].is_ordered)
        code.line("if (get_local_id(0) == 0) a$0_ledger[SUMS + get_group_id(0)] = group_sum$0;", {i});
  }

 private:
  /// Moves an instance's pushes to the log. The links lead from its last push back to its second.
  STREAMLIB_COLD constexpr void write_pushes(Text& code, int i) const {
    const Parameter& append = program_.parameters[i];
    const int first = first_use(program_, Op::push, i);
    const Text log("a$0", {i}), spill("a$0_spill", {i});
    for_each_pushed_leaf(program_, first, [&](const Node& leaf) {
      code.line("$0 = pushed$1_$2[k];", {leaf_at(log, append, "at", leaf.type, leaf.field), i, leaf.field});
    });
    if (!spills_pushes(append)) return;
    code.line("for (uint n = pushes$0[k], slot = link$0[k]; --n != 0 && slot < a$0_room; slot = a$0_links[slot]) {",
              {i});
    for_each_pushed_leaf(program_, first, [&](const Node& leaf) {
      code.line("$0 = $1;", {leaf_at(log, append, "at + n", leaf.type, leaf.field),
                             leaf_at(spill, append, "slot", leaf.type, leaf.field)});
    });
    code.line("}");
  }

  const Program& program_;
  int unroll_;
  Helpers& helpers_;
  List<int> appends_;
};

}  // namespace streamlib::detail::opencl
