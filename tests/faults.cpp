// What a fault spoils, who hears of it, and how a stream recovers.
#include <thread>

#include "samples.hpp"

namespace {

constexpr auto divide = kernel([](In<int> x, Int by, Out<int> out) { out = x / by; });
constexpr auto twice = kernel([](In<int> x, Out<int> out) { out = 2 * x; });

/// Launches with a fault, and hears of it.
void spoil(View<int> out) { CHECK_ERROR("by zero", divide(Stream<int>(out.size()), 0, out), out.device().finish()); }

}  // namespace

TEST_CASE("Every read of a faulted output throws, whoever heard of the fault first") {
  Stream<int> out(4);
  const auto quietly = [](const auto& action) {
    try {
      action();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  };
  quietly([&] { divide(Stream<int>(4), 0, out); });
  std::thread([&] { quietly([] { default_device().finish(); }); }).join();
  for (int round = 0; round < 2; ++round) {
    CHECK_ERROR("faults.cpp:\\d+[^]*by zero", out.at(0));
    CHECK_ERROR("by zero", out.view(DomainOfExecution<1>(2)).to_vector());
    CHECK_ERROR("by zero", reduce(out, Sum{}));
    CHECK_ERROR("by zero", arg_max(out));
    CHECK_ERROR("by zero", out.clone().at(0));
  }
  Stream<int> derived(4);
  CHECK_ERROR("by zero", twice(out, derived), derived.at(0));
  default_device().finish();
}

TEST_CASE("A faulted stream recovers when all of it is replaced") {
  Stream<int> out(2);
  spoil(out);
  out.set(0, 1);
  CHECK_ERROR("Fill it", out.at(0));
  out.fill(3);
  CHECK(out.at(1) == 3);
  spoil(out.view(DomainOfExecution<1>(1)));
  out.copy_from({4, 5});
  CHECK(out.at(1) == 5);
  spoil(out);
  divide(Stream<int>{6, 8}, 2, out);
  CHECK(out.at(1) == 4);
  spoil(out);
  CHECK_ERROR("by zero", twice(out, out), out.at(0));
  out.clear();
  CHECK(out.to_vector().empty());
}

TEST_CASE("A fault spares the launch's inputs, and earlier copies of its outputs") {
  Stream<int> state{8}, next(1);
  divide(state, 2, state);
  const Stream<int> checkpoint = state.clone();
  Stream<int> branch = state.clone();
  CHECK_ERROR("by zero", divide(state, 0, next), divide(branch, 2, branch), default_device().finish());
  CHECK_ERROR("by zero", divide(state, 0, state), state.at(0));
  CHECK(checkpoint.at(0) == 4);
  CHECK(branch.at(0) == (on_cpu_back_end() ? 4 : 2));
  copy(checkpoint, state);
  CHECK(state.at(0) == 4);
}
