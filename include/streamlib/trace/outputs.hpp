#pragma once

#include <streamlib/trace/inputs.hpp>
#include <streamlib/trace/subscript.hpp>

namespace streamlib {

/// The folds that `Reduction`, `reduce` and the scans know by name.
struct Sum {
  static constexpr detail::Fold fold = detail::Fold::sum;
};
struct Product {
  static constexpr detail::Fold fold = detail::Fold::product;
};
struct Min {
  static constexpr detail::Fold fold = detail::Fold::min;
};
struct Max {
  static constexpr detail::Fold fold = detail::Fold::max;
};

namespace detail {

#pragma pack(push, 4)  // See may_hold_pointer.
/// A leaf of an output, and for a scatter the index.
struct Target {
  Port port;
  int field = 0;
  int rank = 0;
  Value operands[max_operands]{};
  Value* variable = nullptr;  ///< Where a call has bound an Out to a variable of the caller.

  constexpr void assign(Op op, const Value& value) const {
    if (variable == nullptr)
      record(op, Update::store, {value});
    else if (port.tracer == nullptr || port.tracer->begin_effect())
      *variable = {value.tracer, nullptr, value.bits, value.type};
  }

  /// Records an effect on the leaf, with these values after the index.
  constexpr Value record(Op op, Update update, std::initializer_list<Value> values) const {
    const Instruction what = instruction(op, values.begin()->type, static_cast<int>(update), port.argument, field);
    if (rank == 0) return port.tracer->record(what, values);
    Target whole = *this;
    for (const Value& value : values) whole.operands[whole.rank++] = value;
    return port.tracer->record(what, whole.operands, whole.rank);
  }
};
#pragma pack(pop)

template <class T, template <class> class Handle>
constexpr void aim(Handle<T>& handle, const Target& target) {
  for_each_leaf<T>([&](auto, int offset, auto& leaf) { leaf.target = target, leaf.target.field = offset; }, 0, handle);
}

/// A place that can be assigned but not read: a scalar,
template <class T, Op op, template <class> class Handle>
struct WriteOnly {
  using Plain = T;

  Target target;

  constexpr void assign(const Val<T>& value) const { target.assign(op, value.value); }
};

/// or a composite, whose fields can be assigned one by one.
template <class T, Op op, template <class> class Handle>
  requires(!Scalar<T>)
struct WriteOnly<T, op, Handle> : Structure<T>::template Fields<Handle> {
  static_assert(require_element<T>());
};

template <class T>
constexpr void write(const auto& handle, const Val<T>& value) {
  for_each_leaf<T>(
      [&](auto, int offset, const auto& leaf, const auto& source) {
        if (offset == 0 && leaf.target.port.tracer != nullptr) meet_probes(*leaf.target.port.tracer, value);
        leaf.assign(source);
      },
      0, handle, value);
}

template <class T>
struct Scattered;

/// What an element of a Scatter has besides operators: a struct its fields, whatever their names,
template <class T>
struct ScatteredMembers : WriteOnly<T, Op::scatter, Scattered> {
  template <Update how>
  constexpr void update(const Val<T>&) const {
    static_assert(never<T>,
                  "streamlib: atomic updates work on 32- and 64-bit numbers. In a struct or Vec, update each field");
  }
};

/// and a number its atomic functions.
template <Scalar T>
struct ScatteredMembers<T> : WriteOnly<T, Op::scatter, Scattered> {
  std::array<SubscriptOrder, runs_left_side_first ? max_rank : 0> orders;

  constexpr void min(const Val<T>& value) const { update<Update::min>(value); }
  constexpr void max(const Val<T>& value) const { update<Update::max>(value); }
  constexpr Val<T> fetch_add(const Val<T>& value) const { return update<Update::add>(value); }
  constexpr Val<T> exchange(const Val<T>& value) const { return update<Update::exchange>(value); }
  /// Stores `value` if the element has the bits of `expected`.
  constexpr Val<T> compare_exchange(const Val<T>& expected, const Val<T>& value) const {
    return update<Update::compare_exchange>(expected, value);
  }

  template <Update how, class... Values>
  constexpr Val<T> update(const Values&... values) const {
    static_assert(sizeof(T) >= 4, "streamlib: atomic updates work on 32- and 64-bit numbers");
    static_assert(std::is_integral_v<T> || (how != Update::bit_and && how != Update::bit_or && how != Update::bit_xor),
                  "streamlib: &=, |= and ^= need integers");
    return Val<T>(this->target.record(Op::scatter, how, {values.value...}));
  }
};

/// What `scatter[i]` gives, as a constant. One that is not constant comes from `auto copy = scatter[i]`, a read.
template <class T>
struct Scattered : ScatteredMembers<T> {
  constexpr Scattered() = default;
  constexpr Scattered(const Scattered&) = default;

  constexpr void operator=(RightSide<Val<T>> value) const { write<T>(*this, in_order(value)); }
  constexpr void operator=(const Scattered& other) const { *this = other.operator Val<T>(); }
  constexpr void operator=(RightSide<Val<T>>) { (void)this->operator Val<T>(); }
  template <class U>
  constexpr operator Val<U>() const {
    static_assert(never<U>,
                  "streamlib: a Scatter cannot be read. Pass the stream as a Gather too, or use fetch_add, exchange or "
                  "compare_exchange");
    return {};
  }

