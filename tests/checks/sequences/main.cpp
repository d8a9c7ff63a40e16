// Random sequences of launches, copies and reads on the default device, against an interpreter.
// Usage: random_sequences [first seed] [count]. With a count of 1 it prints each action before it runs it.
#include <cstdio>
#include <cstdlib>

#include "contract.hpp"
#include "describe.hpp"
#include "device.hpp"
#include "generator.hpp"

using namespace sequences;

namespace {

/// How often each kernel ran, and each kind of error was due.
using Tally = std::map<std::string, int>;

class Trial {
 public:
  Trial(std::uint64_t seed, bool is_verbose, Tally& tally) : seed_(seed), is_verbose_(is_verbose), tally_(tally) {}

  bool passes() {
    Generator generator(seed_, interpreter_);
    bool is_right = run(generator.opening());
    for (int turn = 0; turn < 40 && is_right; ++turn) is_right = run(generator.next());
    return is_right && run(generator.closing());
  }

 private:
  bool run(const Actions& actions) {
    return std::ranges::all_of(actions, [this](const Action& action) { return run(action); });
  }

  bool run(const Action& action) {
    const Expectation expected = interpreter_.run(action);
    Actions attempt{action};
    if (!expected.fault.empty()) attempt.push_back({Verb::finish});
    for (const Action& each : attempt) log(describe(each) + ";");
    const Outcome outcome = runner_(attempt);
    if (outcome.error) log("// threw: " + *outcome.error);

    count(action, expected);
    const std::string mistake = find_mistake(expected, outcome, is_cpu_back_end());
    update_health(expected, outcome);
    if (mistake.empty()) return expected.fault.empty() || run(Action{Verb::finish});  // It is thrown only once.
    std::printf("%sseed %llu: at the last action above, %s\n", log_.c_str(), static_cast<unsigned long long>(seed_),
                mistake.c_str());
    for (int waits = 0; waits < 9; ++waits)
      runner_({{Verb::finish}});  // So that no fault is left for the next sequence.
    return false;
  }

  void log(const std::string& line) {
    if (is_verbose_)
      std::printf("  %s\n", line.c_str()), std::fflush(stdout);
    else
      log_ += "  " + line + "\n";
  }

  void count(const Action& action, const Expectation& expected) {
    const Health source = Exposure(expected).source;
    for (const Launch& launch : action.launches) tally_[launch.kernel] += expected.refusal.empty();
    tally_["actions"] += 1;
    tally_["refusals"] += !expected.refusal.empty();
    tally_["faults"] += !expected.fault.empty();
    tally_["good reads"] += expected.values && source == Health::good;
    tally_["spoiled reads"] += expected.values && source == Health::spoiled;
  }

  std::uint64_t seed_;
  bool is_verbose_;
  Tally& tally_;
  Interpreter interpreter_;
  Runner runner_ = make_runner();
  std::string log_;
};

}  // namespace

int main(int argc, char** argv) {
  const std::uint64_t first = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 0;
  // Nearly all of a driver's time goes into building kernels, so it gets few.
  const int count = argc > 2 ? std::atoi(argv[2]) : is_cpu_back_end() ? 2000 : 8;
  Tally tally;
  for (const auto& [name, kernel] : menu) tally[name] = 0;
  int failures = 0, done = 0;
  while (done < count && failures < 3) failures += !Trial(first + done++, count == 1, tally).passes();

  std::printf("%d sequences on %s: %d wrong\n", done, device_name().c_str(), failures);
  for (const auto& [name, times] : tally) std::printf("  %s: %d\n", name.c_str(), times);
  // The default run must not lose a kernel or a kind of error unseen, when the generator changes.
  const bool has_gap =
      argc == 1 && failures == 0 && std::ranges::any_of(tally, [](const auto& entry) { return entry.second == 0; });
  if (has_gap) std::puts("Something above never happened.");
  return done > 0 && failures == 0 && !has_gap ? EXIT_SUCCESS : EXIT_FAILURE;
}
