#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

#ifdef __linux__
#include <sys/resource.h>
#include <sys/sysinfo.h>
#endif

#include <streamlib/core/box.hpp>

// What this process may use of its machine. Linux grants more memory than that, and kills the process that touches it.

namespace streamlib::detail {

/// Reads the numbers that a file begins with, and returns whether they were there and positive.
STREAMLIB_COLD inline bool read_limit(const Text& path, long long& first, long long* second = nullptr) {
  std::FILE* file = std::fopen(path.string().c_str(), "r");
  if (file == nullptr) return false;
  const bool is_read = std::fscanf(file, "%lld", &first) == 1 && (!second || std::fscanf(file, "%lld", second) == 1);
  std::fclose(file);
  return is_read && first > 0;
}

/// The tightest limits of a process's control groups and of those above them, as Slurm and containers set them.
struct GroupLimits {
  std::int64_t memory = max_count;
  std::int64_t cores = max_count;

  STREAMLIB_COLD explicit GroupLimits(const char* membership = "/proc/self/cgroup",
                                      const char* mount = "/sys/fs/cgroup") {
    std::FILE* file = std::fopen(membership, "r");
    if (file == nullptr) return;
    // A line is `number:controllers:path`. Version 2 names no controllers, and has no folder for them.
    for (char line[4352]; std::fgets(line, sizeof line, file) != nullptr;) {
      std::string_view rest(line);
      rest = rest.substr(0, rest.find('\n')).substr(rest.find(':') + 1);
      const std::string_view controllers = rest.substr(0, rest.find(':'));
      for (std::string_view path = rest.substr(rest.find(':') + 1);; path = path.substr(0, path.rfind('/'))) {
        tighten(Text("$0/$1$2", {mount, controllers, path}));
        if (path.find('/') == std::string_view::npos) break;
      }
    }
    std::fclose(file);
  }

 private:
  STREAMLIB_COLD void tighten(const Text& folder) {
    long long limit = 0, period = 1;
    for (const char* name : {"$0/memory.max", "$0/memory.limit_in_bytes"})
      if (read_limit(Text(name, {folder}), limit)) memory = least(memory, limit);
    if (read_limit(Text("$0/cpu.max", {folder}), limit, &period) ||
        (read_limit(Text("$0/cpu.cfs_quota_us", {folder}), limit) &&
         read_limit(Text("$0/cpu.cfs_period_us", {folder}), period)))
      cores = least(cores, divide_up(limit, period));
  }
};

STREAMLIB_COLD inline std::int64_t host_memory() {
  std::int64_t bytes = GroupLimits().memory;
#ifdef __linux__
  if (struct sysinfo machine{}; sysinfo(&machine) == 0)
    bytes = least(bytes, static_cast<std::int64_t>(machine.totalram + machine.totalswap) * machine.mem_unit);
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur < static_cast<rlim_t>(bytes))
    bytes = static_cast<std::int64_t>(cap.rlim_cur);
#endif
  return bytes;
}

}  // namespace streamlib::detail
