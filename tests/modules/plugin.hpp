// What the plugin and the library offer to modules.cpp.
#pragma once
#include <streamlib/stream.hpp>

struct Plugin {
  std::vector<int> (*read)(const streamlib::Stream<int>&);
  streamlib::Stream<int> (*make)(int value);
  void (*divide)(streamlib::Stream<int>&, int by);
};
extern "C" [[gnu::visibility("default")]] const Plugin plugin;

const streamlib::Stream<int>& early_stream();
