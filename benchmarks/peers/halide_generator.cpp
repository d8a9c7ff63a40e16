// Compiles one step of each Halide stencil ahead of time, for this machine, into halide_stencils.o and .h.
#include <Halide.h>

#include <cstdlib>
#include <string>
#include <vector>

using namespace Halide;

namespace {

/// `weights[k]` multiplies the sum of the neighbours that are off the centre along `k` axes.
Module stencil(const std::string& name, Type type, int dimensions, const std::vector<double>& weights,
               const Target& target) {
  const ImageParam u(type, dimensions, "u");
  const Var x("x"), y("y"), z("z"), outer_y, outer_z, tile;
  const int reach_z = dimensions == 3 ? 1 : 0;
  std::vector<Expr> rings(4);
  for (int dz = -reach_z; dz <= reach_z; ++dz) {
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        const Expr value = dimensions == 3 ? u(x + dx, y + dy, z + dz) : u(x + dx, y + dy);
        Expr& ring = rings[std::abs(dz) + std::abs(dy) + std::abs(dx)];
        ring = ring.defined() ? ring + value : value;
      }
    }
  }
  Expr sum = cast(type, Expr(weights[0])) * rings[0];
  for (std::size_t k = 1; k < weights.size(); ++k) sum += cast(type, Expr(weights[k])) * rings[k];

  // Tiles keep the rows or planes that are read again in the second-level cache. In 2-D they are whole rows wide.
  Func next(name);
  constexpr auto guard = TailStrategy::GuardWithIf;
  if (dimensions == 3) {
    next(x, y, z) = sum;
    next.tile(y, z, outer_y, outer_z, y, z, 32, 32, guard).fuse(outer_y, outer_z, tile);
  } else {
    next(x, y) = sum;
    next.split(y, tile, y, 32, guard);
  }
  next.vectorize(x, target.natural_vector_size(type), guard).parallel(tile);
  return next.compile_to_module({u}, name, target);
}

}  // namespace

int main() {
  const Target target = get_target_from_environment();
  std::vector<Module> modules;
  for (const Type type : {Float(32), Float(64)}) {
    const std::string suffix = type.bits() == 32 ? "_float" : "_double";
    modules.push_back(stencil("halide_five_point" + suffix, type, 2, {0.2, 0.2}, target));
    modules.push_back(stencil("halide_nine_point" + suffix, type, 2, {0.2, 0.15, 0.05}, target));
    modules.push_back(stencil("halide_seven_point" + suffix, type, 3, {0.4, 0.1}, target));
    modules.push_back(stencil("halide_twenty_seven_point" + suffix, type, 3, {0.2, 0.06, 0.03, 0.01}, target));
  }
  link_modules("halide_stencils", modules)
      .compile({{OutputFileType::object, "halide_stencils.o"}, {OutputFileType::c_header, "halide_stencils.h"}});
}
