#pragma once

#include <streamlib/plan/step.hpp>

namespace streamlib::detail {

/// How an `iterate` is cut up in space and time. Tiles overlap: each computes its margins for itself.
struct TilePlan {
  int depth = 0;          ///< Steps in one pass over memory. 0 means sweeps.
  bool streams = false;   ///< A tile slides along the slowest axis, and holds only a few rows of each step.
  Axes size{1, 1, 1, 1};  ///< Of the part of a tile that is its own.
  Axes origin{};
  Axes counts{1, 1, 1, 1};
  Reach margin;
  double cost = 0;  ///< The estimated cycles for one step.

  /// Whether one tile holds everything, so that the depth costs nothing.
  bool is_resident() const {
    return !streams && margin.below == Axes{} && margin.above == Axes{} && product(counts) == 1;
  }

  /// A tile with its margins.
  STREAMLIB_COLD Box span(std::int64_t index) const {
    Box box;
    for (int axis = last_axis; axis >= 0; index /= counts[axis--]) {
      box.begin[axis] = origin[axis] + index % counts[axis] * size[axis];
      box.end[axis] = box.begin[axis] + size[axis];
    }
    return margin.grow(box);
  }

  /// The part of a span that is the tile's own. Where no other tile lies beyond a margin, that is its own too.
  STREAMLIB_COLD Box own(const Box& spanned, const Box& region) const {
    Box box = margin.shrink(spanned);
    for (int axis = 0; axis < max_rank; ++axis) {
      if (box.begin[axis] == origin[axis]) box.begin[axis] = region.begin[axis];
      if (box.end[axis] == origin[axis] + counts[axis] * size[axis]) box.end[axis] = region.end[axis];
    }
    return box.intersection(region);
  }

  /// Covers an axis with tiles that span `cells`, margins included, and start on multiples of `alignment`. Returns
  /// false if the margins leave no room.
  STREAMLIB_COLD bool cover(const StepModel& model, int axis, std::int64_t cells, const Reach& needed,
                            std::int64_t alignment) {
    const auto aligned = [=](std::int64_t index) { return index - modulo(index, alignment); };
    const bool has_ends = model.periods[axis] == 0;  // Nothing past them matters, so tiles need not reach there.
    const bool holds_all = has_ends && aligned(model.held.begin[axis]) + cells >= model.held.end[axis];
    const std::int64_t below = margin.below[axis] = holds_all ? 0 : round_up(needed.below[axis], alignment);
    const std::int64_t above = margin.above[axis] = holds_all ? 0 : round_up(needed.above[axis], alignment);
    size[axis] = cells - below - above;
    origin[axis] = has_ends ? aligned(model.held.begin[axis]) + below : aligned(model.region.begin[axis]);
    if (size[axis] > 0) counts[axis] = divide_up(end_to_cover(model, axis) - origin[axis], size[axis]);
    return size[axis] > 0;
  }

  /// Moves the borders between tiles in a row back to multiples of their size's largest power of two, up to `line`.
  /// That may take one more tile.
  STREAMLIB_COLD void align_rows(const StepModel& model, std::int64_t line) {
    const std::int64_t width = size[last_axis];
    if (counts[last_axis] == 1) return;
    origin[last_axis] -= modulo(origin[last_axis], least(line, width & -width));
    counts[last_axis] = divide_up(end_to_cover(model, last_axis) - origin[last_axis], width);
  }

  /// Cuts the axis that tiles slide along into at most `strips`.
  STREAMLIB_COLD void cut_strips(const StepModel& model, std::int64_t strips, const Reach& needed) {
    const int axis = first_axis(model.rank);
    margin.below[axis] = needed.below[axis];
    margin.above[axis] = needed.above[axis];
    origin[axis] = model.region.begin[axis];
    size[axis] = divide_up(model.region.extent(axis), strips);
    counts[axis] = divide_up(model.region.extent(axis), size[axis]);
  }

 private:
  std::int64_t end_to_cover(const StepModel& model, int axis) const {
    return model.periods[axis] == 0 ? model.held.end[axis] - margin.above[axis] : model.region.end[axis];
  }
};

/// Plans and runs one step's tiles on one back end.
class Tiler {
 public:
  virtual ~Tiler() = default;

  /// Chooses the plan that `run` follows from now on. Each `retreat` asks less of the device than the one before.
  virtual void choose(std::int64_t steps, int retreat) = 0;
  virtual const TilePlan& plan() const = 0;
  /// Adds what is particular to the back end's plan.
  virtual void describe(Text& /*text*/) const {}

  /// Passes go to and fro between two `side`s, and on one side differ only in their steps. Throws Refused, having run
  /// nothing, if the driver will not have the plan.
  virtual void run(const Pass& pass, int side) = 0;
};

/// The deepest depth up to `depth` that spreads the steps evenly over the passes.
constexpr int even_depth(std::int64_t steps, std::int64_t depth) {
  return static_cast<int>(divide_up(steps, divide_up(steps, depth)));
}

/// Roughly the instructions of one cell's step, and the bytes that a pass moves for it.
struct StepWeight {
  double instructions = 0;
  double bytes_read = 0;
  double bytes_written = 0;
  int widest = 4;  ///< The size of the widest leaf.
};

STREAMLIB_COLD inline StepWeight weigh(const StepModel& model) {
  StepWeight weight;
  for (const Stage& stage : model.stages) weight.instructions += stage.program->traits.cost;
  for (const Op op : {Op::tap, Op::store}) model.for_each(op, [&](int, const Node&) { weight.instructions -= 1; });
  weight.instructions = weight.instructions < 1 ? 1 : weight.instructions;
  for (const Field& field : model.fields) {
    weight.bytes_read += field.element_size;
    weight.bytes_written += field.written.empty() ? 0 : field.element_size;
  }
  for (const Track& track : model.tracks) weight.widest = static_cast<int>(most(weight.widest, size_of(track.type)));
  return weight;
}

}  // namespace streamlib::detail
