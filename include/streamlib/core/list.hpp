#pragma once

#include <type_traits>

#include <streamlib/core/target.hpp>

namespace streamlib::detail {

/// Unrolled, since constant evaluation pays as much for a round of a loop as for several copies.
template <class T>
constexpr void copy_items(T* to, const T* from, int count) {
  if (!std::is_constant_evaluated()) {
    if (count > 0) __builtin_memcpy(to, from, count * sizeof(T));
    return;
  }
  for (; count >= 8; count -= 8, to += 8, from += 8)
    to[0] = from[0], to[1] = from[1], to[2] = from[2], to[3] = from[3],  //
        to[4] = from[4], to[5] = from[5], to[6] = from[6], to[7] = from[7];
  for (int i = 0; i < count; ++i) to[i] = from[i];
}

/// A growing array of trivial items. Constant evaluation runs it several times faster than std::vector, and counts
/// each call against a limit, which is why the members are open.
template <class T>
struct List {
  T* at = nullptr;
  int size = 0;
  int capacity = 0;

  constexpr List() = default;
  constexpr List(int count, T item) : at(new T[count + 1]), size(count), capacity(count + 1) {
    for (int i = 0; i < count; ++i) at[i] = item;
  }
  constexpr List(List&& other) noexcept : at(other.at), size(other.size), capacity(other.capacity) {
    other.at = nullptr;
    other.size = other.capacity = 0;
  }
  constexpr List& operator=(List&& other) noexcept {
    delete[] at;
    at = other.at, size = other.size, capacity = other.capacity;
    other.at = nullptr;
    other.size = other.capacity = 0;
    return *this;
  }
  STREAMLIB_OUTLINED constexpr ~List() { delete[] at; }

  STREAMLIB_OUTLINED constexpr void reserve(int count) {
    if (count <= capacity) return;
    capacity = count > 3 * capacity ? count + 8 : 3 * capacity;
    T* larger = new T[capacity];
    copy_items(larger, at, size);
    delete[] at;
    at = larger;
  }
  constexpr void push(T item) {
    if (size == capacity) reserve(size + 1);
    at[size++] = item;
  }

  constexpr T* begin() const { return at; }
  constexpr T* end() const { return at == nullptr ? at : at + size; }
};

}  // namespace streamlib::detail
