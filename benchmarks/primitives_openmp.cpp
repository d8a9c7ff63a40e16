// OpenMP's reductions, a scan and a compaction that read memory once, and histograms in private bins.
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "peers/plain.hpp"
#include "primitives.hpp"

namespace bench {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr int block = 4096;  // Long enough that folding the lanes at its end costs little.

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

/// The least of each block is found in lanes, and only the block that wins is searched for its place.
void arg_min(const float* x, const float* /*y*/, int count, double* totals) {
  Candidate best{infinity, 0};
#pragma omp parallel for reduction(earliest : best) if (count > worth_threads)
  for (int first = 0; first < count; first += block) {
    const int last = std::min(first + block, count);
    float low = infinity;
#pragma omp simd reduction(min : low)
    for (int i = first; i < last; ++i) low = x[i] < low ? x[i] : low;
    if (low < best.first) best = {low, first};
  }
  *totals = static_cast<double>(std::find(x + best.second, x + count, best.first) - x + 1);
}

void dot_product(const float* x, const float* y, int count, double* totals) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total) if (parallel : count > worth_threads)
  for (int i = 0; i < count; ++i) total += x[i] * y[i];
  *totals = total;
}

/// The blocks add up in double, since in float the squares would be off by more than the check allows.
void moments(const float* x, const float* /*y*/, int count, double* totals) {
  float low = infinity, high = -infinity;
  double total = 0, squares = 0;
#pragma omp parallel for reduction(+ : total, squares) reduction(min : low) \
    reduction(max : high) if (count > worth_threads)
  for (int first = 0; first < count; first += block) {
    const int last = std::min(first + block, count);
    float block_total = 0, block_squares = 0;
#pragma omp simd reduction(+ : block_total, block_squares) reduction(min : low) reduction(max : high)
    for (int i = first; i < last; ++i) {
      const float value = x[i];
      block_total += value, block_squares += value * value;
      low = value < low ? value : low, high = high < value ? value : high;
    }
    total += block_total, squares += block_squares;
  }
  totals[0] = total, totals[1] = squares, totals[2] = low, totals[3] = high;
}

/// Each thread sums `weight(i)` over a piece, and then calls `write(begin, end, before, after)` with the running total
/// at each end of it. Pieces of at most `longest` go in rounds, so that `write` can find its input in cache.
/// Returns the total.
template <class Weight, class Write>
int count_then_write(int count, int longest, Weight weight, Write write) {
  std::vector<int> sums(2 * omp_get_max_threads());  // Rounds take the halves in turn, which saves a barrier.
  int total = 0;
#pragma omp parallel firstprivate(weight, write) if (count > worth_threads)
  {
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const int piece = std::min(longest, (count + threads - 1) / threads);
    int carried = 0;
    for (int round = 0; round * threads * piece < count; ++round) {
      const int begin = std::min((round * threads + thread) * piece, count), end = std::min(begin + piece, count);
      int sum = 0, *posted = &sums[round % 2 * threads];
#pragma omp simd reduction(+ : sum)
      for (int i = begin; i < end; ++i) sum += weight(i);
      posted[thread] = sum;
#pragma omp barrier
      const int before = std::accumulate(posted, posted + thread, carried);
      write(begin, end, before, before + sum);
      carried = std::accumulate(posted, posted + threads, carried);
    }
    if (thread == 0) total = carried;
  }
  return total;
}

/// Rounds save a read of memory and cost barriers, so both ways are timed.
constexpr int cached_piece = 1 << 16;

void scan_in_lanes(const int* x, int* sums, int begin, int end, int total) {
#pragma omp simd reduction(inscan, + : total)
  for (int i = begin; i < end; ++i) {
    total += x[i];
#pragma omp scan inclusive(total)
    sums[i] = total;
  }
}

Outcome scan(Sizes sizes) {
  Arrays arrays;
  const int count = sizes[0], *x = arrays.noise<int>(small_ints, count);
  int* sums = arrays.zeros<int>(count);
  const auto form = [&](const Action& action) { return cleared_outcome(action, sums, count); };
  const auto on_threads = [=](int longest) {
    count_then_write(
        count, longest, [=](int i) { return x[i]; },
        [=](int begin, int end, int before, int /*after*/) { scan_in_lanes(x, sums, begin, end, before); });
  };
  return fastest({form([=] { scan_in_lanes(x, sums, 0, count, 0); }), form([=] { on_threads(count); }),
                  form([=] { on_threads(cached_piece); })});
}

Outcome keep_half(Sizes sizes) {
  Arrays arrays;
  const int count = sizes[0], *x = arrays.noise<int>(small_ints, count);
  int* kept = arrays.zeros<int>(count);
  const auto keeps = [=](int i) { return x[i] < kept_below ? 1 : 0; };
  // Every element is stored, and the next overwrites it unless it is kept. Ending at the last one kept stays clear of
  // the next thread's places.
  const auto write = [=](int begin, int /*end*/, int before, int after) {
    for (long i = begin, place = before; place < after; ++i) {
      const int value = x[i];
      kept[place] = value;
      place += value < kept_below ? 1 : 0;
    }
  };
  const auto form = [&](const auto& select) -> Outcome {
    clear(kept, count * sizeof(int));
    const int size = select();
    const Fingerprint sums = fingerprint(kept, size);
    return {sizes[1] != 0 ? sums : without_order(sums, size), seconds(select)};
  };
  const auto on_one_thread = [=] {
    return static_cast<int>(std::copy_if(x, x + count, kept, [](int value) { return value < kept_below; }) - kept);
  };
  const Outcome whole = form([=] { return count_then_write(count, count, keeps, write); });
  if (count <= worth_threads) return fastest({whole, form(on_one_thread)});
  return fastest({whole, form([=] { return count_then_write(count, cached_piece, keeps, write); })});
}

/// Neighbours go to different copies of the bins, so that in a crowded bin an increment need not wait for the last.
template <int Copies>
void count_privately(const int* x, int count, int* counts, int bins) {
  with_private_bins<Copies>(count, counts, bins, [=](int begin, int end, int* own) {
    int i = begin;
    for (; i + Copies <= end; i += Copies) {
      UNROLL
      for (int copy = 0; copy < Copies; ++copy) ++own[copy * bins + x[i + copy]];
    }
    for (; i < end; ++i) ++own[x[i]];
  });
}

Outcome histogram(Sizes sizes) {
  Arrays arrays;
  const int count = sizes[0], bins = sizes[1], *x = arrays.noise<int>(bin_numbers(sizes), count);
  int* counts = arrays.zeros<int>(bins);
  const auto form = [&](const Action& action) { return cleared_outcome(action, counts, bins); };
  const Outcome one_copy = form([=] { count_privately<1>(x, count, counts, bins); });
  if (bins <= block) return fastest({one_copy, form([=] { count_privately<8>(x, count, counts, bins); })});
  // A copy of many bins for each thread may overflow the cache that holds one shared set.
  const auto add = [=](int i) { fetch_add(counts + x[i], 1); };
  return fastest({one_copy, form([=] { clear(counts, bins * sizeof(int)), each_task(count, add); })});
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
