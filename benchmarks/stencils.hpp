// The stencils, each with its fields. `apply(call)` passes on what `iterate` takes after the step count, `fields()`
// are the streams that change, and `moves` is the fewest elements a cell that any code making one pass a step must read
// or write, which may be fewer than the kernel here does.
#pragma once

#include <tuple>

#include "harness/bench.hpp"

namespace bench {

template <class T, int Dim>
Stream<T, Dim> field(int side, Noise recipe = {}) {
  if constexpr (Dim == 1) return noise<T>(recipe, side);
  if constexpr (Dim == 2) return noise<T>(recipe, side, side);
  if constexpr (Dim == 3) return noise<T>(recipe, side, side, side);
}

template <class T, int Dim>
struct OneField {
  using Element = T;
  static constexpr int moves = 2;
  Stream<T, Dim> u;

  explicit OneField(int side) : u(field<T, Dim>(side)) {}
  auto fields() { return std::tie(u); }
};

template <class T>
constexpr auto three_point = kernel([](Index<1> i, Gather<T> u, Out<T> next, Val<T> centre, Val<T> face) {
  next = fma(face, u[i - 1] + u[i + 1], centre * u[i]);
});

template <class T>
struct ThreePoint : OneField<T, 1> {
  using OneField<T, 1>::OneField, OneField<T, 1>::u;
  static constexpr const char* name = "1-D 3-point";
  auto apply(auto call) { return call(three_point<T>, u.domain().shrink(1), u, u, T(0.6), T(0.2)); }
};

/// The 5-point stencil as the README writes it, without `fma`.
template <class T, Edge Rule>
constexpr auto heat = kernel([](Index<2> at, Gather<T, 2, Rule> u, Out<T> next, Val<T> r) {
  auto [y, x] = at;
  next = u(y, x) + r * (u(y - 1, x) + u(y + 1, x) + u(y, x - 1) + u(y, x + 1) - 4 * u(y, x));
});

template <class T, Edge Rule = Edge::fault>
struct Heat : OneField<T, 2> {
  using OneField<T, 2>::OneField, OneField<T, 2>::u;
  static constexpr const char* name = Rule == Edge::wrap ? "2-D heat, periodic" : "2-D heat";
  auto apply(auto call) { return call(heat<T, Rule>, u.domain().shrink(Rule == Edge::wrap ? 0 : 1), u, u, T(0.2)); }
};

template <class Field>
constexpr auto faces(const Field& u, Int y, Int x) {
  return (u(y - 1, x) + u(y + 1, x)) + (u(y, x - 1) + u(y, x + 1));
}

template <class T, Edge Rule>
constexpr auto five_point = kernel([](Index<2> at, Gather<T, 2, Rule> u, Out<T> next, Val<T> centre, Val<T> face) {
  auto [y, x] = at;
  next = fma(face, faces(u, y, x), centre * u(y, x));
});

template <class T, Edge Rule = Edge::fault>
struct FivePoint : OneField<T, 2> {
  using OneField<T, 2>::OneField, OneField<T, 2>::u;
  static constexpr const char* name = Rule == Edge::wrap ? "2-D 5-point, periodic" : "2-D 5-point";
  auto apply(auto call) {
    return call(five_point<T, Rule>, u.domain().shrink(Rule == Edge::wrap ? 0 : 1), u, u, T(0.2), T(0.2));
  }
};

template <class T>
constexpr auto nine_point = kernel([](Index<2> at, Gather<T, 2> u, Out<T> next) {
  auto [y, x] = at;
  const auto corners = (u(y - 1, x - 1) + u(y + 1, x - 1)) + (u(y - 1, x + 1) + u(y + 1, x + 1));
  next = fma(corners, T(0.05), fma(faces(u, y, x), T(0.15), T(0.2) * u(y, x)));
});

template <class T>
struct NinePoint : OneField<T, 2> {
  using OneField<T, 2>::OneField, OneField<T, 2>::u;
  static constexpr const char* name = "2-D 9-point";
  auto apply(auto call) { return call(nine_point<T>, u.domain().shrink(1), u, u); }
};

template <class T>
constexpr auto variable_heat = kernel([](Index<2> at, Gather<T, 2> u, Out<T> next, In<T> diffusivity) {
  auto [y, x] = at;
  next = fma(diffusivity, fma(u(y, x), T(-4), faces(u, y, x)), u(y, x));
});

template <class T>
struct VariableHeat : OneField<T, 2> {
  using OneField<T, 2>::u;
  static constexpr const char* name = "2-D variable coefficients";
  static constexpr int moves = 3;
  Stream<T, 2> diffusivity;

