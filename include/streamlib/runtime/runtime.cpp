// CMake compiles this once for a program, in place of a copy in each of its files.
#include <streamlib/core/macros_off.hpp>

// A precompiled header or a unity build may have brought macros.
#include <streamlib/runtime/runtime.hpp>

namespace streamlib::detail {

template void cpu::run_chunks<false, false, false>(const Program&, const Code&, const Launch&);
template void cpu::run_chunks<false, false, true>(const Program&, const Code&, const Launch&);
template void cpu::run_chunks<false, true, false>(const Program&, const Code&, const Launch&);
template void cpu::run_chunks<false, true, true>(const Program&, const Code&, const Launch&);
template void cpu::run_chunks<true, false, false>(const Program&, const Code&, const Launch&);
template void cpu::run_chunks<true, false, true>(const Program&, const Code&, const Launch&);
template void cpu::run_chunks<true, true, false>(const Program&, const Code&, const Launch&);
template void cpu::run_chunks<true, true, true>(const Program&, const Code&, const Launch&);
template void opencl::collecting_sweep<false>(const Sweep&);
template void opencl::collecting_sweep<true>(const Sweep&);

}  // namespace streamlib::detail

#include <streamlib/core/macros_on.hpp>
