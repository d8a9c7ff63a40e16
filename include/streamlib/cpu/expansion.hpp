#pragma once

#include <streamlib/cpu/control.hpp>

namespace streamlib::detail::cpu::inline STREAMLIB_TARGET {

/// `Holder::program` as a function that runs a box of instances on one thread.
template <class Holder>
class Expansion {
  using F = Frame<Holder>;
  using L = Layout<Holder>;
  using Mask = typename L::Mask;
  static constexpr const Program& program = Holder::program;

  /// A second copy of the body, for the interior, doubles the time to compile it. It pays only if memory matters.
  static constexpr bool has_interior_loop = [] {
    int accesses = 0;
    for (const Node& node : program) accesses += node.op == Op::tap || node.op == Op::store ? 1 : 0;
    return !program.traits.has_loops && program.size <= 40 + 24 * accesses;
  }();

  struct Invariants {
    static constexpr void pick(List<int>& ids) {
      for (int id = 0; id < program.size; ++id)
        if (is_invariant(program.nodes[id].op)) ids.push(id);
    }
  };
  struct Accumulators {
    static constexpr void pick(List<int>& ids) {
      for (int id = 0; id < program.size; ++id)
        if (program.nodes[id].op == Op::combine && first_combine(program, id) == id) ids.push(id);
    }
  };

  /// Narrows [low, high) to where the taps and stores of a row are plain loads and stores.
  template <int row>
  STREAMLIB_INLINE static void narrow(const Task& task, std::int64_t& low, std::int64_t& high) {
    static constexpr const Parameter& parameter = program.parameters[L::rows.keys[row].argument];
    const Access& access = task.arguments[L::rows.keys[row].argument];
    if (access.strides[last_axis] != parameter.element_size) high = low;
    if constexpr (parameter.role == Role::gather) {
      low = most(low, access.direct.begin[last_axis] - parameter.taps.begin[last_axis]);
      high = least(high, access.direct.end[last_axis] - (parameter.taps.end[last_axis] - 1));
    }
  }

  template <int row>
  STREAMLIB_INLINE static bool find_row(F& frame) {
    constexpr RowKey key = L::rows.keys[row];
    static constexpr const Parameter& parameter = program.parameters[key.argument];
    constexpr Axes at = tap_offset(instruction(Op::tap, Type::none, 0, 0, 0, key.offset));
    constexpr int rank = program.traits.rank == 0 ? max_rank : program.traits.rank;
    const Access& access = frame.task->arguments[key.argument];
    std::int64_t offset = access.start;
    bool exists = true;
#pragma GCC unroll 3
    for (int axis = first_axis(rank); axis < last_axis; ++axis) {
      if constexpr (parameter.role == Role::gather)
        exists &= add_outer_axis(access, parameter.edges[axis], axis, frame.index[axis] + at[axis], offset);
      else
        offset += access.along(axis, frame.index[axis]);
    }
    // Element 0 of the row may lie outside a tile's memory, where pointer arithmetic is not allowed.
    frame.rows[row] = reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(access.memory) + offset);
    return exists;
  }

  template <Mode mode>
  STREAMLIB_INLINE static void run_vector(F& frame, std::int64_t x, Mask mask) {
    frame.index[last_axis] = x;
    frame.faulted = 0;
    Control<Holder>::template block<0, program.size, mode>(frame, mask);
    if constexpr (stages_pushes)
      for (int i = 0; i < program.parameter_count; ++i)
        if (!frame.staged[i].empty())
          frame.staged[i].flush(frame.outcome->pushed[i], program.parameters[i].element_size);
  }

  /// Runs [x, end) of a row whose interior is [low, high).
  STREAMLIB_INLINE static void run_row(F& frame, std::int64_t x, std::int64_t end, std::int64_t low,
                                       std::int64_t high) {
    std::int64_t aligned = low;  // Where whole vectors start. A store that straddles cache lines costs two.
    if constexpr (has_interior_loop && L::rows.size > 0) {
      constexpr std::uintptr_t size = program.parameters[L::rows.keys[0].argument].element_size;
      if (high - low >= 8 * L::lanes)
        aligned += (0 - reinterpret_cast<std::uintptr_t>(frame.rows[0]) / size - low) % L::lanes;
    }
    while (x < end) {
      if constexpr (has_interior_loop) {
        if (x == aligned) {
          for (; x + L::lanes <= high; x += L::lanes) run_vector<Mode{true, false}>(frame, x, ~Mask{});
          if (x == end) break;
        }
      }
      // Lanes that meet an edge are slow, so they get a vector to themselves, unless the instances are slower.
      const std::int64_t bound = x < low ? low : x < aligned ? aligned : x < high ? high : end;
      const std::int64_t count = least(L::lanes, (has_interior_loop ? least(bound, end) : end) - x);
      frame.is_direct = x >= low && x + count <= high;
      run_vector<Mode{false, true}>(frame, x, lane_numbers<Mask> < static_cast<LaneOf<Mask>>(count));
      x += count;
    }
  }

  static constexpr bool stages_pushes = [] {
    for (int i = 0; i < program.parameter_count; ++i)
      if (!program.parameters[i].pushes_once) return true;
    return false;
  }();

  template <int... row, int... invariants, int... accumulators>
  STREAMLIB_INLINE static void run_box(const Task& task, const Box& box, Outcome& outcome, Ids<row...>,
                                       Ids<invariants...>, Ids<accumulators...>) {
    std::array<StagedPushes, stages_pushes ? program.parameter_count : 0> staged;
    F frame{};
    frame.task = &task;
    frame.outcome = &outcome;
    frame.staged = staged.data();
    [[maybe_unused]] const bool set[]{true, (set_invariant<invariants>(frame), true)...,
                                      (start_accumulator<accumulators>(frame), true)...};

    const std::int64_t begin = box.begin[last_axis], end = box.end[last_axis];
    std::int64_t low = begin, high = end;
    (narrow<row>(task, low, high), ...);
    const auto has = [](int axis) { return program.traits.rank == 0 || axis >= first_axis(program.traits.rank); };
    for (std::int64_t w = has(0) ? box.begin[0] : 0; w < (has(0) ? box.end[0] : 1); ++w)
      for (std::int64_t z = has(1) ? box.begin[1] : 0; z < (has(1) ? box.end[1] : 1); ++z)
        for (std::int64_t y = has(2) ? box.begin[2] : 0; y < (has(2) ? box.end[2] : 1); ++y) {
          frame.index[0] = w, frame.index[1] = z, frame.index[2] = y;
          const bool has_interior = (1 & ... & int{find_row<row>(frame)}) != 0 && low < high;
          run_row(frame, begin, end, has_interior ? low : end, has_interior ? high : end);
        }
    [[maybe_unused]] std::uint64_t* total = outcome.totals;
    if (total != nullptr) ((*total++ = finish_accumulator<accumulators>(frame)), ..., void());
  }

  static void run(const Task& task, const Box& box, Outcome& outcome) {
    run_box(task, box, outcome, std::make_integer_sequence<int, L::rows.size>{}, typename Picked<Invariants>::type{},
            typename Picked<Accumulators>::type{});
  }

  static constexpr auto accumulators = []<int... ids>(Ids<ids...>) {
    return std::array<Accumulator, sizeof...(ids)>{describe_accumulator<ids, Holder>()...};
  }(typename Picked<Accumulators>::type{});

 public:
  static constexpr Code code{run, accumulators};
};

}  // namespace streamlib::detail::cpu::inline STREAMLIB_TARGET
