// Runs the tests on the device that STREAMLIB_DEVICE names, having made sure that it is of the kind asked for.
#define CATCH_CONFIG_RUNNER
#include <iostream>
#include <string_view>

#include "support.hpp"

namespace {

bool default_device_is(std::string_view wanted) {
  if (wanted == "cpu") return on_cpu_back_end();
  if (wanted == "gpu") return default_device().is_gpu();
  if (wanted == "opencl") return !on_cpu_back_end();
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  std::cerr << "Device: " << default_device().name() << '\n';
  const char* wanted = std::getenv("STREAMLIB_DEVICE");
  if (wanted != nullptr && !default_device_is(wanted)) {
    std::cerr << "That is not what STREAMLIB_DEVICE=" << wanted << " asks for\n";
    return EXIT_FAILURE;
  }
  return Catch::Session().run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
