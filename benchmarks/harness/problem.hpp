// What streamlib's side and a peer agree on: the input, and how a result is summed up. Both are made on the device,
// so a row of gigabytes moves almost nothing to the host.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace bench {

/// 24 well-mixed bits, from an `unsigned` or a traced one.
template <class Unsigned>
constexpr Unsigned scramble(Unsigned index, Unsigned seed) {
  const Unsigned first = (index + seed * 0x632BE5ABU) * 0x9E3779B1U;
  const Unsigned second = (first ^ (first >> 15U)) * 0x85EBCA6BU;
  return ((second ^ (second >> 13U)) * 0xC2B2AE35U) >> 8U;
}

/// Element `i` of an input is `low + scramble(i, seed) / 2^24 * (high - low)`, in double, then converted.
struct Noise {
  unsigned seed = 1;
  double low = 0;
  double high = 1;

  [[nodiscard]] constexpr double step() const { return (high - low) / (1 << 24); }
};

/// Sum `j` is over the elements whose position is `j` modulo this prime, so one wrong or misplaced element shows.
inline constexpr int fingerprint_size = 65'521;
using Fingerprint = std::vector<double>;

/// The sizes of a problem. Each problem says what they mean.
using Sizes = std::array<int, 4>;

/// A peer of a stencil gives its result after this many steps, and the time of one.
inline constexpr int steps_checked_by_peers = 2;

struct Outcome {
  Fingerprint result;  ///< after the first run
  double seconds;
};

template <class T>
std::string typed(const std::string& name) {
  return name + (std::is_same_v<T, float> ? ", float" : ", double");
}

using Solver = std::function<Outcome(Sizes)>;

/// The solvers that this build has, by peer and problem.
inline std::map<std::pair<std::string, std::string>, Solver>& solvers() {
  static std::map<std::pair<std::string, std::string>, Solver> all;
  return all;
}

/// A constant of this type enters a peer's solvers.
struct Solvers {
  Solvers(const std::string& peer, std::initializer_list<std::pair<std::string, Solver>> list) {
    for (const auto& [problem, solver] : list) solvers()[{peer, problem}] = solver;
  }
};

}  // namespace bench
