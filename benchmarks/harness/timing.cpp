#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <vector>

#include "suite.hpp"

namespace bench {
namespace {

constexpr double batch_seconds = 0.005;
constexpr int most_batches = 5;
constexpr double patience_seconds = 0.3;  // No further batch starts after this long.

struct BestTime : benchmark::BenchmarkReporter {
  double best = std::numeric_limits<double>::infinity();

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) best = std::min(best, run.real_accumulated_time / static_cast<double>(run.iterations));
  }
};

}  // namespace

double seconds(const Action& action, const Action& wait) {
  const auto batch = [&](benchmark::State& state) {
    while (state.KeepRunningBatch(state.max_iterations)) {
      for (benchmark::IterationCount call = 0; call < state.max_iterations; ++call) action();
      wait();
    }
  };
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("batch", batch)->UseRealTime()->MinTime(batch_seconds);

  wait();
  BestTime reporter;
  double spent = 0;
  for (int count = 0; count < most_batches && spent < patience_seconds; ++count)
    spent += seconds_once([&] { benchmark::RunSpecifiedBenchmarks(&reporter, "batch"); });
  return reporter.best;
}

double seconds_once(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace bench
