// An action as a line that is nearly C++.
#pragma once
#include "action.hpp"

namespace sequences {

inline std::string describe(const Numbers& numbers) {
  std::string text;
  for (const int number : numbers) text += (text.empty() ? "" : ", ") + std::to_string(number);
  return "(" + text + ")";
}

inline std::string describe(const Block& block) {
  return "DomainOfExecution" + describe(block.shape) + ".with_offset" + describe(block.begin);
}

inline std::string describe(const Operand& operand) {
  constexpr const char* calls[]{".view", ".slice", ".reshaped", ".resampled"};
  std::string text = "s" + std::to_string(operand.slot);
  for (const Cut& cut : operand.cuts) {
    text += calls[cut.kind];
    text += cut.kind == Cut::view ? "(" + describe(Block{cut.begin, cut.numbers}) + ")" : describe(cut.numbers);
  }
  return text;
}

inline std::string describe(const Launch& launch, const char* call) {
  std::string text = launch.kernel + call + (launch.domain ? describe(*launch.domain) + ", " : "");
  for (const Operand& operand : launch.operands) text += describe(operand) + ", ";
  return text + std::to_string(launch.number) + ")";
}

inline std::string describe(const Action& action) {
  const std::string to = describe(action.to), from = describe(action.from), numbers = describe(action.numbers);
  const std::string stream = action.has_structs ? "structs" : "numbers";
  switch (action.verb) {
    case Verb::create:
      return to + " = random_" + stream + numbers;
    case Verb::zeros:
      return to + " = zero_" + stream + numbers;
    case Verb::clone:
      return to + " = " + from + ".clone()";
    case Verb::keep_view:
      return to + " = View(" + from + ")";
    case Verb::move:
      return to + " = std::move(" + from + ")";
    case Verb::swap:
      return "std::swap(" + to + ", " + from + ")";
    case Verb::destroy:
      return "destroy(" + to + ")";
    case Verb::clear:
      return to + ".clear()";
    case Verb::fill:
      return to + ".fill(" + std::to_string(action.cells[0]) + ")";
    case Verb::copy:
      return "copy(" + from + ", " + to + ")";
    case Verb::copy_from:
      return to + ".copy_from(random)";
    case Verb::launch:
      return describe(action.launches[0], "(");
    case Verb::iterate: {
      std::string text = "iterate(Steps" + numbers;
      for (const Launch& launch : action.launches) text += ", " + describe(launch, ".bind(");
      return text + ")";
    }
    case Verb::to_vector:
      return from + ".to_vector()";
    case Verb::copy_to:
      return from + ".copy_to(host)";
    case Verb::at:
      return from + ".at" + numbers;
    case Verb::sum:
      return "reduce(" + from + ", Sum{})";
    case Verb::finish:
      break;
  }
  return "device.finish()";
}

}  // namespace sequences
