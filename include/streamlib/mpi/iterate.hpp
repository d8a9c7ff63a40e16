#pragma once

#include <optional>

#include <streamlib/mpi/round.hpp>
#include <streamlib/runtime/fault_scope.hpp>

namespace streamlib {
namespace detail::mpi {

/// Why every launch needs an exchange of its own, or null. Spoilt rows hold numbers that no true run would see.
inline const char* obstacle_to_tiles(std::span<const DistributedCall> calls) {
  const bool has_halo = halo_of(calls).width > 0;
  for (const DistributedCall& call : calls) {
    const Call& whole = call.whole;
    if (call.first_slab() == nullptr) return "a kernel has no distributed argument";
    for (int i = 0; i < whole.count(); ++i)
      if (whole.parameter(i).role == Role::reduction && whole.arguments[i].is_stream)
        return "a reduction goes to a stream";
    if (has_halo && whole.may_fault) return "a kernel may fault";
    if (has_halo && whole.program().traits.has_loops) return "a kernel has a loop";
    if (has_halo && whole.program().traits.has_print) return "a kernel prints";
  }
  return nullptr;
}

/// The first steps go in tiles, with one exchange each. The rest are single launches.
struct Schedule {
  std::int64_t tiled_steps = 0;
  std::int64_t depth = 1;
};

inline const Slab& first_slab(std::span<const DistributedCall> calls) {
  return *std::ranges::find_if(calls, [](const auto& call) { return call.first_slab() != nullptr; })->first_slab();
}

/// Checks the calls, and sees that all ranks make the same.
inline Schedule agree_on_schedule(Steps steps, std::span<DistributedCall> calls) {
  const Slab& first = first_slab(calls);
  Failure failure;
  for (const DistributedCall& call : calls)
    if (failure.message.empty()) failure = call.failure;
  Text launches;
  failure.attempt([&] {
    for (DistributedCall& call : calls) {
      follow_streams(call.whole);
      check_steps(steps, {&call.whole, 1});
      check_distribution(call, first);
      launches.item(", then ", "$0", {intent_of(call, halo_of(calls).width > 0)});
    }
  });
  first.group->agree(failure, Text("run $0 steps from step $1 of $2", {steps.count, steps.first, launches}).string());

  if (obstacle_to_tiles(calls) != nullptr || (steps.count == 1 && calls.size() == 1)) return {};
  const bool reduces =
      std::ranges::any_of(calls, [](const auto& call) { return call.whole.program().has(Role::reduction); });
  const std::int64_t tiled = most(0, steps.count - (reduces ? 1 : 0)), reach = halo_of(calls).width;
  if (reach == 0 || first.group->size == 1) return {tiled, tiled};
  return {tiled, least(tiled, steps_per_exchange(first.rows(0).count(), reach, first.region.rank))};
}

/// Once steps have begun, a failure on any rank spoils the outputs on all.
inline void agree_on_outputs(const Group& group, const Failure& failure, std::span<const DistributedCall> calls) try {
  group.agree(failure);
} catch (const Error& error) {
  for (const DistributedCall& call : calls)
    for_each_stream({&call.whole, 1}, true, [&](Storage& output) { fault_log().spoil(output.watches, error.what()); });
  throw;
}

inline void run_tiles(Steps steps, std::int64_t depth, std::span<const DistributedCall> calls) {
  const Group& group = *first_slab(calls).group;
  std::optional<Round> round;
  group.together([&] { round.emplace(calls, depth, false); });
  Failure failure;
  for (std::int64_t done = 0; done < steps.count; done += depth) {
    round->run({steps.first + done, least(depth, steps.count - done)}, done == 0, failure);
    // The first tile allocates and builds. Those after it wait only for their neighbours.
    if (done == 0 || done + depth >= steps.count) agree_on_outputs(group, failure, calls);
  }
}

inline void run_launches(Steps steps, std::span<const DistributedCall> calls) {
  const Group& group = *first_slab(calls).group;
  std::vector<std::optional<Round>> rounds(calls.size());
  group.together([&] {
    for (std::size_t i = 0; i < calls.size(); ++i)
      if (calls[i].first_slab() != nullptr) rounds[i].emplace(calls.subspan(i, 1), 1, true);
  });
  Failure failure;
  for (std::int64_t step = steps.first; step < steps.first + steps.count; ++step) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (rounds[i])
        rounds[i]->run({step, 1}, true, failure);
      else
        failure.attempt([&] { launch(calls[i].whole, static_cast<int>(step)); });
      agree_on_outputs(group, failure, calls);
      if (rounds[i]) rounds[i]->deliver_reductions(failure);
    }
  }
  if (calls.back().whole.program().has(Role::reduction)) group.agree(failure);
}

STREAMLIB_OUTLINED inline void run_on_ranks(Steps steps, std::span<DistributedCall> calls) {
  const auto [tiled, depth] = agree_on_schedule(steps, calls);
  if (tiled > 0) run_tiles({steps.first, tiled}, depth, calls);
  if (tiled < steps.count) run_launches({steps.first + tiled, steps.count - tiled}, calls);
}

STREAMLIB_COLD inline std::string explain_on_ranks(Steps steps, std::span<DistributedCall> calls) {
  const auto [tiled, depth] = agree_on_schedule(steps, calls);
  const std::int64_t reach = halo_of(calls).width;
  if (const char* obstacle = obstacle_to_tiles(calls))
    return Text("an exchange for each launch, since $0", {obstacle}).string();
  if (reach == 0 || first_slab(calls).group->size == 1) return "no exchange";
  return Text("an exchange of $0 rows a side for every $1 steps", {most(1, depth) * reach, most(1, depth)}).string();
}

inline DistributedCall as_distributed(Bound bound) { return {std::move(bound.call), {}, false, {}}; }
inline DistributedCall as_distributed(DistributedBound bound) { return std::move(bound.call); }

template <class... B>
concept Stages = ((std::same_as<B, Bound> || std::same_as<B, DistributedBound>) && ...) &&
                 (std::same_as<B, DistributedBound> || ...);

}  // namespace detail::mpi

namespace detail {

inline void launch(DistributedCall&& call) { mpi::run_on_ranks(1, {&call, 1}); }

}  // namespace detail

/// Each step launches the bound kernels in turn. Every rank repeats a kernel that has no distributed argument.
template <class... B>
  requires detail::mpi::Stages<B...>
void iterate(Steps steps, B... stages) {
  detail::DistributedCall calls[]{detail::mpi::as_distributed(std::move(stages))...};
  detail::mpi::run_on_ranks(steps, calls);
}

/// How often the ranks would exchange rows, and why.
template <class... B>
  requires detail::mpi::Stages<B...>
std::string explain(Steps steps, B... stages) {
  detail::DistributedCall calls[]{detail::mpi::as_distributed(std::move(stages))...};
  return detail::mpi::explain_on_ranks(steps, calls);
}

}  // namespace streamlib
