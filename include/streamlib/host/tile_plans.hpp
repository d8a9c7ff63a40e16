#pragma once

#include <mutex>
#include <string>

#include <streamlib/cpu/tiles.hpp>
#include <streamlib/plan/tiles_opencl.hpp>

namespace streamlib::detail {

/// The latest plans. Planning takes longer than a short `iterate` does, and programs repeat theirs.
class TilePlans {
 public:
  /// Each `retreat` asks less of the device than the one before.
  STREAMLIB_COLD TilePlan find(const Backend& backend, const StepModel& model, std::int64_t steps, int retreat) {
    std::string key = key_of(backend, model, steps, retreat);
    {
      const std::lock_guard lock(mutex_);
      for (const Entry& entry : entries_)
        if (entry.key == key) return entry.plan;
    }
    const TilePlan plan = backend.is_host ? CpuPlanner(model, cpu::cpu_limits(), steps).plan()
                                          : OpenclPlanner(model, backend.limits, steps, retreat).plan();
    const std::lock_guard lock(mutex_);
    Entry& oldest = entries_[count_++ % capacity];
    oldest.key.swap(key);
    return oldest.plan = plan;
  }

 private:
  static constexpr unsigned capacity = 32;

  STREAMLIB_COLD static std::string key_of(const Backend& backend, const StepModel& model, std::int64_t steps,
                                           int retreat) {
    std::string key;
    const auto add = [&](const auto* items, int count) {
      key.append(reinterpret_cast<const char*>(items), count * sizeof *items);
    };
    const DeviceLimits& limits = backend.limits;
    const std::int64_t numbers[]{steps,
                                 retreat,
                                 model.rank,
                                 reinterpret_cast<std::intptr_t>(&backend),
                                 backend.is_host ? cpu::team.size() : limits.compute_units,
                                 limits.max_group_size,
                                 limits.local_memory};
    add(numbers, std::size(numbers));
    for (const Stage& stage : model.stages) add(&stage.program, 1), add(&stage.domain, 1);
    for (const Field& field : model.fields) add(&field.extents, 1);
    add(model.argument_fields.at, model.argument_fields.size);
    return key;
  }

  std::mutex mutex_;
  struct Entry {
    std::string key;
    TilePlan plan;
  } entries_[capacity];
  unsigned count_ = 0;
};

STREAMLIB_COLD inline TilePlans& tile_plans() {
  static auto* const plans = new TilePlans;
  return *plans;
}

}  // namespace streamlib::detail
