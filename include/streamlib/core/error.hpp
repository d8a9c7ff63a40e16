#pragma once

#include <stdexcept>

#include <streamlib/core/text.hpp>

namespace streamlib {

/// The base of everything that the library throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// Throws an Error whose message is a Text pattern.
[[noreturn]] STREAMLIB_COLD inline void fail(const char* pattern, Pieces pieces = {}) {
  throw Error(Text(pattern, pieces).string());
}

/// Where the user wrote a kernel.
struct Site {
  const char* file;
  int line;

  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
};

[[noreturn]] STREAMLIB_COLD inline void fail(Site site, const char* pattern, Pieces pieces = {}) {
  fail("$0:$1: $2", {site.file, site.line, Text(pattern, pieces)});
}

/// For a static_assert that fails only once its template is used.
template <class...>
inline constexpr bool never = false;

}  // namespace detail
}  // namespace streamlib
