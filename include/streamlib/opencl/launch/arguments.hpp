#pragma once

#include <cstring>
#include <vector>

#include <streamlib/opencl/emit/source.hpp>
#include <streamlib/opencl/launch/backend.hpp>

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

/// The value of a binding that stands for a part of a launch. Otherwise its size is 0.
STREAMLIB_OUTLINED inline KernelArgument bound_argument(const Binding& binding, const Launch& launch,
                                                        const Variant& variant) {
  const auto placement = [&]() -> const Placement& { return launch.arguments[binding.argument].placement; };
  switch (binding.get<Input>()) {
    case Input::input_array:
    case Input::output_array:
      return KernelArgument::buffer(placement().memory);
    case Input::start:
      return {static_cast<std::uint64_t>(placement().start), 8};
    case Input::stride:
      return offset_argument(placement().strides[binding.field], variant);
    case Input::extent:
      return offset_argument(placement().extents[binding.field], variant);
    case Input::step:
      return {static_cast<std::uint64_t>(launch.step), 4};
    case Input::fault:
      return KernelArgument::buffer(launch.fault_record);
    case Input::fault_tag:
      return {static_cast<std::uint64_t>(launch.fault_tag), 4};
    default:
      KernelArgument value{0, binding.is(Input::value) ? size_of(binding.type) : 0};
      if (value.size != 0)
        std::memcpy(&value.bits,
                    static_cast<const std::byte*>(launch.arguments[binding.argument].value) + binding.field,
                    value.size);
      return value;
  }
}

/// AMD's drivers take a global size below 2^32.
constexpr std::int64_t max_groups(int group_size) { return ((std::int64_t{1} << 31) - 1) / group_size; }

}  // namespace streamlib::detail::opencl
