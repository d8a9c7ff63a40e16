// The random programs from FIRST_SEED on as real kernels on the default device, against plain C++.
#include <cstdio>
#include <cstdlib>

#include "trial.hpp"

using namespace streamlib;

namespace {

using Streams =
    std::tuple<Stream<Record>, Stream<Record>, Stream<float>, int, Stream<int>, Stream<double>, Stream<std::uint8_t>,
               Stream<std::int16_t>, Stream<int>, Stream<std::uint64_t>, Stream<int>, std::int64_t, std::uint16_t>;

template <std::uint64_t seed>
void launch(Streams& streams) {
  std::apply(kernel<RandomKernel{seed}>(), streams);
}

Data run_on_device(void (*run)(Streams&), Data data) {
  Streams streams;
  const auto for_each_argument = [&]<int... i>(const auto& visit, std::integer_sequence<int, i...>) {
    (visit(std::get<i>(data.all()), std::get<i>(streams)), ...);
  };
  constexpr std::make_integer_sequence<int, std::tuple_size_v<Streams>> all;
  for_each_argument(
      []<class A>(auto& host, A& argument) {
        if constexpr (std::is_arithmetic_v<A>)
          argument = host[0];
        else
          argument = A(host);
      },
      all);
  run(streams);
  for_each_argument(
      []<class A>(auto& host, A& argument) {
        if constexpr (std::is_arithmetic_v<A>)
          host[0] = argument;
        else
          host = argument.to_vector();
      },
      all);
  return data;
}

/// Sizes that leave part of a register, and of a work-group, unused.
bool is_right(std::uint64_t seed, void (*run)(Streams&)) try {
  for (const int count : {5, 1237}) {
    const Data before(seed, count);
    const std::string difference = first_difference(run_on_device(run, before), run_plainly(seed, before));
    if (!difference.empty()) throw Error(difference);
  }
  return true;
} catch (const Error& error) {
  std::printf("seed %llu: %s\n", static_cast<unsigned long long>(seed), error.what());
  return false;
}

}  // namespace

int main() {
  const int failures = []<int... i>(std::integer_sequence<int, i...>) {
    return (0 + ... + !is_right(FIRST_SEED + i, launch<FIRST_SEED + i>));
  }(std::make_integer_sequence<int, SEED_COUNT>{});
  std::printf("%d programs on %s: %d wrong\n", SEED_COUNT, default_device().name().c_str(), failures);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
