// A kernel calls a gather kernel: unsharp masking, built on a blur that can also be launched by itself.
#include <cstdio>
#include <streamlib/stream.hpp>
#include <vector>
using namespace streamlib;

constexpr auto blur = kernel([](Index<1> i, Gather<float, 1, Edge::clamp> signal, Out<float> blurred) {
  blurred = (signal[i - 1] + 2 * signal[i] + signal[i + 1]) / 4;
});

constexpr auto sharpen = kernel([](Index<1> i, Gather<float, 1, Edge::clamp> signal, Out<float> sharp) {
  Float blurred;
  blur(i, signal, blurred);  // Runs inline, for this instance. A local stands in for the Out.
  sharp = 2 * signal[i] - blurred;
});

int main() {
  Stream<float> signal{0, 0, 0, 16, 16, 16};
  blur(signal, signal);
  sharpen(signal, signal);

  for (const float value : signal.to_vector()) std::printf("%g ", value);
  std::printf("\n");
  return signal.to_vector() == std::vector<float>{0, -1, 3, 13, 17, 16} ? 0 : 1;
}
