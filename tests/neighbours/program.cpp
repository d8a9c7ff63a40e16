// A program with a little of everything, for scripts/check-neighbours to build beside other headers and tools.
#ifdef WITH_MACROS
#include <X11/Xlib.h>
#include <X11/Xutil.h>

#include <algorithm>
#include <complex>
// As windows.h has them.
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define near
#define far
#define small char
#endif

#include <streamlib/npy.hpp>
#include <streamlib/opencl.hpp>
#include <streamlib/stream.hpp>

#if defined(WITH_MACROS) && !(defined(Bool) && defined(min))
#error "The program's macros must come back"
#endif

using namespace streamlib;

struct Cell {
  float heat;
  int count;
};
STREAMLIB_STRUCT(Cell, heat, count)

constexpr auto spread = kernel([](Index<2> at, Gather<float, 2, Edge::wrap> u, Out<float> next) {
  const auto [y, x] = at;
  next = (u(y - 1, x) + u(y + 1, x) + u(y, x - 1) + u(y, x + 1)) / 4;
});
constexpr auto collect = kernel([](In<float> heat, Append<Cell> warm, Scatter<int> bins) {
  Int count = 0;
  for_range(0, Int(heat), [=](Int k, Int& count) { count += k; }, count);
  if (heat > 0) warm.push({exp(heat - heat), count});
  bins[0] += 1;
});

int main() {
  Stream<float, 2> u(32, 32);
  u.set({5, 5}, 64);
  iterate(2, spread, u, u);
  Stream<Cell> warm;
  Stream<int> bins(1);
  collect(u, warm, bins);
  return reduce(u, Sum{}) == 64 && warm.size() == 9 && warm.at(4).count == 120 && bins.at(0) == 1024 ? 0 : 1;
}
