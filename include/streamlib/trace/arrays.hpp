#pragma once

#include <array>
#include <initializer_list>

#include <streamlib/trace/subscript.hpp>

namespace streamlib {
namespace detail {

template <class I>
concept PlainIndex = std::integral<I> || Enumeration<I>;

/// An index into `size` entries: itself, or 0 and a fault.
template <Operand I>
constexpr Int checked_index(const I& index, int size) {
  static_assert(std::is_integral_v<PlainOf<I>>, "streamlib: an index is an integer. Write Int(x)");
  using Wide = std::conditional_t<sizeof(PlainOf<I>) <= 4, std::int32_t, std::int64_t>;
  const Value value = value_as<Wide>(index);
  if (value.tracer != nullptr)
    return Val<Wide>(value.tracer->record(instruction(Op::check_index, type_of<Wide>, 0, 0, 0, size), {value}));
  if (value.bits >= static_cast<std::uint64_t>(size)) this_constant_index_is_out_of_range();
  return Val<Wide>(value);
}

/// The entry at a traced index. It is a choice among all entries, so they stay in registers.
template <class T, int N>
constexpr Val<T> entry_at(const Vec<Val<T>, N>& entries, const Int& index) {
  Val<T> entry = entries[0];
  for (int i = 1; i < N; ++i) entry = select(index == i, entries[i], entry);
  return entry;
}

/// What `array[traced]` gives: the entry's value, and assigning to it changes the array. It is given as a constant, so
/// that a write to one field, which would be lost, does not compile.
template <class T, int N>
struct Entry : Val<T> {
  constexpr Entry(Vec<Val<T>, N>& entries, const Int& index, const SubscriptOrder& order)
      : Val<T>(entry_at(entries, index)), entries_(&entries), index_(index), order_(order) {}
  constexpr Entry(const Entry&) = default;

  // A variable stands for `auto copy = array[i]`, and leaves the array alone.
  constexpr Entry& operator=(const Val<T>& to) & { return static_cast<Val<T>&>(*this) = to, *this; }
  constexpr Entry& operator=(const Entry& to) & { return *this = static_cast<const Val<T>&>(to); }

  constexpr const Val<T> operator=(RightSide<Val<T>> right) const&& {
    order_.check(right);
    const Val<T> to = right;
    for (int i = 0; i < N; ++i) (*entries_)[i] = select(index_ == i, to, (*entries_)[i]);
    return to;
  }
  constexpr const Val<T> operator++() const&& { return std::move(*this) += 1; }
  constexpr const Val<T> operator--() const&& { return std::move(*this) -= 1; }
  constexpr Val<T> operator++(int) const&& { return ++std::move(*this), *this; }
  constexpr Val<T> operator--(int) const&& { return --std::move(*this), *this; }
#define STREAMLIB_COMPOUND(symbol)                                        \
  constexpr const Val<T> operator symbol##=(auto b) const&& {             \
    return std::move(*this) = static_cast<const Val<T>&>(*this) symbol b; \
  }
  STREAMLIB_EACH_ARITHMETIC(STREAMLIB_COMPOUND)
#undef STREAMLIB_COMPOUND

 private:
  Vec<Val<T>, N>* entries_;
  Int index_;
  SubscriptOrder order_;
};

/// A traced index on its way into an array. It holds the Entry, and ends with its statement: a reference that lasted
/// longer would miss later writes to the array.
template <class T, int N>
class Subscript {
 public:
  template <class I>
    requires TracedScalar<std::remove_cvref_t<I>>
  constexpr Subscript(I&& index) {
    index_ = checked_index(index, N);
    order_.see(std::forward<I>(index));
  }
  Subscript(const Subscript&) = delete;
  Subscript& operator=(const Subscript&) = delete;
  constexpr ~Subscript() {
    if (held_ == nullptr || index_.value.tracer == nullptr) {
      delete held_;
      return;
    }
    const Value stale = index_.value.tracer->retire(held_);
    for_each_value(held_->entry, [&](int, Value& leaf) { leaf = stale; });
  }

  constexpr const Entry<T, N>& entry_of(Vec<Val<T>, N>& entries) {
    held_ = new Held{{destroy}, {entries, index_, order_}};  // streamlib: for `auto& x = a[i]`, write `auto x = a[i]`
    return held_->entry;
  }

