// CUB's device-wide algorithms, with their scratch memory allocated beforehand.
#include <thrust/iterator/counting_iterator.h>

#include <cub/cub.cuh>

#include "peers/plain.hpp"
#include "primitives.hpp"

namespace bench {
namespace {

/// `call(scratch, bytes)` as an action.
template <class Call>
Action with_scratch(Arrays& arrays, Call call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  void* scratch = arrays.zeros<double>(static_cast<int>(bytes / 8 + 1));
  return [=]() mutable { check(call(scratch, bytes)); };
}

#define CUB(algorithm, ...) \
  with_scratch(arrays, [=](void* scratch, std::size_t& bytes) { return cub::algorithm(scratch, bytes, __VA_ARGS__); })

template <class T>
T to_host(const T* on_device) {
  T value{};
  check(cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

struct Square {
  __device__ float operator()(float x) const { return x * x; }
};
struct ProductAt {
  const float *x, *y;
  __device__ float operator()(int i) const { return x[i] * y[i]; }
};
struct IsKept {
  __device__ bool operator()(int x) const { return x < kept_below; }
};

/// The inputs and results of a reduction.
struct Floats {
  int count;
  Arrays& arrays;
  const float* x = arrays.noise<float>(first_floats, count);
  float* totals = arrays.zeros<float>(4);
};

Outcome sum(Sizes sizes) {
  Arrays arrays;
  const Floats in{sizes[0], arrays};
  return outcome(CUB(DeviceReduce::Sum, in.x, in.totals, in.count), in.totals, 1);
}

Outcome least(Sizes sizes) {
  Arrays arrays;
  const Floats in{sizes[0], arrays};
  return outcome(CUB(DeviceReduce::Min, in.x, in.totals, in.count), in.totals, 1);
}

Outcome arg_min(Sizes sizes) {
  Arrays arrays;
  const Floats in{sizes[0], arrays};
  auto* place = arrays.zeros<std::int64_t>(1);
  const Action find = CUB(DeviceReduce::ArgMin, in.x, in.totals, place, in.count);
  find();
  return {{static_cast<double>(to_host(place) + 1)}, seconds([&] { find(), to_host(place); })};
}

Outcome dot_product(Sizes sizes) {
  Arrays arrays;
  const Floats in{sizes[0], arrays};
  const ProductAt product{in.x, arrays.noise<float>(second_floats, in.count)};
  return outcome(CUB(DeviceReduce::TransformReduce, thrust::counting_iterator<int>(0), in.totals, in.count,
                     cuda::std::plus<>{}, product, 0.F),
                 in.totals, 1);
}

Outcome moments(Sizes sizes) {
  Arrays arrays;
  const Floats in{sizes[0], arrays};
  const Action calls[]{
      CUB(DeviceReduce::Sum, in.x, in.totals, in.count),
      CUB(DeviceReduce::TransformReduce, in.x, in.totals + 1, in.count, cuda::std::plus<>{}, Square{}, 0.F),
      CUB(DeviceReduce::Min, in.x, in.totals + 2, in.count), CUB(DeviceReduce::Max, in.x, in.totals + 3, in.count)};
  const Outcome all = outcome(
      [&] {
        for (const Action& call : calls) call();
      },
      in.totals, 4);
  return {per_element(all.result, in.count), all.seconds};
}

Outcome scan(Sizes sizes) {
  Arrays arrays;
  const int count = sizes[0], *x = arrays.noise<int>(small_ints, count);
  int* sums = arrays.zeros<int>(count);
  return outcome(CUB(DeviceScan::InclusiveSum, x, sums, count), sums, count);
}

Outcome keep_half(Sizes sizes) {
  Arrays arrays;
  const int count = sizes[0], *x = arrays.noise<int>(small_ints, count);
  int *kept = arrays.zeros<int>(count), *kept_count = arrays.zeros<int>(1);
  const Action select = CUB(DeviceSelect::If, x, kept, kept_count, count, IsKept{});
  select();
  const Fingerprint sums = fingerprint(kept, to_host(kept_count));
  return {sizes[1] != 0 ? sums : without_order(sums, to_host(kept_count)),
          seconds([&] { select(), to_host(kept_count); })};
}

/// CUB gives each block a copy of all bins, so for millions of them plain atomics stand in.
Outcome histogram(Sizes sizes) {
  Arrays arrays;
  const int count = sizes[0], bins = sizes[1], *x = arrays.noise<int>(bin_numbers(sizes), count);
  int* counts = arrays.zeros<int>(bins);
  if (bins <= 256) {
    float* samples = arrays.zeros<float>(count);  // CUB bins floats twice as fast as ints.
    each(count, [=] BODY(int i) { samples[i] = static_cast<float>(x[i]); });
    const auto top = static_cast<float>(bins);
    return outcome(CUB(DeviceHistogram::HistogramEven, samples, counts, bins + 1, 0.F, top, count), counts, bins);
  }
  const auto add = [=] BODY(int i) { atomicAdd(counts + x[i], 1); };
  return outcome([&] { clear(counts, bins * sizeof(int)), each(count, add); }, counts, bins);
}

const Solvers all("CUB", {{"sum", sum},
                          {"min", least},
                          {"arg-min", arg_min},
                          {"dot product", dot_product},
                          {"moments", moments},
                          {"scan", scan},
                          {"keep half", keep_half},
                          {"histogram", histogram}});

}  // namespace
}  // namespace bench
