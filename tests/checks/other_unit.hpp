// What probe.cpp shares with a translation unit that is built for other SIMD instructions.
#pragma once
#include <streamlib/stream.hpp>

#define QUOTED_EXPANSION(text) #text
#define QUOTED(macro) QUOTED_EXPANSION(macro)

/// Both units make a kernel of this one type.
struct Sharpen {
  constexpr void operator()(streamlib::Index<1> i, streamlib::Gather<float, 1, streamlib::Edge::clamp> u,
                            streamlib::Out<float> next) const {
    next = u[i] * 1.1f - u[i + 1];
  }
};

const char* other_instruction_set();
streamlib::Stream<float>& other_global();
void sharpen_in_other_unit(streamlib::Stream<float>& stream);
