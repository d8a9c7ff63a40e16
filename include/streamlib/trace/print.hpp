#pragma once

#include <string_view>

#include <streamlib/trace/operators.hpp>

namespace streamlib {

/// Writes to standard output, with a value in place of each `{}`. All else in the format is plain text.
template <detail::Operand... A>
constexpr void print(std::string_view format, const A&... values) {
  using namespace detail;
  static_assert(Operands<A...>, "streamlib: print needs at least one traced value, such as the index");
  const Value operands[]{value_as<Promoted<A>>(values)...};
  Tracer* tracer = nullptr;
  for (const Value& operand : operands) tracer = operand.tracer != nullptr ? operand.tracer : tracer;
  if (tracer == nullptr) print_needs_a_traced_value_such_as_the_index();

  List<std::uint64_t> words;  // With 0 for a placeholder.
  std::size_t placeholders = 0;
  for (std::size_t i = 0; i < format.size(); ++i) {
    if (format[i] == '{' && i + 1 < format.size() && format[i + 1] == '}')
      words.push(0), ++placeholders, ++i;
    else if (format[i] != 0)
      words.push(static_cast<unsigned char>(format[i]));
  }
  if (placeholders != sizeof...(A)) tracer->note(Mistake::bad_format);

  const std::uint64_t text = tracer->intern(words);
  for (const Value& operand : operands)
    if (operand.probe != nullptr) tracer->meet(*operand.probe);
  for (const Value& operand : operands)
    tracer->record(
        instruction(Op::print, operand.type, &operand == operands ? Run::begins : Run::continues, 0, 0, text),
        {operand});
}

}  // namespace streamlib