  explicit VariableHeat(int side) : OneField<T, 2>(side), diffusivity(field<T, 2>(side, {2, 0.05, 0.2})) {}
  auto apply(auto call) { return call(variable_heat<T>, u.domain().shrink(1), u, u, diffusivity); }
};

template <class T>
constexpr auto gray_scott = kernel([](Index<2> at, Gather<T, 2, Edge::wrap> u, Gather<T, 2, Edge::wrap> v,
                                      Out<T> next_u, Out<T> next_v, Val<T> feed, Val<T> kill) {
  auto [y, x] = at;
  const auto reaction = u(y, x) * v(y, x) * v(y, x);
  next_u = fma(faces(u, y, x), T(0.16), fma(u(y, x), T(1 - 4 * 0.16) - feed, feed - reaction));
  next_v = fma(faces(v, y, x), T(0.08), fma(v(y, x), T(1 - 4 * 0.08) - feed - kill, reaction));
});

template <class T>
struct GrayScott {
  using Element = T;
  static constexpr const char* name = "2-D Gray-Scott";
  static constexpr int moves = 4;
  Stream<T, 2> u, v;

  explicit GrayScott(int side) : u(field<T, 2>(side, {1, 0.3, 0.7})), v(field<T, 2>(side, {2, 0.1, 0.4})) {}
  auto fields() { return std::tie(u, v); }
  auto apply(auto call) { return call(gray_scott<T>, u, v, u, v, T(0.04), T(0.055)); }
};

template <class T>
constexpr auto wave = kernel([](Index<2> at, Gather<T, 2> u, Out<T> next, InOut<T> previous, Val<T> courant) {
  auto [y, x] = at;
  next = fma(courant, faces(u, y, x), fma(u(y, x), 2 - 4 * courant, -previous));
  previous = u(y, x);
});

template <class T>
struct Wave {
  using Element = T;
  static constexpr const char* name = "2-D wave";
  static constexpr int moves = 3;  // A sweep reads both fields, and writes the new one over the older.
  Stream<T, 2> u, previous;

  explicit Wave(int side) : u(field<T, 2>(side)), previous(field<T, 2>(side)) {}
  auto fields() { return std::tie(u, previous); }
  auto apply(auto call) { return call(wave<T>, u.domain().shrink(1), u, u, previous, T(0.25)); }
};

template <class T>
constexpr auto magnetic = kernel([](Index<2> at, Gather<T, 2> ez, InOut<T> hx, InOut<T> hy, Val<T> courant) {
  auto [y, x] = at;
  hx = fma(courant, ez(y, x) - ez(y + 1, x), hx);
  hy = fma(courant, ez(y, x + 1) - ez(y, x), hy);
});

template <class T>
constexpr auto electric = kernel([](Index<2> at, Gather<T, 2> hx, Gather<T, 2> hy, InOut<T> ez, Val<T> courant) {
  auto [y, x] = at;
  ez = fma(courant, (hy(y, x) - hy(y, x - 1)) - (hx(y, x) - hx(y - 1, x)), ez);
});

template <class T>
struct Fdtd {
  using Element = T;
  static constexpr const char* name = "2-D FDTD";
  static constexpr int moves = 6;
  static constexpr T courant = 0.5;
  Stream<T, 2> ez, hx, hy;