 private:
  struct Held : Retired {
    Entry<T, N> entry;
  };
  static constexpr void destroy(Retired* held) { delete static_cast<Held*>(held); }

  Int index_;
  SubscriptOrder order_;
  Held* held_ = nullptr;
};

/// What `Val<T[N]>`, `Val<std::array<T, N>>` and `Val<Vec<T, N>>` share.
template <class Whole, class T, int N>
struct TracedArray : Vec<Val<T>, N> {
  using Entries = Vec<Val<T>, N>;

  constexpr TracedArray() : Entries{} {}
  constexpr TracedArray(const Whole& plain) : Entries{} { assign_leaves<Whole>(*this, plain); }
  template <std::convertible_to<Val<T>>... Items>
    requires(sizeof...(Items) == N)
  constexpr explicit(N == 1) TracedArray(const Items&... items) : Entries{} {
    int i = 0;
    (((*this)[i++] = items), ...);
  }

  /// Making one is a call, or GCC would run the `++x` of `{x, ++x}` before it copies the first `x`.
  struct Item : Val<T> {
    using Val<T>::Val;
    constexpr Item(const Val<T>& value) : Val<T>(value) {}
  };
  /// As for a plain array, the entries that braces leave out are zero.
  constexpr TracedArray(std::initializer_list<Item> items) : Entries{} {
    int i = 0;
    for (const Val<T>& item : items) (*this)[i++] = item;
  }

  static constexpr int size() { return N; }
  template <PlainIndex I>
  constexpr Val<T>& operator[](I i) {
    return Entries::operator[](static_cast<int>(i));
  }
  template <PlainIndex I>
  constexpr const Val<T>& operator[](I i) const {
    return Entries::operator[](static_cast<int>(i));
  }
  constexpr const Entry<T, N>&& operator[](Subscript<T, N>&& at) { return std::move(at.entry_of(*this)); }
  constexpr const Val<T>&& operator[](Subscript<T, N>&& at) const {
    return const_cast<TracedArray&>(*this)[std::move(at)];
  }
};

}  // namespace detail

template <class T, std::size_t N>
struct Val<T[N]> : detail::TracedArray<T[N], T, N> {
  using detail::TracedArray<T[N], T, N>::TracedArray;
};

template <class T, std::size_t N>
struct Val<std::array<T, N>> : detail::TracedArray<std::array<T, N>, T, N> {
  using detail::TracedArray<std::array<T, N>, T, N>::TracedArray;
};

/// An instance's own array, which starts zeroed. A traced index costs in proportion to N, so keep it small.
template <class T, int N>
using LocalArray = Val<std::array<T, N>>;

/// Constants that a kernel looks up by a traced index.
template <class T, int N>
struct Table {
  T entries[N];

  static constexpr int size() { return N; }
  constexpr const T& operator[](detail::PlainIndex auto index) const { return entries[index]; }

  template <detail::TracedScalar I>
  constexpr const Val<T> operator[](const I& index) const {
    using namespace detail;
    const Value at = checked_index(index, N).value;
    Val<T> entry = entries[at.tracer != nullptr ? 0 : at.bits];
    for_each_value(entry, [&](int offset, Value& leaf) {
      leaf.probe = at.probe;
      if (at.tracer != nullptr)
        leaf = at.tracer->record(instruction(Op::lookup, leaf.type, 0, 0, 0, at.tracer->intern(column(offset))), {at});
    });
    return entry;
  }

 private:
  constexpr detail::List<std::uint64_t> column(int wanted) const {
    detail::List<std::uint64_t> words;
    words.reserve(N);
    for (const T& entry : entries) {
      if constexpr (detail::Scalar<T>)
        words.at[words.size++] = detail::to_bits(entry);
      else
        detail::for_each_leaf<T>(
            [&](auto, int offset, auto leaf) {
              if (offset == wanted) words.push(detail::to_bits(leaf));
            },
            0, entry);
    }
    return words;
  }
};

template <class T, class... Rest>
Table(T, Rest...) -> Table<T, 1 + sizeof...(Rest)>;

}  // namespace streamlib
