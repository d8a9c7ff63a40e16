#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <streamlib/core/backend.hpp>

namespace streamlib {

/// Where streams live and kernels run.
class Device {
 public:
  explicit Device(detail::Backend& backend) : backend_(&backend) {}

  /// The built-in back end: SIMD code on the host's threads.
  static Device cpu();
  /// GPUs, best first; then `cpu()`; then other OpenCL devices.
  static std::vector<Device> all();
  /// The best device that matches `cpu`, `gpu`, `opencl`, or part of a name in any case. Throws if none does.
  static Device find(std::string_view description);

  const std::string& name() const { return backend_->name; }
  const std::string& vendor() const { return backend_->vendor; }
  bool is_gpu() const { return backend_->limits.is_gpu; }

  /// Whether `+ - * / sqrt fma` give the same bits here as everywhere else.
  bool is_exact() const { return backend_->limits.is_exact; }

  /// Waits for all work queued so far, and throws a fault that it had.
  void finish() const;

  detail::Backend& backend() const { return *backend_; }
  friend bool operator==(const Device&, const Device&) = default;

 private:
  detail::Backend* backend_;
};

void set_default_device(Device device);

/// The one last set, else the one that STREAMLIB_DEVICE names, else the best GPU, else the CPU.
Device default_device();

}  // namespace streamlib
