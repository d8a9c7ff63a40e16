#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include <streamlib/host/process.hpp>

namespace streamlib {
namespace detail {

STREAMLIB_COLD inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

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

inline void set_default_device(Device device) { detail::process().chosen_default = &device.backend(); }

/// The one last set, else the one that STREAMLIB_DEVICE names, else the best GPU, else the CPU.
inline Device default_device() {
  detail::Process& process = detail::process();
  if (detail::Backend* chosen = process.chosen_default) return Device(*chosen);
  if (process.found_default == nullptr) {
    const char* wanted = std::getenv("STREAMLIB_DEVICE");
    process.found_default = &Device::find(wanted != nullptr ? wanted : "").backend();
  }
  return Device(*process.found_default);
}

}  // namespace streamlib
