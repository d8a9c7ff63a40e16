// What an action does, by the rules of meaning, one element at a time. It uses nothing of the library.
#pragma once
#include <array>
#include <set>

#include "plain_kernels.hpp"

namespace sequences {

struct Expectation {
  struct Write {
    std::shared_ptr<Buffer> buffer;
    bool replaces_all;
    bool is_plain;  ///< It is a fill, a copy, or an `Out` that is not under a branch.
  };
  std::vector<std::shared_ptr<Buffer>> reads;
  std::vector<Write> writes;
  std::optional<Cells> values;  ///< What the host gets, if the action gives it anything.
  std::string refusal, fault;   ///< Some words of the message.
};

class Interpreter {
 public:
  std::array<Window, slot_count> slots;

  Window window(const Operand& operand) const {
    Window result = slots[operand.slot];
    for (const Cut& cut : operand.cuts) result = result.after(cut);
    return result;
  }

  Expectation run(const Action& action) {
    expected_ = {};
    Window& slot = slots[action.to.slot];
    const Window from = window(action.from);
    switch (action.verb) {
      case Verb::create:
        slot = Window::stream(action.cells, action.numbers, action.has_structs);
        break;
      case Verb::zeros:
        slot = Window::stream(Cells(size_of(action.numbers)), action.numbers, action.has_structs);
        break;
      case Verb::clone:
        slot = Window::stream(from.read(), from.shape, from.buffer->has_structs);
        write(slot, read(from));
        break;
      case Verb::keep_view:
        slot = from, slot.is_stream = false;
        break;
      case Verb::move:
        slot = from, slots[action.from.slot] = {};
        break;
      case Verb::swap:
        std::swap(slot, slots[action.from.slot]);
        break;
      case Verb::destroy:
        slot = {};
        break;
      case Verb::clear:
        slot = Window::stream({}, {0}, false);
        break;
      case Verb::fill:
        write(window(action.to), Cells(window(action.to).size(), action.cells[0]));
        break;
      case Verb::copy:
        write(window(action.to), read(from));
        break;
      case Verb::copy_from:
        write(window(action.to), action.cells);
        break;
      case Verb::launch:
        iterate(0, 1, action.launches);
        break;
      case Verb::iterate:
        iterate(action.numbers[0], action.numbers[1], action.launches);
        break;
      case Verb::to_vector:
      case Verb::copy_to:
        expected_.values = read(from);
        break;
      case Verb::at:
        expected_.values = Cells{read(from)[position_of(action.numbers, from.shape)]};
        break;
      case Verb::sum: {
        const Cells cells = read(from);
        expected_.values = Cells{static_cast<unsigned>(std::accumulate(cells.begin(), cells.end(), Cell{0}))};
        break;
      }
      case Verb::finish:
        break;
    }
    return std::move(expected_);
  }

 private:
  Cells read(const Window& from) {
    expected_.reads.push_back(from.buffer);
    return from.read();
  }

  void note_write(const Window& to, std::size_t replaced, bool is_plain) {
    expected_.writes.push_back({to.buffer, replaced == to.buffer->cells.size(), is_plain});
  }

  void write(const Window& to, const Cells& cells) {
    for (int i = 0; i < to.size(); ++i) to[i] = cells[i];
    note_write(to, to.size(), true);
  }

  Block domain_of(const Launch& launch) const {
    const std::vector<Role>& roles = menu.at(launch.kernel).roles;
    const auto first = std::find_if(roles.begin(), roles.end(), sets_domain) - roles.begin();
    return launch.domain.value_or(all_of(window(launch.operands[first]).shape));
  }

  std::string find_refusal(const Launch& launch) const {
    const PlainKernel& kernel = menu.at(launch.kernel);
    const Block domain = domain_of(launch);
    if (size_of(domain.shape) == 0) return {};
    for (int axis = 0; axis < kernel.rank && kernel.needs_margin; ++axis)
      if (domain.begin[axis] < 2 || domain.begin[axis] + domain.shape[axis] >= window(launch.operands[0]).shape[axis])
        return "the stencil reads argument 1";
    std::set<const Cell*> written;
    for (std::size_t i = 0; i < kernel.roles.size(); ++i) {
      if (!is_output(kernel.roles[i]) || std::ranges::count_if(kernel.roles, is_output) == 1) continue;
      const Window output = window(launch.operands[i]).part(domain);
      for (int position = 0; position < output.size(); ++position)
        if (!written.insert(&output[position]).second) return "are both outputs";
    }
    return {};
  }

  void iterate(int first, int count, const std::vector<Launch>& launches) {
    for (const Launch& launch : launches)
      if (expected_.refusal = find_refusal(launch); !expected_.refusal.empty()) return;
    for (int step = first; step < first + count; ++step) {
      expected_.values.reset();  // Totals are of the last step.
      for (const Launch& launch : launches) run(launch, step);
    }
  }

  void run(const Launch& launch, int step) {
    const PlainKernel& kernel = menu.at(launch.kernel);
    const Block domain = domain_of(launch);
    Instance instance{{}, {}, launch.number, static_cast<unsigned>(step)};
    for (std::size_t i = 0; i < kernel.roles.size(); ++i) {
      const Role role = kernel.roles[i];
      const Window& argument = instance.windows.emplace_back(window(launch.operands[i]));
      instance.before.push_back(!is_output(role) || role == Role::in_out ? read(argument) : Cells());
    }
    for_each_index(domain, [&](const Numbers& at) { instance.at = at, kernel.body(instance); });
    for (std::size_t i = 0; i < kernel.roles.size(); ++i) {
      const Role role = kernel.roles[i];
      const int replaced = role == Role::out      ? size_of(domain.shape)
                           : role == Role::masked ? instance.stores
                                                  : role == Role::total;
      if (is_output(role)) note_write(instance.windows[i], replaced, role == Role::out);
    }

    if (expected_.fault.empty()) expected_.fault = instance.fault;
    if (kernel.has_result)
      (expected_.values ? *expected_.values : expected_.values.emplace()).push_back(instance.total);
    if (kernel.roles.back() == Role::total) instance.windows.back()[0] = instance.total;
    if (kernel.roles.back() != Role::append) return;
    Window& grown = slots[launch.operands.back().slot];
    for (const Cell cell : instance.pushed)
      grown.places.push_back(grown.shape[0]++), grown.buffer->cells.push_back(cell);
  }

  Expectation expected_;
};

}  // namespace sequences
