#pragma once

#include <vector>

#include <streamlib/core/activity_log.hpp>
#include <streamlib/core/float_modes.hpp>
#include <streamlib/runtime/storage.hpp>

namespace streamlib::detail {

/// What a launch, a fill or a copy does.
struct Activity {
  Text description;
  std::int64_t bytes = 0;
  std::vector<Storage*> outputs;
};

/// Runs an operation. Under STREAMLIB_TRACE it is timed alone and printed. If the device fails it part of the way,
/// its outputs are marked as half written. Only in those two cases is `describe` called.
STREAMLIB_OUTLINED inline void perform(Backend& backend, FunctionRef<void()> work, FunctionRef<Activity()> describe) {
  const DefaultFloatModes modes;
  const bool is_logged = logs_activity();
  if (is_logged) backend.finish();
  const std::int64_t start = is_logged ? microseconds() : 0;
  const std::uint64_t writes_before = backend.writes_begun();
  const auto spoil_outputs = [&](const char* cause) {
    if (backend.writes_begun() != writes_before)
      for (Storage* output : describe().outputs) fault_log().spoil(output->watches, cause);
  };
  try {
    work();
  } catch (const KernelFault&) {
    throw;  // It has spoilt the outputs already.
  } catch (const std::bad_alloc&) {
    constexpr const char* cause = "cannot allocate host memory";
    spoil_outputs(cause);
    fail(cause);
  } catch (const std::exception& error) {
    spoil_outputs(error.what());
    throw;
  }
  if (!is_logged) return;
  backend.finish();
  const std::int64_t duration = microseconds() - start;
  const Activity activity = describe();
  log_activity(duration, activity.bytes, activity.description);
}

}  // namespace streamlib::detail
