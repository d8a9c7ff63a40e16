#pragma once

#include <streamlib/passes/find_facts.hpp>
#include <streamlib/passes/find_taps.hpp>
#include <streamlib/passes/hoist_checks.hpp>
#include <streamlib/passes/hoist_invariants.hpp>
#include <streamlib/passes/remove_dead.hpp>
#include <streamlib/passes/share_values.hpp>

namespace streamlib::detail {

/// Every pass, in order.
constexpr void run_passes(Draft& draft) {
  find_taps(draft);  // First, so that equal taps are shared however their indices were spelled.
  share_values(draft);
  remove_dead(draft);  // Takes the taps' index arithmetic.
  if (view(draft).has(Op::begin_loop)) {
    hoist_invariants(draft);  // After dead code has gone, which would hold an inner loop back.
    hoist_checks(draft);      // Needs the fixed parts of indices to stand before their loops.
    share_values(draft);
    remove_dead(draft);
  }
  find_facts(draft);  // Last, so that dead code widens no footprint.
}

}  // namespace streamlib::detail
