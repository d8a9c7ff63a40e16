// OpenMP's reductions and scan, a loop with `omp atomic`, and the serial std::copy_if.
#include <limits>

#include "peers/plain.hpp"
#include "primitives.hpp"

namespace bench {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr int worth_threads = 1 << 15;

/// `fold(x, y, count, totals)` leaves this many results.
template <auto fold, int results = 1>
Outcome reduction(Sizes sizes) {
  Arrays arrays;
  const int count = sizes[0];
  const float *x = arrays.noise<float>(first_floats, count), *y = arrays.noise<float>(second_floats, count);
  auto* totals = arrays.zeros<double>(results);
  const Outcome all = outcome([&] { fold(x, y, count, totals); }, totals, results);
  return {results == 4 ? per_element(all.result, count) : all.result, all.seconds};
}

void sum(const float* x, const float* /*y*/, int count, double* totals) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total) if (parallel : count > worth_threads)
  for (int i = 0; i < count; ++i) total += x[i];
  *totals = total;
}

void least(const float* x, const float* /*y*/, int count, double* totals) {
  float low = infinity;
#pragma omp parallel for simd reduction(min : low) if (parallel : count > worth_threads)
  for (int i = 0; i < count; ++i) low = x[i] < low ? x[i] : low;
  *totals = low;
}

using Candidate = std::pair<float, int>;
#pragma omp declare reduction(earliest:Candidate : omp_out = std::min(omp_out, omp_in)) initializer(omp_priv = omp_orig)

void arg_min(const float* x, const float* /*y*/, int count, double* totals) {
  Candidate best{infinity, 0};
#pragma omp parallel for reduction(earliest : best) if (count > worth_threads)
  for (int i = 0; i < count; ++i)
    if (x[i] < best.first) best = {x[i], i};
  *totals = best.second + 1;
}

void dot_product(const float* x, const float* y, int count, double* totals) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total) if (parallel : count > worth_threads)
  for (int i = 0; i < count; ++i) total += x[i] * y[i];
  *totals = total;
}

/// The squares add up in double, since in float they would be off by more than the check allows.
void moments(const float* x, const float* /*y*/, int count, double* totals) {
  float total = 0, low = infinity, high = -infinity;
  double squares = 0;
#pragma omp parallel for simd reduction(+ : total, squares) reduction(min : low) \
    reduction(max : high) if (parallel : count > worth_threads)
  for (int i = 0; i < count; ++i) {
    total += x[i], squares += x[i] * x[i];
    low = x[i] < low ? x[i] : low, high = high < x[i] ? x[i] : high;
  }
  totals[0] = total, totals[1] = squares, totals[2] = low, totals[3] = high;
}

void scan_on_threads(const int* x, int* sums, int count) {
  int total = 0;
#pragma omp parallel for simd reduction(inscan, + : total)
  for (int i = 0; i < count; ++i) {
    total += x[i];
#pragma omp scan inclusive(total)
    sums[i] = total;
  }
}

void scan_in_lanes(const int* x, int* sums, int count) {
  int total = 0;
#pragma omp simd reduction(inscan, + : total)
  for (int i = 0; i < count; ++i) {
    total += x[i];
#pragma omp scan inclusive(total)
    sums[i] = total;
  }
}

/// The faster of the two forms.
Outcome scan(Sizes sizes) {
  Arrays arrays;
  const int count = sizes[0], *x = arrays.noise<int>(small_ints, count);
  int* sums = arrays.zeros<int>(count);
  const Outcome threads = outcome([&] { scan_on_threads(x, sums, count); }, sums, count);
  const Outcome lanes = outcome([&] { scan_in_lanes(x, sums, count); }, sums, count);
  return threads.seconds < lanes.seconds ? threads : lanes;
}

Outcome keep_half(Sizes sizes) {
  Arrays arrays;
  const int count = sizes[0], *x = arrays.noise<int>(small_ints, count);
  int *kept = arrays.zeros<int>(count), *end = kept;
  const auto select = [&] { end = std::copy_if(x, x + count, kept, [](int value) { return value < kept_below; }); };
  select();
  const Fingerprint sums = fingerprint(kept, static_cast<int>(end - kept));
  return {sizes[1] != 0 ? sums : without_order(sums, end - kept), seconds(select)};
}

Outcome histogram(Sizes sizes) {
  Arrays arrays;
  const int count = sizes[0], bins = sizes[1], *x = arrays.noise<int>(bin_numbers(sizes), count);
  int* counts = arrays.zeros<int>(bins);
  const auto add = [=](int i) { fetch_add(counts + x[i], 1); };
  return outcome([&] { clear(counts, bins * sizeof(int)), each(count, add); }, counts, bins);
}

const Solvers all("OpenMP", {{"sum", reduction<sum>},
                             {"min", reduction<least>},
                             {"arg-min", reduction<arg_min>},
                             {"dot product", reduction<dot_product>},
                             {"moments", reduction<moments, 4>},
                             {"scan", scan},
                             {"keep half", keep_half},
                             {"histogram", histogram}});

}  // namespace
}  // namespace bench
