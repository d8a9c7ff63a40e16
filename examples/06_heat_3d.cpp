// Heat spreads from a ring through an insulated cube. Writes heat_3d.png, a cut through the middle.
#include <cmath>
#include <cstdio>
#include <streamlib/stream.hpp>

#include "picture.hpp"
using namespace streamlib;

constexpr int n = 64;

constexpr auto hot_ring = kernel([](Index<3> at, Out<double> u) {
  const Double z = at[0] - n / 2, y = at[1] - n / 2, x = at[2] - n / 2;
  const Double from_ring = sqrt(x * x + y * y) - 0.28 * n;
  u = from_ring * from_ring + z * z < 22 ? 1 : 0;
});

// Edge::clamp gives a wall the temperature of the cell beside it, so no heat crosses it.
constexpr auto conduct = kernel([](Index<3> at, Gather<double, 3, Edge::clamp> u, Out<double> next, Double r) {
  auto [z, y, x] = at;
  const Double around =
      u(z - 1, y, x) + u(z + 1, y, x) + u(z, y - 1, x) + u(z, y + 1, x) + u(z, y, x - 1) + u(z, y, x + 1);
  next = u(z, y, x) + r * (around - 6 * u(z, y, x));
});

int main() {
  Stream<double, 3> u(n, n, n);
  hot_ring(u);
  const double before = reduce(u, Sum{});
  iterate(45, conduct, u, u, 0.15);
  const double after = reduce(u, Sum{}), peak = reduce(u, Max{});

  save_picture("heat_3d.png", u.slice(0, n / 2), 0, peak);
  std::printf("The peak fell from 1 to %.3f; the total heat was %.6f and is %.6f\n", peak, before, after);
  return peak < 0.9 && std::abs(after - before) < 1e-10 * before ? 0 : 1;
}
