#pragma once

#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <vector>

#include <streamlib/opencl/launch/copy.hpp>
#include <streamlib/opencl/runtime/build.hpp>

namespace streamlib::detail::opencl {

/// An OpenCL device, with one in-order queue.
class Driver final : public OpenclBackend {
 public:
  /// Without a queue, it makes a context and a queue of its own on first use.
  STREAMLIB_COLD explicit Driver(cl_device_id device, cl::CommandQueue queue = {}, cl::Context context = {})
      : device_(device), context_(std::move(context)), queue_(std::move(queue)) {
    name = device_name(device);
    vendor = device_text(device, CL_DEVICE_VENDOR);
    limits = device_limits(device);
  }

  const cl::CommandQueue& queue() { return open(), queue_; }
  const cl::Context& context() { return open(), context_; }

  void* allocate(std::size_t bytes) override {
    const std::lock_guard lock(mutex_);
    for (auto spare = spares_.rbegin(); spare != spares_.rend(); ++spare) {
      if (spare->bytes != bytes) continue;
      void* memory = spare->memory;
      spare_bytes_ -= bytes;
      spares_.erase(std::next(spare).base());
      return memory;
    }
    // AMD's drivers put what does not fit into host memory, without a word.
    if (std::cmp_greater(held_bytes_ + bytes, limits.memory)) trim_spares(0);
    if (std::cmp_greater(held_bytes_ + bytes, limits.memory))
      fail("cannot allocate $0 bytes: $1 has $2, of which streams hold $3", {bytes, name, limits.memory, held_bytes_});
    cl_int status = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(context()(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    check(status, "clCreateBuffer", name);
    held_bytes_ += bytes;
    return memory;
  }

  /// Keeps the buffer for reuse, which the queue's order makes safe at once.
  void release(void* memory, std::size_t bytes) noexcept override {
    const std::lock_guard lock(mutex_);
    spares_.push_back({memory, bytes});
    spare_bytes_ += bytes;
    trim_spares(static_cast<std::size_t>(limits.memory / (limits.is_integrated ? 64 : 16)));
  }

  void write(void* memory, std::size_t offset, const void* from, std::size_t bytes) override {
    check(clEnqueueWriteBuffer(queue()(), buffer(memory), CL_TRUE, offset, bytes, from, 0, nullptr, nullptr),
          "clEnqueueWriteBuffer", name);
  }
  void read(void* memory, std::size_t offset, void* to, std::size_t bytes) override {
    check(clEnqueueReadBuffer(queue()(), buffer(memory), CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
          "clEnqueueReadBuffer", name);
  }

  void copy(Placement from, Placement to, int element_size) override {
    if (from.extents == to.extents) merge_axes(std::array{&from, &to});
    if (from.extents != to.extents || !from.is_dense() || !to.is_dense())
      return strided_copy(*this, from, to, element_size);
    check(clEnqueueCopyBuffer(queue()(), buffer(from.memory), buffer(to.memory), from.start * element_size,
                              to.start * element_size, to.size() * element_size, 0, nullptr, nullptr),
          "clEnqueueCopyBuffer", name);
  }

  void fill(Placement to, const void* element, int element_size) override {
    // OpenCL fills with patterns whose size is a power of two, up to 128. Zeros repeat at any size.
    const int period = std::min(128, element_size & -element_size);
    const auto* bytes = static_cast<const std::byte*>(element);
    if (to.is_dense() && std::memcmp(bytes, bytes + period, element_size - period) == 0)
      return check(clEnqueueFillBuffer(queue()(), buffer(to.memory), element, period, to.start * element_size,
                                       to.size() * element_size, 0, nullptr, nullptr),
                   "clEnqueueFillBuffer", name);
    const Memory one(*this, 1, element_size);
    write(one.handle(), 0, element, element_size);
    copy({one.handle(), 0, to.extents, {}}, to, element_size);
  }

  void finish() override { check(clFinish(queue()()), "clFinish", name); }

  Executable& executable(std::string_view key, FunctionRef<KernelSource()> source) override {
    std::unique_lock lock(mutex_);
    auto found = executables_.find(key);
    if (found == executables_.end()) {
      lock.unlock();  // Other threads go on while this one builds.
      Executable built = build(context()(), device_, source(), name);
      lock.lock();
      found = executables_.emplace(key, std::move(built)).first;
    }
    if (!found->second.refusal.empty()) throw Refused(found->second.refusal);
    return found->second;
  }

  void enqueue(Executable& executable, std::span<const KernelArgument> arguments, std::int64_t groups) override {
    const std::lock_guard lock(mutex_);
    executable.arguments.resize(arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!arguments[i].is_buffer && arguments[i] == executable.arguments[i]) continue;
      check(clSetKernelArg(executable.kernel(), static_cast<cl_uint>(i), arguments[i].size, &arguments[i].bits),
            "clSetKernelArg", name);
      executable.arguments[i] = arguments[i];
    }
    const std::size_t items = groups * executable.group_size;
    check(clEnqueueNDRangeKernel(queue()(), executable.kernel(), 1, nullptr, &items, &executable.group_size, 0, nullptr,
                                 nullptr),
          "clEnqueueNDRangeKernel", name);
  }

 private:
  static_assert(std::endian::native == std::endian::little, "a KernelArgument is passed by its first bytes");

  struct Spare {
    void* memory;
    std::size_t bytes;
  };
  static constexpr std::size_t max_spares = 64;

  static cl_mem buffer(void* memory) { return static_cast<cl_mem>(memory); }

  void open() {
    std::call_once(opened_, [&] {
      if (queue_() != nullptr) return;
      cl_int status = CL_SUCCESS;
      context_ = cl::Context(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status));
      check(status, "clCreateContext", name);
      queue_ = cl::CommandQueue(clCreateCommandQueue(context_(), device_, 0, &status));
      check(status, "clCreateCommandQueue", name);
    });
  }

  void trim_spares(std::size_t bytes_to_keep) {
    while (spare_bytes_ > bytes_to_keep || spares_.size() > max_spares) {
      const auto oldest = spares_.back().bytes > bytes_to_keep ? spares_.end() - 1 : spares_.begin();
      clReleaseMemObject(buffer(oldest->memory));
      spare_bytes_ -= oldest->bytes;
      held_bytes_ -= oldest->bytes;
      spares_.erase(oldest);
    }
  }

  cl_device_id device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::once_flag opened_;
  std::mutex mutex_;
  std::map<std::string, Executable, std::less<>> executables_;
  std::vector<Spare> spares_;
  std::size_t spare_bytes_ = 0, held_bytes_ = 0;
};

/// Adds the usable devices of every platform. With no driver installed there are none.
STREAMLIB_COLD inline void discover(std::vector<Backend*>& found) {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return;
  std::vector<cl_platform_id> platforms(count);
  if (clGetPlatformIDs(count, platforms.data(), nullptr) != CL_SUCCESS) return;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
    std::vector<cl_device_id> devices(count);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) != CL_SUCCESS) continue;
    for (cl_device_id device : devices) {
      const bool is_recent = device_text(device, CL_DEVICE_OPENCL_C_VERSION) >= "OpenCL C 1.2";
      if (is_recent && device_info<cl_bool>(device, CL_DEVICE_AVAILABLE) != 0 &&
          device_info<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != 0)
        found.push_back(new Driver(device));
    }
  }
}

}  // namespace streamlib::detail::opencl
