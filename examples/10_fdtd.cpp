// Maxwell's equations on a Yee grid, two kernels a step: a pulse passes a glass disc in a metal box. Writes fdtd.png.
#include <cmath>
#include <cstdio>
#include <streamlib/stream.hpp>

#include "picture.hpp"
using namespace streamlib;

constexpr int n = 300;
constexpr float courant = 0.5F;

constexpr auto set_up = kernel([](Index<2> at, Out<float> ez, Out<float> permittivity) {
  const auto squared_distance = [&](int y, int x) {
    return Float((at[0] - y) * (at[0] - y) + (at[1] - x) * (at[1] - x));
  };
  ez = exp(-squared_distance(150, 110) / 40);
  permittivity = squared_distance(150, 190) < 45 * 45 ? 2.5F : 1.F;
});

constexpr auto update_magnetic = kernel([](Index<2> at, Gather<float, 2> ez, InOut<float> hx, InOut<float> hy) {
  auto [y, x] = at;
  hx -= courant * (ez(y + 1, x) - ez(y, x));
  hy += courant * (ez(y, x + 1) - ez(y, x));
});

constexpr auto update_electric =
    kernel([](Index<2> at, Gather<float, 2> hx, Gather<float, 2> hy, In<float> permittivity, InOut<float> ez) {
      auto [y, x] = at;
      ez += courant / permittivity * (hy(y, x) - hy(y, x - 1) - hx(y, x) + hx(y - 1, x));
    });

constexpr auto measure_energy =
    kernel([](In<float> ez, In<float> hx, In<float> hy, In<float> permittivity, Reduction<float, Sum> energy) {
      energy.combine((permittivity * ez * ez + hx * hx + hy * hy) / 2);
    });

int main() {
  Stream<float, 2> ez(n, n), hx(n, n), hy(n, n), permittivity(n, n);
  const auto inside = ez.domain().shrink(1);  // The walls keep ez = 0.
  set_up(inside, ez, permittivity);

  float before = 0, after = 0;
  measure_energy(ez, hx, hy, permittivity, before);
  iterate(280, update_magnetic.bind(ez.domain().shrink({0, 0}, {1, 1}), ez, hx, hy),
          update_electric.bind(inside, hx, hy, permittivity, ez));
  measure_energy(ez, hx, hy, permittivity, after);

  save_picture("fdtd.png", ez, -0.08, 0.08, blue_to_red);
  std::printf("The energy in the box was %.2f and is %.2f\n", before, after);
  return std::abs(after - before) < 0.02F * before ? 0 : 1;
}
