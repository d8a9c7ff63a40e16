// As many paths as the build allows, of 150 operations each, must compile: 32 on the plain command line.
#include <bit>
#include <streamlib/stream.hpp>
using namespace streamlib;

constexpr int branches = std::countr_zero(unsigned{STREAMLIB_MAX_PATHS});

constexpr auto branchy = kernel([](In<float> start, Float scale, Out<float> out) {
  Float x = start;
  // The branches come first, which costs most: no two paths share the work that follows.
  for (int branch = 0; branch < branches; ++branch) x = x > branch ? x - scale : x + scale;
  for (int k = branches; k < 75; ++k) x = x * scale + k;
  out = x;
});

void launch(Stream<float>& s) { branchy(s, 0.5F, s); }

// Lowering makes many nodes of a checked gather, and the default limits still leave room for a large window of them.
constexpr auto window = kernel([](In<int> corner, Gather<float, 2> u, Out<float> out) {
  Float sum = 0;
  for (int k = 0; k < 15 * 15; ++k) sum += u(corner + k / 15, corner + k % 15);
  out = sum;
});
static_assert(!window.opencl_source().empty());
