// The peers of programs_arrays.cpp and programs_loops.cpp, each with the same algorithm.
#include <cstdint>
#include <utility>

#include "plain.hpp"

namespace bench {
inline namespace PLAIN_PEER {
namespace programs {

BODY inline void attract(const float* x, int count, int i, float* pull) {
  const float *y = x + count, *z = y + count, *mass = z + count;
  const float own_x = x[i], own_y = y[i], own_z = z[i];
  float pull_x = 0, pull_y = 0, pull_z = 0;
  SUMS_IN_LANES(pull_x, pull_y, pull_z)
  for (int j = 0; j < count; ++j) {
    const float dx = x[j] - own_x, dy = y[j] - own_y, dz = z[j] - own_z;
    const float squared = dx * dx + dy * dy + dz * dz + 0.01F;
    const float strength = mass[j] / (squared * std::sqrt(squared));
    pull_x += strength * dx;
    pull_y += strength * dy;
    pull_z += strength * dz;
  }
  pull[i] = pull_x;
  pull[count + i] = pull_y;
  pull[2 * count + i] = pull_z;
}

Outcome n_body(Sizes sizes) {
  const int count = sizes[0];
  Arrays arrays;
  const float* bodies = arrays.noise<float>({}, 4 * count);
  auto* pull = arrays.zeros<float>(3 * count);
  const auto body = [=] BODY(int i) { attract(bodies, count, i, pull); };
  return outcome([=] { each_task(count, body); }, pull, 3 * count);
}

Outcome matrix_product(Sizes sizes) {
  const int side = sizes[0];
  Arrays arrays;
  const float *a = arrays.noise<float>({1}, side * side), *b = arrays.noise<float>({2}, side * side);
  auto* product = arrays.zeros<float>(side * side);
#ifdef __CUDACC__
  const auto body = [=] BODY(int y, int x) {
    float sum = 0;
    for (int k = 0; k < side; ++k) sum = std::fma(a[y * side + k], b[k * side + x], sum);
    product[y * side + x] = sum;
  };
  return outcome([=] { each(side, side, body); }, product, side * side);
#else
  // The same sums in the same order. A tile of them stays in registers, and the last tiles move back to fit.
  constexpr int rows = 4, columns = 4 * lanes;
  if (side < columns) throw std::runtime_error("the matrix is narrower than a tile");
  const int down = (side + rows - 1) / rows, across = (side + columns - 1) / columns;
  const auto body = [=](int tile) {
    const int first_y = tile % down * rows, first_x = tile / down * columns;
    const int top = std::min(first_y, side - rows), left = std::min(first_x, side - columns);
    float sums[rows][columns] = {};
    for (int k = 0; k < side; ++k) {
      UNROLL
      for (int y = 0; y < rows; ++y) {
        const float factor = a[(top + y) * side + k];
#pragma omp simd
        for (int x = 0; x < columns; ++x) sums[y][x] = std::fma(factor, b[k * side + left + x], sums[y][x]);
      }
    }
    for (int y = first_y - top; y < rows; ++y)
      std::copy(sums[y] + (first_x - left), sums[y] + columns, product + (top + y) * side + first_x);
  };
  return outcome([=] { each_task(down * across, body); }, product, side * side);
#endif
}

Outcome sparse_product(Sizes sizes) {
  const int rows = sizes[0], entries = 16 * rows + 8;
  Arrays arrays;
  int *starts = arrays.noise<int>({1, 0, 8}, rows + 1), *columns = arrays.noise<int>({2, 0, 4096}, entries);
  each(rows + 1, [=] BODY(int row) { starts[row] += 16 * row; });
  each(entries, [=] BODY(int k) { columns[k] = (columns[k] + k / 16) % rows; });
  const float *values = arrays.noise<float>({3}, entries), *vector = arrays.noise<float>({4}, rows);
  auto* product = arrays.zeros<float>(rows);
  const auto body = [=] BODY(int row) {
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * vector[columns[k]];
    product[row] = sum;
  };
  return outcome([=] { each(rows, body); }, product, rows);
}

Outcome floyd_warshall(Sizes sizes) {
  const int nodes = sizes[0];
  Arrays arrays;
  int* distance = arrays.noise<int>({1, 1, 10'000}, nodes * nodes);
  const auto relax = [=](int k) {
    each(nodes, nodes, [=] BODY(int from, int to) {
      const int direct = distance[from * nodes + to], through = distance[from * nodes + k] + distance[k * nodes + to];
      distance[from * nodes + to] = through < direct ? through : direct;
    });
  };
  return outcome(
      [=] {
        for (int k = 0; k < nodes; ++k) relax(k);
      },
      distance, nodes * nodes);
}

#ifdef __CUDACC__
Outcome bitonic_sort(Sizes sizes) {
  const int count = sizes[0];
  Arrays arrays;
  int *keys = arrays.noise<int>({1, 0, 1 << 24}, count), *spare = arrays.zeros<int>(count);
  const auto exchange = [=](const int* from, int* to, int run, int distance) {
    each(count, [=] BODY(int i) {
      const int own = from[i], other = from[i ^ distance];
      const bool keeps_smaller = ((i & run) == 0) == ((i & distance) == 0);
      to[i] = keeps_smaller == (own < other) ? own : other;
    });
  };
  const auto sort = [&] {
    for (int run = 2; run <= count; run *= 2) {
      for (int distance = run / 2; distance > 0; distance /= 2) {
        exchange(keys, spare, run, distance);
        std::swap(keys, spare);
      }
    }
  };
  return outcome(sort, keys, count);
}
#else
inline void order(int& first, int& second, bool rising) {
  const int a = first, b = second, low = a < b ? a : b, high = a < b ? b : a;
  first = rising ? low : high;
  second = rising ? high : low;
}

/// Partners within a vector are shuffled together, which needs their distance as a constant.
template <int Distance>
void exchange_near(int* keys, int count, int run) {
  each(count / (2 * Distance), [=](int group) {
    const int first = 2 * Distance * group;
    UNROLL
    for (int k = 0; k < Distance; ++k) order(keys[first + k], keys[first + k + Distance], (first & run) == 0);
  });
}

void exchange_far(int* keys, int count, int run, int distance) {
  each(count / (2 * lanes), lanes, [=](int group, int lane) {
    const int pair = group * lanes, first = 2 * pair - (pair & (distance - 1));
    order(keys[first + lane], keys[first + lane + distance], (first & run) == 0);
  });
}

/// The same passes, in place and by pairs, so that no key is gathered.
Outcome bitonic_sort(Sizes sizes) {
  const int count = sizes[0];
  Arrays arrays;
  int* keys = arrays.noise<int>({1, 0, 1 << 24}, count);
  const auto sort = [=] {
    for (int run = 2; run <= count; run *= 2) {
      for (int distance = run / 2; distance >= lanes; distance /= 2) exchange_far(keys, count, run, distance);
      if (run > 8) exchange_near<8>(keys, count, run);
      if (run > 4) exchange_near<4>(keys, count, run);
      if (run > 2) exchange_near<2>(keys, count, run);
      exchange_near<1>(keys, count, run);
    }
  };
  return outcome(sort, keys, count);
}
#endif

Outcome binomial_options(Sizes sizes) {
  constexpr int levels = 64;
  const int count = sizes[0];
  Arrays arrays;
  const float *spots = arrays.noise<float>({1, 5, 30}, count), *strikes = arrays.noise<float>({2, 5, 30}, count);
  auto* calls = arrays.zeros<float>(count);
  const float jump = 0.04F, up = 0.495F, down = 0.504F;
#ifdef __CUDACC__
  const auto body = [=] BODY(int i) {
    float values[levels + 1];
    for (int k = 0; k <= levels; ++k) {
      const float gain = spots[i] * std::exp(jump * static_cast<float>(2 * k - levels)) - strikes[i];
      values[k] = gain > 0 ? gain : 0;
    }
    for (int level = 0; level < levels; ++level)
      for (int k = 0; k < levels - level; ++k) values[k] = down * values[k] + up * values[k + 1];
    calls[i] = values[0];
  };
  return outcome([=] { each(count, body); }, calls, count);
#else
  // The lanes are options, since the levels of one tree are short and each waits for the last.
  const auto body = [=](int group) {
    const int first = group * lanes, used = std::min(lanes, count - first);
    alignas(64) float growth[levels + 1], spot[lanes] = {}, strike[lanes] = {}, values[levels + 1][lanes];
    std::copy_n(spots + first, used, spot);
    std::copy_n(strikes + first, used, strike);
#pragma omp simd
    for (int k = 0; k <= levels; ++k) growth[k] = std::exp(jump * static_cast<float>(2 * k - levels));
    for (int k = 0; k <= levels; ++k) {
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        const float gain = spot[lane] * growth[k] - strike[lane];
        values[k][lane] = gain > 0 ? gain : 0;
      }
    }
    for (int level = 0; level < levels; ++level) {
      for (int k = 0; k < levels - level; ++k) {
#pragma omp simd
        for (int lane = 0; lane < lanes; ++lane) values[k][lane] = down * values[k][lane] + up * values[k + 1][lane];
      }
    }
    std::copy_n(values[0], used, calls + first);
  };
  return outcome([=] { each_task((count + lanes - 1) / lanes, body); }, calls, count);
#endif
}

/// Philox 4x32-10 with the key 7, then Box and Muller, drawn from the bits that `random_normal` uses.
BODY inline float normal_deviate(unsigned stream, unsigned counter) {
  unsigned words[] = {counter, 0, stream, 0};
  UNROLL
  for (unsigned round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{words[0]} * 0xD2511F53U, second = std::uint64_t{words[2]} * 0xCD9E8D57U;
    words[0] = static_cast<unsigned>(second >> 32U) ^ words[1] ^ (7 + round * 0x9E3779B9U);
    words[1] = static_cast<unsigned>(second);
    words[2] = static_cast<unsigned>(first >> 32U) ^ words[3] ^ (round * 0xBB67AE85U);
    words[3] = static_cast<unsigned>(first);
  }
  const float uniform = static_cast<float>(static_cast<int>(words[0] >> 1U | 1U)) * 0x1p-31F;
  const float angle = static_cast<float>(static_cast<int>(words[1])) * (0x1p-31F * 1.57079633F);
  return std::sqrt(-2.0F * std::log(uniform)) * std::sin(angle);
}

Outcome monte_carlo_options(Sizes sizes) {
  const int count = sizes[0], paths = sizes[1];
  const float drift = -0.025F, spread = 0.3F;
  Arrays arrays;
  const float *spots = arrays.noise<float>({1, 5, 30}, count), *strikes = arrays.noise<float>({2, 5, 30}, count);
  auto* calls = arrays.zeros<float>(count);
  const auto body = [=] BODY(int i) {
    const float spot = spots[i], strike = strikes[i];
    float total = 0;
    SUMS_IN_LANES(total)
    for (int path = 0; path < paths; ++path) {
      const float gain = spot * std::exp(drift + spread * normal_deviate(i, path)) - strike;
      total += gain > 0 ? gain : 0;
    }
    calls[i] = total / static_cast<float>(paths);
  };
  return outcome([=] { each_task(count, body); }, calls, count);
}

Outcome sharpen(Sizes sizes) {
  const int height = sizes[0], width = sizes[1], bytes = 3 * height * width;
  Arrays arrays;
  const auto* image = arrays.noise<std::uint8_t>({1, 0, 256}, bytes);
  auto* sharp = arrays.zeros<std::uint8_t>(bytes);
  const int pitch = 3 * width;
  const auto filter = [=] BODY(int i) {
    const int value = 5 * image[i] - image[i - pitch] - image[i + pitch] - image[i - 3] - image[i + 3];
    sharp[i] = static_cast<std::uint8_t>(value < 0 ? 0 : value > 255 ? 255 : value);
  };
#ifdef __CUDACC__
  const auto body = [=] BODY(int y, int x) {
    for (int channel = 0; channel < 3; ++channel) filter((y + 1) * pitch + 3 * (x + 1) + channel);
  };
  return outcome([=] { each(height - 2, width - 2, body); }, sharp, bytes);
#else
  // The channels are treated alike, so a row is a run of bytes that needs no shuffles.
  const auto body = [=](int y, int x) { filter((y + 1) * pitch + 3 + x); };
  return outcome([=] { each(height - 2, pitch - 6, body); }, sharp, bytes);
#endif
}

Outcome haar(Sizes sizes) {
  const int count = sizes[0];
  Arrays arrays;
  const float* signal = arrays.noise<float>({}, count);
  float *details = arrays.zeros<float>(count), *means = arrays.zeros<float>(count);
  const auto split = [=](const float* from, int half) {
    each(half, [=] BODY(int i) {
      const float even = from[2 * i], odd = from[2 * i + 1];
      means[half + i] = (even + odd) * 0.70710678F;
      details[half + i] = (even - odd) * 0.70710678F;
    });
  };
  const auto transform = [=] {
    split(signal, count / 2);
    for (int half = count / 4; half > 0; half /= 2) split(means + 2 * half, half);
  };
  return outcome(transform, details, count);
}

Outcome deposit(Sizes sizes) {
  const int count = sizes[0], side = sizes[1];
  Arrays arrays;
  const float *xs = arrays.noise<float>({1, 0, side - 1.01}, count),
              *ys = arrays.noise<float>({2, 0, side - 1.01}, count);
  auto* charge = arrays.zeros<float>(side * side);
  const auto body = [=] BODY(int i, Adder add) {
    const int x = static_cast<int>(xs[i]), y = static_cast<int>(ys[i]);
    const float east = xs[i] - static_cast<float>(x), south = ys[i] - static_cast<float>(y);
    add(y * side + x, (1 - south) * (1 - east));
    add(y * side + x + 1, (1 - south) * east);
    add((y + 1) * side + x, south * (1 - east));
    add((y + 1) * side + x + 1, south * east);
  };
  return outcome([=] { accumulate(count, charge, side * side, body); }, charge, side * side);
}

const Solvers all(peer_name, {{"n-body", n_body},
                              {"matrix product", matrix_product},
                              {"sparse matrix times vector", sparse_product},
                              {"Floyd-Warshall", floyd_warshall},
                              {"bitonic sort", bitonic_sort},
                              {"binomial options", binomial_options},
                              {"Monte Carlo options", monte_carlo_options},
                              {"RGB filter", sharpen},
                              {"Haar wavelets", haar},
                              {"particle-in-cell deposit", deposit}});

}  // namespace programs
}  // namespace PLAIN_PEER
}  // namespace bench
