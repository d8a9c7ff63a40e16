#pragma once

#ifndef _WIN32
#include <pthread.h>
#endif

namespace streamlib::detail {

/// How many forks lie between the program's start and this process. A child has none of its parent's threads, and
/// would wait for ever for those of OpenMP or of a driver.
inline constinit int fork_depth = 0;

#ifndef _WIN32
inline const bool counts_forks = pthread_atfork(nullptr, nullptr, [] { ++fork_depth; }) == 0;
#endif

}  // namespace streamlib::detail
