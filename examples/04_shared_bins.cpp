// Counting into shared bins: the sums of 100,000 throws of two dice.
#include <cstdio>
#include <numeric>
#include <streamlib/stream.hpp>
#include <string>
#include <vector>
using namespace streamlib;

constexpr auto throw_dice = kernel([](Index<1> i, ULong seed, Scatter<int> counts) {
  const auto die = [&](int which) { return 1 + Int(6 * random_uniform<float>(seed, which, i)); };
  counts[die(0) + die(1)]++;  // Atomic, so no count is lost.
});

int main() {
  const int throws = 100'000;
  Stream<int> counts(13);
  throw_dice(DomainOfExecution<1>(throws), 42, counts);  // A Scatter never sets the domain, so it is given.

  const std::vector<int> bins = counts.to_vector();
  for (int sum = 2; sum <= 12; ++sum) std::printf("%2d %s\n", sum, std::string(bins[sum] / 300, '#').c_str());
  return std::reduce(bins.begin(), bins.end()) == throws ? 0 : 1;
}
