// Programs whose kernels loop.
#include "program_row.hpp"

using namespace bench;

namespace {

/// The rows of `bodies` are x, y, z and mass.
constexpr auto attract =
    kernel([](Index<1> i, Gather<float, 2> bodies, Out<float> out_x, Out<float> out_y, Out<float> out_z) {
      const Float x = bodies(0, i), y = bodies(1, i), z = bodies(2, i);
      Float pull_x = 0.0F, pull_y = 0.0F, pull_z = 0.0F;
      for_range(
          0, bodies.extent(1),
          [=](Int j, Float& pull_x, Float& pull_y, Float& pull_z) {
            const Float dx = bodies(0, j) - x, dy = bodies(1, j) - y, dz = bodies(2, j) - z;
            const Float squared = dx * dx + dy * dy + dz * dz + 0.01F;
            const Float strength = bodies(3, j) / (squared * sqrt(squared));
            pull_x += strength * dx;
            pull_y += strength * dy;
            pull_z += strength * dz;
          },
          pull_x, pull_y, pull_z);
      out_x = pull_x;
      out_y = pull_y;
      out_z = pull_z;
    });

void n_body(Row& row, const Contest& contest) {
  const auto bodies = noise<float>({}, 4, contest.sizes[0]);
  Stream<float, 2> pull(3, contest.sizes[0]);
  measure(row, contest, [&] { attract(bodies, pull.slice(0, 0), pull.slice(0, 1), pull.slice(0, 2)); }, pull);
}

constexpr auto multiply = kernel([](Index<2> at, Gather<float, 2> a, Gather<float, 2> b, Out<float> product) {
  Float sum = 0.0F;
  for_range(0, a.extent(1), [=](Int k, Float& sum) { sum = fma(a(at[0], k), b(k, at[1]), sum); }, sum);
  product = sum;
});

void matrix_product(Row& row, const Contest& contest) {
  const int side = contest.sizes[0];
  const auto a = noise<float>({1}, side, side), b = noise<float>({2}, side, side);
  Stream<float, 2> product(side, side);
  measure(row, contest, [&] { multiply(a, b, product); }, product);
}

constexpr auto spread_starts = kernel([](Index<1> row, InOut<int> start) { start += 16 * row; });
constexpr auto near_diagonal =
    kernel([](Index<1> k, Int rows, InOut<int> column) { column = (column + k / 16) % rows; });

constexpr auto multiply_sparse = kernel([](Index<1> row, Gather<int> starts, Gather<int> columns, Gather<float> values,
                                           Gather<float> vector, Out<float> product) {
  Float sum = 0.0F;
  for_range(starts[row], starts[row + 1], [=](Int k, Float& sum) { sum += values[k] * vector[columns[k]]; }, sum);
  product = sum;
});

/// Compressed rows of 9 to 23 entries, in a band.
void sparse_product(Row& row, const Contest& contest) {
  const int rows = contest.sizes[0], entries = 16 * rows + 8;
  auto starts = noise<int>({1, 0, 8}, rows + 1), columns = noise<int>({2, 0, 4096}, entries);
  spread_starts(starts);
  near_diagonal(rows, columns);
  const auto values = noise<float>({3}, entries), vector = noise<float>({4}, rows);
  Stream<float> product(rows);
  measure(row, contest, [&] { multiply_sparse(starts, columns, values, vector, product); }, product);
}

constexpr int levels = 64, stage = 16;
using Tree = LocalArray<float, levels + 1>;

/// `up` and `down` are the discounted chances that the price's logarithm moves by `jump`.
constexpr auto price_on_tree =
    kernel([](In<float> spot, In<float> strike, Float jump, Float up, Float down, Out<float> call) {
      Tree values;
      for (int k = 0; k <= levels; ++k)
        values[k] = max(spot * exp(jump * static_cast<float>(2 * k - levels)) - strike, 0.0F);
      // Constant indices keep the tree in registers, so it narrows a stage at a time, not a level at a time.
      for (int width = levels; width > 0; width -= stage) {
        for_range(
            0, stage,
            [=](Int, Tree& values) {
              for (int k = 0; k < width; ++k) values[k] = down * values[k] + up * values[k + 1];
            },
            values);
      }
      call = values[0];
    });

void binomial_options(Row& row, const Contest& contest) {
  const int count = contest.sizes[0];
  const auto spots = noise<float>({1, 5, 30}, count), strikes = noise<float>({2, 5, 30}, count);
  Stream<float> calls(count);
  measure(row, contest, [&] { price_on_tree(spots, strikes, 0.04F, 0.495F, 0.504F, calls); }, calls);
}

constexpr auto price_by_chance = kernel(
    [](Index<1> option, In<float> spot, In<float> strike, Int paths, Float drift, Float spread, Out<float> call) {
      Float total = 0.0F;
      for_range(
          0, paths,
          [=](Int path, Float& total) {
            total += max(spot * exp(drift + spread * random_normal<float>(7, option, path)) - strike, 0.0F);
          },
          total);
      call = total / Float(paths);
    });

void monte_carlo_options(Row& row, const Contest& contest) {
  const int count = contest.sizes[0];
  const auto spots = noise<float>({1, 5, 30}, count), strikes = noise<float>({2, 5, 30}, count);
  Stream<float> calls(count);
  measure(row, contest, [&] { price_by_chance(spots, strikes, contest.sizes[1], -0.025F, 0.3F, calls); }, calls);
}

}  // namespace

int main(int argc, char** argv) {
  Suite suite(argc, argv, default_device().name());
  program(suite, "n-body", {{65'536}, {16'384}, {1001}}, 1e-5, n_body);
  program(suite, "matrix product", {{4000}, {1000}, {101}}, 1e-6, matrix_product);
  program(suite, "sparse matrix times vector", {{1 << 22}, {1 << 21}, {10'007}}, 1e-6, sparse_product);
  program(suite, "binomial options", {{1 << 21}, {1 << 18}, {1001}}, 1e-5, binomial_options);
  program(suite, "Monte Carlo options", {{1 << 20, 256}, {1 << 16, 256}, {1001, 16}}, 1e-5, monte_carlo_options);
  return suite.finish();
}
