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
#ifdef __CUDACC__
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
#else
  // Neighbours iterate together until all have escaped. Two vectors hide each other's latency, and asking whether
  // any lane goes on costs more than an iteration, so it is asked after a burst of them.
  constexpr int group = 2 * lanes, burst = 4;
  const auto body = [=](int row) {
    const float imaginary = static_cast<float>(row) * pitch - 1.5F;
    for (int first = 0; first < side; first += group) {
      float xs[group] = {}, ys[group] = {};
      int tally[group] = {};
      for (int done = 0, most = 0; done < limit && most == done; done += burst) {
#pragma omp simd reduction(max : most)
        for (int lane = 0; lane < group; ++lane) {
          const float real = static_cast<float>(first + lane) * pitch - 2.0F;
          float x = xs[lane], y = ys[lane];
          int count = tally[lane];
          UNROLL
          for (int k = 0; k < burst; ++k) {
            count += x * x + y * y <= 4.0F ? 1 : 0;  // An orbit that has escaped never returns.
            const float next = x * x - y * y + real;
            y = 2.0F * x * y + imaginary;
            x = next;
          }
          xs[lane] = x, ys[lane] = y, tally[lane] = count;
          most = count > most ? count : most;
        }
      }
      for (int lane = 0; lane < std::min(group, side - first); ++lane)
        counts[row * side + first + lane] = std::min(tally[lane], limit);
    }
  };
  return outcome([=] { each_task(side, body); }, counts, side * side);
#endif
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
#ifdef __CUDACC__
  const int tasks = triples;
  const auto body = [=] BODY(int i) {
    const int a = start + i / (side * side), b = start + i / side % side, c = start + i % side;
    if (!coprime(a, b) || !coprime(a, c) || !coprime(b, c)) return;
    for (int x = 3; x < 10; ++x)
      for (int y = 3; y < 10; ++y)
        for (int z = 3; z < 10; ++z)
          if ((power(a, x) + power(b, y)) % prime == power(c, z)) finds[fetch_add(total, 1)] = {a, b, c, x, y, z};
  };
#else
  // The lanes are the values of c that pass the test. Each power of c comes from the one before, where the kernel
  // starts afresh, but as there the powers are computed again for every x and y.
  const int tasks = side * side;
  const auto body = [=] BODY(int i) {
    const int a = start + i / side, b = start + i % side;
    if (!coprime(a, b)) return;
    std::vector<int> cs;
    cs.reserve(side + lanes);
    for (int c = start; c < start + side; ++c)
      if (coprime(a, c) && coprime(b, c)) cs.push_back(c);
    const int passed = static_cast<int>(cs.size()), padded = (passed + lanes - 1) / lanes * lanes;
    cs.resize(padded);
    std::vector<int> matches(padded);  // Bit z is set where c^z is the sum.
    for (int x = 3; x < 10; ++x) {
      for (int y = 3; y < 10; ++y) {
        const int sum = (power(a, x) + power(b, y)) % prime;
        int any = 0;
#pragma omp simd reduction(| : any)
        for (int k = 0; k < padded; ++k) {
          int bits = 0, raised = cs[k] * cs[k] % prime;
          UNROLL
          for (int z = 3; z < 10; ++z) {  // A call of `power` would leave a loop here, which would not vectorise.
            raised = raised * cs[k] % prime;
            bits |= raised == sum ? 1 << z : 0;
          }
          matches[k] = bits;
          any |= bits;
        }
        if (any == 0) continue;
        for (int k = 0; k < passed; ++k)
          for (int z = 3; matches[k] >> z != 0; ++z)
            if ((matches[k] >> z & 1) != 0) finds[fetch_add(total, 1)] = {a, b, cs[k], x, y, z};
      }
    }
  };
#endif
  int count = 0;
  const auto search = [&] {
    clear(total, sizeof(int));
    each_task(tasks, body);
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
