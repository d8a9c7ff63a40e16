// Two chemicals react and diffuse on a torus, and a maze grows from a few drops. Writes gray_scott.png.
#include <cstdio>
#include <streamlib/stream.hpp>

#include "picture.hpp"
using namespace streamlib;

using Periodic = Gather<float, 2, Edge::wrap>;

constexpr Float laplacian(Periodic f, Int y, Int x) {
  return f(y - 1, x) + f(y + 1, x) + f(y, x - 1) + f(y, x + 1) - 4 * f(y, x);
}

constexpr auto react =
    kernel([](Index<2> at, Periodic u, Periodic v, Out<float> next_u, Out<float> next_v, Float feed, Float kill) {
      auto [y, x] = at;
      const Float reaction = u(y, x) * v(y, x) * v(y, x);
      next_u = u(y, x) + 0.16F * laplacian(u, y, x) - reaction + feed * (1 - u(y, x));
      next_v = v(y, x) + 0.08F * laplacian(v, y, x) + reaction - (feed + kill) * v(y, x);
    });

int main() {
  const int n = 128;
  Stream<float, 2> u(n, n), v(n, n);
  u.fill(1.F);
  for (int drop = 0; drop < 4; ++drop) {
    v.view(DomainOfExecution<2>(6 + drop, 10).with_offset(12 + 31 * drop, (20 + 47 * drop) % 118)).fill(0.4F);
  }
  const float before = reduce(v, Sum{});
  iterate(4000, react, u, v, u, v, 0.037F, 0.06F);
  const float after = reduce(v, Sum{});

  save_picture("gray_scott.png", v, 0, 0.4);
  std::printf("The amount of the second chemical grew from %.0f to %.0f\n", before, after);
  return after > 10 * before && reduce(v, Max{}) < 1 ? 0 : 1;
}
