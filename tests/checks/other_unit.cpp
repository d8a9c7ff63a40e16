#include "other_unit.hpp"

namespace {
streamlib::Stream<float> global(1000);
}

const char* other_instruction_set() { return QUOTED(STREAMLIB_ISA); }
streamlib::Stream<float>& other_global() { return global; }
void sharpen_in_other_unit(streamlib::Stream<float>& stream) { streamlib::kernel(Sharpen{})(stream, stream); }
