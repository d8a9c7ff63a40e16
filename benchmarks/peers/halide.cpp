// Runs what halide_generator.cpp compiled.
#include <HalideBuffer.h>
#include <halide_stencils.h>

#include <stdexcept>
#include <utility>

#include "plain.hpp"

namespace bench {
namespace {

template <class T, int Dim, int (*Step)(halide_buffer_t*, halide_buffer_t*)>
Outcome solve(Sizes sizes) {
  const int side = sizes[0], cells = Dim == 2 ? side * side : side * side * side;
  const std::vector<int> extents(Dim, side);
  const std::vector<std::pair<int, int>> inside(Dim, {1, side - 2});
  Arrays arrays;
  T *now = arrays.noise<T>({}, cells), *next = arrays.noise<T>({}, cells);
  halide_set_num_threads(omp_get_max_threads());
  const auto step = [&] {
    Halide::Runtime::Buffer<T> from(now, extents), to(next, extents);
    to.crop(inside);
    if (Step(from, to) != 0) throw std::runtime_error("Halide's pipeline failed");
    std::swap(now, next);
  };
  for (int count = 1; count < steps_checked_by_peers; ++count) step();
  Outcome result = outcome(step, now, cells);
  halide_shutdown_thread_pool();  // The next row may ask for fewer threads.
  return result;
}

const Solvers all("Halide", {{"2-D heat, float", solve<float, 2, halide_five_point_float>},
                             {"2-D heat, double", solve<double, 2, halide_five_point_double>},
                             {"2-D 5-point, float", solve<float, 2, halide_five_point_float>},
                             {"2-D 5-point, double", solve<double, 2, halide_five_point_double>},
                             {"2-D 9-point, float", solve<float, 2, halide_nine_point_float>},
                             {"2-D 9-point, double", solve<double, 2, halide_nine_point_double>},
                             {"3-D 7-point, float", solve<float, 3, halide_seven_point_float>},
                             {"3-D 7-point, double", solve<double, 3, halide_seven_point_double>},
                             {"3-D 27-point, float", solve<float, 3, halide_twenty_seven_point_float>},
                             {"3-D 27-point, double", solve<double, 3, halide_twenty_seven_point_double>}});

}  // namespace
}  // namespace bench
