// The peers of stencils.hpp: one sweep a step, between two buffers that are then swapped.
#include <utility>

#include "plain.hpp"

namespace bench {
inline namespace PLAIN_PEER {
namespace stencils {

/// A field and its second buffer, which starts as a copy so that both have the fixed edge.
template <class T>
struct Field {
  int count;
  T *now, *next;

  Field(Arrays& arrays, int cells, Noise recipe = {})
      : count(cells), now(arrays.noise<T>(recipe, cells)), next(arrays.noise<T>(recipe, cells)) {}
  void swap() { std::swap(now, next); }
};

template <class T>
Outcome stepped(const Field<T>& field, const Action& step) {
  for (int count = 1; count < steps_checked_by_peers; ++count) step();
  return outcome(step, field.now, field.count);
}

template <class T>
BODY T faces(const T* u, int side) {
  return (u[-side] + u[side]) + (u[-1] + u[1]);
}

template <class T>
BODY T faces(const T* u, int side, int reach) {
  return (u[-reach * side * side] + u[reach * side * side]) + (u[-reach * side] + u[reach * side]) +
         (u[-reach] + u[reach]);
}

/// Sets `next[i] = rule(now + i, i)` on all but `margin` cells of each edge.
template <int Dim, class T, class Rule>
void sweep(Field<T>& field, int side, int margin, Rule rule) {
  const T* now = field.now;
  T* next = field.next;
  const int inner = side - 2 * margin;
  const auto update = [=] BODY(int i) { next[i] = rule(now + i, i); };
  const auto line = [=] BODY(int x) { update(x + margin); };
  const auto plane = [=] BODY(int y, int x) { update((y + margin) * side + margin + x); };
  const auto box = [=] BODY(int z, int y, int x) { update(((z + margin) * side + y + margin) * side + margin + x); };
  if constexpr (Dim == 1) each(inner, line);
  if constexpr (Dim == 2) each(inner, inner, plane);
  if constexpr (Dim == 3) each(inner, inner, inner, box);
  field.swap();
}

template <int Dim, class T, class Rule>
Outcome one_field(int side, Rule rule) {
  Arrays arrays;
  Field<T> field(arrays, Dim == 1 ? side : Dim == 2 ? side * side : side * side * side);
  return stepped(field, [&] { sweep<Dim>(field, side, 1, rule); });
}

template <class T>
Outcome three_point(Sizes sizes) {
  return one_field<1, T>(sizes[0], [] BODY(const T* u, int) { return std::fma(T(0.2), u[-1] + u[1], T(0.6) * *u); });
}

template <class T>
Outcome heat(Sizes sizes) {
  const int side = sizes[0];
  return one_field<2, T>(
      side, [=] BODY(const T* u, int) { return *u + T(0.2) * (u[-side] + u[side] + u[-1] + u[1] - 4 * *u); });
}

template <class T>
Outcome five_point(Sizes sizes) {
  const int side = sizes[0];
  return one_field<2, T>(side, [=] BODY(const T* u, int) { return std::fma(T(0.2), faces(u, side), T(0.2) * *u); });
}

template <class T>
Outcome nine_point(Sizes sizes) {
  const int side = sizes[0];
  return one_field<2, T>(side, [=] BODY(const T* u, int) {
    const T corners = (u[-side - 1] + u[side - 1]) + (u[-side + 1] + u[side + 1]);
    return std::fma(corners, T(0.05), std::fma(faces(u, side), T(0.15), T(0.2) * *u));
  });
}

template <class T>
Outcome variable_heat(Sizes sizes) {
  const int side = sizes[0];
  Arrays arrays;
  const T* diffusivity = arrays.noise<T>({2, 0.05, 0.2}, side * side);
  return one_field<2, T>(
      side, [=] BODY(const T* u, int i) { return std::fma(diffusivity[i], std::fma(*u, T(-4), faces(u, side)), *u); });
}

struct Neighbours {
  int north, south, west, east;
};

/// Calls `body(pointers..., i, neighbours)` on every cell of a torus.
template <class Body, class... Pointers>
void each_periodic(int side, Body body, Pointers... pointers) {
  const auto bound = std::bind_front(body, pointers...);  // nvcc can't capture a pack.
  each_with_edges(side, side, [=] BODY(int y, int x, bool near_edge) {
    const int west = near_edge && x == 0 ? side - 1 : x - 1, east = near_edge && x == side - 1 ? 0 : x + 1;
    const int north = near_edge && y == 0 ? side - 1 : y - 1, south = near_edge && y == side - 1 ? 0 : y + 1;
    bound(y * side + x, Neighbours{north * side + x, south * side + x, y * side + west, y * side + east});
  });
}

template <class T>
BODY T faces(const T* u, Neighbours at) {
  return (u[at.north] + u[at.south]) + (u[at.west] + u[at.east]);
}

template <class T>
Outcome periodic(Sizes sizes) {
  const int side = sizes[0];
  Arrays arrays;
  Field<T> field(arrays, side * side);
  const auto body = [] BODY(const T* u, T* next, int i, Neighbours at) {
    next[i] = std::fma(T(0.2), faces(u, at), T(0.2) * u[i]);
  };
  return stepped(field, [&] {
    each_periodic(side, body, field.now, field.next);
    field.swap();
  });
}

template <class T>
Outcome gray_scott(Sizes sizes) {
  const int side = sizes[0];
  const T feed = 0.04, kill = 0.055;
  Arrays arrays;
  Field<T> first(arrays, side * side, {1, 0.3, 0.7}), second(arrays, side * side, {2, 0.1, 0.4});
  const auto body = [=] BODY(const T* u, const T* v, T* next_u, T* next_v, int i, Neighbours at) {
    const T reaction = u[i] * v[i] * v[i];
    const T new_u = std::fma(faces(u, at), T(0.16), std::fma(u[i], T(1 - 4 * 0.16) - feed, feed - reaction));
    next_v[i] = std::fma(faces(v, at), T(0.08), std::fma(v[i], T(1 - 4 * 0.08) - feed - kill, reaction));
    next_u[i] = new_u;
  };
  return stepped(first, [&] {
    each_periodic(side, body, first.now, second.now, first.next, second.next);
    first.swap();
    second.swap();
  });
}

template <class T, class Rule>
struct WithPrevious {
  const T* previous;
  Rule rule;
  BODY T operator()(const T* u, int i) const { return rule(u, previous[i], i); }
};

/// The second buffer holds the step before, and is overwritten in place.
template <int Dim, class T, class Rule>
Outcome leapfrog(int side, int margin, Rule rule) {
  Arrays arrays;
  Field<T> field(arrays, Dim == 2 ? side * side : side * side * side);
  return stepped(field, [&] { sweep<Dim>(field, side, margin, WithPrevious<T, Rule>{field.next, rule}); });
}

template <class T>
Outcome wave(Sizes sizes) {
  const int side = sizes[0];
  const T courant = 0.25;
  return leapfrog<2, T>(side, 1, [=] BODY(const T* u, T previous, int) {
    return std::fma(courant, faces(u, side), std::fma(*u, 2 - 4 * courant, -previous));
  });
}

template <class T>
Outcome fdtd(Sizes sizes) {
  const int side = sizes[0], cells = side * side;
  const T courant = 0.5;
  Arrays arrays;
  T *ez = arrays.noise<T>({1}, cells), *hx = arrays.noise<T>({2}, cells), *hy = arrays.noise<T>({3}, cells);
  const auto magnetic = [=] BODY(int y, int x) {
    const int i = y * side + x;
    const T new_hx = std::fma(courant, ez[i] - ez[i + side], hx[i]);
    hy[i] = std::fma(courant, ez[i + 1] - ez[i], hy[i]);
    hx[i] = new_hx;
  };
  const auto electric = [=] BODY(int y, int x) {
    const int i = (y + 1) * side + x + 1;
    ez[i] = std::fma(courant, (hy[i] - hy[i - 1]) - (hx[i] - hx[i - side]), ez[i]);
  };
  const auto step = [=] {
    each(side - 1, side - 1, magnetic);
    each(side - 2, side - 2, electric);
  };
  for (int count = 1; count < steps_checked_by_peers; ++count) step();
  return outcome(step, ez, cells);
}

template <class T>
Outcome seven_point(Sizes sizes) {
  const int side = sizes[0];
  return one_field<3, T>(side, [=] BODY(const T* u, int) { return std::fma(T(0.1), faces(u, side, 1), T(0.4) * *u); });
}

template <class T>
Outcome twenty_seven_point(Sizes sizes) {
  const int side = sizes[0];
  return one_field<3, T>(side, [=] BODY(const T* u, int) {
    T sum = 0;
    UNROLL
    for (int k = 0; k < 27; ++k) {
      const int dz = k / 9 - 1, dy = k / 3 % 3 - 1, dx = k % 3 - 1, off = dz * dz + dy * dy + dx * dx;
      const T weight = off == 0 ? T(0.2) : off == 1 ? T(0.06) : off == 2 ? T(0.03) : T(0.01);
      sum = std::fma(u[(dz * side + dy) * side + dx], weight, sum);
    }
    return sum;
  });
}

template <class T>
Outcome eighth_order_wave(Sizes sizes) {
  const int side = sizes[0];
  Arrays arrays;
  const T* courant = arrays.noise<T>({2, 0.05, 0.15}, side * side * side);
  return leapfrog<3, T>(side, 4, [=] BODY(const T* u, T previous, int i) {
    T laplacian = std::fma(faces(u, side, 1), T(8.0 / 5), T(-205.0 / 24) * *u);
    laplacian = std::fma(faces(u, side, 2), T(-1.0 / 5), laplacian);
    laplacian = std::fma(faces(u, side, 3), T(8.0 / 315), laplacian);
    laplacian = std::fma(faces(u, side, 4), T(-1.0 / 560), laplacian);
    return std::fma(courant[i], laplacian, std::fma(*u, T(2), -previous));
  });
}

template <class T>
Solvers solvers_of() {
  return {peer_name,
          {{typed<T>("1-D 3-point"), three_point<T>},
           {typed<T>("2-D heat"), heat<T>},
           {typed<T>("2-D heat, periodic"), periodic<T>},
           {typed<T>("2-D 5-point"), five_point<T>},
           {typed<T>("2-D 5-point, periodic"), periodic<T>},
           {typed<T>("2-D 9-point"), nine_point<T>},
           {typed<T>("2-D variable coefficients"), variable_heat<T>},
           {typed<T>("2-D Gray-Scott"), gray_scott<T>},
           {typed<T>("2-D wave"), wave<T>},
           {typed<T>("2-D FDTD"), fdtd<T>},
           {typed<T>("3-D 7-point"), seven_point<T>},
           {typed<T>("3-D 27-point"), twenty_seven_point<T>},
           {typed<T>("3-D 8th-order wave"), eighth_order_wave<T>}}};
}

const Solvers floats = solvers_of<float>(), doubles = solvers_of<double>();

}  // namespace stencils
}  // namespace PLAIN_PEER
}  // namespace bench
