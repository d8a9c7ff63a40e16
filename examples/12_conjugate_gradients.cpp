// Solves Poisson's equation by conjugate gradients. The dot products stay on the device, as one-element streams that
// later kernels take as values, so the host never waits inside an iteration.
#include <cmath>
#include <cstdio>
#include <streamlib/stream.hpp>
using namespace streamlib;

using Field = Gather<double, 2, Edge::zero>;

constexpr Double minus_laplacian(Field u, Index<2> at) {
  auto [y, x] = at;
  return 4 * u(y, x) - u(y - 1, x) - u(y + 1, x) - u(y, x - 1) - u(y, x + 1);
}

constexpr auto apply = kernel([](Index<2> at, Field p, Out<double> q, Reduction<double> p_dot_q) {
  const Double product = minus_laplacian(p, at);
  q = product;
  p_dot_q.combine(p[at] * product);
});

constexpr auto descend = kernel([](In<double> p, In<double> q, InOut<double> u, InOut<double> r, Double r_dot_r,
                                   Double p_dot_q, Reduction<double> new_r_dot_r) {
  const Double step = p_dot_q > 0 ? r_dot_r / p_dot_q : 0.0;
  u += step * p;
  r -= step * q;
  new_r_dot_r.combine(r * r);
});

constexpr auto turn = kernel([](In<double> r, InOut<double> p, Double new_r_dot_r, Double r_dot_r) {
  p = r + (r_dot_r > 0 ? new_r_dot_r / r_dot_r : 0.0) * p;
});

constexpr auto find_residual = kernel([](Index<2> at, Field u, In<double> source, Reduction<double> r_dot_r) {
  const Double r = source - minus_laplacian(u, at);
  r_dot_r.combine(r * r);
});

int main() {
  constexpr int side = 96;
  Stream<double, 2> source(side, side), u(side, side), q(side, side);
  source.view(DomainOfExecution<2>(8, 8).with_offset(20, 20)).fill(1);
  source.view(DomainOfExecution<2>(8, 8).with_offset(60, 50)).fill(-1);
  Stream<double, 2> r = source.clone(), p = source.clone();
  Stream<double> r_dot_r(1), new_r_dot_r(1), p_dot_q(1);
  find_residual(u, source, r_dot_r);

  int iterations = 0;
  for (; r_dot_r.at(0) > 1e-18 && iterations < 2000; iterations += 50) {  // Only this test waits.
    for (int i = 0; i < 50; ++i) {
      apply(p, q, p_dot_q);
      descend(p, q, u, r, r_dot_r, p_dot_q, new_r_dot_r);
      turn(r, p, new_r_dot_r, r_dot_r);
      std::swap(r_dot_r, new_r_dot_r);
    }
  }

  find_residual(u, source, r_dot_r);
  const double residual = std::sqrt(r_dot_r.at(0));
  const auto [place, peak] = arg_max(u);
  std::printf("%d iterations leave a residual of %.1e; the peak is %.4f, at (%d, %d)\n", iterations, residual, peak,
              static_cast<int>(place / side), static_cast<int>(place % side));
  return residual < 1e-8 ? 0 : 1;
}
