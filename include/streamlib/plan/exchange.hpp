#pragma once

#include <bit>

#include <streamlib/plan/pipeline.hpp>

namespace streamlib::detail {

/// How the work-items of a tile trade the cells at the borders of their patches, through local memory. Cells that go
/// to the same neighbour travel as one vector, since the number of accesses limits a GPU before their size does.
class Exchange {
 public:
  static constexpr int max_cells = 4;

  /// An array in local memory, to which every work-item writes one vector before a phase.
  struct Vector {
    int phase;
    Type type;
    int count;
    int windows[max_cells];  ///< Those of the first neighbour that it goes to.
    std::int64_t offset;     ///< In bytes.
  };

  /// One that is read from the work-item `distance` ahead, and the windows that it fills.
  struct Delivery {
    int vector;
    std::int64_t distance;
    int windows[max_cells];
  };

  List<Vector> vectors;
  List<Delivery> deliveries;
  std::int64_t buffer_bytes = 0;  ///< For the largest phase, with room for neighbours past the group's ends.

  STREAMLIB_COLD Exchange(const Pipeline& pipeline, std::int64_t group_size) : pipeline_(pipeline) {
    List<bool> is_served(pipeline.windows.size, false);
    std::int64_t padding = 0;
    for (int first = 0; first < pipeline.windows.size; ++first) {
      const int phase = pipeline.windows.at[first].phase;
      if (phase < 0 || is_served.at[first]) continue;
      const std::int64_t distance = pipeline.owner_distance(pipeline.windows.at[first].cell);
      List<int> wanted;
      for (int i = first; i < pipeline.windows.size; ++i) {
        const Pipeline::Window& window = pipeline.windows.at[i];
        if (window.phase == phase && pipeline.type_of(i) == pipeline.type_of(first) &&
            pipeline.owner_distance(window.cell) == distance)
          wanted.push(i), is_served.at[i] = true;
      }
      serve(wanted, phase, distance);
      padding = most(
          padding,
          round_up(most_cells(pipeline.type_of(first)) * size_of(pipeline.type_of(first)) * std::abs(distance), 16));
    }

    List<std::int64_t> used(pipeline.phases, padding);
    for (Vector& vector : vectors) {
      vector.offset = used.at[vector.phase];
      used.at[vector.phase] += round_up(group_size * vector.count * size_of(vector.type), 16);
      buffer_bytes = most(buffer_bytes, used.at[vector.phase] + padding);
    }
  }

 private:
  /// In a patch of several rows a corner travels twice, which for wide cells costs more than vectors save.
  int most_cells(Type type) const {
    return size_of(type) < 8 ? max_cells : pipeline_.cell(pipeline_.patch_size() - 1)[last_axis - 1] == 0 ? 2 : 1;
  }

  Pipeline::Register source_of(int window) const {
    return {pipeline_.source_of(window), pipeline_.windows.at[window].first_age};
  }

  /// Delivers a vector if all of its cells are wanted, and strikes those from the list.
  STREAMLIB_COLD void deliver(int index, List<int>& wanted, std::int64_t distance) {
    const Vector& vector = vectors.at[index];
    Delivery delivery{index, distance, {-1, -1, -1, -1}};
    List<int> rest;
    for (const int window : wanted) {
      int i = 0;
      while (i < vector.count && (source_of(vector.windows[i]) != source_of(window) || delivery.windows[i] >= 0)) ++i;
      i < vector.count ? void(delivery.windows[i] = window) : rest.push(window);
    }
    if (rest.size + vector.count != wanted.size) return;
    deliveries.push(delivery);
    wanted = std::move(rest);
  }

  STREAMLIB_COLD void serve(List<int>& wanted, int phase, std::int64_t distance) {
    for (int index = 0; index < vectors.size; ++index)
      if (vectors.at[index].phase == phase) deliver(index, wanted, distance);
    while (wanted.size > 0) {
      const Type type = pipeline_.type_of(wanted.at[0]);
      const auto count = static_cast<int>(std::bit_floor(static_cast<unsigned>(least(most_cells(type), wanted.size))));
      Vector vector{phase, type, count, {}, 0};
      for (int i = 0; i < count; ++i) vector.windows[i] = wanted.at[i];
      vectors.push(vector);
      deliver(vectors.size - 1, wanted, distance);
    }
  }

  const Pipeline& pipeline_;
};

}  // namespace streamlib::detail
