#pragma once

#include <tuple>

#include <streamlib/core/edge.hpp>
#include <streamlib/trace/operators.hpp>

namespace streamlib {
namespace detail {

#pragma pack(push, 4)  // See may_hold_pointer.
/// Which argument of the kernel being traced a parameter stands for.
struct Port {
  Tracer* tracer = nullptr;
  int argument = 0;
};
#pragma pack(pop)

/// Gives each leaf of a Val the result of an operation on that leaf of an argument.
template <Traced V>
constexpr void load_leaves(V& val, Op op, Port port, const Value* indices = nullptr, int count = 0) {
  for_each_value(val, [&](int offset, Value& leaf) {
    leaf = port.tracer->record({op, leaf.type, 0, port.argument, offset, 0}, indices, count);
  });
}

/// What Gather and Scatter share.
template <int Dim>
struct Indexed {
  static_assert(Dim >= 1 && Dim <= max_rank, "streamlib: a stream has 1 to 4 dimensions");

  Port port;

  /// `extent<std::int64_t>(axis)` serves extents past 2^31.
  template <std::signed_integral I = int>
    requires(sizeof(I) >= 4)
  constexpr Val<I> extent(int axis) const {
    return Val<I>(port.tracer->record(instruction(Op::extent, type_of<I>, checked_axis(axis, Dim), port.argument)));
  }

 protected:
  /// The indices of one access, all of one type: int, unless one of them needs more.
  template <bool has_edges, class... I>
  constexpr std::array<Value, Dim> index_values(const I&... indices) const {
    static_assert(sizeof...(I) == Dim, "streamlib: give one index for each dimension, as in g(y, x)");
    static_assert((std::is_integral_v<PlainOf<I>> && ...), "streamlib: an index is an integer. Write Int(x)");
    using Wide = std::conditional_t<std::is_same_v<Promoted<I...>, int>, std::int32_t, std::int64_t>;
    if constexpr (has_edges && ((type_of<PlainOf<I>> == Type::u32) || ...)) {
      int axis = 0;
      return {signed_index(indices, axis++).value...};
    } else {
      return {value_as<Wide>(indices)...};
    }
  }

 private:
  /// At 0, `i - 1u` wraps round to 2^32 - 1. It is meant as -1, unless the stream has an element there.
  template <class I>
  constexpr Long signed_index(const I& index, int axis) const {
    const Long wide(value_as<std::int64_t>(index));
    if constexpr (type_of<PlainOf<I>> == Type::u32) {
      const Value value = value_as<std::uint32_t>(index);
      if (value.tracer != nullptr ? value.tracer->may_be_negative(value) : Graph::is_small_negative(value.bits))
        return select(wide < extent<std::int64_t>(axis), wide, Long(Int(value_as<int>(index))));
    }
    return wide;
  }
};

}  // namespace detail

/// The element at this instance's index. It behaves as a plain T does.
template <class T>
struct In : Val<T> {
  using Val<T>::Val;
  constexpr In() = default;
  constexpr In(const Val<T>& value) : Val<T>(value) {}
};

/// The element at this instance's index. It behaves as a plain T& does.
template <class T>
using InOut = In<T>&;

/// This instance's index, slowest axis first: `at[axis]`, or `auto [y, x] = at`.
template <int Dim = 1, class I = int>
struct Index {
  Val<I> axes[Dim];

  constexpr Val<I>& operator[](int axis) { return axes[axis]; }
  constexpr const Val<I>& operator[](int axis) const { return axes[axis]; }
};

/// In one dimension the index is also a number.
template <class I>
struct Index<1, I> : Val<I> {
  using Val<I>::Val;
  constexpr Index() = default;
  constexpr Index(const Val<I>& value) : Val<I>(value) {}

  constexpr Val<I>& operator[](int axis) { return detail::checked_axis(axis, 1), *this; }
  constexpr const Val<I>& operator[](int axis) const { return detail::checked_axis(axis, 1), *this; }
};

/// For structured bindings.
template <std::size_t axis, int Dim, class I>
constexpr const Val<I>& get(const Index<Dim, I>& at) {
  return at[axis];
}
template <std::size_t axis, int Dim, class I>
constexpr Val<I>& get(Index<Dim, I>& at) {
  return at[axis];
}
template <std::size_t axis, int Dim, class I>
constexpr Val<I>&& get(Index<Dim, I>&& at) {
  return std::move(at[axis]);
}

/// The number of the step that `iterate` is running.
struct Step : Int {
  using Int::Int;
  constexpr Step() = default;
  constexpr Step(const Int& value) : Int(value) {}
};

/// A stream that can be read anywhere. Give one Edge for all axes, or one each.
template <class T, int Dim = 1, Edge... edges>
struct Gather : detail::Indexed<Dim> {
  template <detail::Operand... I>
  constexpr const Val<T> operator()(const I&... indices) const {
    const auto at = this->template index_values<((edges != Edge::fault) || ...)>(indices...);
    Val<T> element;
    detail::load_leaves(element, detail::Op::gather, this->port, at.data(), Dim);
    return element;
  }
  template <detail::Operand I>
  constexpr const Val<T> operator[](const I& index) const {
    return (*this)(index);
  }
  template <int Rank, class I>
    requires(Rank > 1)
  constexpr const Val<T> operator[](const Index<Rank, I>& at) const {
    return std::apply(*this, std::to_array(at.axes));
  }
};

}  // namespace streamlib

template <int Dim, class I>
struct std::tuple_size<streamlib::Index<Dim, I>> : std::integral_constant<std::size_t, Dim> {};
template <std::size_t axis, int Dim, class I>
struct std::tuple_element<axis, streamlib::Index<Dim, I>> : std::type_identity<streamlib::Val<I>> {};

template <class T>
struct std::numeric_limits<streamlib::In<T>> : std::numeric_limits<T> {};
template <class I>
struct std::numeric_limits<streamlib::Index<1, I>> : std::numeric_limits<I> {};
template <>
struct std::numeric_limits<streamlib::Step> : std::numeric_limits<int> {};