  explicit Fdtd(int side) : ez(field<T, 2>(side)), hx(field<T, 2>(side, {2})), hy(field<T, 2>(side, {3})) {}
  auto fields() { return std::tie(ez, hx, hy); }
  auto apply(auto call) {
    return call(magnetic<T>.bind(ez.domain().shrink({0, 0}, {1, 1}), ez, hx, hy, courant),
                electric<T>.bind(ez.domain().shrink(1), hx, hy, ez, courant));
  }
  void launch() {
    magnetic<T>(ez.domain().shrink({0, 0}, {1, 1}), ez, hx, hy, courant);
    electric<T>(ez.domain().shrink(1), hx, hy, ez, courant);
  }
};

template <class Field>
constexpr auto faces(const Field& u, Int z, Int y, Int x, int reach) {
  return (u(z - reach, y, x) + u(z + reach, y, x)) + (u(z, y - reach, x) + u(z, y + reach, x)) +
         (u(z, y, x - reach) + u(z, y, x + reach));
}

template <class T>
constexpr auto seven_point = kernel([](Index<3> at, Gather<T, 3> u, Out<T> next, Val<T> centre, Val<T> face) {
  auto [z, y, x] = at;
  next = fma(face, faces(u, z, y, x, 1), centre * u(z, y, x));
});

template <class T>
struct SevenPoint : OneField<T, 3> {
  using OneField<T, 3>::OneField, OneField<T, 3>::u;
  static constexpr const char* name = "3-D 7-point";
  auto apply(auto call) { return call(seven_point<T>, u.domain().shrink(1), u, u, T(0.4), T(0.1)); }
};

template <class T>
constexpr auto twenty_seven_point = kernel([](Index<3> at, Gather<T, 3> u, Out<T> next) {
  auto [z, y, x] = at;
  constexpr T weights[] = {T(0.2), T(0.06), T(0.03), T(0.01)};  // By the number of axes off the centre.
  Val<T> sum = T(0);
  for (int dz = -1; dz <= 1; ++dz)
    for (int dy = -1; dy <= 1; ++dy)
      for (int dx = -1; dx <= 1; ++dx) sum = fma(u(z + dz, y + dy, x + dx), weights[dz * dz + dy * dy + dx * dx], sum);
  next = sum;
});

template <class T>
struct TwentySevenPoint : OneField<T, 3> {
  using OneField<T, 3>::OneField, OneField<T, 3>::u;
  static constexpr const char* name = "3-D 27-point";
  auto apply(auto call) { return call(twenty_seven_point<T>, u.domain().shrink(1), u, u); }
};

template <class T>
constexpr auto eighth_order_wave =
    kernel([](Index<3> at, Gather<T, 3> u, Out<T> next, InOut<T> previous, In<T> courant) {
      auto [z, y, x] = at;
      constexpr T weights[] = {T(-205.0 / 24), T(8.0 / 5), T(-1.0 / 5), T(8.0 / 315), T(-1.0 / 560)};
      Val<T> laplacian = weights[0] * u(z, y, x);
      for (int reach = 1; reach <= 4; ++reach) laplacian = fma(faces(u, z, y, x, reach), weights[reach], laplacian);
      next = fma(courant, laplacian, fma(u(z, y, x), T(2), -previous));
      previous = u(z, y, x);
    });

template <class T>
struct EighthOrderWave {
  using Element = T;
  static constexpr const char* name = "3-D 8th-order wave";
  static constexpr int moves = 4;  // As the 2-D wave, and it reads `courant`.
  Stream<T, 3> u, previous, courant;

  explicit EighthOrderWave(int side)
      : u(field<T, 3>(side)), previous(field<T, 3>(side)), courant(field<T, 3>(side, {2, 0.05, 0.15})) {}
  auto fields() { return std::tie(u, previous); }
  auto apply(auto call) { return call(eighth_order_wave<T>, u.domain().shrink(4), u, u, previous, courant); }
};

}  // namespace bench
