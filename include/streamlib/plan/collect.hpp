#pragma once

#include <bit>
#include <cmath>

#include <streamlib/ir/evaluate.hpp>
#include <streamlib/plan/launch.hpp>

// Plans for kernels that collect from many instances: into a Reduction, an Append, or the bins of a Scatter.

namespace streamlib::detail {

/// The first node that applies `op` to an argument, or -1.
constexpr int first_use(const Program& program, Op op, int argument) {
  for (int id = 0; id < program.size && program.parameters[argument].is_used; ++id)
    if (program.nodes[id].op == op && program.nodes[id].argument == argument) return id;
  return -1;
}

constexpr bool uses(const Program& program, Role role) {
  for (int i = 0; i < program.parameter_count; ++i)
    if (program.parameters[i].role == role && program.parameters[i].is_used) return true;
  return false;
}

constexpr bool is_result_used(const Program& program, int id) {
  for (int user = id + 1; user < program.size && program.traits.uses_atomic_results; ++user)
    for (int i = 0; i < program.nodes[user].count; ++i)
      if (program.nodes[user].in[i] == id) return true;
  return false;
}

/// Whether a Scatter's updates may be gathered apart and applied later: they are of one kind and one type, their order
/// does not matter, and nobody looks at the old values.
STREAMLIB_OUTLINED constexpr bool has_private_bins(const Program& program, int argument) {
  if (program.parameters[argument].role != Role::scatter || !program.parameters[argument].is_used) return false;
  const int first = first_use(program, Op::scatter, argument);
  const Node& model = program.nodes[first];
  if (!commutes(model.get<Update>())) return false;
  for (int id = first; id < program.size; ++id) {
    const Node& node = program.nodes[id];
    if (node.op != Op::scatter || node.argument != argument) continue;
    if (!node.is(model.get<Update>()) || node.type != model.type || is_result_used(program, id)) return false;
  }
  return true;
}

STREAMLIB_COLD constexpr int private_bin_count(const Program& program) {
  int count = 0;
  for (int i = 0; i < program.parameter_count; ++i) count += has_private_bins(program, i) ? 1 : 0;
  return count;
}

constexpr bool collects(const Program& program) {
  return uses(program, Role::append) || uses(program, Role::reduction) || private_bin_count(program) != 0;
}

/// The bits of the value that an update changes nothing with. Adding -0 keeps even the sign of a zero.
constexpr std::uint64_t identity_bits(Update update, Type type) {
  if (update == Update::min || update == Update::max)
    return identity_bits(update == Update::min ? Fold::min : Fold::max, type);
  if (is_floating(type)) return std::uint64_t{1} << (8 * size_of(type) - 1);
  return update != Update::bit_and ? 0 : type == Type::u32 ? 0xffffffff : ~std::uint64_t{0};
}

/// How many numbers lie between the first of a Scatter's and its last.
inline std::int64_t bin_span(const Program& program, int argument, const Placement& bins) {
  std::int64_t span = 1;
  for (int axis = 0; axis < max_rank; ++axis)
    span += most(0, bins.extents[axis] - 1) * most(bins.strides[axis], -bins.strides[axis]);
  return span * (program.parameters[argument].element_size /
                 size_of(program.nodes[first_use(program, Op::scatter, argument)].type));
}

/// A CPU thread caches this many of them, which is enough for those that are crowded.
inline constexpr std::int64_t cached_bin_count = 1024;

/// Whether each CPU thread gets a whole copy instead: clearing and merging it must be small beside its share.
inline bool copies_bins(const Program& program, const Launch& launch, int argument, int threads) {
  const Placement& bins = launch.arguments[argument].placement;
  return program.parameters[argument].scalar != Type::none && bins.is_dense() &&
         bins.size() <= most(cached_bin_count, least(1 << 20, launch.domain.size() / threads / 2));
}

/// How many numbers of a Scatter a work-group keeps in local memory. Together they take 16 KiB at most.
STREAMLIB_COLD constexpr int local_bin_count(const Program& program, Type type) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(16384 / size_of(type) / private_bin_count(program))));
}

/// A work-group holds 2^spread copies of each of `words` bins, so that neighbours seldom meet at one. If they do not
/// fit, it caches those that it meets first.
inline constexpr int cached_bins = -1;
constexpr int bin_spread(std::int64_t words, int local_words) {
  if (words > local_words) return cached_bins;
  return static_cast<int>(least(5, std::bit_width(static_cast<std::uint64_t>(local_words / most(1, words))) - 1));
}

/// How many consecutive tiles one work-group runs. More of them share the cost of collecting. A floating-point sum
/// runs through a group's tiles and then through the groups, so neither run may get long.
inline std::int64_t rounds_per_group(const Program& program, std::int64_t tiles, const DeviceLimits& limits) {
  if (tiles <= 4 && !program.traits.has_loops && uses(program, Role::reduction)) return tiles;  // Saves a launch.
  const std::int64_t filling = divide_up(tiles, std::int64_t{64} * limits.compute_units);
  return most(least(filling, 64), static_cast<std::int64_t>(std::sqrt(static_cast<double>(tiles) / 256)));
}

/// The start of an Append's ledger. A sum for each work-group follows it, then four numbers for each chunk.
struct Ledger {
  static constexpr int spills_word = 2, sums_word = 6;  ///< As kernels count, in 32 bits.

  std::uint64_t pushes = 0, spills = 0, chunks = 0;
};

constexpr bool spills_pushes(const Parameter& append) { return append.is_ordered && !append.pushes_once; }

/// How many pushes to make room for before their number is known. A stream's spare room tells what it held before.
constexpr std::int64_t expected_pushes(const Parameter& append, std::int64_t instances, std::int64_t spare_room,
                                       const DeviceLimits& limits) {
  const std::int64_t most_bytes = least(limits.max_allocation, limits.memory / 16);
  const auto bytes = std::bit_ceil(static_cast<std::uint64_t>(most(4 << 20, spare_room * append.element_size)));
  const std::int64_t count = most(1, least(most_bytes, static_cast<std::int64_t>(bytes)) / append.element_size);
  return append.pushes_once ? least(count, instances) : count;
}

}  // namespace streamlib::detail
