// Runs a program at any point of its lowering: instance by instance, or as work-groups that meet at barriers. It knows
// what each operation means, and nothing of the passes.
#pragma once
#include <cstring>
#include <functional>
#include <span>
#include <stdexcept>
#include <streamlib/lower/rules.hpp>
#include <streamlib/plan/collect.hpp>
#include <vector>

namespace streamlib::detail::lower {

using Bits = std::uint64_t;
inline constexpr std::byte junk{0x55};  ///< Fills new memory.

/// What a program runs on. Pointers are the host's.
struct Machine {
  std::function<Bits(const Instruction&)> input;   ///< Gives an `input` or a `buffer`.
  std::vector<std::span<const std::byte>> memory;  ///< Any other access is an error.
  bool is_wide = false, is_aligned = false;
  int group_size = 1;
  std::int64_t groups = 1;
  std::vector<int> faults;  ///< The nodes of the kernel that had one.
};

/// One instance or one work-item.
class Thread {
 public:
  Axes index{};
  std::int64_t group = 0, item = 0;
  int at = 0;
  std::vector<std::array<Bits, 4>> values;  ///< The lanes of each node.

  Thread(const Program& program, Machine& machine) : values(program.size), program_(program), machine_(machine) {
    std::size_t bytes = 0;
    for (const Node& node : program) bytes += node.op == Op::variable ? 8 * (node.immediate + 1) : 0;
    variables_.assign(bytes, junk);
  }

  /// Runs to the end, or to a node that needs the whole group.
  void run() {
    for (; at < program_.size; ++at) {
      const Node& node = program_.nodes[at];
      if (node.op == Op::barrier || node.op == Op::shuffle || node.op == Op::group_fold || node.op == Op::shared ||
          (node.op == Op::call && node.is(Routine::place)))
        return;
      if (kind_of(node.op) == Kind::structure)
        follow(node);
      else
        values[at][0] = has_trait(node.op, Trait::arithmetic) ? compute(node) : perform(node);
    }
  }

  /// The operand of the present node. Those of a pack follow one another.
  Bits in(int i) const {
    const Node& node = program_.nodes[at];
    return i < node.count - 1 || program_.nodes[node.in[node.count - 1]].op != Op::pack
               ? values[node.in[i]][0]
               : values[node.in[node.count - 1]][i - node.count + 1];
  }

  Bits load(Bits address, Type type) const {
    Bits bits = 0;
    std::memcpy(&bits, checked(address, size_of(type)), size_of(type));
    return narrowed(type, bits);
  }
  void store(Bits address, Type type, Bits bits) const {
    std::memcpy(checked(address, size_of(type)), &bits, size_of(type));
  }

  Bits apply_rule(const Instruction& node, Bits a, Bits b) const {
    const Draft rule =
        node.op == Op::fold ? rule_of(node.get<Fold>(), node.type) : rule_of(node.get<Edge>(), node.type);
    Machine machine = {
        [&](const Instruction& input) { return input.is(Input::left) ? a : b; }, {}, machine_.is_wide, false, 1, 1, {}};
    Thread thread(view(rule), machine);
    thread.run();
    return thread.values.back()[0];
  }

 private:
  Type concrete(Type type) const {
    if (type == Type::offset) return machine_.is_wide ? Type::i64 : Type::i32;
    return type != Type::count ? type : machine_.is_wide ? Type::u64 : Type::u32;
  }
  /// Calls `visit` with a plain value of the type.
  template <int first = 0, int end = type_count>
  Bits typed(Type type, const auto& visit) const {
    if constexpr (constexpr int middle = (first + end) / 2; middle == first)
      return visit(Native<static_cast<Type>(first)>{});
    else
      return static_cast<int>(concrete(type)) < middle ? typed<first, middle>(type, visit)
                                                       : typed<middle, end>(type, visit);
  }
  Bits narrowed(Type type, Bits bits) const {
    const int spare = 64 - 8 * size_of(concrete(type));
    return is_signed_integer(type) ? static_cast<std::int64_t>(bits << spare) >> spare : bits << spare >> spare;
  }

