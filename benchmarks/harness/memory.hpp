// How much of the default device's memory some work takes.
#pragma once

#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "bench.hpp"

#ifdef BENCH_CUDA
#include "peers/cuda_memory.hpp"
#endif

namespace bench {

inline constexpr double mebibyte = 1 << 20;

/// OpenCL does not tell how much is in use, but CUDA does.
inline bool sees_memory() { return on_cpu_back_end() || competes("CUDA"); }

inline double bytes_in_use() {
#ifdef BENCH_CUDA
  if (!on_cpu_back_end()) return cuda_bytes_in_use();
#endif
  double size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// Watches the memory in use for as long as it lives.
class MemoryWatch {
 public:
  /// The most that has been added.
  [[nodiscard]] double bytes() const { return std::max(peak_.load(), bytes_in_use()) - before_; }

 private:
  double before_ = bytes_in_use();
  std::atomic<double> peak_ = before_;
  std::jthread watcher_{[this](const std::stop_token& stop) {
    while (!stop.stop_requested()) peak_ = std::max(peak_.load(), bytes_in_use());
  }};
};

}  // namespace bench
