// The peers of programs_grids.cpp.
#include <cstdint>
#include <utility>

#include "harness/lattice.hpp"
#include "plain.hpp"

namespace bench {
inline namespace PLAIN_PEER {
namespace grids {

/// Each direction is an array of its own, the layout that suits a sweep.
Outcome lattice_boltzmann(Sizes sizes) {
  const int side = sizes[0], steps = sizes[1], cells = side * side;
  const float relaxation = 1.2F;
  Arrays arrays;
  auto* records = arrays.noise<float>({1, 0.1, 0.12}, 9 * cells);
  const int* solid = arrays.noise<int>({2, 0, 1.05}, cells);
  float *now = arrays.zeros<float>(9 * cells), *next = arrays.zeros<float>(9 * cells);
  each(9, cells, [=] BODY(int k, int i) { now[k * cells + i] = records[9 * i + k]; });

  const auto step = [=](const float* from, float* to) {
    each_with_edges(side, side, [=] BODY(int y, int x, bool near_edge) {
      const int west = near_edge && x == 0 ? side - 1 : x - 1, east = near_edge && x == side - 1 ? 0 : x + 1;
      const int north = near_edge && y == 0 ? side - 1 : y - 1, south = near_edge && y == side - 1 ? 0 : y + 1;
      float f[9];
      UNROLL
      for (int k = 0; k < 9; ++k) {
        const Direction d = direction(k);
        f[k] = from[k * cells + (d.y > 0 ? north : d.y < 0 ? south : y) * side + (d.x > 0 ? west : d.x < 0 ? east : x)];
      }
      const float density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8], inverse = 1.0F / density;
      const float flow_x = (f[1] - f[3] + f[5] - f[6] - f[7] + f[8]) * inverse;
      const float flow_y = (f[2] - f[4] + f[5] + f[6] - f[7] - f[8]) * inverse;
      const float base = 1.0F - 1.5F * (flow_x * flow_x + flow_y * flow_y);
      const bool bounces = solid[y * side + x] != 0;
      UNROLL
      for (int k = 0; k < 9; ++k) {
        const Direction d = direction(k);
        const float along = static_cast<float>(d.x) * flow_x + static_cast<float>(d.y) * flow_y;
        const float settled = d.weight * density * (base + along * (3.0F + 4.5F * along));
        const float collided = f[k] + relaxation * (settled - f[k]), bounced = f[d.opposite];
        to[k * cells + y * side + x] = bounces ? bounced : collided;
      }
    });
  };
  const auto run = [&] {
    for (int count = 0; count < steps; ++count) {
      step(now, next);
      std::swap(now, next);
    }
  };
  run();
  each(9, cells, [=] BODY(int k, int i) { records[9 * i + k] = now[k * cells + i]; });
  return {fingerprint(records, 9 * cells), seconds(run, wait)};
}

struct Level {
  int side;
  float *solution, *source, *spare;
};

void smooth(int side, const float* u, const float* source, float* next) {
  each(side - 2, side - 2, [=] BODY(int y, int x) {
    const int i = (y + 1) * side + x + 1;
    next[i] = 0.2F * (u[i] + source[i] + (u[i - side] + u[i + side]) + (u[i - 1] + u[i + 1]));
  });
}

void smooth_twice(const Level& level) {
  smooth(level.side, level.solution, level.source, level.spare);
  smooth(level.side, level.spare, level.source, level.solution);
}

void cycle(const Level* levels) {
  const Level fine = levels[0];
  smooth_twice(fine);
  if (fine.side == 3) return;
  const Level coarse = levels[1];
  const int side = fine.side;
  each(side - 2, side - 2, [=] BODY(int y, int x) {
    const int i = (y + 1) * side + x + 1;
    const float* u = fine.solution + i;
    fine.spare[i] = fine.source[i] + (u[-side] + u[side]) + (u[-1] + u[1]) - 4.0F * *u;
  });
  each(coarse.side - 2, coarse.side - 2, [=] BODY(int y, int x) {
    const float* r = fine.spare + 2 * (y + 1) * side + 2 * (x + 1);
    const int i = (y + 1) * coarse.side + x + 1;
    coarse.source[i] = *r + 0.5F * ((r[-side] + r[side]) + (r[-1] + r[1])) +
                       0.25F * ((r[-side - 1] + r[-side + 1]) + (r[side - 1] + r[side + 1]));
    coarse.solution[i] = 0;
  });
  cycle(levels + 1);
#ifdef __CUDACC__
  each(side - 2, side - 2, [=] BODY(int row, int column) {
    const int y = row + 1, x = column + 1, above = y / 2 * coarse.side, below = (y + 1) / 2 * coarse.side;
    const float* e = coarse.solution;
    fine.solution[y * side + x] +=
        0.25F * ((e[above + x / 2] + e[above + (x + 1) / 2]) + (e[below + x / 2] + e[below + (x + 1) / 2]));
  });
#else
  // Cells go in pairs, an odd column and an even one, so that the coarse rows are read in order and not gathered.
  each_row(side - 2, side - 2, [=](int row) {
    const int y = row + 1, pairs = coarse.side - 2;
    const float *above = coarse.solution + y / 2 * coarse.side, *below = coarse.solution + (y + 1) / 2 * coarse.side;
    const auto mean = [=](int left, int right) {
      return 0.25F * ((above[left] + above[right]) + (below[left] + below[right]));
    };
    float* u = fine.solution + y * side;
#pragma omp simd
    for (int x = 0; x < pairs; ++x) {
      const float odd = mean(x, x + 1), even = mean(x + 1, x + 1);
      u[2 * x + 1] += odd;
      u[2 * x + 2] += even;
    }
    u[side - 2] += mean(pairs, pairs + 1);
  });
#endif
  smooth_twice(fine);
}

Outcome multigrid(Sizes sizes) {
  Arrays arrays;
  std::vector<Level> levels;
  for (int side = sizes[0]; side >= 3; side = side / 2 + 1)
    levels.push_back({side, arrays.zeros<float>(side * side), arrays.noise<float>({}, side * side),
                      arrays.zeros<float>(side * side)});
  return outcome([&] { cycle(levels.data()); }, levels[0].solution, sizes[0] * sizes[0]);
}

const Solvers all(peer_name, {{"lattice Boltzmann", lattice_boltzmann}, {"multigrid V-cycle", multigrid}});

}  // namespace grids
}  // namespace PLAIN_PEER
}  // namespace bench
