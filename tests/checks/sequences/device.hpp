// The library's side of a sequence, behind plain declarations, so that the other side cannot lean on it.
#pragma once
#include <functional>

#include "action.hpp"

namespace sequences {

/// Runs actions on the default device, with variables of its own. Given several, it stops at the first `Error`.
using Runner = std::function<Outcome(const std::vector<Action>&)>;
Runner make_runner();

std::string device_name();
bool is_cpu_back_end();

}  // namespace sequences
