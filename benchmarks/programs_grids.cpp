// Programs on grids: a flow around obstacles, and a Poisson solver.
#include <span>

#include "harness/lattice.hpp"
#include "harness/vectors.hpp"
#include "program_row.hpp"

using namespace bench;

namespace {

using Cell = Vec<float, 9>;

/// Populations arrive from the neighbours, then collide, or bounce back where the cell is solid.
constexpr auto flow =
    kernel([](Index<2> at, Gather<Cell, 2, Edge::wrap> cells, Out<Cell> next, In<int> solid, Float relaxation) {
      Val<Cell> f, leaving;
      for (int k = 0; k < 9; ++k) f[k] = cells(at[0] - direction(k).y, at[1] - direction(k).x)[k];
      const Float density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8], inverse = 1.0F / density;
      const Float flow_x = (f[1] - f[3] + f[5] - f[6] - f[7] + f[8]) * inverse;
      const Float flow_y = (f[2] - f[4] + f[5] + f[6] - f[7] - f[8]) * inverse;
      const Float base = 1.0F - 1.5F * (flow_x * flow_x + flow_y * flow_y);
      for (int k = 0; k < 9; ++k) {
        const Direction d = direction(k);
        const Float along = static_cast<float>(d.x) * flow_x + static_cast<float>(d.y) * flow_y;
        const Float settled = d.weight * density * (base + along * (3.0F + 4.5F * along));
        leaving[k] = select(solid != 0, f[d.opposite], f[k] + relaxation * (settled - f[k]));
      }
      next = leaving;
    });

void lattice_boltzmann(Row& row, const Contest& contest) {
  const int side = contest.sizes[0], steps = contest.sizes[1];
  auto cells = vector_noise<float, 9>({1, 0.1, 0.12}, side, side);
  const auto solid = noise<int>({2, 0, 1.05}, side, side);
  measure(
      row, contest, [&] { iterate(steps, flow, cells, cells, solid, 1.2F); },
      [&] { return vector_fingerprint(cells); });
}

using Grid = Gather<float, 2>;

constexpr auto smooth = kernel([](Index<2> at, Grid u, Out<float> next, In<float> source) {
  auto [y, x] = at;
  next = 0.2F * (u(y, x) + source + (u(y - 1, x) + u(y + 1, x)) + (u(y, x - 1) + u(y, x + 1)));
});

constexpr auto find_residual = kernel([](Index<2> at, Grid u, In<float> source, Out<float> residual) {
  auto [y, x] = at;
  residual = source + (u(y - 1, x) + u(y + 1, x)) + (u(y, x - 1) + u(y, x + 1)) - 4.0F * u(y, x);
});

constexpr auto coarsen = kernel([](Index<2> at, Grid r, Out<float> source, Out<float> solution) {
  const Int y = 2 * at[0], x = 2 * at[1];
  source = r(y, x) + 0.5F * ((r(y - 1, x) + r(y + 1, x)) + (r(y, x - 1) + r(y, x + 1))) +
           0.25F * ((r(y - 1, x - 1) + r(y - 1, x + 1)) + (r(y + 1, x - 1) + r(y + 1, x + 1)));
  solution = 0.0F;
});

constexpr auto correct = kernel([](Index<2> at, Grid error, InOut<float> u) {
  const Int above = at[0] / 2, below = (at[0] + 1) / 2, left = at[1] / 2, right = (at[1] + 1) / 2;
  u += 0.25F * ((error(above, left) + error(above, right)) + (error(below, left) + error(below, right)));
});

struct Level {
  Stream<float, 2> solution, source, residual;

  explicit Level(int side) : solution(side, side), source(noise<float>({}, side, side)), residual(side, side) {}
  [[nodiscard]] auto inside() const { return solution.domain().shrink(1); }
  void smooth_twice() { iterate(2, smooth, inside(), solution, solution, source); }
};

void cycle(std::span<Level> levels) {
  Level& fine = levels[0];
  fine.smooth_twice();
  if (levels.size() == 1) return;
  Level& coarse = levels[1];
  find_residual(fine.inside(), fine.solution, fine.source, fine.residual);
  coarsen(coarse.inside(), fine.residual, coarse.source, coarse.solution);
  cycle(levels.subspan(1));
  correct(fine.inside(), coarse.solution, fine.solution);
  fine.smooth_twice();
}

void multigrid(Row& row, const Contest& contest) {
  std::vector<Level> levels;
  for (int side = contest.sizes[0]; side >= 3; side = side / 2 + 1) levels.emplace_back(side);
  measure(row, contest, [&] { cycle(levels); }, levels[0].solution);
}

}  // namespace

int main(int argc, char** argv) {
  Suite suite(argc, argv, default_device().name());
  program(suite, "lattice Boltzmann", {{4000, 24}, {2000, 24}, {45, 6}}, 1e-5, lattice_boltzmann);
  program(suite, "multigrid V-cycle", {{8193}, {4097}, {65}}, 1e-4, multigrid);
  return suite.finish();
}
