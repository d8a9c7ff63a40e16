#pragma once

#include <cstring>
#include <vector>

#include <streamlib/opencl/emit/names.hpp>
#include <streamlib/plan/launch.hpp>

namespace streamlib::detail::opencl {

/// What the build options of a kernel say about its arguments.
struct Variant {
  int group_size = 1;
  int is_wide = 0;           ///< Coordinates and positions need 64 bits.
  int has_unit_strides = 1;  ///< 2 if the arrays of a sweep also start on multiples of 16 elements.
  int has_aliases = 0;

  STREAMLIB_COLD std::string options() const {
    return Text("-DGROUP=$0 -DWIDE=$1 -DUNIT_STRIDE=$2 -DRESTRICT=$3",
                {group_size, is_wide, has_unit_strides, has_aliases != 0 ? "" : "restrict"})
        .string();
  }
};

/// The bytes of a struct without padding, as the key of a kernel.
template <class Key>
  requires std::has_unique_object_representations_v<Key>
std::string_view as_key(const Key& key) {
  return {reinterpret_cast<const char*>(&key), sizeof key};
}

inline KernelArgument offset_argument(std::int64_t value, const Variant& variant) {
  return {static_cast<std::uint64_t>(value), variant.is_wide != 0 ? 8 : 4};
}

/// The value of any binding but those of the grid.
STREAMLIB_OUTLINED inline KernelArgument bound_argument(const Binding& binding, const Launch& launch,
                                                        const Variant& variant) {
  if (binding.what == Binding::step) return {static_cast<std::uint64_t>(launch.step), 4};
  if (binding.what == Binding::fault_record) return KernelArgument::buffer(launch.fault_record);
  if (binding.what == Binding::fault_tag) return {static_cast<std::uint64_t>(launch.fault_tag), 4};
  const LaunchArgument& argument = launch.arguments[binding.argument];
  const Placement& placement = argument.placement;
  if (binding.what == Binding::buffer) return KernelArgument::buffer(placement.memory);
  if (binding.what == Binding::start) return {static_cast<std::uint64_t>(placement.start), 8};
  if (binding.what == Binding::stride) return offset_argument(placement.strides[binding.detail], variant);
  if (binding.what == Binding::extent) return offset_argument(placement.extents[binding.detail], variant);
  KernelArgument value{0, size_of(binding.type)};
  std::memcpy(&value.bits, static_cast<const std::byte*>(argument.value) + binding.detail, value.size);
  return value;
}

/// AMD's drivers take a global size below 2^32.
constexpr std::int64_t max_groups(int group_size) { return ((std::int64_t{1} << 31) - 1) / group_size; }

}  // namespace streamlib::detail::opencl
