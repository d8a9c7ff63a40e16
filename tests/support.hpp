// What every test file includes: the library, and Catch2 2.13 or 3 under one set of names.
#pragma once
#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <streamlib/runtime/storage.hpp>
#include <streamlib/stream.hpp>
#include <string>

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
#else
#include <catch2/catch.hpp>
inline auto ContainsSubstring(const std::string& part) { return Catch::Matchers::Contains(part); }
#endif

using namespace streamlib;

/// Whether this run's default device is the built-in CPU back end.
inline bool on_cpu_back_end() { return default_device() == Device::cpu(); }

/// Says that a test is about to return for want of a device. CI has every device that tests need, so there it fails.
inline void report_skip(const std::string& reason) {
  if (std::getenv("CI") != nullptr) FAIL("cannot skip in CI: " << reason);
  WARN("skipped: " << reason);
}

/// Whether there is an OpenCL device. If not, the test must return, and this has reported the skip.
inline bool has_opencl_device() {
  if (Device::all().size() == 1) report_skip("there is no OpenCL device");
  return Device::all().size() > 1;
}

/// This run's device if it is an OpenCL one, else the best that is.
inline Device opencl_device() { return on_cpu_back_end() ? Device::find("opencl") : default_device(); }

/// The message of the `Error` that `action` throws. The test fails if it throws none.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  FAIL("no Error was thrown");
  return {};
}

/// The elements that a faulted launch left, which the library refuses to show.
template <class T, int Dim>
std::vector<T> remains_of(const Stream<T, Dim>& stream) {
  detail::fault_log().note_replacement(stream.region().storage->watches);
  return stream.to_vector();
}

/// The element that an index names under an edge rule, or -1. The library's own rule cannot be its judge.
inline int element_named(Edge edge, std::int64_t index, int extent) {
  if (edge == Edge::zero) return index >= 0 && index < extent ? static_cast<int>(index) : -1;
  if (edge == Edge::clamp) return static_cast<int>(std::clamp<std::int64_t>(index, 0, extent - 1));
  std::vector<int> period(extent);
  std::iota(period.begin(), period.end(), 0);
  const int left_out = edge == Edge::reflect ? 1 : 0;
  for (int i = extent - 1 - left_out; i >= left_out && edge != Edge::wrap; --i) period.push_back(i);
  const std::int64_t length = std::ssize(period);
  return period[(index % length + length) % length];
}
