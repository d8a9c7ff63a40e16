// The peers of kernels.cpp.
#include "plain.hpp"

namespace bench {
inline namespace PLAIN_PEER {
namespace kernels {

Outcome copy(Sizes sizes) {
  const int count = sizes[0];
  Arrays arrays;
  const float* from = arrays.noise<float>({}, count);
  auto* to = arrays.zeros<float>(count);
  return outcome([=] { transfer(to, from, count * sizeof(float)); }, to, count);
}

template <class T>
Outcome triad(Sizes sizes) {
  const int count = sizes[0];
  Arrays arrays;
  const T *a = arrays.noise<T>({1}, count), *b = arrays.noise<T>({2}, count);
  T* sum = arrays.zeros<T>(count);
  const T scale = 3;
  const auto body = [=] BODY(T x, T y) { return x + scale * y; };
  return outcome([=] { map(count, body, sum, a, b); }, sum, count);
}

Outcome mandelbrot(Sizes sizes) {
  const int side = sizes[0], limit = sizes[1];
  const float pitch = 3.0F / static_cast<float>(side);
  Arrays arrays;
  int* counts = arrays.zeros<int>(side * side);
  const auto body = [=] BODY(int i) {
    const int row = i / side, column = i % side;
    const float real = static_cast<float>(column) * pitch - 2.0F, imaginary = static_cast<float>(row) * pitch - 1.5F;
    float x = 0, y = 0;
    int count = 0;
    for (; count < limit && x * x + y * y <= 4.0F; ++count) {
      const float next = x * x - y * y + real;
      y = 2.0F * x * y + imaginary;
      x = next;
    }
    counts[i] = count;
  };
  return outcome([=] { each_task(side * side, body); }, counts, side * side);
}

/// Abramowitz and Stegun, 26.2.17.
BODY inline float normal_distribution(float d) {
  const float k = 1.0F / (1.0F + 0.2316419F * std::abs(d));
  const float series =
      k * (0.31938153F + k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
  const float tail = 0.39894228F * std::exp(-0.5F * d * d) * series;
  return d > 0.0F ? 1.0F - tail : tail;
}

Outcome black_scholes(Sizes sizes) {
  const int count = sizes[0];
  const float rate = 0.02F, volatility = 0.3F;
  Arrays arrays;
  const float* spots = arrays.noise<float>({1, 5, 30}, count);
  const float* strikes = arrays.noise<float>({2, 1, 100}, count);
  const float* terms = arrays.noise<float>({3, 0.25, 10}, count);
  auto* calls = arrays.zeros<float>(count);
  const auto body = [=] BODY(float spot, float strike, float years) {
    const float spread = volatility * std::sqrt(years);
    const float d = (std::log(spot / strike) + (rate + 0.5F * volatility * volatility) * years) / spread;
    return spot * normal_distribution(d) - strike * std::exp(-rate * years) * normal_distribution(d - spread);
  };
  return outcome([=] { map(count, body, calls, spots, strikes, terms); }, calls, count);
}

constexpr int prime = 4093;

BODY inline bool coprime(int a, int b) {
  while (b != 0) {
    const int rest = a % b;
    a = b;
    b = rest;
  }
  return a == 1;
}

BODY inline int power(int base, int exponent) {
  int result = 1;
  for (int k = 0; k < exponent; ++k) result = result * base % prime;
  return result;
}

/// Finds go to an array of a guessed size, in any order, and are sorted only for the check.
Outcome beal(Sizes sizes) {
  using Find = std::array<int, 6>;
  const int side = sizes[0], start = sizes[1], triples = side * side * side;
  Arrays arrays;
  auto* finds = arrays.zeros<Find>(triples);
  int* total = arrays.zeros<int>(1);
  const auto body = [=] BODY(int i) {
    const int a = start + i / (side * side), b = start + i / side % side, c = start + i % side;
    if (!coprime(a, b) || !coprime(a, c) || !coprime(b, c)) return;
    for (int x = 3; x < 10; ++x)
      for (int y = 3; y < 10; ++y)
        for (int z = 3; z < 10; ++z)
          if ((power(a, x) + power(b, y)) % prime == power(c, z)) finds[fetch_add(total, 1)] = {a, b, c, x, y, z};
  };
  int count = 0;
  const auto search = [&] {
    clear(total, sizeof(int));
    each_task(triples, body);
    transfer(&count, total, sizeof(int));
    wait();
  };
  search();
  std::vector<Find> sorted(count);
  transfer(sorted.data(), finds, count * sizeof(Find));
  wait();
  std::sort(sorted.begin(), sorted.end());
  Fingerprint fields;
  for (const Find& find : sorted) fields.insert(fields.end(), find.begin(), find.end());
  return {fields, seconds(search)};
}

const Solvers all(peer_name, {{"copy", copy},
                              {"triad, float", triad<float>},
                              {"triad, double", triad<double>},
                              {"Mandelbrot", mandelbrot},
                              {"Black-Scholes", black_scholes},
                              {"Beal search", beal}});

}  // namespace kernels
}  // namespace PLAIN_PEER
}  // namespace bench
