// One side of each assignment changes what the other reads. A compiler must evaluate the right side first, or refuse
// it.
#include <streamlib/stream.hpp>
using namespace streamlib;

constexpr auto assign = kernel([]([[maybe_unused]] Scatter<int, 2> s, In<int> k, [[maybe_unused]] Out<int> out) {
  [[maybe_unused]] LocalArray<int, 4> a;
#if CASE == 0
  a[k++] = k, out = a[1];
#elif CASE == 1
  a[k] = k++, out = a[2];
#elif CASE == 2
  a[k++] += 2 * k, out = a[1];
#elif CASE == 3
  Int constant = 1;
  a[constant++] = constant, out = a[k];
#elif CASE == 4
  s(0, k--) = k + 1;
#else
  s(k, 0) += ++k;
#endif
});
static_assert(!detail::runs_left_side_first, "it compiled");
