// Built without OpenCL, and initialised before anything of the program's.
#include "plugin.hpp"

namespace {
const streamlib::Stream<int> early{7};
}

const streamlib::Stream<int>& early_stream() { return early; }
