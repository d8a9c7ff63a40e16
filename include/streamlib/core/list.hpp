#pragma once

namespace streamlib::detail {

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
  constexpr ~List() { delete[] at; }

  [[gnu::noinline]] constexpr void reserve(int count) {
    if (count <= capacity) return;
    capacity = count > 3 * capacity ? count + 8 : 3 * capacity;
    T* larger = new T[capacity];
    for (int i = 0; i < size; ++i) larger[i] = at[i];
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
