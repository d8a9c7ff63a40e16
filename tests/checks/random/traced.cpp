// Random programs through the tracer and the passes at run time, against plain C++.
// Usage: random_traced [first seed] [count]
#include <cstdio>
#include <cstdlib>
#include <streamlib/ir/printer.hpp>

#include "interpreter.hpp"
#include "trial.hpp"

using namespace streamlib::detail;

namespace {

Data interpret(const Program& program, Data data) {
  std::vector<Interpreter::Bytes> arguments;
  const auto pack = [&](const auto& elements) {
    const auto bytes = std::as_bytes(std::span(elements));
    arguments.emplace_back(bytes.begin(), bytes.end());
  };
  std::apply([&](auto&... each) { (pack(each), ...); }, data.all());
  Interpreter interpreter(program, arguments);
  for (int i = 0; i < std::ssize(data.in); ++i) interpreter.run(i);
  auto next = arguments.begin();
  const auto unpack = [&](auto& elements) {
    elements.resize(next->size() / sizeof elements[0]);
    std::ranges::copy(*next++, std::as_writable_bytes(std::span(elements)).begin());
  };
  std::apply([&](auto&... each) { (unpack(each), ...); }, data.all());
  return data;
}

/// What is wrong with the program, or nothing.
std::string judge(const Program& program, const Data& before, const Data& wanted) try {
  if (const int node = first_invalid_node(program); node >= 0) return "node " + std::to_string(node) + " is invalid";
  return first_difference(interpret(program, before), wanted);
} catch (const std::exception& error) {
  return error.what();
}

}  // namespace

int main(int argc, char** argv) {
  const long long first = argc > 1 ? std::atoll(argv[1]) : 0, count = argc > 2 ? std::atoll(argv[2]) : 5000;
  long long failures = 0, too_large = 0, nodes = 0;
  for (long long seed = first; seed < first + count; ++seed) {
    Tracer tracer(STREAMLIB_MAX_PATHS, false);
    Draft draft = trace_kernel(streamlib::RandomKernel{static_cast<std::uint64_t>(seed)}, tracer);
    if (tracer.mistake() == Mistake::too_many_paths) {
      ++too_large;
      continue;
    }
    nodes += draft.nodes.size;
    const Data before(seed, 12), wanted = run_plainly(seed, before);
    const char* stage = "tracing";
    std::string fault = tracer.mistake() != Mistake::none
                            ? "mistake " + std::to_string(static_cast<int>(tracer.mistake()))
                            : judge(view(draft), before, wanted);
    if (fault.empty()) {
      stage = "the passes";
      run_passes(draft);
      fault = judge(view(draft), before, wanted);
    }
    if (fault.empty()) continue;
    ++failures;
    std::printf("seed %lld, after %s: %s\n", seed, stage, fault.c_str());
    if (count == 1) std::puts(listing(view(draft)).string().c_str());
  }
  std::printf("%lld programs of %lld nodes in all: %lld wrong, %lld refused for too many paths\n", count, nodes,
              failures, too_large);
  return failures == 0 && too_large * 50 <= count && count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
