#pragma once

#include <limits>
#include <span>
#include <string>

#include <streamlib/host/kernel.hpp>
#include <streamlib/host/launch_activity.hpp>
#include <streamlib/host/tiling.hpp>

namespace streamlib {

/// The steps `first`, `first + 1`, ... of an `iterate`. A plain count starts at 0.
struct Steps {
  std::int64_t first = 0;
  std::int64_t count = 0;

  constexpr Steps(std::integral auto steps) : count(detail::to_index(steps)) {}
  constexpr Steps(std::integral auto from, std::integral auto steps)
      : first(detail::to_index(from)), count(detail::to_index(steps)) {}
};

namespace detail {

STREAMLIB_COLD inline void check_steps(Steps steps, std::span<const Call> calls) {
  if (steps.count < 0) fail(calls[0].site, "cannot iterate $0 steps: the count is negative", {steps.count});
  for (const Call& call : calls) {
    if (call.program().traits.has_step &&
        (!fits<int>(steps.first) || !fits<int>(steps.first + most(0, steps.count - 1))))
      fail(call.site, "$0 steps from step $1 do not fit a Step, which is an Int", {steps.count, steps.first});
  }
}

/// A fault in one launch of an `iterate` spoils the outputs of all, as it does in tiles.
STREAMLIB_OUTLINED inline void share_faults(std::span<const Call> calls) {
  Watches all;
  for (const bool is_giving : {false, true})
    for (const Call& call : calls)
      for (int i = 0; i < call.count(); ++i)
        if (Storage* storage = call.arguments[i].region.storage.get();
            storage != nullptr && is_output(call.parameter(i).role))
          is_giving ? fault_log().inherit(all, storage->watches) : fault_log().inherit(storage->watches, all);
}

STREAMLIB_OUTLINED inline void run_sweeps(Steps steps, std::span<Call> calls) try {
  for (std::int64_t step = 0; step < steps.count; ++step) {
    for (Call& call : calls) {
      follow_streams(call);
      launch(call, static_cast<int>(steps.first + step), step == steps.count - 1);
    }
  }
  if (steps.count > 0) share_faults(calls);
} catch (const KernelFault&) {
  share_faults(calls);
  throw;
}

/// A reduction is of the last step alone, so that step runs as sweeps.
inline std::int64_t steps_to_tile(Steps steps, std::span<const Call> calls) {
  for (const Call& call : calls)
    if (call.program().has(Role::reduction)) return steps.count - 1;
  return steps.count;
}

/// Elements outside `wanted` may end up with any values.
STREAMLIB_COLD inline void run_steps(Steps steps, std::span<Call> calls, const Box& wanted = Box::all()) {
  check_steps(steps, calls);
  for (Call& call : calls) follow_streams(call);
  const Tiling tiling(calls, wanted, steps.first + steps.count);
  const std::int64_t tiled = steps_to_tile(steps, calls);
  std::int64_t done = 0;
  for (int retreat = 0; done < tiled; ++retreat) {
    const TilePlan plan = tiling.plan(tiled - done, retreat);
    if (plan.depth == 0) break;
    perform(
        *calls[0].backend, [&] { done += tiling.run(plan, steps.first + done, tiled - done); },
        [&, count = tiled - done] { return activity_of(calls, count); });
  }
  run_sweeps({steps.first + done, steps.count - done}, calls);
}

STREAMLIB_COLD inline std::string explain_steps(Steps steps, std::span<Call> calls) {
  check_steps(steps, calls);
  for (Call& call : calls) follow_streams(call);
  const Tiling tiling(calls);
  return describe(tiling, tiling.plan(steps_to_tile(steps, calls)), calls[0].backend->is_host);
}

}  // namespace detail

/// Each step launches the bound kernels in turn. The result is that of single launches, bit for bit.
template <std::same_as<Bound>... More>
void iterate(Steps steps, Bound first, More... more) {
  detail::Call calls[]{std::move(first.call), std::move(more.call)...};
  detail::run_steps(steps, calls);
}

/// The result of `steps` launches of `k([domain,] arguments...)`, with many steps in each pass over memory.
template <class Source, class... A>
void iterate(Steps steps, const Kernel<Source>& k, A&&... arguments) {
  iterate(steps, k.bind(std::forward<A>(arguments)...));
}

/// How `iterate` would run with these arguments, and why.
template <std::same_as<Bound>... More>
std::string explain(Steps steps, Bound first, More... more) {
  detail::Call calls[]{std::move(first.call), std::move(more.call)...};
  return detail::explain_steps(steps, calls);
}
template <class Source, class... A>
std::string explain(Steps steps, const Kernel<Source>& k, A&&... arguments) {
  return explain(steps, k.bind(std::forward<A>(arguments)...));
}

}  // namespace streamlib
