// What is asked of every whole program.
#pragma once

#include <functional>
#include <string>

#include "harness/bench.hpp"

namespace bench {

struct ProgramSizes {
  Sizes gpu, cpu, small;
};

inline void program(Suite& suite, const std::string& name, ProgramSizes sizes, double tolerance,
                    const std::function<void(Row&, const Contest&)>& body) {
  const Sizes chosen = suite.size(on_cpu_back_end() ? sizes.cpu : sizes.gpu, sizes.small);
  suite.row(name, [&](Row& row) { body(row, {name, chosen, {{"CUDA", 0.85}, {"OpenMP", 0.9}}, tolerance}); });
}

}  // namespace bench