  constexpr void operator+=(auto value) const { this->template update<Update::add>(addend(in_order(value))); }
  constexpr void operator-=(auto value) const { this->template update<Update::add>(Val<T>(-addend(in_order(value)))); }
  constexpr void operator&=(RightSide<Val<T>> value) const { this->template update<Update::bit_and>(in_order(value)); }
  constexpr void operator|=(RightSide<Val<T>> value) const { this->template update<Update::bit_or>(in_order(value)); }
  constexpr void operator^=(RightSide<Val<T>> value) const { this->template update<Update::bit_xor>(in_order(value)); }
  constexpr void operator++() const { *this += 1; }
  constexpr void operator--() const { *this -= 1; }
  constexpr void operator++(int) const { *this += 1; }
  constexpr void operator--(int) const { *this -= 1; }

 private:
  template <class V>
  constexpr const V& in_order(const V& right) const {
    for_each_leaf<T>(
        [&](auto, int offset, const auto& leaf) {
          for (int i = 0; runs_left_side_first && (Scalar<T> || offset == 0) && i < leaf.target.rank; ++i)
            leaf.orders[i].check(right);
        },
        0, *this);
    return right;
  }

  /// C++ would add in the wider type and round the sum, which no atomic does.
  template <class A>
  static constexpr Val<T> addend(const A& value) {
    static_assert(!needs_cast<PlainOf<A>, T>,
                  "streamlib: an atomic adds in the type of the element. Write Float(x) or Int(x), or give the literal "
                  "an f, as in 0.5f");
    return Val<T>(value);
  }
};

template <class T>
constexpr bool holds_complex() {
  bool found = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;
  if constexpr (Composite<T>)
    Structure<T>::for_each(
        [&]<class Field>(std::type_identity<Field>, std::size_t) { found |= holds_complex<Field>(); });
  return found;
}

template <class T>
constexpr void record_leaves(Op op, Port port, const Val<T>& element) {
  meet_probes(*port.tracer, element);
  for_each_value(element, [&](int offset, const Value& leaf) {
    const Run run = op == Op::push && offset != 0 ? Run::continues : Run::begins;
    port.tracer->record(instruction(op, leaf.type, run, port.argument, offset), {leaf});
  });
}

}  // namespace detail

/// The element at this instance's index, write-only. What is not assigned keeps its value.
template <class T>
struct Out : detail::WriteOnly<T, detail::Op::store, Out> {
  constexpr Out() = default;
  constexpr Out(const Out&) = default;

  constexpr void operator=(const Val<T>& value) const { detail::write<T>(*this, value); }
  constexpr void operator=(const Out& other) const { *this = other.operator Val<T>(); }
  template <class U>
  constexpr operator Val<U>() const {
    static_assert(detail::never<U>, "streamlib: an Out cannot be read. Make it an InOut, or keep the value in a local");
    return {};
  }
};

/// A stream that can be written anywhere. Updates such as `+=` are atomic.
template <class T, int Dim = 1, Edge... edges>
struct Scatter : detail::Indexed<Dim> {
  static_assert(((edges == Edge::fault || edges == Edge::wrap) && ...),
                "streamlib: a Scatter's edge is Edge::fault or Edge::wrap");

  template <class... I>
    requires(detail::Operand<std::remove_cvref_t<I>> && ...)
  constexpr const detail::Scattered<T> operator()(I&&... indices) const {
    using namespace detail;
    Scattered<T> element;
    if constexpr (runs_left_side_first)
      for_each_leaf<T>(
          [&](auto, int, auto& leaf) {
            int i = 0;
            (leaf.orders[i++].see(std::forward<I>(indices)), ...);
          },
          0, element);
    Target target{this->port};
    for (const Value& index : this->template index_values<((edges != Edge::fault) || ...)>(indices...))
      target.operands[target.rank++] = index;
    aim(element, target);
    return element;
  }
  template <class I>
    requires detail::Operand<std::remove_cvref_t<I>>
  constexpr const detail::Scattered<T> operator[](I&& index) const {
    return (*this)(std::forward<I>(index));
  }
  template <int Rank, class I>
    requires(Rank > 1)
  constexpr const detail::Scattered<T> operator[](const Index<Rank, I>& at) const {
    return std::apply(*this, std::to_array(at.axes));
  }
};

/// Whether pushed elements come by step, index and push, or in whatever order is fastest.
enum class Order { ordered, unordered };

/// A 1-D stream that grows by what is pushed.
template <class T, Order order = Order::ordered>
struct Append {
  detail::Port port;

  constexpr void push(const Val<T>& element) const { detail::record_leaves<T>(detail::Op::push, port, element); }
};

/// The fold of all values that any instance combines. The fields of a struct or a Vec fold one by one.
template <class T, class Operation = Sum>
struct Reduction {
  static_assert(std::is_same_v<Operation, Sum> || !detail::holds_complex<T>(),
                "streamlib: a Reduction of complex numbers is a Sum. For a product, use reduce(s, Product{})");

  detail::Port port;

  constexpr void combine(const Val<T>& value) const { detail::record_leaves<T>(detail::Op::combine, port, value); }
};

}  // namespace streamlib
