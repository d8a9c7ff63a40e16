// CMake compiles this once for a project, in place of a copy in each of its files.
#define STREAMLIB_BUILDS_RUNTIME
#include <streamlib/runtime/runtime.hpp>

namespace streamlib::detail {

const char linked_runtime = 0;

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
