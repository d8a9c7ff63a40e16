#pragma once

namespace streamlib {

/// N numbers, laid out as `T[N]`. Up to four are also named `x`, `y`, `z` and `w`.
template <class T, int N>
struct Vec {
  T components[N];

  constexpr T& operator[](int i) { return components[i]; }
  constexpr const T& operator[](int i) const { return components[i]; }
  friend constexpr bool operator==(const Vec&, const Vec&) = default;
};

template <class T>
struct Vec<T, 2> {
  T x, y;

  constexpr T& operator[](int i) { return this->*member(i); }
  constexpr const T& operator[](int i) const { return this->*member(i); }
  friend constexpr bool operator==(const Vec&, const Vec&) = default;

 private:
  static constexpr auto member(int i) {
    T Vec::* const members[]{&Vec::x, &Vec::y};
    return members[i];
  }
};

template <class T>
struct Vec<T, 3> {
  T x, y, z;

  constexpr T& operator[](int i) { return this->*member(i); }
  constexpr const T& operator[](int i) const { return this->*member(i); }
  friend constexpr bool operator==(const Vec&, const Vec&) = default;

 private:
  static constexpr auto member(int i) {
    T Vec::* const members[]{&Vec::x, &Vec::y, &Vec::z};
    return members[i];
  }
};

template <class T>
struct Vec<T, 4> {
  T x, y, z, w;

  constexpr T& operator[](int i) { return this->*member(i); }
  constexpr const T& operator[](int i) const { return this->*member(i); }
  friend constexpr bool operator==(const Vec&, const Vec&) = default;

 private:
  static constexpr auto member(int i) {
    T Vec::* const members[]{&Vec::x, &Vec::y, &Vec::z, &Vec::w};
    return members[i];
  }
};

}  // namespace streamlib
