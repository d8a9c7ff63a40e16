#pragma once

#include <string_view>
#include <tuple>

#include <streamlib/core/backend.hpp>

namespace streamlib::detail {

constexpr bool is_amd(std::string_view vendor) {
  return vendor.starts_with("Advanced Micro Devices") || vendor.starts_with("AMD");
}

/// The greater is the better device: a GPU, then a discrete one, then AMD's, then the larger.
constexpr auto merit(const DeviceLimits& limits, std::string_view vendor) {
  return std::tuple(limits.is_gpu, !limits.is_integrated, is_amd(vendor), limits.compute_units, limits.memory);
}

}  // namespace streamlib::detail
