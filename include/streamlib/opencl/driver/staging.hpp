#pragma once

#include <algorithm>
#include <mutex>

#include <streamlib/core/backend.hpp>
#include <streamlib/opencl/driver/queue.hpp>

namespace streamlib::detail::opencl {

/// Moves large blocks between ordinary memory and a discrete card. The bus runs at full speed only from pinned memory,
/// and a driver copies into that on one thread. Here all threads copy one piece while others cross the bus.
class Staging {
 public:
  static constexpr std::size_t min_bytes = 4 << 20;

  Staging(Backend& backend, Queue& queue) : backend_(backend), queue_(queue) {}

  /// Both return false, having done nothing, if there is no pinned memory to be had.
  STREAMLIB_COLD bool upload(cl_mem buffer, std::size_t offset, const void* from, std::size_t bytes, Backend& host) {
    const std::lock_guard lock(mutex_);
    if (!pin()) return false;
    const std::size_t piece = piece_size(bytes);
    for (std::size_t done = 0; done < bytes; done += piece) {
      const std::size_t slot = next_slot_++ % slot_count, size = std::min(piece, bytes - done);
      queue_.await(in_flight_[slot]);
      host.write(pinned_, slot * slot_size, static_cast<const std::byte*>(from) + done, size);
      queue_.submit(clEnqueueWriteBuffer(queue_(), buffer, CL_FALSE, offset + done, size, pinned_ + slot * slot_size, 0,
                                         nullptr, &in_flight_[slot]()),
                    "clEnqueueWriteBuffer");
      ++backend_.writes_begun();
    }
    return true;
  }

  STREAMLIB_COLD bool download(cl_mem buffer, std::size_t offset, void* to, std::size_t bytes, Backend& host) {
    const std::lock_guard lock(mutex_);
    if (!pin()) return false;
    const std::size_t piece = piece_size(bytes);
    for (std::size_t done = 0, asked = 0; done < bytes; done += piece) {
      for (; asked < bytes && asked < done + slot_count * piece; asked += piece) {
        const std::size_t slot = asked / piece % slot_count;
        queue_.await(in_flight_[slot]);
        queue_.submit(clEnqueueReadBuffer(queue_(), buffer, CL_FALSE, offset + asked, std::min(piece, bytes - asked),
                                          pinned_ + slot * slot_size, 0, nullptr, &in_flight_[slot]()),
                      "clEnqueueReadBuffer");
      }
      const std::size_t slot = done / piece % slot_count;
      queue_.await(in_flight_[slot]);
      host.write(to, done, pinned_ + slot * slot_size, std::min(piece, bytes - done));
    }
    return true;
  }

 private:
  static constexpr std::size_t slot_size = 8 << 20, slot_count = 3;

  /// At least four pieces, so that copying and the bus overlap.
  static std::size_t piece_size(std::size_t bytes) { return std::min(slot_size, (bytes / 4 + 4096) / 4096 * 4096); }

  /// The buffer stays mapped, and serves only as host memory.
  bool pin() {
    if (pinned_ != nullptr) return true;
    cl_int status = CL_SUCCESS;
    owner_ = cl::Buffer(clCreateBuffer(queue_.context()(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                       slot_size * slot_count, nullptr, &status));
    if (status != CL_SUCCESS) return false;
    pinned_ = static_cast<std::byte*>(clEnqueueMapBuffer(queue_(), owner_(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                         slot_size * slot_count, 0, nullptr, nullptr, &status));
    return pinned_ != nullptr;
  }

  Backend& backend_;
  Queue& queue_;
  std::mutex mutex_;
  cl::Buffer owner_;
  std::byte* pinned_ = nullptr;
  cl::Event in_flight_[slot_count];
  std::size_t next_slot_ = 0;
};

}  // namespace streamlib::detail::opencl