  void* checked(Bits address, std::size_t size) const {
    const auto within = [&](const std::byte* block, std::size_t bytes) {
      const Bits offset = address - reinterpret_cast<Bits>(block);
      return offset < bytes && offset + size <= bytes ? const_cast<std::byte*>(block) + offset : nullptr;
    };
    if (void* place = within(variables_.data(), used_)) return place;
    for (const auto& block : machine_.memory)
      if (void* place = within(block.data(), block.size())) return place;
    throw std::logic_error("node " + std::to_string(at) + " reaches outside memory");
  }

  void follow(const Node& node) {
    const Node* nodes = program_.nodes;
    if (node.op == Op::begin_else || (node.op == Op::begin_if && in(0) == 0)) {
      at = program_.closer(at);
    } else if (node.op == Op::begin_loop) {
      loops_.push_back(at);
    } else if (node.op == Op::begin_for) {
      loops_.push_back(at), count(in(0));
    } else if (node.op == Op::loop_while && in(0) == 0) {
      leave();
    } else if (node.op == Op::end_loop) {
      for (int id = at - 1; nodes[id].op == Op::next; --id) values[nodes[id].in[0]] = values[id];
      for (at = loops_.back(); nodes[at + 1].op == Op::carry;) ++at;
      if (nodes[at].op == Op::begin_for) count(narrowed(nodes[at].type, values[at][0] + in(2)));
    } else if (node.count > 0) {
      values[at][0] = in(node.op == Op::phi && in(0) != 0 ? 1 : node.count - 1);
    }
  }
  void count(Bits counter) {
    values[at][0] = counter;
    if (typed(program_.nodes[at].type,
              [&]<class T>(T) -> Bits { return from_bits<T>(counter) < from_bits<T>(in(1)); }) == 0)
      leave();
  }
  void leave() { at = program_.closer(loops_.back()), loops_.pop_back(); }

  template <Op... ops, class T>
  static Bits one_of(Op op, T a, T b) {
    if (Bits result = 0; ((op == ops && (result = to_bits(evaluate<ops>(a, b)), true)) || ...)) return result;
    throw std::logic_error(std::string("cannot interpret ") + info(op).name);
  }

  Bits compute(const Node& node) {
    using enum Op;
    if (node.op == select) return in(in(0) != 0 ? 1 : 2);
    if (node.op == redirect || node.op == fold) return apply_rule(node, in(0), in(1));
    if (node.op == reinterpret) return narrowed(node.type, in(0));
    return typed(program_.nodes[node.in[0]].type, [&]<class T>(T) {
      const T a = from_bits<T>(in(0)), b = from_bits<T>(in(node.count - 1));
      if (node.op == convert) return typed(node.type, [&]<class To>(To) { return to_bits(detail::convert<To>(a)); });
      if (is_comparison(node.op)) return one_of<equal, not_equal, less, less_equal>(node.op, a, b);
      if constexpr (std::is_floating_point_v<T>) {
        return one_of<add, subtract, multiply, divide, negate>(node.op, a, b);
      } else if constexpr (sizeof(T) < sizeof(int)) {
        return one_of<logical_not, bit_and, bit_or, bit_xor>(node.op, a, b);
      } else {
        if (is_division(node.op) && b == 0) return fault(node);
        return one_of<add, subtract, multiply, divide, remainder, negate, bit_and, bit_or, bit_xor, bit_not, shift_left,
                      shift_right, popcount, leading_zeros>(node.op, a, b);
      }
    });
  }

  /// Once checks have been inserted, only they report.
  Bits fault(const Node& node) {
    if (!node.may_fault && is_division(node.op)) throw std::logic_error("an unchecked division by zero");
    if (node.may_fault && !program_.has(Op::input)) machine_.faults.push_back(at);
    return 0;
  }

  Bits ask(Input which, int argument, int field = 0, Type type = Type::none) const {
    return machine_.input(instruction(Op::input, type, which, argument, field));
  }

  Bits update(Update how, Type type, Bits address, Bits value, Bits replacement = 0) const {
    const Bits old = load(address, type);
    const auto folded = [&](Fold fold) { return apply_rule(instruction(Op::fold, type, fold), old, value); };
    store(address, type,
          how == Update::add                ? folded(Fold::sum)
          : how == Update::min              ? folded(Fold::min)
          : how == Update::max              ? folded(Fold::max)
          : how == Update::bit_and          ? old & value
          : how == Update::bit_or           ? old | value
          : how == Update::bit_xor          ? old ^ value
          : how != Update::compare_exchange ? value
          : old == value                    ? replacement
                                            : old);
    return old;
  }

