// Picks a kernel of the menu, and arguments for it.
#pragma once
#include "operands.hpp"

namespace sequences {

/// Its instances have the shape of `lead`, which is also some of its arguments.
inline Launch random_launch(Picker& pick, const Interpreter& state, const Operand& lead, bool has_step) {
  const Window first = state.window(lead);
  auto entry = menu.begin();
  do {
    entry = std::next(menu.begin(), pick.roll(static_cast<int>(menu.size())));
    // Most kernels take any rank, so they are held back, to leave room for the stencils.
  } while (entry->second.rank == 0 ? !pick.one_in(3) : entry->second.rank != first.rank());
  const auto& [name, kernel] = *entry;
  if (kernel.has_step && !has_step) throw NoFit{};

  Launch launch{name, {}, {}, kernel.is_risky ? 0u : pick.roll(100)};
  if (pick.one_in(3)) launch.domain = pick.block_in(first.shape);
  if (kernel.needs_margin && !pick.one_in(6))
    launch.domain = {{2, 2}, {std::max(0, first.shape[0] - 3), std::max(0, first.shape[1] - 3)}};
  if (launch.domain && pick.one_in(30)) launch.domain->shape.back() = 0;
  if (kernel.needs_margin && std::ranges::min(first.shape) < 3) throw NoFit{};

  for (int i = 0; const Role role : kernel.roles) {
    const bool has_structs = i == kernel.struct_argument, is_lead = i++ == 0 || pick.one_in(3);
    Operand& operand = launch.operands.emplace_back();
    if (role == Role::append) {
      operand = {pick.roll(slot_count)};
    } else if (role == Role::table || role == Role::scatter) {
      operand = pick.of_rank(1, false);
    } else if (role == Role::value || role == Role::total) {
      operand = pick.of_shape({1}, false, false);
    } else if (role == Role::gather && pick.one_in(8)) {
      operand = pick.of_rank(first.rank(), has_structs);
    } else if (is_lead && first.buffer->has_structs == has_structs && (is_output(role) || !pick.one_in(8))) {
      operand = lead;
    } else {
      operand = pick.of_shape(first.shape, has_structs, !is_output(role));
    }
  }
  return launch;
}

inline bool appends(const Launch& launch) { return menu.at(launch.kernel).roles.back() == Role::append; }

/// Whether no stream of these launches has been touched by a fault.
inline bool are_clean(const Interpreter& state, const std::vector<Launch>& launches) {
  for (const Launch& launch : launches)
    for (const Operand& operand : launch.operands)
      if (const Window& slot = state.slots[operand.slot]; slot.buffer && !slot.is_good()) return false;
  return true;
}

/// Whether a variable is a stream of numbers that no view shows, and so may change its size.
inline bool can_grow(const Window& slot) {
  return slot.is_stream && slot.rank() == 1 && !slot.buffer->has_structs && slot.is_good() &&
         slot.buffer.use_count() == 1;
}

/// Turns down the steps whose results the rules leave open, and those that the interpreter does not follow.
inline void require_known_result(const Interpreter& state, const std::vector<Launch>& launches) {
  const bool is_clean = are_clean(state, launches);
  if (!is_clean && launches.size() > 1) throw NoFit{};
  for (const Launch& launch : launches) {
    if (!is_clean && launch.domain && size_of(launch.domain->shape) == 0) throw NoFit{};
    if (!appends(launch)) continue;
    const int target = launch.operands.back().slot;
    int uses = 0;
    for (const Launch& other : launches)
      uses += static_cast<int>(std::ranges::count(other.operands, target, &Operand::slot));
    if (!is_clean || uses > 1 || !can_grow(state.slots[target])) throw NoFit{};
  }
}

}  // namespace sequences
