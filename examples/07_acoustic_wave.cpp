// A pulse of sound meets a faster layer while a row of receivers listens.
// Writes acoustic_wave.png, the last pressure field, and acoustic_traces.png, with time running downwards.
#include <cmath>
#include <cstdio>
#include <streamlib/stream.hpp>

#include "picture.hpp"
using namespace streamlib;

constexpr int n = 320, steps = 440, source_y = 130, source_x = n / 2, receiver_y = source_y;
constexpr float slow = 0.35F, fast = 0.6F;  // Cells a step.

constexpr Float ricker_wavelet(Int step) {
  const Float t = (step - 60) / 16.F;
  return (1 - 2 * t * t) * exp(-t * t);
}

constexpr auto advance_wave = kernel([](Index<2> at, Step step, Gather<float, 2, Edge::zero> p, In<float> speed,
                                        Out<float> next, InOut<float> previous, Scatter<float, 2> traces) {
  auto [y, x] = at;
  Float change = speed * speed * (p(y - 1, x) + p(y + 1, x) + p(y, x - 1) + p(y, x + 1) - 4 * p(y, x));
  if (y == source_y && x == source_x) change += ricker_wavelet(step);
  if (y == receiver_y) traces(step, x) = p(y, x);
  next = 2 * p(y, x) - previous + change;
  previous = p(y, x);
});

int main() {
  Stream<float, 2> pressure(n, n), previous(n, n), speed(n, n), traces(steps, n);
  speed.fill(slow);
  speed.view(DomainOfExecution<2>::between({180, 0}, {n, n})).fill(fast);
  iterate(steps, advance_wave, pressure, speed, pressure, previous, traces);

  save_picture("acoustic_wave.png", pressure, -0.3, 0.3, blue_to_red);
  save_picture("acoustic_traces.png", traces, -0.3, 0.3, blue_to_red);

  const auto arrival = [&](int distance) { return double(arg_max(traces.slice(1, source_x + distance)).index); };
  const double measured = 60 / (arrival(80) - arrival(20));
  std::printf("Between two receivers the pulse moved %.3f cells a step; the medium's speed is %.3f\n", measured, slow);
  return std::abs(measured - slow) < 0.01 ? 0 : 1;
}
