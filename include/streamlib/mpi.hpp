#pragma once
#include <streamlib/core/macros_off.hpp>

// Streams that are spread over the ranks of an MPI communicator. The caller starts and ends MPI.
#include <streamlib/mpi/iterate.hpp>
#include <streamlib/mpi/npy.hpp>
#include <streamlib/mpi/reduce.hpp>
#include <streamlib/stream.hpp>

#include <streamlib/core/macros_on.hpp>
