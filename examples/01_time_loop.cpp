// A time loop on the device: a rod cools for 20,000 steps in one call.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <streamlib/stream.hpp>
#include <vector>
using namespace streamlib;

constexpr auto cool = kernel([](Index<1> i, Gather<double> u, Out<double> next, Double r) {
  next = u[i] + r * (u[i - 1] - 2 * u[i] + u[i + 1]);
});

int main() {
  const int intervals = 100, steps = 20'000;
  const double r = 0.05, angle = std::numbers::pi / intervals;
  std::vector<double> start(intervals + 1);
  for (int i = 1; i < intervals; ++i) start[i] = std::sin(angle * i);

  // The rod is both input and output: each step reads the step before. The ends lie outside the domain, and stay 0.
  Stream<double> rod(start);
  iterate(steps, cool, rod.domain().shrink(1), rod, rod, r);

  const double middle = rod.at(intervals / 2), exact = std::exp(-r * angle * angle * steps);
  std::printf("The middle has cooled from 1 to %.4f; the exact solution is %.4f\n", middle, exact);
  return std::abs(middle - exact) < 1e-4 ? 0 : 1;
}
