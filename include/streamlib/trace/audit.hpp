#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <streamlib/core/function_ref.hpp>
#include <streamlib/core/list.hpp>
#include <streamlib/trace/value.hpp>

// A loop body or a function is traced a few times, whatever its rounds will be, so it must change nothing of its
// caller's but what it was passed. Constant evaluation cannot see a write through `this` or another pointer. So a
// kernel whose bodies may hold one is traced again at run time, where its callers' variables are bytes on the stack.

namespace streamlib::detail {

/// The library's own values are aligned to 4 bytes, so whatever needs more may hold a pointer of the user's.
template <class T>
inline constexpr bool may_hold_pointer = std::is_class_v<T> && alignof(T) >= alignof(void*);

class Audit {
 public:
  /// Runs a whole trace. The tracer, which any body changes, must be older than this call.
  [[gnu::noinline]] void begin(FunctionRef<void()> trace) {
    top_ = static_cast<const char*>(__builtin_frame_address(0));
    below(trace);
    top_ = nullptr;
  }

  /// Runs a body, and returns whether it kept to `outputs` and the bytes of `own`.
  [[gnu::noinline]] bool watch(const List<Value*>& outputs, std::span<const std::byte> own,
                               FunctionRef<void()> body) const {
    // The result goes by way of memory, as a tail call would give up this frame.
    const volatile bool is_clean = compare(static_cast<const char*>(__builtin_frame_address(0)), outputs, own, body);
    return is_clean;
  }

 private:
  [[gnu::noinline]] static void below(FunctionRef<void()> run) { run(); }

  [[gnu::noinline, gnu::no_sanitize_address]] bool compare(const volatile char* bottom, const List<Value*>& outputs,
                                                           std::span<const std::byte> own,
                                                           FunctionRef<void()> body) const {
    const auto address = [](const volatile void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
    List<char> before(static_cast<int>(address(top_) - address(bottom)), 0);
    for (int i = 0; i < before.size; ++i) before.at[i] = bottom[i];
    below(body);
    for (int i = 0; i < before.size; ++i) {
      if (before.at[i] == bottom[i]) continue;
      bool is_allowed = address(bottom + i) - address(own.data()) < own.size();
      for (const Value* output : outputs) is_allowed |= address(bottom + i) - address(output) < sizeof(Value);
      if (!is_allowed) return false;
    }
    return true;
  }

  const char* top_ = nullptr;
};

}  // namespace streamlib::detail
