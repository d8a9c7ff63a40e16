#pragma once

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include <streamlib/core/modules.hpp>
#include <streamlib/cpu/host_backend.hpp>
#include <streamlib/host/faults.hpp>
#include <streamlib/plan/device_choice.hpp>

#ifndef STREAMLIB_NO_OPENCL
#include <streamlib/opencl/runtime/driver.hpp>
#endif

namespace streamlib::detail {

/// What a program and all its shared libraries have one of. It is never destroyed.
struct Process {
  cpu::HostBackend host;
  FaultLog faults;
  std::atomic<Backend*> chosen_default = nullptr, found_default = nullptr;

  std::mutex boost_mutex;  ///< Boost.Compute's program cache has no lock of its own.

  std::mutex mutex;  ///< Over the members below.
  std::vector<Backend*> backends{&host};
  bool has_discovered = false;
  std::vector<std::pair<void*, Backend*>> queues;  ///< The OpenCL queues that the user's code knows.
};

extern "C" {
STREAMLIB_OFFERED inline constinit std::atomic<Process*> streamlib_process = nullptr;
#ifndef STREAMLIB_NO_OPENCL
STREAMLIB_OFFERED inline void streamlib_discover(std::vector<Backend*>& found) { opencl::discover(found); }
#endif
}

STREAMLIB_OFFER(STREAMLIB_PROCESS_OFFER, streamlib_process)
#ifndef STREAMLIB_NO_OPENCL
STREAMLIB_OFFER(STREAMLIB_DISCOVERY_OFFER, streamlib_discover)
#endif

STREAMLIB_OFFERED inline const bool is_kept_loaded =
    keep_loaded(find_offer(STREAMLIB_PROCESS_OFFER, &streamlib_process));

/// The module that was loaded first holds it for all.
STREAMLIB_COLD inline Process* find_process() {
  auto& shared = *static_cast<std::atomic<Process*>*>(find_offer(STREAMLIB_PROCESS_OFFER).address);
  if (shared != nullptr) return shared;
  auto made = std::make_unique<Process>();
  if (Process* none = nullptr; shared.compare_exchange_strong(none, made.get())) return made.release();
  return shared;
}

inline Process& process() {
  static Process* const one = find_process();
  return *one;
}

inline Backend& host_backend() { return process().host; }
inline FaultLog& fault_log() { return process().faults; }

/// GPUs, best first; then the built-in CPU back end; then other OpenCL devices. A process has those if any file of any
/// of its modules is built with OpenCL.
STREAMLIB_COLD inline std::vector<Backend*> all_backends() {
  Process& self = process();
  const auto discover =
      reinterpret_cast<void (*)(std::vector<Backend*>&)>(find_offer(STREAMLIB_DISCOVERY_OFFER).address);
  const std::lock_guard lock(self.mutex);
  std::vector<Backend*> found;
  if (discover != nullptr && !std::exchange(self.has_discovered, true)) discover(found);
  for (Backend* backend : found) {
    auto place = self.backends.begin();
    while (place != self.backends.end() &&
           ((*place)->is_host ? !backend->limits.is_gpu
                              : merit((*place)->limits, (*place)->vendor) >= merit(backend->limits, backend->vendor)))
      ++place;
    self.backends.insert(place, backend);
  }
  return self.backends;
}

/// What `make` gives, which takes `count` elements of host memory. If there is no room for them it throws an Error.
template <class T>
auto with_host_room(std::int64_t count, const auto& make) {
  process().host.require_room(count, sizeof(T));
  try {
    return make();
  } catch (const std::bad_alloc&) {
    fail("cannot allocate $0 elements of $1 bytes in host memory", {count, sizeof(T)});
  }
}

template <class T>
std::unique_ptr<T[]> host_array(std::int64_t count) {
  return with_host_room<T>(count, [=] { return std::make_unique_for_overwrite<T[]>(count); });
}

}  // namespace streamlib::detail
