#include "cuda.hpp"
#include "cuda_memory.hpp"

double bench::cuda_bytes_in_use() {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<double>(total - free);
}
