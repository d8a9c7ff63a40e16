// Runs the IR one instance at a time, so that the tracer and the passes can be tested without compiling a kernel.
#pragma once
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "record.hpp"

namespace streamlib::detail {

/// For 1-D programs without faults. Each argument is its elements' bytes.
class Interpreter {
 public:
  using Bytes = std::vector<std::byte>;

  Interpreter(const Program& program, std::vector<Bytes>& arguments)
      : program_(program), arguments_(arguments), values_(program.size) {}

  void run(std::int64_t index) {
    index_ = index;
    for (int id = 0; id < program_.size;) id = step(id) + 1;
  }

 private:
  /// Returns the node after which to go on.
  int step(int id) {
    const Node& node = program_.nodes[id];
    if (node.op == Op::begin_if) return operand(node, 0) != 0 ? id : program_.closer(id);
    if (node.op == Op::begin_else) return program_.closer(id);
    if (node.op == Op::begin_loop) loops_.push_back(id);
    if (node.op == Op::loop_while && operand(node, 0) == 0) {
      loops_.pop_back();
      return program_.closer(id);
    }
    if (node.op == Op::end_loop) return next_round(id);
    if (node.type != Type::none && node.op != Op::next)
      values_[id] = with_type(static_cast<int>(node.type), [&]<class T>(T) { return to_bits(compute<T>(node)); });
    return id;
  }

  /// All carries change at once.
  int next_round(int end) {
    const std::vector<std::uint64_t> before = values_;
    for (const Node* node = program_.nodes + end - 1; node->op == Op::next; --node)
      values_[node->in[0]] = before[node->in[1]];
    int id = loops_.back();
    while (program_.nodes[id + 1].op == Op::carry) ++id;
    return id;
  }

  std::uint64_t operand(const Node& node, int i) const { return values_[node.in[i]]; }
  int operand_type(const Node& node) const { return static_cast<int>(program_.nodes[node.in[0]].type); }

  template <class T>
  T compute(const Node& node) {
    const auto in = [&](int i) { return from_bits<T>(operand(node, i < node.count ? i : 0)); };
    switch (node.op) {
      case Op::constant:
        return from_bits<T>(node.immediate);
      case Op::index:
        return static_cast<T>(index_);
      case Op::select:
      case Op::phi:
        return in(operand(node, 0) != 0 ? 1 : 2);
      case Op::carry:
      case Op::result:
      case Op::reinterpret:
        return in(0);
      case Op::check_index:
        if (operand(node, 0) >= node.immediate) throw std::runtime_error("an index is out of range");
        return in(0);
      case Op::lookup:
        return from_bits<T>(program_.pool[node.immediate + 1 + operand(node, 0)]);
      case Op::convert:
        return with_type(operand_type(node), [&]<class U>(U) { return convert<T>(from_bits<U>(operand(node, 0))); });
      default:
        break;
    }
    if (node.op == Op::value || node.op == Op::print || has_trait(node.op, Trait::accesses)) return access<T>(node);
    if (!is_comparison(node.op)) return calculate<T>(node, in(0), in(1), in(2));
    return with_type(operand_type(node), [&]<class U>(U) {
      const U a = from_bits<U>(operand(node, 0)), b = from_bits<U>(operand(node, 1));
      return node.op == Op::equal ? a == b : node.op == Op::not_equal ? a != b : node.op == Op::less ? a < b : a <= b;
    });
  }

  template <Op... ops, class T>
  static T one_of(Op op, T a, T b) {
    if (T result{}; ((op == ops && (result = evaluate<ops>(a, b), true)) || ...)) return result;
    throw std::runtime_error(std::string("cannot interpret ") + info(op).name);
  }

  template <class T>
  static T calculate(const Node& node, T a, T b, T c) {
    using enum Op;
    if constexpr (std::is_floating_point_v<T>) {
      if (node.op != math) return one_of<add, subtract, multiply, divide, negate>(node.op, a, b);
      const T exact[]{std::abs(a),   std::copysign(a, b), std::floor(a), std::ceil(a),     std::trunc(a),
                      std::round(a), std::rint(a),        std::sqrt(a),  std::fma(a, b, c)};
      return std::to_array(exact).at(static_cast<std::size_t>(node.get<MathFunction>()));
    } else if constexpr (std::is_same_v<T, bool>) {
      return one_of<logical_not, bit_and, bit_or, bit_xor>(node.op, a, b);
    } else if constexpr (sizeof(T) < sizeof(int)) {
      return one_of<bit_and, bit_or, bit_xor>(node.op, a, b);
    } else {
      if (is_division(node.op) && b == 0) throw std::runtime_error("an integer was divided by zero");
      return one_of<add, subtract, multiply, divide, remainder, negate, bit_and, bit_or, bit_xor, bit_not, shift_left,
                    shift_right, popcount, leading_zeros>(node.op, a, b);
    }
  }

  template <class T>
  T access(const Node& node) {
    const Parameter& parameter = program_.parameters[node.argument];
    Bytes& bytes = arguments_[node.argument];
    if (node.op == Op::push && node.is(Run::begins)) bytes.resize(bytes.size() + parameter.element_size);
    const std::int64_t count = std::ssize(bytes) / parameter.element_size;
    std::int64_t at = node.op == Op::push ? count - 1 : node.op == Op::store ? index_ : 0;
    if (node.op == Op::tap) at = index_ + tap_offset(node)[last_axis];
    if (node.op == Op::gather || node.op == Op::scatter) at = static_cast<std::int64_t>(operand(node, 0));
    at = resolve(parameter.edges[last_axis], at, count);
    if (at < 0) return {};

    std::byte* const leaf = &bytes[at * parameter.element_size + node.field];
    T old;
    std::memcpy(&old, leaf, sizeof old);
    if (kind_of(node.op) == Kind::pure) return old;
    T value = from_bits<T>(operand(node, node.count - 1));
    const auto update = node.op == Op::scatter ? node.get<Update>() : Update::store;
    if (update == Update::add || (node.op == Op::combine && parameter.fold == Fold::sum))
      value = evaluate_fold<Fold::sum>(old, value);
    else if (update == Update::max || node.op == Op::combine)
      value = evaluate_fold<Fold::max>(old, value);
    std::memcpy(leaf, &value, sizeof value);
    return old;
  }

  const Program& program_;
  std::vector<Bytes>& arguments_;
  std::vector<std::uint64_t> values_;
  std::vector<int> loops_;
  std::int64_t index_ = 0;
};

}  // namespace streamlib::detail
