// A layer between a program and its OpenCL driver: link it first, or name it in LD_PRELOAD.
//   MOCK_CARD=NAME     every device claims to be a card of cards.hpp, and refuses what that card would
//   MOCK_SOURCES=DIR   each program built from source is saved there, with its options on the first line
#pragma once
#include <cstdint>
#include <string>

namespace mock {

struct Counts {
  long calls = 0;  ///< That can be made to fail.
  long builds_from_source = 0, launches = 0, flushes = 0;
  long buffers = 0, other_objects = 0;  ///< Made and not yet released.
  long most_queued = 0;                 ///< Launches that were not yet known to be done.
};
Counts& counts();

/// Holds devices that are looked at from now on to a card's limits. An empty name ends that.
void pretend(const std::string& card);

/// Makes one call fail with this status: the next but `skipped`, of those whose name starts with `prefix`.
void fail(long skipped, int status, const std::string& prefix = "cl");

/// The name of the call that was made to fail, if it has come. No more will.
std::string disarm();

}  // namespace mock
