// Programs on grids: a flow around obstacles, and a Poisson solver.
#include <span>
#include <utility>

#include "harness/lattice.hpp"
#include "harness/vectors.hpp"
#include "program_row.hpp"

using namespace bench;

namespace {

using Cell = Vec<float, 9>;

/// The populations that arrived collide, or bounce back where the cell is solid.
constexpr Val<Cell> collide(const Val<Cell>& f, Bool is_solid, Float relaxation) {
  const Float density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8], inverse = 1.0F / density;
  const Float flow_x = (f[1] - f[3] + f[5] - f[6] - f[7] + f[8]) * inverse;
  const Float flow_y = (f[2] - f[4] + f[5] + f[6] - f[7] - f[8]) * inverse;
  const Float base = 1.0F - 1.5F * (flow_x * flow_x + flow_y * flow_y);
  Val<Cell> leaving;
  for (int k = 0; k < 9; ++k) {
    const Direction d = direction(k);
    const Float along = static_cast<float>(d.x) * flow_x + static_cast<float>(d.y) * flow_y;
    const Float settled = d.weight * density * (base + along * (3.0F + 4.5F * along));
    leaving[k] = select(is_solid, f[d.opposite], f[k] + relaxation * (settled - f[k]));
  }
  return leaving;
}

constexpr auto flow_in_records =
    kernel([](Index<2> at, Gather<Cell, 2, Edge::wrap> cells, Out<Cell> next, In<int> solid, Float relaxation) {
      Val<Cell> f;
      for (int k = 0; k < 9; ++k) f[k] = cells(at[0] - direction(k).y, at[1] - direction(k).x)[k];
      next = collide(f, solid != 0, relaxation);
    });

/// The plainest way to write it, beside peers that keep a plane for each direction.
void lattice_of_records(Row& row, Contest contest) {
  const int side = contest.sizes[0], steps = contest.sizes[1];
  auto cells = vector_noise<float, 9>({1, 0.1, 0.12}, side, side);
  const auto solid = noise<int>({2, 0, 1.05}, side, side);
  contest.problem = "lattice Boltzmann";
  measure(
      row, contest, [&] { iterate(steps, flow_in_records, cells, cells, solid, 1.2F); },
      [&] { return vector_fingerprint(cells); });
}

template <class>
struct FlowInPlanes;

/// A Gather and an Out for each direction.
template <int... K>
struct FlowInPlanes<std::integer_sequence<int, K...>> {
  template <int>
  using From = Gather<float, 2, Edge::wrap>;
  template <int>
  using To = Out<float>;

  constexpr void operator()(Index<2> at, In<int> solid, Float relaxation, From<K>... from, To<K>... to) const {
    const Val<Cell> leaving =
        collide({from(at[0] - direction(K).y, at[1] - direction(K).x)...}, solid != 0, relaxation);
    ((to = leaving[K]), ...);
  }

  static void run(Row& row, const Contest& contest) {
    const int side = contest.sizes[0], steps = contest.sizes[1];
    auto records = noise<float>({1, 0.1, 0.12}, side, side, 9);
    const auto solid = noise<int>({2, 0, 1.05}, side, side);
    Stream<float, 2> planes[]{(void(K), Stream<float, 2>(side, side))...};
    (copy(records.slice(2, K), planes[K]), ...);
    const auto advance = [&] { iterate(steps, kernel(FlowInPlanes{}), solid, 1.2F, planes[K]..., planes[K]...); };
    measure(row, contest, advance, [&] {
      (copy(planes[K], records.slice(2, K)), ...);
      return fingerprint(records);
    });
  }
};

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
  const ProgramSizes lattice{{4000, 24}, {2000, 24}, {45, 6}};
  program(suite, "lattice Boltzmann", lattice, 1e-5, FlowInPlanes<std::make_integer_sequence<int, 9>>::run);
  program(suite, "lattice Boltzmann, records", lattice, 1e-5, lattice_of_records);
  program(suite, "multigrid V-cycle", {{8193}, {4097}, {65}}, 1e-4, multigrid);
  return suite.finish();
}
