// The program of with_streamlib.cpp in Boost.Compute, with only the headers that it needs.
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/fill.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/core.hpp>
#include <cstdio>
#include <vector>
namespace compute = boost::compute;

constexpr const char* source = R"(
kernel void heat(global const float* u, global float* next, float r) {
  const int i = get_global_id(1) * 256 + get_global_id(0);
  next[i] = u[i] + r * (u[i - 256] + u[i + 256] + u[i - 1] + u[i + 1] - 4 * u[i]);
})";

int main() {
  compute::command_queue& queue = compute::system::default_queue();
  compute::vector<float> u(256 * 256, 0.F, queue);
  compute::fill(u.begin(), u.begin() + 256, 100.F, queue);
  compute::vector<float> next(u);

  compute::kernel heat = compute::program::build_with_source(source, queue.get_context()).create_kernel("heat");
  const std::size_t offset[] = {1, 1}, size[] = {254, 254};
  for (int step = 0; step < 100; ++step) {
    heat.set_args(u.get_buffer(), next.get_buffer(), 0.2F);
    queue.enqueue_nd_range_kernel(heat, 2, offset, size, nullptr);
    u.swap(next);
  }
  std::vector<float> result(u.size());
  compute::copy(u.begin(), u.end(), result.begin(), queue);
  std::printf("%.2f\n", result[5 * 256 + 128]);
}
