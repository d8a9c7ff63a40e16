#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <streamlib/core/function_ref.hpp>
#include <streamlib/core/placement.hpp>

namespace streamlib::detail {

/// What a device can do. Plans are pure functions of this.
struct DeviceLimits {
  bool is_gpu = false;
  bool is_integrated = false;
  bool is_exact = true;  ///< Rounds float division and roots correctly, and keeps subnormals.
  bool has_double = true;
  bool has_wide_atomics = true;
  int compute_units = 1;
  int max_group_size = 1;
  std::int64_t local_memory = 0;
  std::int64_t memory = 0;
  std::int64_t max_allocation = 0;
};

/// One OpenCL C kernel.
struct KernelSource {
  std::string text;
  std::string entry;
  std::string options;
  int group_size;
  bool fast_math = false;
};

/// An argument of an OpenCL kernel: the low `size` bytes of `bits`.
struct KernelArgument {
  std::uint64_t bits;
  int size;
  bool is_buffer = false;

  static KernelArgument buffer(void* memory) { return {reinterpret_cast<std::uintptr_t>(memory), sizeof memory, true}; }
  friend bool operator==(const KernelArgument&, const KernelArgument&) = default;
};

/// The driver cannot run a kernel as it was planned. A smaller plan may work.
class Refused : public Error {
 public:
  using Error::Error;
};

/// The device had failed for good before this use, and an Error has said so.
class StillLost : public Error {
 public:
  using Error::Error;
};

class Executable;

/// A device's memory and its in-order queue. Back ends are never destroyed, since some drivers crash at exit.
class Backend {
 public:
  std::string name;
  std::string vendor;
  DeviceLimits limits;
  bool is_host = false;  ///< The built-in CPU back end, whose memory is the host's.

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory, std::size_t bytes) noexcept = 0;

  /// Both are done with the host's memory when they return.
  virtual void write(void* memory, std::size_t offset, const void* from, std::size_t bytes) = 0;
  virtual void read(void* memory, std::size_t offset, void* to, std::size_t bytes) = 0;

  /// Between arrays that share no element. Where their extents differ it resamples.
  virtual void copy(Placement from, Placement to, int element_size) = 0;
  virtual void fill(Placement to, const void* element, int element_size) = 0;
  virtual void finish() = 0;

  /// Counts the kernels and the transfers that this thread has begun. An operation that fails before the count moves
  /// has left its streams as they were. It is virtual so that every module sees the count of the back end's own.
  virtual std::uint64_t& writes_begun() {
    static constinit thread_local std::uint64_t count = 0;
    return count;
  }

  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

 protected:
  Backend() = default;
  ~Backend() = default;
};

/// A back end that runs OpenCL C.
class OpenclBackend : public Backend {
 public:
  /// The kernel known by `key`, built from `source()` on first use. Throws Refused if the driver will not have it.
  virtual Executable& executable(std::string_view key, FunctionRef<KernelSource()> source) = 0;

  /// Throws Refused, having queued nothing, if a kernel's first launch needs more than the device has. From then on
  /// `executable` refuses that kernel too. A launch that `is_brief` runs for about as long as it takes to queue.
  virtual void enqueue(Executable& executable, std::span<const KernelArgument> arguments, std::int64_t groups,
                       bool is_brief = false) = 0;

  /// As `write` and `read`, but faster for large blocks, which the threads of `host` help to move.
  virtual void upload(void* memory, std::size_t offset, const void* from, std::size_t bytes, Backend& host) = 0;
  virtual void download(void* memory, std::size_t offset, void* to, std::size_t bytes, Backend& host) = 0;

 protected:
  ~OpenclBackend() = default;
};

/// Owns a block of a device's memory. It may go while queued work still uses it.
class Memory {
 public:
  Memory() = default;
  Memory(Backend& backend, std::int64_t count, int element_size) : backend_(&backend) {
    if (count > backend.limits.max_allocation / element_size)
      fail("cannot allocate $0 elements of $1 bytes: $2 allows $3 bytes at once",
           {count, element_size, backend.name, backend.limits.max_allocation});
    bytes_ = static_cast<std::size_t>(most(1, count * element_size));
    handle_ = backend.allocate(bytes_);
  }
  Memory(Memory&& other) noexcept { swap(other); }
  Memory& operator=(Memory other) noexcept { return swap(other), *this; }
  ~Memory() {
    if (backend_ != nullptr) backend_->release(handle_, bytes_);
  }

  /// Memory that stays its owner's.
  static Memory borrowed(void* handle, std::size_t bytes) {
    Memory memory;
    memory.handle_ = handle;
    memory.bytes_ = bytes;
    return memory;
  }

  void swap(Memory& other) noexcept {
    std::swap(backend_, other.backend_);
    std::swap(handle_, other.handle_);
    std::swap(bytes_, other.bytes_);
  }
  void* handle() const { return handle_; }
  std::size_t bytes() const { return bytes_; }

 private:
  Backend* backend_ = nullptr;
  void* handle_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace streamlib::detail
