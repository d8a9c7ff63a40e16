// Boost.Compute's algorithms and raw OpenCL calls, on Boost.Compute's default device: the first GPU, if there is one.
#define CL_TARGET_OPENCL_VERSION 120

#include <algorithm>
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/fill.hpp>
#include <boost/compute/algorithm/gather.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/iterator/strided_iterator.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/compute/utility/program_cache.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/problem.hpp"
#include "harness/suite.hpp"

namespace bench {
namespace {

namespace compute = boost::compute;
using compute::lambda::_1;
using compute::lambda::_2;

constexpr const char* source = R"(
#pragma OPENCL FP_CONTRACT OFF
kernel void make_noise(global T* values, uint seed, double low, double step) {
  uint bits = ((uint)get_global_id(0) + seed * 0x632BE5ABu) * 0x9E3779B1u;
  bits = (bits ^ (bits >> 15)) * 0x85EBCA6Bu;
  values[get_global_id(0)] = (T)(low + (((bits ^ (bits >> 13)) * 0xC2B2AE35u) >> 8) * step);
}
kernel void sum_residues(global const T* values, int count, global double* sums) {
  double sum = 0;
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) sum += values[i];
  sums[get_global_id(0)] = sum;
}
kernel void triad(global const T* a, global const T* b, T s, global T* sum) {
  sum[get_global_id(0)] = a[get_global_id(0)] + s * b[get_global_id(0)];
})";

compute::command_queue& queue() { return compute::system::default_queue(); }
void wait() { queue().finish(); }

template <class T, class... Arguments>
compute::kernel prepare(const char* name, const Arguments&... arguments) {
  const auto context = queue().get_context();
  const std::string options = std::string("-DT=") + compute::type_name<T>();
  auto kernel = compute::program_cache::get_global_cache(context)
                    ->get_or_build("peers", options, source, context)
                    .create_kernel(name);
  kernel.set_args(arguments...);
  return kernel;
}

template <class T>
compute::vector<T> noise(Noise recipe, int count) {
  compute::vector<T> values(count);
  queue().enqueue_1d_range_kernel(prepare<T>("make_noise", values.get_buffer(), recipe.seed, recipe.low, recipe.step()),
                                  0, count, 0);
  return values;
}

template <class T>
std::vector<T> to_host(const compute::vector<T>& values) {
  std::vector<T> result(values.size());
  compute::copy(values.begin(), values.end(), result.begin(), queue());
  return result;
}

template <class T>
Fingerprint fingerprint(const compute::vector<T>& values) {
  const int count = static_cast<int>(values.size());
  const compute::vector<double> sums(std::min(count, fingerprint_size));
  queue().enqueue_1d_range_kernel(prepare<T>("sum_residues", values.get_buffer(), count, sums.get_buffer()), 0,
                                  sums.size(), 0);
  return to_host(sums);
}

template <class T>
Outcome outcome(const Action& action, const compute::vector<T>& result) {
  action();
  return {fingerprint(result), seconds(action, wait)};
}

template <class T>
Outcome triad(Sizes sizes) {
  const Noise first{1, 0, std::is_integral_v<T> ? 30.0 : 1.0}, second{2, 0, first.high};
  const auto a = noise<T>(first, sizes[0]), b = noise<T>(second, sizes[0]);
  compute::vector<T> sum(sizes[0]);
  using Scale = std::conditional_t<std::is_integral_v<T>, int, T>;
  return outcome([&] { compute::transform(a.begin(), a.end(), b.begin(), sum.begin(), _1 + Scale(3) * _2, queue()); },
                 sum);
}

/// The arguments are set once, so this is the least that a launch can cost.
template <class T>
Outcome raw_triad(Sizes sizes) {
  const auto a = noise<T>({1}, sizes[0]), b = noise<T>({2}, sizes[0]);
  const compute::vector<T> sum(sizes[0]);
  const auto kernel = prepare<T>("triad", a.get_buffer(), b.get_buffer(), T(3), sum.get_buffer());
  const std::size_t count = sizes[0];
  cl_command_queue raw_queue = queue().get();
  return outcome(
      [&] { clEnqueueNDRangeKernel(raw_queue, kernel.get(), 1, nullptr, &count, &count, 0, nullptr, nullptr); }, sum);
}

Outcome first_launch(Sizes sizes) {
  const auto from = noise<float>({}, sizes[0]);
  compute::vector<float> to(sizes[0]);
  wait();
  const double time = seconds_once([&] {
    compute::transform(from.begin(), from.end(), to.begin(), _1 * _1 + 7.0F, queue());
    wait();
  });
  return {fingerprint(to), time};
}

Outcome copy(Sizes sizes) {
  const auto from = noise<float>({}, sizes[0]);
  compute::vector<float> to(sizes[0]);
  return outcome([&] { compute::copy(from.begin(), from.end(), to.begin(), queue()); }, to);
}

Outcome fill(Sizes sizes) {
  compute::vector<float> values(sizes[0]);
  return outcome([&] { compute::fill(values.begin(), values.end(), 1.5F, queue()); }, values);
}

Outcome make(Sizes sizes) {
  const auto make_one = [&] { return compute::vector<float>(sizes[0], 0.0F, queue()); };
  Fingerprint result = fingerprint(make_one());
  result.push_back(sizes[0]);
  return {result, seconds([&] { make_one(); }, wait)};
}

Outcome at(Sizes sizes) {
  const auto values = noise<float>({}, sizes[0]);
  const auto read = [&] { return (values.begin() + sizes[0] / 2).read(queue()); };
  return {{read()}, seconds(read)};
}

/// Boost.Compute makes this one blocking clEnqueueWriteBuffer.
Outcome upload(Sizes sizes) {
  const std::vector<float> from = to_host(noise<float>({}, sizes[0]));
  compute::vector<float> to(sizes[0]);
  return outcome([&] { compute::copy(from.begin(), from.end(), to.begin(), queue()); }, to);
}

Outcome download(Sizes sizes) {
  const auto from = noise<float>({}, sizes[0]);
  std::vector<float> to = to_host(from);
  const double time = seconds([&] { compute::copy(from.begin(), from.end(), to.begin(), queue()); });
  return {fingerprint(compute::vector<float>(to, queue())), time};
}

Outcome column(Sizes sizes) {
  const auto table = noise<float>({}, 3 * sizes[0]);
  compute::vector<float> to(sizes[0]);
  const auto first = compute::make_strided_iterator(table.begin(), 3);
  return outcome([&] { compute::transform(first, first + sizes[0], to.begin(), 2.0F * _1, queue()); }, to);
}

Outcome gather(Sizes sizes) {
  const auto from = noise<float>({}, sizes[0]);
  const auto places = noise<int>({2, 0, static_cast<double>(sizes[0])}, sizes[0]);
  compute::vector<float> to(sizes[0]);
  return outcome([&] { compute::gather(places.begin(), places.end(), from.begin(), to.begin(), queue()); }, to);
}

const Solvers raw("raw OpenCL", {{"triad, float", raw_triad<float>}, {"triad, double", raw_triad<double>}});

const Solvers all("Boost.Compute", {{"triad, float", triad<float>},
                                    {"triad, double", triad<double>},
                                    {"triad, 8 bits", triad<std::uint8_t>},
                                    {"triad, 16 bits", triad<std::int16_t>},
                                    {"first launch", first_launch},
                                    {"copy", copy},
                                    {"fill", fill},
                                    {"new stream", make},
                                    {"at", at},
                                    {"copy_from", upload},
                                    {"copy_to", download},
                                    {"strided slice", column},
                                    {"random gather", gather}});

}  // namespace
}  // namespace bench
