#pragma once

namespace bench {

/// All that is allocated on the GPU, through OpenCL too.
double cuda_bytes_in_use();

}  // namespace bench
