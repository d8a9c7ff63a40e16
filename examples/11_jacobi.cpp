// Laplace's equation on a square with one hot side, by Jacobi's method, until it stops changing. Writes jacobi.png.
#include <cmath>
#include <cstdio>
#include <streamlib/stream.hpp>

#include "picture.hpp"
using namespace streamlib;

constexpr auto relax = kernel([](Index<2> at, Gather<double, 2> u, Out<double> next, Reduction<double, Max> change) {
  auto [y, x] = at;
  const Double mean = (u(y - 1, x) + u(y + 1, x) + u(y, x - 1) + u(y, x + 1)) / 4;
  next = mean;
  change.combine(abs(mean - u(y, x)));
});

int main() {
  const int n = 49, batch = 500;
  Stream<double, 2> u(n, n);
  u.slice(0, 0).fill(1.0);

  // Under iterate a Reduction is that of the last step, so the host waits only once a batch.
  int steps = 0;
  for (double change = 1; change > 1e-8; steps += batch) iterate(batch, relax, u.domain().shrink(1), u, u, change);

  save_picture("jacobi.png", u, 0, 1);
  const double centre = u.at(n / 2, n / 2);
  std::printf("After %d steps the centre is at %.6f; by symmetry it tends to 1/4\n", steps, centre);
  return std::abs(centre - 0.25) < 1e-5 ? 0 : 1;
}
