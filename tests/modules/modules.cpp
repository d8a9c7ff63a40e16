#include <dlfcn.h>

#include "plugin.hpp"
#include "support.hpp"

TEST_CASE("A global stream of a library without OpenCL hides no device") {
  CHECK(early_stream().device() == default_device());
  CHECK(early_stream().at(0) == 7);
#ifndef STREAMLIB_NO_OPENCL
  has_opencl_device();
#endif
}

TEST_CASE("Streams, devices and faults pass between a program and a plugin, even once that is closed") {
  void* const module = dlopen(PLUGIN, RTLD_NOW);
  REQUIRE(module != nullptr);
  const Plugin loaded = *static_cast<const Plugin*>(dlsym(module, "plugin"));
  Stream<int> ours{42}, theirs = loaded.make(6);
  CHECK(loaded.read(ours) == std::vector{42});
  kernel([](InOut<int> a, In<int> b) { a += b; })(ours, theirs);
  loaded.divide(ours, 4);
  CHECK(ours.at(0) == 12);

  const Device before = default_device();
  set_default_device(Device::cpu());
  CHECK(loaded.make(1).device() == Device::cpu());
  set_default_device(before);

  const std::string fault = error_of([&] {
    loaded.divide(theirs, 0);
    dlclose(module);
    default_device().finish();
  });
  CHECK_THAT(fault, ContainsSubstring("plugin.cpp") && ContainsSubstring("by zero"));
  CHECK_THAT(error_of([&] { theirs.at(0); }), ContainsSubstring("by zero"));
}
