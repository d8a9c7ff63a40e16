// The menu of kernels, for the library. plain_kernels.hpp has the same ones in plain C++.
#pragma once
#include <streamlib/stream.hpp>

/// It has padding, and a field that a kernel leaves alone.
struct Tagged {
  unsigned key;
  std::uint16_t tag;
};
STREAMLIB_STRUCT(Tagged, key, tag)

namespace sequences::kernels {

using namespace streamlib;
using U = unsigned;

constexpr auto mix = kernel([](In<U> a, In<U> b, Out<U> c, UInt number) { c = 3 * a + (b >> 1) + number; });
constexpr auto bump = kernel([](In<U> a, InOut<U> b, UInt number) { b = 5 * b + (a ^ number); });
constexpr auto split = kernel([](In<U> a, Out<U> b, Out<U> c, UInt number) { b = a + number, c = ~a; });
constexpr auto scale = kernel([](In<U> a, UInt factor, Out<U> b, UInt number) { b = a * (factor | 1) + number; });
constexpr auto mask = kernel([](In<U> a, Out<U> b, UInt number) {
  if (a % 3 == 0) b = a + number;
});

constexpr auto divide = kernel([](In<U> a, Out<U> b, UInt risk) { b = a / (a % 64 + 1 - risk); });
constexpr auto look_up =
    kernel([](In<U> a, Gather<U> table, Out<U> b, UInt risk) { b = table[a % UInt(table.extent(0)) + risk] + a; });
constexpr auto count = kernel([](In<U> a, Scatter<U> bins, UInt risk) { bins[a % UInt(bins.extent(0)) + risk] += a; });

constexpr auto rotate = kernel([](Index<1> i, In<U> a, Scatter<U, 1, Edge::wrap> b, UInt number) {
  if (i < b.extent(0)) b[i + Int(number)] = a;
});
constexpr auto add_up = kernel([](In<U> a, Reduction<U> total, UInt number) { total.combine(a ^ number); });
constexpr auto residual =
    kernel([](In<U> a, Out<U> b, Reduction<U> total, UInt number) { b = a + number, total.combine(a); });
constexpr auto keep = kernel([](In<U> a, Append<U> kept, UInt number) {
  if (a % 4 == 0) kept.push(a + number);
});

constexpr auto wander =
    kernel([](Index<2> at, In<U> a, Gather<U, 2, Edge::symmetric, Edge::reflect> u, Out<U> b, UInt number) {
      const Int jump = Int(a % 32) - 16;
      b = u(at[0] + jump, at[1] - jump) ^ number;
    });
constexpr auto pull = kernel([](Index<2> at, Step step, Gather<U, 2, Edge::zero> other, InOut<U> own, UInt number) {
  own = 3 * own + other(at[0] + 1, at[1] - 1) + step + number;
});

constexpr auto tag = kernel([](In<U> a, InOut<Tagged> b, UInt number) { b.tag = Val<std::uint16_t>(a + number); });
constexpr auto untag = kernel([](Index<2> at, Gather<Tagged, 2, Edge::clamp> u, Out<U> b, UInt number) {
  const Val<Tagged> next = u(at[0], at[1] + 1);
  b = next.key + next.tag + number;
});

/// It reads two back on each axis, which tells all edges apart; then one ahead on all, and its own element.
template <Edge... edges>
struct Stencil {
  static constexpr int rank = sizeof...(edges);
  constexpr void operator()(Index<rank> at, Gather<U, rank, edges...> u, Out<U> next, UInt number) const {
    UInt sum = number + at[0];
    [&]<int... axis>(std::integer_sequence<int, axis...>) {
      for (int tap = 0; tap < rank + 2; ++tap) sum = 3 * sum + u(at[axis] + (tap == axis ? -2 : tap == rank)...);
    }(std::make_integer_sequence<int, rank>{});
    next = sum;
  }
};

constexpr auto rod = kernel(Stencil<Edge::reflect>{});
constexpr auto plate = kernel(Stencil<Edge::wrap, Edge::clamp>{});
constexpr auto inner_plate = kernel(Stencil<Edge::fault, Edge::fault>{});
constexpr auto block = kernel(Stencil<Edge::symmetric, Edge::zero, Edge::wrap>{});
constexpr auto four = kernel(Stencil<Edge::zero, Edge::reflect, Edge::clamp, Edge::symmetric>{});

}  // namespace sequences::kernels
