// When an action must throw, and which streams can be read afterwards. This is the only reading of rule 5.
//
// A fault is thrown once, by its launch or by the wait that follows. It spoils every stream that the launch or the
// `iterate` had as an output, and so all that is computed from those. Each read of a spoiled stream throws, until a
// fill, a copy or an `Out` replaces all of it. On the CPU back end, other work on a spoiled stream may throw too.
#pragma once
#include "interpreter.hpp"

namespace sequences {

/// The worst health of what an action reads, and whether one of its outputs may keep elements that are not good.
struct Exposure {
  Health source = Health::good;
  bool keeps_damage = false;

  explicit Exposure(const Expectation& expected) {
    for (const auto& buffer : expected.reads) source = std::max(source, buffer->health);
    for (const auto& write : expected.writes)
      keeps_damage |= write.buffer->health != Health::good && !(write.replaces_all && write.is_plain);
  }
  bool is_clean() const { return source == Health::good && !keeps_damage; }
};

/// What is wrong with an outcome, if anything.
inline std::string find_mistake(const Expectation& expected, const Outcome& outcome, bool is_cpu) {
  const Exposure exposure(expected);
  const std::string got = outcome.error ? "it threw: " + *outcome.error : "it threw nothing";
  if (const std::string words = expected.refusal + expected.fault; !words.empty())
    return got.find(words) != std::string::npos ? "" : "it should throw \"" + words + "\", but " + got;
  if (expected.values && exposure.source == Health::spoiled)
    return outcome.error ? "" : "it read what a fault had spoiled, but " + got;
  if (outcome.error) return !exposure.is_clean() && (is_cpu || expected.values) ? "" : got;
  if (!expected.values || exposure.source != Health::good) return {};

  const Cells& wanted = *expected.values;
  if (outcome.values.size() != wanted.size())
    return "it gave " + std::to_string(outcome.values.size()) + " values, not " + std::to_string(wanted.size());
  const auto [wrong, right] = std::ranges::mismatch(outcome.values, wanted);
  if (right == wanted.end()) return {};
  return "value " + std::to_string(right - wanted.begin()) + " is " + std::to_string(*wrong) + ", not " +
         std::to_string(*right);
}

/// Where the rule leaves the library a choice, a stream's health is unknown, and nothing is asked of its reads.
inline void update_health(const Expectation& expected, const Outcome& outcome) {
  const Exposure exposure(expected);
  std::map<Buffer*, Health> after;
  for (const auto& write : expected.writes) {
    const bool stays_spoiled = write.buffer->health == Health::spoiled && !write.replaces_all;
    const bool is_derived = exposure.source == Health::spoiled && !outcome.error;
    const Health health = !expected.fault.empty() || is_derived || stays_spoiled ? Health::spoiled
                          : exposure.is_clean()                                  ? Health::good
                                                                                 : Health::unknown;
    // Two outputs may be parts of one stream, and replace all of it between them.
    const auto [known, is_new] = after.emplace(write.buffer.get(), health);
    if (!is_new && expected.fault.empty() && !is_derived && health != Health::good) known->second = Health::unknown;
  }
  for (const auto& [buffer, health] : after) buffer->health = health;
}

}  // namespace sequences
