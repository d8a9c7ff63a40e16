// A kernel of OPERATIONS operations. Fails unless it agrees with the same code on plain values.
#include <streamlib/stream.hpp>
using namespace streamlib;

template <class Unsigned>
constexpr Unsigned churn(Unsigned x) {
  for (unsigned round = 0; round < OPERATIONS / 4; ++round) x = (x ^ (x >> 7U)) * 0x9E3779B1U + round;
  return x;
}

int main() {
  Stream<unsigned> values{1, 2, 3};
  constexpr auto churn_all = kernel([](InOut<unsigned> value) { value = churn<UInt>(value); });
  churn_all(values);
  return values.at(2) == churn(3U) ? 0 : 1;
}
