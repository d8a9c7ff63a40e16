#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include <streamlib/core/activity_log.hpp>
#include <streamlib/core/backend.hpp>
#include <streamlib/core/exit_task.hpp>
#include <streamlib/core/float_modes.hpp>
#include <streamlib/core/forks.hpp>
#include <streamlib/opencl/driver/api.hpp>

namespace streamlib::detail::opencl {

/// A device's context and in-order queue. It bounds the work that waits there, and sees it finished at exit.
class Queue final : ExitTask {
 public:
  static constexpr int batch_size = 256, batch_count = 4;

  /// Without a queue, it makes a context and a queue of its own on first use.
  Queue(cl_device_id device, const std::string& name, cl::CommandQueue queue, cl::Context context)
      : device_(device), name_(name), context_(std::move(context)), queue_(std::move(queue)) {}

  const cl::CommandQueue& handle() { return ready(), queue_; }
  const cl::Context& context() { return ready(), context_; }
  cl_command_queue operator()() { return handle()(); }

  /// Takes the status of a call that queued a command, and has the device start on it. That costs a sixth of a short
  /// launch, so in a run of commands a brief one leaves it to a later one, or to the next wait.
  STREAMLIB_OUTLINED void submit(cl_int status, const char* call, bool is_brief = false) {
    check(status, call, name_);
    is_busy_ = true;
    if (const std::int64_t now = microseconds(); !is_brief || now - flushed_at_ > 100) {
      flushed_at_ = now;
      check_progress(clFlush(queue_()), "clFlush");
    }
    note_driver_use();
    const std::uint64_t count = ++commands_;
    if (count % batch_size == 0) end_batch(count / batch_size % batch_count);
  }

  /// Takes the status of a call that waited for its command. If it failed, the cause may lie in an earlier one.
  void check_blocking(cl_int status, const char* call) {
    if (status != CL_SUCCESS) finish();
    check(status, call, name_);
  }

  /// Waits for the event, if there is one, and drops it.
  STREAMLIB_OUTLINED void await(cl::Event& event) {
    const cl::Event taken = std::move(event);
    if (taken() != nullptr) check_progress(clWaitForEvents(1, &taken()), "clWaitForEvents");
  }

  void finish() { check_progress(clFinish(handle()()), "clFinish"); }

  /// Whether the driver's threads were left behind in a parent process.
  bool is_inherited() const { return fork_depth != fork_depth_; }

 private:
  void ready() {
    if (is_inherited())
      fail("$0 cannot be used in the child of a fork. Fork before the first use of a device, or use Device::cpu()",
           {name_});
    if (!is_ready_) open();
  }

  STREAMLIB_COLD void open() {
    const std::lock_guard lock(mutex_);
    if (!loss_.empty()) throw StillLost(loss_);
    if (is_ready_) return;
    const DefaultFloatModes modes;  // A driver's threads inherit them.
    cl_int status = CL_SUCCESS;
    if (context_() == nullptr) context_ = cl::Context(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status));
    check(status, "clCreateContext", name_);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // In the headers of OpenCL 2, if the user chose those.
    if (queue_() == nullptr) queue_ = cl::CommandQueue(clCreateCommandQueue(context_(), device_, 0, &status));
#pragma GCC diagnostic pop
    check(status, "clCreateCommandQueue", name_);
    enlist();
    is_ready_ = true;
  }

  /// When a flush or a wait fails, nobody can tell which commands ran.
  void check_progress(cl_int status, const char* call) {
    if (status != CL_SUCCESS) lose(status, call);
  }
  STREAMLIB_COLD void lose(cl_int status, const char* call) {
    const std::lock_guard lock(mutex_);
    loss_ = describe_failure(status, call, name_)
                .add(", so queued work may be lost and its streams can no longer be used")
                .string();
    is_ready_ = is_busy_ = false;
    throw Error(loss_);
  }

  /// Waits for the batch that had this slot before.
  STREAMLIB_COLD void end_batch(std::size_t slot) {
    cl::Event marker;
    if (clEnqueueMarkerWithWaitList(queue_(), 0, nullptr, &marker()) != CL_SUCCESS) return finish();
    {
      const std::lock_guard lock(mutex_);
      std::swap(marker(), batch_ends_[slot]());
    }
    await(marker);
  }

  void run_at_exit() noexcept override {
    if (is_busy_.exchange(false)) clFinish(queue_());
  }

  cl_device_id device_;
  const std::string& name_;
  int fork_depth_ = fork_depth;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::mutex mutex_;
  std::atomic<bool> is_ready_ = false, is_busy_ = false;
  std::atomic<std::uint64_t> commands_ = 0;
  std::atomic<std::int64_t> flushed_at_ = 0;
  cl::Event batch_ends_[batch_count];
  std::string loss_;
};

}  // namespace streamlib::detail::opencl
