#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include <streamlib/core/target.hpp>

namespace streamlib::detail {

/// A last call to a driver, made while the driver is still whole. Drivers compile and run on threads of their own,
/// which crash if static objects are destroyed under them, and exit handlers come too late for that. Only the
/// destructors of the main thread's thread-local objects come before all of those.
class ExitTask {
 public:
  /// From here on nothing of a driver's may be released.
  static bool is_exiting() { return is_exiting_; }

  /// Call this after using a driver, so that the tasks also come before the end of its thread-local objects.
  static void note_driver_use() {
    if (is_main_thread_) guard<1>();
  }

  /// For static initialisation, which a library that is loaded later may do on any thread.
  static bool note_start() {
#ifdef __linux__
    if (syscall(SYS_gettid) != getpid()) return false;
#endif
    guard<0>();
    return is_main_thread_ = true;
  }

 protected:
  ~ExitTask() = default;

  /// It may be run several times.
  virtual void run_at_exit() noexcept = 0;

  /// Call this once. The task must never be destroyed.
  STREAMLIB_COLD void enlist() {
    process_ = getpid();
    next_ = first_;
    while (!first_.compare_exchange_weak(next_, this)) {
    }
    std::atexit(run_all);  // For an exit from another thread, and for what static destructors queue.
  }

  /// From a task: turns an exit status of 0 into a failure.
  STREAMLIB_COLD static void fail_exit() {
#ifdef __GLIBC__  // There a second exit goes on with the handlers that are left, so no destructor is skipped.
    on_exit([](int status, void*) { status == 0 ? std::exit(EXIT_FAILURE) : void(); }, nullptr);
#else
    std::atexit([] { std::fflush(nullptr), std::_Exit(EXIT_FAILURE); });
#endif
  }

 private:
  template <int>
  static void guard() {
    static thread_local const struct Guard {
      ~Guard() { run_all(); }
    } guard;
  }

  /// The child of a fork has none of the driver's threads, and would wait for ever.
  STREAMLIB_COLD static void run_all() {
    is_exiting_ = true;
    for (ExitTask* task = first_; task != nullptr; task = task->next_)
      if (task->process_ == getpid()) task->run_at_exit();
  }

  static inline constinit std::atomic<ExitTask*> first_ = nullptr;
  static inline constinit std::atomic<bool> is_exiting_ = false;
  static inline constinit thread_local bool is_main_thread_ = false;

  ExitTask* next_ = nullptr;
  pid_t process_ = 0;
};

inline const bool runs_exit_tasks = ExitTask::note_start();

}  // namespace streamlib::detail
