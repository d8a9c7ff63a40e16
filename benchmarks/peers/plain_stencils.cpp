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
#ifdef __CUDACC__
  if constexpr (Dim == 3) each(inner, inner, inner, box);
#else
  if constexpr (Dim == 3) each_in_bands(inner, inner, inner, box);
#endif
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

/// A cell's neighbours along the slowest axis, in memory or in a thread's registers.
template <class T>
struct Column {
  const T* centre;
  int stride;
  BODY T pair(int reach) const { return centre[-reach * stride] + centre[reach * stride]; }
};

/// A step of a wave, which is `rule(now + i, column, previous, i)`. The second buffer holds the step before, and is
/// overwritten in place.
template <int Dim, int Reach, class T, class Rule>
void leap(Field<T>& field, int side, Rule rule) {
  const T* previous = field.next;
  const int stride = field.count / side;
  sweep<Dim>(field, side, Reach, [=] BODY(const T* u, int i) { return rule(u, Column<T>{u, stride}, previous[i], i); });
}

/// The same step for a GPU, in which a thread takes a column of `Cells` cells. They share a window of registers, and
/// all loads come before the first store, so that they are in flight together. Warps start where rows do.
template <int Dim, int Reach, int Cells, class T, class Rule>
void leap_in_columns(Field<T>& field, int side, Rule rule) {
  const T* now = field.now;
  T* next = field.next;
  const int inner = side - 2 * Reach, stride = field.count / side, layers = (inner + Cells - 1) / Cells;
  const auto column = [=] BODY(int layer, int y, int x) {
    if (x < Reach) return;
    const int first = (layer * Cells + Reach) * stride + y * side + x, left = inner - layer * Cells;
    if (left < Cells) {
      for (int i = first; i < first + left * stride; i += stride)
        next[i] = rule(now + i, Column<T>{now + i, stride}, next[i], i);
      return;
    }
    T window[Cells + 2 * Reach], values[Cells];
    UNROLL
    for (int k = 0; k < Cells + 2 * Reach; ++k) window[k] = now[first + (k - Reach) * stride];
    UNROLL
    for (int k = 0; k < Cells; ++k) {
      const int i = first + k * stride;
      values[k] = rule(now + i, Column<T>{window + k + Reach, 1}, next[i], i);
    }
    UNROLL
    for (int k = 0; k < Cells; ++k) next[first + k * stride] = values[k];
  };
  const auto plane = [=] BODY(int layer, int x) { column(layer, 0, x); };
  const auto box = [=] BODY(int layer, int y, int x) { column(layer, y + Reach, x); };
  if constexpr (Dim == 2) each(layers, side - Reach, plane);
  if constexpr (Dim == 3) each_in_bands(layers, inner, side - Reach, box);
  field.swap();
}

template <int Dim, int Reach, class T, class Rule>
Outcome leapfrog(int side, Rule rule) {
  const auto form = [&](auto step) {
    Arrays arrays;
    Field<T> field(arrays, Dim == 2 ? side * side : side * side * side);
    return stepped(field, [&] { step(field, side, rule); });
  };
#ifdef __CUDACC__
  return fastest({form(leap<Dim, Reach, T, Rule>), form(leap_in_columns<Dim, Reach, 4, T, Rule>),
                  form(leap_in_columns<Dim, Reach, 8, T, Rule>)});
#else
  return form(leap<Dim, Reach, T, Rule>);
#endif
}

template <class T>
Outcome wave(Sizes sizes) {
  const T courant = 0.25;
  return leapfrog<2, 1, T>(sizes[0], [=] BODY(const T* u, Column<T> column, T previous, int) {
    return std::fma(courant, column.pair(1) + (u[-1] + u[1]), std::fma(*column.centre, 2 - 4 * courant, -previous));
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
#ifdef __CUDACC__
  const auto step = [=] {
    each(side - 1, side - 1, magnetic);
    each(side - 2, side - 2, electric);
  };
#else
  // One pass: a row's electric field follows its magnetic one. The magnetic field of a thread's last row goes first,
  // since the next thread reads it, and changes what it is made from.
  const auto along = [](auto body, int y, int width) {
#pragma omp simd
    for (int x = 0; x < width; ++x) body(y, x);
  };
  const auto step = [=] {
    each_range(side - 1, cells, [=](int begin, int end) {
      if (begin < end) along(magnetic, end - 1, side - 1);
#pragma omp barrier
      for (int y = begin; y < end; ++y) {
        if (y < end - 1) along(magnetic, y, side - 1);
        if (y > 0) along(electric, y - 1, side - 2);
      }
    });
  };
#endif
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
  return leapfrog<3, 4, T>(side, [=] BODY(const T* u, Column<T> column, T previous, int i) {
    const auto ring = [&](int reach) {
      return column.pair(reach) + (u[-reach * side] + u[reach * side]) + (u[-reach] + u[reach]);
    };
    T laplacian = std::fma(ring(1), T(8.0 / 5), T(-205.0 / 24) * *column.centre);
    laplacian = std::fma(ring(2), T(-1.0 / 5), laplacian);
    laplacian = std::fma(ring(3), T(8.0 / 315), laplacian);
    laplacian = std::fma(ring(4), T(-1.0 / 560), laplacian);
    return std::fma(courant[i], laplacian, std::fma(*column.centre, T(2), -previous));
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