  /// An access as a kernel has it, by indices and edges.
  Bits access(const Node& node, int rank) {
    const Parameter& parameter = program_.parameters[node.argument];
    const int first = node.op == Op::store ? 1 : 0;
    std::int64_t position = static_cast<std::int64_t>(ask(Input::start, node.argument));
    for (int axis = first_axis(rank), i = first; axis < max_rank; ++axis, ++i) {
      const std::int64_t wanted =
          (i < node.count ? static_cast<std::int64_t>(in(i)) : index[axis]) + tap_offset(node)[axis];
      const auto found =
          resolve(parameter.edges[axis], wanted, static_cast<std::int64_t>(ask(Input::extent, node.argument, axis)));
      if (found != wanted && is_known_inside(node)) throw std::logic_error("an index is not inside, as was promised");
      if (found < 0 && parameter.edges[axis] == Edge::fault) fault(node);
      if (found < 0) position = max_count;
      if (position != max_count) position += found * static_cast<std::int64_t>(ask(Input::stride, node.argument, axis));
    }
    if (position == max_count) return 0;
    if (node.op == Op::push) {
      const Bits ledger = ask(Input::ledger, node.argument);
      position +=
          static_cast<std::int64_t>(update(Update::add, Type::u32, ledger, continues(node) ? 0 : 1)) - continues(node);
    }
    const Bits leaf = ask(Input::output_array, node.argument) + position * parameter.element_size + node.field;
    if (kind_of(node.op) == Kind::pure) return load(leaf, node.type);
    if (node.op == Op::scatter) return update(node.get<Update>(), node.type, leaf, in(rank), in(node.count - 1));
    const Bits value = node.op != Op::combine
                           ? in(0)
                           : apply_rule(instruction(Op::fold, node.type, parameter.fold), load(leaf, node.type), in(0));
    return store(leaf, node.type, value), 0;
  }

  Bits perform(const Node& node) {
    const int size = size_of(node.type);
    // clang-format off
    switch (node.op) {
      case Op::constant: return narrowed(node.type, node.immediate);
      case Op::index: return index[node.axis()];
      case Op::step: return narrowed(node.type, ask(Input::step, 0));
      case Op::extent: return ask(Input::extent, node.argument, node.axis());
      case Op::value:
        if (program_.parameters[node.argument].is_on_device) return access(node, 0);
        return narrowed(node.type, ask(Input::value, node.argument, node.field, node.type));
      case Op::check_index: return in(0) < node.immediate ? in(0) : fault(node);
      case Op::lookup: return program_.pool[node.immediate + 1 + in(0)];
      case Op::tap: return access(node, node.count > 0 ? node.count : program_.traits.rank);
      case Op::store: return access(node, node.count > 1 ? node.count - 1 : program_.traits.rank);
      case Op::gather: case Op::scatter: return access(node, program_.parameters[node.argument].rank);
      case Op::push: case Op::combine: return access(node, 0);
      case Op::input: return narrowed(node.type, machine_.input(node));
      case Op::buffer:
        return machine_.input(node) + (is_array(node) ? ask(Input::start, node.argument) * node.immediate : 0);
      case Op::builtin:
        return node.is(Input::item) ? item : node.is(Input::group) ? group : node.is(Input::groups) ? machine_.groups
             : node.is(Input::group_size) ? machine_.group_size : machine_.is_aligned;
      case Op::variable: {
        Bits address = values[at][0];
        if (address == 0) address = reinterpret_cast<Bits>(&variables_[used_]), used_ += 8 * (node.immediate + 1);
        for (Bits i = 0; node.count > 0 && (i == 0 || i < node.immediate); ++i)
          store(address + i * size, node.type, in(0));
        return address;
      }
      case Op::address: return in(0) + in(1) * node.immediate + node.field;
      case Op::read: case Op::write:
        if (node.op == Op::read && node.count == 2 && in(1) == 0) return values[at] = {}, 0;
        if (in(0) % (node.lanes() * size) != 0) throw std::logic_error("a vector is not aligned");
        for (int i = 0; i < node.lanes(); ++i)
          node.op == Op::read ? void(values[at][i] = load(in(0) + i * size, node.type))
                              : store(in(0) + i * size, node.type, in(1 + i));
        return values[at][0];
      case Op::atomic: return update(node.get<Update>(), node.type, in(0), in(1), in(node.count - 1));
      case Op::pack:
        for (int i = 0; i < node.count; ++i) values[at][i] = in(i);
        return values[at][0];
      case Op::lane: return values[node.in[0]][node.immediate];
      case Op::let: return in(0);
      case Op::check: return in(0) != 0 ? void() : machine_.faults.push_back(static_cast<int>(node.immediate)), 0;
      case Op::call:  // Bins are only a detour, so they are passed over.
        if (node.is(Routine::report)) machine_.faults.push_back(static_cast<int>(in(2)));
        if (node.is(Routine::update_bins))
          update(static_cast<Update>(node.field), node.type, in(2) + in(3) * size, in(4));
        return node.is(Routine::claim) ? update(Update::add, Type::u32, in(0), in(1)) : 0;
      default: throw std::logic_error(std::string("cannot interpret ") + info(node.op).name);
    }
    // clang-format on
  }

