// The steps of docs/tutorial.md, each with its result checked.
#include <cstdio>
#include <streamlib/npy.hpp>
#include <streamlib/stream.hpp>
#include <vector>
using namespace streamlib;

bool first_kernel() {
  constexpr auto saxpy = kernel([](Float a, In<float> x, InOut<float> y) { y += a * x; });

  Stream<float> x{1, 2, 3, 4};
  Stream<float> y(4);  // zeroed
  saxpy(2.f, x, y);
  std::vector<float> result = y.to_vector();  // 2, 4, 6, 8

  std::printf("%.*s", int(saxpy.opencl_source().size()), saxpy.opencl_source().data());
  return result == std::vector<float>{2, 4, 6, 8};
}

bool branches_and_loops() {
  constexpr auto collatz = kernel([](Index<1> i, Out<int> length) {
    Int n = i + 1, count = 0;
    while_loop([](Int n, Int) { return n != 1; },
               [](Int& n, Int& count) {
                 if (n % 2 == 0) {
                   n /= 2;
                 } else {
                   n = 3 * n + 1;
                 }
                 ++count;
               },
               n, count);
    length = count;
  });

  Stream<int> lengths(1000);
  collatz(lengths);
  const int longest = reduce(lengths, Max{});  // 178

  constexpr auto survey = kernel([](Index<1> i, In<int> length, Scatter<int> bins, Append<int> records) {
    bins[length / 50] += 1;
    if (length > 170) records.push(i + 1);
  });

  Stream<int> bins(4), records;
  survey(lengths, bins, records);  // records: 871, 937

  return longest == 178 && reduce(bins, Sum{}) == 1000 && records.to_vector() == std::vector{871, 937};
}

bool neighbours() {
  constexpr auto smooth = kernel(
      [](Index<1> i, Gather<float, 1, Edge::wrap> u, Out<float> next) { next = (u[i - 1] + 2 * u[i] + u[i + 1]) / 4; });

  Stream<float> ring{16, 0, 0, 0, 0};
  smooth(ring, ring);              // 8, 4, 0, 0, 4
  iterate(2, smooth, ring, ring);  // 5, 3.75, 1.75, 1.75, 3.75

  save_npy("ring.npy", ring);
  return load_npy<float>("ring.npy").to_vector() == std::vector<float>{5, 3.75, 1.75, 1.75, 3.75};
}

bool parts() {
  Stream<int, 2> grid(3, 4);
  grid.slice(0, 2).fill(1);                                         // the last row
  grid.view(DomainOfExecution<2>(2, 2).with_offset(0, 1)).fill(2);  // a 2x2 box

  constexpr auto negate = kernel([](InOut<int> cell) { cell = -cell; });
  negate(grid.domain().shrink(1), grid);  // the interior only

  return grid.to_vector() == std::vector{0, 2, 2, 0, 0, -2, -2, 0, 1, 1, 1, 1};
}

int main() { return first_kernel() && branches_and_loops() && neighbours() && parts() ? 0 : 1; }
