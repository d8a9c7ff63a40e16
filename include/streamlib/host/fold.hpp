#pragma once

#include <streamlib/cpu/fold.hpp>
#include <streamlib/host/launch.hpp>
#include <streamlib/opencl/launch/fold.hpp>

// Folds and scans, with their types erased.

namespace streamlib::detail {

/// All that was made of an operation, at compile time, for one use.
struct FoldCode {
  Operation operation;
  void (*audit)(Site);
  std::string_view opencl_source;
  cpu::PassRunner fold = nullptr;
  cpu::PassRunner fold_bare = nullptr;
  cpu::PassRunner inclusive_scan = nullptr;
  cpu::PassRunner exclusive_scan = nullptr;
};

/// Runs a fold or a scan as a few passes.
class Passes {
 public:
  Passes(const FoldCode& code, Backend& backend, const Launch& launch)
      : code_(&code), backend_(&backend), launch_(&launch), largest_group_(backend.limits.max_group_size) {}

  /// Only the last pass writes the result, so after a refusal all can start over in smaller work-groups.
  void run(const FoldPass& whole) {
    for (;; largest_group_ = static_cast<int>(least(256, largest_group_)) / 4) {
      try {
        return descend(whole);
      } catch (const Refused&) {
        if (largest_group_ < 16) throw;
      }
    }
  }

 private:
  void descend(FoldPass pass) const {
    if (backend_->is_host)
      pass.piece_size = reads_along_blocks(pass) ? cpu_piece_size : least_piece_size;
    else
      plan_pass(pass, code_->operation, backend_->limits, largest_group_);
    if (pass.pieces() == 1) return launch(pass);

    const Memory memory(*backend_, pass.tasks(), code_->operation.element_size());
    const Placement totals = Placement::dense(memory.handle(), {1, 1, 1, pass.tasks()});
    FoldPass first = pass;
    first.to = totals, first.is_scan = false;
    launch(first);

    const std::int64_t blocks = pass.corners.size();
    FoldPass rest{
        {memory.handle(), 0, {1, 1, 1, pass.pieces()}, {0, 0, 0, blocks}}, {nullptr, 0, {1, 1, 1, blocks}}, pass.to};
    if (!pass.is_scan) return descend(rest);
    rest.to = totals, rest.is_scan = rest.is_exclusive = true;
    descend(rest);
    pass.carries = memory.handle();
    launch(pass);
  }

  void launch(const FoldPass& pass) const {
    if (!backend_->is_host)
      return opencl::run_pass(static_cast<OpenclBackend&>(*backend_), code_->operation, code_->opencl_source, pass,
                              *launch_);
    const cpu::PassRunner runner = pass.is_scan ? (pass.is_exclusive ? code_->exclusive_scan : code_->inclusive_scan)
                                                : (pass.is_bare ? code_->fold_bare : code_->fold);
    const std::int64_t work = least(pass.piece_size, pass.block.size()) * most(4, code_->operation.program.traits.cost);
    const int threads = pass.tasks() * work >= cpu::least_parallel_work ? cpu::team.size() : 1;
    const std::int64_t per_job = divide_up(pass.tasks(), threads), jobs = divide_up(pass.tasks(), per_job);
    cpu::FirstFault first_fault(*launch_);
    const auto job = [&](std::int64_t index, int) {
      cpu::Outcome outcome;
      runner(pass, index * per_job, least(pass.tasks(), (index + 1) * per_job), launch_->arguments[0].value, outcome);
      first_fault.offer(outcome.fault, index);
    };
    cpu::parallel_for(jobs, cpu::Load::even, job);
  }

  const FoldCode* code_;
  Backend* backend_;
  const Launch* launch_;
  int largest_group_;
};

enum class Folding { blocks, inclusive_scan, exclusive_scan };

inline void check_shapes(const Region& from, const Region& to, Folding how, Site site) {
  if (how != Folding::blocks && from.extents != to.extents)
    fail(site, "cannot scan the shape $0 into the shape $1", {from.shape(), to.shape()});
  for (int axis = 0; axis < max_rank; ++axis)
    if (from.extents[axis] != 0 && (to.extents[axis] == 0 || from.extents[axis] % to.extents[axis] != 0))
      fail(site, "cannot reduce the shape $0 to the shape $1: each extent of the second must divide that of the first",
           {from.shape(), to.shape()});
}

STREAMLIB_OUTLINED inline void run_fold(const FoldCode& code, Folding how, const Region& from, const Region& to,
                                        const void* identity, Site site) {
  code.audit(site);
  check_shapes(from, to, how, site);
  const KernelCode kernel{code.operation.program, {}, {code.opencl_source, {}}, {}};
  Call call;
  call.code = &kernel, call.site = site, call.rank = from.rank, call.domain = from.box();
  call.may_fault = call.program().traits.may_fault;
  call.arguments.resize(call.count());
  call.arguments[0].region = from, call.arguments[1].region = to;
  choose_device(call);
  if (from.size() == 0) return fill_region(to, identity);

  const auto work = [&] {
    const Lease lease{{from.storage.get(), false}, {to.storage.get(), false}};
    Region source = materialized(from);
    const bool is_in_place = how != Folding::blocks && source.placement() == to.placement();
    if (!is_in_place && overlap(source, to)) source = dense_copy(source, source.extents);
    FoldPass whole{merged(source.placement()), {}, merged(to.placement())};
    if (how == Folding::blocks) whole = blocks_of(source.placement(), to.placement());
    whole.is_bare = code.operation.bare_size != 0;
    whole.is_scan = how != Folding::blocks, whole.is_exclusive = how == Folding::exclusive_scan;

    LaunchArgument start{{}, identity};
    Launch launch{call.domain, call.rank, 0, {&start, 1}};
    FaultScope faults({&call, 1}, &launch);
    note_write(to);
    Passes(code, *call.backend, launch).run(whole);
    faults.close(false);
  };
  perform(*call.backend, work, [&] {
    return Activity{Text("$0 $1:$2 over $3 on $4", {how == Folding::blocks ? "reduce" : "scan", site.file, site.line,
                                                    from.shape(), call.backend->name}),
                    from.size() * from.element_size + to.size() * to.element_size,
                    {to.storage.get()}};
  });
}

}  // namespace streamlib::detail
