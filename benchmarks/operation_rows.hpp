// The table of operations: each at about 10^2, 10^5 and 10^8 elements, none a round number.
#pragma once

#include <array>
#include <functional>
#include <string>

#include "harness/bench.hpp"

namespace bench {

using Shapes = std::array<Sizes, 3>;

inline constexpr Shapes lines{{{101}, {100'003}, {100'000'007}}};
inline constexpr Shapes planes{{{11, 9}, {317, 315}, {10'007, 9'993}}};

/// Adds a row for each shape. `problem` is the peers' name for it, where that differs from `name`.
inline void operation(Suite& suite, const std::string& name, const Shapes& shapes,
                      const std::function<void(Row&, const Contest&)>& body, const std::string& problem = {}) {
  const std::array<const char*, 3> labels{", 1e2", ", 1e5", ", 1e8"};
  for (int k = 0; k < suite.size(3, 2); ++k) {
    const Contest contest{
        problem.empty() ? name : problem, shapes[k], {{"CUDA", 0.85}, {"OpenMP", 0.9}, {"Boost.Compute", 1}}};
    suite.row(name + labels[k], [&](Row& row) { body(row, contest); });
  }
}

}  // namespace bench
