#pragma once

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include <streamlib/core/backend.hpp>
#include <streamlib/opencl/driver/queue.hpp>

namespace streamlib::detail::opencl {

/// A device's buffers. It keeps some released ones for reuse, which the queue's order makes safe at once.
class BufferPool {
 public:
  BufferPool(const Backend& backend, Queue& queue) : backend_(backend), queue_(queue) {}

  STREAMLIB_OUTLINED cl_mem allocate(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (int i = spare_count_; i-- > 0;)
      if (spares_[i].bytes == bytes) return take_spare(i);
    return create(bytes);
  }

  STREAMLIB_OUTLINED void release(cl_mem buffer, std::size_t bytes) noexcept {
    if (ExitTask::is_exiting() || queue_.is_inherited()) return;
    const std::lock_guard lock(mutex_);
    if (std::erase(handed_out_, buffer) != 0 || bytes > allowance()) return destroy(buffer, bytes);
    trim_spares(allowance() - bytes);
    spares_[spare_count_++] = {buffer, bytes};
    spare_bytes_ += bytes;
  }

  /// For a buffer that the user may still hold when its stream has gone.
  void never_reuse(cl_mem buffer) {
    const std::lock_guard lock(mutex_);
    handed_out_.push_back(buffer);
  }

 private:
  static constexpr int max_spares = 64;

  /// How much memory may be tied up in buffers that no stream has.
  std::size_t allowance() const { return backend_.limits.memory / (backend_.limits.is_integrated ? 64 : 16); }
  bool fits(std::size_t bytes) const { return std::cmp_less_equal(held_bytes_ + bytes, backend_.limits.memory); }

  STREAMLIB_COLD cl_mem create(std::size_t bytes) {
    // AMD's drivers put what does not fit into host memory, without a word.
    if (!fits(bytes)) trim_spares(0);
    if (!fits(bytes))
      fail("cannot allocate $0 bytes: $1 has $2, of which streams hold $3",
           {bytes, backend_.name, backend_.limits.memory, held_bytes_});
    if (lingering_bytes_ > allowance() || !fits(bytes + lingering_bytes_)) settle();
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(queue_.context()(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    if (status != CL_SUCCESS && spare_bytes_ + lingering_bytes_ != 0) {  // Other programs share the device.
      trim_spares(0);
      settle();
      return create(bytes);
    }
    check(status, "clCreateBuffer", backend_.name);
    held_bytes_ += bytes;
    return buffer;
  }

  void settle() {
    queue_.finish();
    lingering_bytes_ = 0;
  }

  void destroy(cl_mem buffer, std::size_t bytes) {
    clReleaseMemObject(buffer);
    held_bytes_ -= bytes;
    lingering_bytes_ += bytes;
  }

  cl_mem take_spare(int index) {
    const Spare spare = spares_[index];
    std::copy(spares_ + index + 1, spares_ + spare_count_, spares_ + index);
    --spare_count_;
    spare_bytes_ -= spare.bytes;
    return spare.buffer;
  }

  /// Destroys the oldest, and leaves a slot free.
  STREAMLIB_OUTLINED void trim_spares(std::size_t bytes_to_keep) {
    while (spare_bytes_ > bytes_to_keep || spare_count_ == max_spares) {
      const std::size_t bytes = spares_[0].bytes;
      destroy(take_spare(0), bytes);
    }
  }

  const Backend& backend_;
  Queue& queue_;
  std::mutex mutex_;
  struct Spare {
    cl_mem buffer;
    std::size_t bytes;
  } spares_[max_spares]{};
  int spare_count_ = 0;
  std::vector<cl_mem> handed_out_;
  std::size_t held_bytes_ = 0, spare_bytes_ = 0;
  std::size_t lingering_bytes_ = 0;  ///< Destroyed, but kept by the driver while queued work may use them.
};

}  // namespace streamlib::detail::opencl
