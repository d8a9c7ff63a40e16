#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string>
#include <vector>

#include <streamlib/cpu/host_backend.hpp>
#include <streamlib/host/faults.hpp>
#include <streamlib/plan/device_choice.hpp>

#ifndef STREAMLIB_NO_OPENCL
#include <streamlib/opencl/runtime/driver.hpp>
#endif

namespace streamlib {
namespace detail {

/// A program has OpenCL devices if any of its translation units is built with OpenCL.
using Discovery = void (*)(std::vector<Backend*>&);
inline constinit Discovery discover_devices = nullptr;
#ifndef STREAMLIB_NO_OPENCL
inline const bool has_opencl = (discover_devices = opencl::discover, true);
#endif

inline Backend& host_backend() {
  static Backend* const backend = new cpu::HostBackend;
  return *backend;
}

/// GPUs, best first; then the built-in CPU back end; then other OpenCL devices.
STREAMLIB_COLD inline const std::vector<Backend*>& all_backends() {
  static const std::vector<Backend*>* const backends = [] {
    std::vector<Backend*> found;
    if (discover_devices != nullptr) discover_devices(found);
    auto* ordered = new std::vector<Backend*>{&host_backend()};
    for (Backend* backend : found) {
      auto place = ordered->begin();
      while (place != ordered->end() &&
             ((*place)->is_host ? !backend->limits.is_gpu
                                : merit((*place)->limits, (*place)->vendor) >= merit(backend->limits, backend->vendor)))
        ++place;
      ordered->insert(place, backend);
    }
    return ordered;
  }();
  return *backends;
}

STREAMLIB_COLD inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

inline constinit std::atomic<Backend*> default_backend = nullptr;

}  // namespace detail

/// Where streams live and kernels run.
class Device {
 public:
  explicit Device(detail::Backend& backend) : backend_(&backend) {}

  /// The built-in back end: SIMD code on the host's threads.
  static Device cpu() { return Device(detail::host_backend()); }

  /// GPUs, best first; then `cpu()`; then other OpenCL devices.
  static std::vector<Device> all() {
    std::vector<Device> devices;
    for (detail::Backend* backend : detail::all_backends()) devices.emplace_back(*backend);
    return devices;
  }

  /// The best device that matches `cpu`, `gpu`, `opencl`, or part of a name in any case. Throws if none does.
  STREAMLIB_COLD static Device find(std::string_view description) {
    const std::string wanted = detail::lower_case(description);
    if (wanted == "cpu") return cpu();
    detail::Text names;
    for (detail::Backend* backend : detail::all_backends()) {
      const bool is_named = detail::lower_case(backend->name).find(wanted) != std::string::npos;
      if (wanted == "gpu" ? backend->limits.is_gpu : wanted == "opencl" ? !backend->is_host : is_named)
        return Device(*backend);
      names.item(", ", "\"$0\"", {backend->name});
    }
    detail::fail("no device matches \"$0\". This machine has $1", {description, names});
  }

  const std::string& name() const { return backend_->name; }
  const std::string& vendor() const { return backend_->vendor; }
  bool is_gpu() const { return backend_->limits.is_gpu; }

  /// Whether `+ - * / sqrt fma` give the same bits here as everywhere else.
  bool is_exact() const { return backend_->limits.is_exact; }

  /// Waits for all work queued so far, and throws a fault that it had.
  void finish() const {
    backend_->finish();
    detail::fault_log().throw_any(*backend_);
  }

  detail::Backend& backend() const { return *backend_; }
  friend bool operator==(const Device&, const Device&) = default;

 private:
  detail::Backend* backend_;
};

inline void set_default_device(Device device) { detail::default_backend = &device.backend(); }

/// The one last set, else the one that STREAMLIB_DEVICE names, else the best GPU, else the CPU.
inline Device default_device() {
  detail::Backend* backend = detail::default_backend;
  if (backend != nullptr) return Device(*backend);
  const char* wanted = std::getenv("STREAMLIB_DEVICE");
  detail::default_backend.compare_exchange_strong(backend, &Device::find(wanted != nullptr ? wanted : "").backend());
  return Device(*detail::default_backend);
}

}  // namespace streamlib