  Program program_;
  Machine& machine_;
  std::vector<int> loops_;
  std::vector<std::byte> variables_;
  std::size_t used_ = 0;
};

/// Runs the node at which all work-items of a group wait.
inline void meet(const Node& node, std::vector<Thread>& items, Machine& machine,
                 std::vector<std::vector<std::byte>>& shared) {
  Thread& first = items[0];
  const int at = first.at, count = static_cast<int>(items.size());
  Bits common = 0;
  if (node.op == Op::shared) {
    machine.memory.emplace_back(
        shared.emplace_back(size_of(node.type) * (node.immediate + node.field * items.size()), junk));
    common = reinterpret_cast<Bits>(shared.back().data());
  } else if (node.op == Op::group_fold) {
    common = first.in(0);
    for (int i = 1; i < count; ++i)
      common = first.apply_rule(instruction(Op::fold, node.type, node.get<Fold>()), common, items[i].in(0));
  } else if (node.op == Op::call) {  // Groups run in order, so their chunks need no sorting.
    Bits place = first.load(first.in(4), Type::u32);
    for (Bits k = 0; k < node.immediate; ++k)
      for (Thread& item : items)
        item.store(item.in(1) + 4 * k, Type::u32, place), place += item.load(item.in(0) + 4 * k, Type::u32);
    first.store(first.in(4), Type::u32, place);
    common = place <= first.in(5) ? 1 : 0;
  }
  for (int i = 0; i < count; ++i) {
    const bool has_source = node.op == Op::shuffle && i + node.field >= 0 && i + node.field < count;
    items[i].values[at][0] = has_source ? items[i + node.field].in(0) : common;
  }
}

inline void run_groups(const Program& program, Machine& machine) {
  for (std::int64_t group = 0; group < machine.groups; ++group) {
    const std::size_t blocks = machine.memory.size();
    std::vector<std::vector<std::byte>> shared;
    std::vector<Thread> items(machine.group_size, Thread(program, machine));
    for (int i = 0; i < machine.group_size; ++i) items[i].group = group, items[i].item = i;
    while (items[0].at <= program.size) {
      for (Thread& item : items)
        if (item.run(); item.at != items[0].at) throw std::logic_error("work-items wait at different barriers");
      if (items[0].at < program.size) meet(program.nodes[items[0].at], items, machine, shared);
      for (Thread& item : items) ++item.at;
    }
    machine.memory.resize(blocks);
  }
}

inline void run_instances(const Program& program, Machine& machine, const Box& domain) {
  for (std::int64_t nth = 0; nth < domain.size(); ++nth) {
    Thread instance(program, machine);
    for (int axis = 0; axis < max_rank; ++axis)
      instance.index[axis] = domain.begin[axis] + nth / dense_strides(domain.extents())[axis] % domain.extent(axis);
    instance.run();
  }
}

}  // namespace streamlib::detail::lower
