// Programs that pass over arrays, most of them many times.
#include <cstdint>

#include "harness/vectors.hpp"
#include "program_row.hpp"

using namespace bench;

namespace {

constexpr auto relax = kernel([](Index<2> at, Step k, Gather<int, 2> distance, Out<int> shorter) {
  auto [from, to] = at;
  shorter = min(distance(from, to), distance(from, k) + distance(k, to));
});

/// Step k changes neither row k nor column k, so it needs no second buffer.
void floyd_warshall(Row& row, const Contest& contest) {
  const int nodes = contest.sizes[0];
  auto distance = noise<int>({1, 1, 10'000}, nodes, nodes);
  measure(row, contest, [&] { iterate(nodes, relax, distance, in_place(distance)); }, distance);
}

constexpr auto exchange_keys = kernel([](Index<1> i, Gather<int> keys, Out<int> ordered, Int run, Int distance) {
  const Int own = keys[i], other = keys[i ^ distance];
  const Bool keeps_smaller = ((i & run) == 0) == ((i & distance) == 0);
  ordered = select(keeps_smaller == (own < other), own, other);
});

void bitonic_sort(Row& row, const Contest& contest) {
  const int count = contest.sizes[0];
  auto keys = noise<int>({1, 0, 1 << 24}, count);
  const auto sort = [&] {
    for (int run = 2; run <= count; run *= 2)
      for (int distance = run / 2; distance > 0; distance /= 2) exchange_keys(keys, keys, run, distance);
  };
  measure(row, contest, sort, keys);
  row.check(std::ranges::is_sorted(keys.to_vector()), "the keys are in order");
}

using Pixel = Vec<std::uint8_t, 3>;

constexpr auto sharpen = kernel([](Index<2> at, Gather<Pixel, 2> image, Out<Pixel> sharp) {
  auto [y, x] = at;
  Val<Pixel> pixel;
  for (int c = 0; c < 3; ++c)
    pixel[c] = saturate_cast<std::uint8_t>(5 * image(y, x)[c] - image(y - 1, x)[c] - image(y + 1, x)[c] -
                                           image(y, x - 1)[c] - image(y, x + 1)[c]);
  sharp = pixel;
});

void rgb_filter(Row& row, const Contest& contest) {
  const auto image = vector_noise<std::uint8_t, 3>({1, 0, 256}, contest.sizes[0], contest.sizes[1]);
  Stream<Pixel, 2> sharp(contest.sizes[0], contest.sizes[1]);
  measure(
      row, contest, [&] { sharpen(image.domain().shrink(1), image, sharp); },
      [&] { return vector_fingerprint(sharp); });
}

constexpr auto split = kernel([](Index<1> i, Gather<float> from, Out<float> mean, Out<float> detail) {
  const Float even = from[2 * i], odd = from[2 * i + 1];
  mean = (even + odd) * 0.70710678F;
  detail = (even - odd) * 0.70710678F;
});

/// The level of n coefficients lies at n to 2n.
void haar(Row& row, const Contest& contest) {
  const int count = contest.sizes[0];
  const auto signal = noise<float>({}, count);
  Stream<float> means(count), details(count);
  const auto level = [](Stream<float>& all, int size) {
    return all.view(DomainOfExecution<1>(size).with_offset(size));
  };
  const auto transform = [&] {
    split(signal, level(means, count / 2), level(details, count / 2));
    for (int half = count / 4; half > 0; half /= 2)
      split(level(means, 2 * half), level(means, half), level(details, half));
  };
  measure(row, contest, transform, details);
}

constexpr auto share_charge = kernel([](In<float> at_x, In<float> at_y, Scatter<float, 2> charge) {
  const Int x = Int(at_x), y = Int(at_y);
  const Float east = at_x - Float(x), south = at_y - Float(y);
  charge(y, x) += (1 - south) * (1 - east);
  charge(y, x + 1) += (1 - south) * east;
  charge(y + 1, x) += south * (1 - east);
  charge(y + 1, x + 1) += south * east;
});

void deposit(Row& row, const Contest& contest) {
  const int count = contest.sizes[0], side = contest.sizes[1];
  const auto xs = noise<float>({1, 0, side - 1.01}, count), ys = noise<float>({2, 0, side - 1.01}, count);
  Stream<float, 2> charge(side, side);
  const auto run = [&] {
    charge.fill(0.0F);
    share_charge(xs, ys, charge);
  };
  measure(row, contest, run, charge);
}

}  // namespace

int main(int argc, char** argv) {
  Suite suite(argc, argv, default_device().name());
  program(suite, "Floyd-Warshall", {{3000}, {1500}, {101}}, 0, floyd_warshall);
  program(suite, "bitonic sort", {{1 << 24}, {1 << 22}, {1 << 12}}, 0, bitonic_sort);
  program(suite, "RGB filter", {{4320, 7680}, {4320, 7680}, {45, 67}}, 0, rgb_filter);
  program(suite, "Haar wavelets", {{1 << 26}, {1 << 26}, {1 << 12}}, 1e-4, haar);
  program(suite, "particle-in-cell deposit", {{1 << 25, 512}, {1 << 24, 512}, {10'007, 32}}, 1e-5, deposit);
  return suite.finish();
}
