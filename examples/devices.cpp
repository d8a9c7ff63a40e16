// Lists the devices that were found, and says which is the default, and why.
#include <cstdio>
#include <cstdlib>
#include <streamlib/stream.hpp>
#include <string>
using namespace streamlib;

std::string reason_for_default() {
  if (const char* wanted = std::getenv("STREAMLIB_DEVICE"); wanted != nullptr && *wanted != 0)
    return std::string("STREAMLIB_DEVICE=") + wanted + " asks for it";
  if (default_device().is_gpu()) return "it is the best GPU: discrete before integrated, then AMD's, then the largest";
  if (Device::all().size() > 1) return "no OpenCL driver offers a GPU; STREAMLIB_DEVICE=opencl takes another device";
#ifdef STREAMLIB_NO_OPENCL
  return "this program was built with STREAMLIB_NO_OPENCL";
#else
  return "no OpenCL driver offers a device; a GPU needs its vendor's (for AMD's, see docs/amd.md)";
#endif
}

int main() try {
  for (const Device& device : Device::all()) {
    const char* kind = device.is_gpu() ? "OpenCL GPU" : device == Device::cpu() ? "built in" : "OpenCL";
    std::printf("%-12s%s%s\n", kind, device.name().c_str(),
                device.is_exact() ? "" : " (float results may differ in the last bit)");
  }
  const std::string reason = reason_for_default();
  std::printf("\nThe default is %s,\nas %s.\n", default_device().name().c_str(), reason.c_str());
} catch (const Error& error) {
  std::fprintf(stderr, "devices: %s\n", error.what());
  return 1;
}
