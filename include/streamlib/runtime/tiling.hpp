#pragma once

#include <span>
#include <string>
#include <vector>

#include <streamlib/cpu/tiles.hpp>
#include <streamlib/opencl/launch/tile.hpp>
#include <streamlib/runtime/launch.hpp>
#include <streamlib/runtime/step_model.hpp>

namespace streamlib::detail {

inline constexpr TileCode tile_code{[](Backend& backend, const StepModel& model) -> std::unique_ptr<Tiler> {
                                      return std::make_unique<cpu::CacheTiler>(backend, model);
                                    },
                                    [](OpenclBackend& backend, const StepModel& model) -> std::unique_ptr<Tiler> {
                                      return std::make_unique<opencl::GroupTiler>(backend, model);
                                    }};

/// Runs the steps of an `iterate` in time tiles.
class Tiling {
 public:
  /// Only the elements in `wanted` need be right when the step `end` is reached.
  STREAMLIB_COLD explicit Tiling(std::span<const Call> calls, const Box& wanted = Box::all(), std::int64_t end = 0)
      : calls_(calls),
        backend_(*calls[0].backend),
        obstacle_(model_step(calls, model_, regions_)),
        tiler_(backend_.tiler(tile_code, model_)),
        wanted_(wanted),
        end_(end) {
    if (obstacle_ == nullptr && bytes_needed() > backend_.limits.memory)
      obstacle_ = "two copies of each stream that changes would not fit in memory";
  }

  /// Why the step cannot be tiled, or null.
  const char* obstacle() const { return obstacle_; }
  const StepModel& model() const { return model_; }
  Tiler& tiler() const { return *tiler_; }

  /// Returns whether it found tiles. Each `retreat` asks less of the device than the one before.
  STREAMLIB_COLD bool plan(std::int64_t steps, int retreat = 0) const {
    if (obstacle_ != nullptr || steps < 2) return false;
    const DefaultFloatModes modes;
    tiler_->choose(steps, retreat);
    return tiler_->plan().depth != 0;
  }

  /// Returns how many of the steps it ran: fewer than `count` if memory is short, or the driver refused the plan.
  STREAMLIB_COLD std::int64_t run(std::int64_t first, std::int64_t count) const {
    const TilePlan& plan = tiler_->plan();
    Lease lease;
    lease_streams(lease, calls_, true);
    std::vector<SecondBuffer> buffers;
    try {
      buffers = second_buffers();
    } catch (const Error&) {  // Sweeps change most streams in place, so they may still have room.
      for (int field = 0; field < regions_.size; ++field)
        if (!model_.fields.at[field].written.empty()) regions_.at[field]->storage->twin = {};
      return 0;
    }

    List<LaunchArgument> arguments;
    for (const Call& call : calls_) {
      for (int i = 0; i < call.count(); ++i) {
        arguments.push({call.arguments[i].region.placement(), call.arguments[i].bytes.data()});
        if (call.parameter(i).role == Role::scatter && call.arguments[i].region.storage != nullptr)
          note_write(call.arguments[i].region);
      }
    }
    List<Launch> launches(model_.stages.size, {});
    for (int stage = 0; stage < launches.size; ++stage) {
      const Call& call = calls_[stage];
      launches.at[stage] = {
          call.domain, call.rank, 0, {arguments.at + model_.stages.at[stage].first_argument, call.arguments.size()}};
    }
    FaultScope faults(calls_, launches.at);

    List<Placement> sides[2];
    for (int field = 0, changing = 0; field < model_.fields.size; ++field) {
      const bool changes = !model_.fields.at[field].written.empty();
      sides[0].push(changes ? buffers[changing].front() : regions_.at[field]->placement());
      sides[1].push(changes ? buffers[changing++].back() : sides[0].at[field]);
    }

    std::int64_t done = 0;
    try {
      for (int steps = 0, side = 0; done < count; done += steps, side ^= 1) {
        steps = static_cast<int>(least(plan.depth, count - done));
        Pass pass{sides[side].at, sides[side ^ 1].at, launches.at, static_cast<int>(first + done), steps};
        if (!wanted_.contains(model_.region) && !plan.is_resident())
          pass.wanted = sources_of(model_, wanted_, static_cast<int>(end_ - first - done - steps));
        tiler_->run(pass, side);
        for (SecondBuffer& buffer : buffers) buffer.flip();
      }
    } catch (const Refused&) {  // NOLINT(bugprone-empty-catch): the caller goes on with a smaller plan.
    }
    for (SecondBuffer& buffer : buffers) buffer.finish();
    if (done > 0) faults.close(false);
    return done;
  }

  STREAMLIB_COLD std::string describe() const {
    const TilePlan& plan = tiler_->plan();
    if (obstacle_ != nullptr) return Text("sweeps: $0", {obstacle_}).string();
    if (plan.depth == 0) return "sweeps: tiles would be no faster for this size and these steps";
    Text text(plan.is_resident() ? "resident: all of it fits one tile, which runs $0 steps at a time"
                                 : "tiles: $0 steps in each pass over memory, in $1 tiles of $2",
              {plan.depth, product(plan.counts), describe_shape(plan.size, model_.rank)});
    if (plan.streams) text.add(" that slide along axis 0");
    tiler_->describe(text);
    return text.string();
  }

 private:
  STREAMLIB_COLD std::int64_t bytes_needed() const {
    std::int64_t bytes = 0;
    for (const Field& field : model_.fields) bytes += (field.held.size() + field.written.size()) * field.element_size;
    return bytes;
  }

  STREAMLIB_COLD std::vector<SecondBuffer> second_buffers() const {
    std::vector<SecondBuffer> buffers;
    for (int index = 0; index < model_.fields.size; ++index) {
      const Field& field = model_.fields.at[index];
      if (field.written.empty()) continue;
      const SecondBuffer& buffer = buffers.emplace_back(*regions_.at[index], field.written, field.held, true);
      int changing = 0;
      for (const Track& track : model_.tracks) changing += track.field == index && track.changes ? 1 : 0;
      if (changing < field.leaf_count) buffer.carry_over(field.written);
    }
    return buffers;
  }

  std::span<const Call> calls_;
  Backend& backend_;
  StepModel model_;
  List<const Region*> regions_;
  const char* obstacle_;
  std::unique_ptr<Tiler> tiler_;
  Box wanted_;
  std::int64_t end_;
};

}  // namespace streamlib::detail
