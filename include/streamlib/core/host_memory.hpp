#pragma once

#include <cstdint>
#include <cstdio>

#ifdef __linux__
#include <sys/resource.h>
#include <unistd.h>
#endif

#include <streamlib/core/box.hpp>

namespace streamlib::detail {

/// The most memory that this process may use. Linux grants more than that, and kills the process that touches it.
STREAMLIB_COLD inline std::int64_t host_memory() {
  std::int64_t bytes = max_count;
#ifdef __linux__
  bytes = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur < static_cast<rlim_t>(bytes))
    bytes = static_cast<std::int64_t>(cap.rlim_cur);
  // A container's limit, under either version of control groups.
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    std::FILE* file = std::fopen(path, "re");
    if (file == nullptr) continue;
    if (long long cap = 0; std::fscanf(file, "%lld", &cap) == 1) bytes = least(bytes, cap);
    std::fclose(file);
  }
#endif
  return bytes;
}

}  // namespace streamlib::detail
