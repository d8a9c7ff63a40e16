#pragma once

#include <streamlib/core/error.hpp>

namespace streamlib::detail {

/// What can go wrong while a kernel is traced.
enum class Mistake { none, plain_loop, too_many_paths, too_large, escaped_value, stale_entry, bad_format };

/// `auto` makes the compiler instantiate it at once, so that its sentence is the first error.
template <Mistake mistake>
constexpr auto explain_mistake() {
  static_assert(mistake != Mistake::plain_loop,
                "streamlib: a plain loop has a traced condition, or one path has over 64 branches. Write the loop "
                "with for_range or while_loop");
  static_assert(mistake != Mistake::too_many_paths,
                "streamlib: too many paths: each independent `if` doubles them. Use select(c, a, b), move a part into "
                "function(f), or write a loop with for_range. The CMake target allows more");
  static_assert(mistake != Mistake::too_large,
                "streamlib: the kernel has too many operations. Write long loops with for_range, and pass large "
                "tables as a Gather");
  static_assert(mistake != Mistake::escaped_value,
                "streamlib: a value left a loop body or a function through a pointer. Pass what a loop changes as its "
                "trailing arguments");
  static_assert(mistake != Mistake::stale_entry,
                "streamlib: a reference to array[traced] ends with its statement. Take a copy, as in Int x = a[i]");
  static_assert(mistake != Mistake::bad_format, "streamlib: print needs one {} in its format for each value");
}

// None of these is constexpr, so reaching one is a compile error that shows its name and the user's line. Code with
// only literals in it has no tracer to tell.
[[noreturn]] inline void the_mistake_is_here() { fail("a kernel could not be traced"); }
[[noreturn]] inline void this_divides_a_constant_by_zero() { fail("a kernel divides a constant by zero"); }
[[noreturn]] inline void this_constant_index_is_out_of_range() { fail("a constant index is out of range"); }
[[noreturn]] inline void this_long_loop_uses_only_constants_so_pass_its_bound_as_a_kernel_parameter() {
  fail("a long loop uses only constants");
}
[[noreturn]] inline void one_side_of_this_assignment_changes_what_the_other_reads_so_write_two_statements() {
  fail("one side of an assignment changes what the other reads");
}
[[noreturn]] inline void this_passes_one_variable_as_an_InOut_and_by_another_reference_so_pass_a_copy() {
  fail("one variable is passed as an InOut and by another reference");
}
[[noreturn]] inline void print_needs_a_traced_value_such_as_the_index() { fail("print has only constants"); }

}  // namespace streamlib::detail
