#pragma once

#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <streamlib/core/exit_task.hpp>
#include <streamlib/plan/launch.hpp>

// A queued launch leaves its first fault in a record on the device. The streams that it writes, and those computed
// from them, remember the record, and reading one of them looks at it.

namespace streamlib::detail {

STREAMLIB_COLD inline std::string describe_fault(const Fault& fault, const Program& program, Site site) {
  const Node& node = program.nodes[fault.node];
  Text text("$0:$1: ", {site.file, site.line});
  if (is_division(node.op)) return text.add("an integer was divided by zero").string();
  if (node.op == Op::check_index)
    return text.add("index $0 is outside an array of $1", {fault.index[last_axis], fault.extents[last_axis]}).string();
  const int rank = program.parameters[node.argument].rank;
  text.add(rank == 1 ? "index $0" : "index ($0)", {describe(fault.index, rank, ", ")});
  return text
      .add(" is outside argument $0, whose shape is $1", {node.argument + 1, describe_shape(fault.extents, rank)})
      .string();
}

/// What a queued kernel's fault is thrown as.
class KernelFault : public Error {
 public:
  using Error::Error;
};

/// A fault record, and the kernels that may have written it.
struct Watch {
  struct Kernel {
    const Program* program;
    Site site;
  };

  Backend* backend;
  Memory record;
  std::vector<Kernel> kernels;
  bool is_pending = false;  ///< Launches were queued since the record was last read.
  std::string message;      ///< Of a fault that nobody has been told of.

  bool is_live() const { return is_pending || !message.empty(); }
};

/// The watches that a stream's contents depend on.
struct Watches {
  std::vector<std::shared_ptr<Watch>> list;
  std::string damage;  ///< The failure that left it, or a stream it was computed from, half written.
  std::atomic<bool> has_any = false;
};

class FaultLog final : ExitTask {
 public:
  /// A record for a launch, and the launch's tag in it. It shares the record of an output, if that has one.
  STREAMLIB_OUTLINED std::pair<std::shared_ptr<Watch>, int> open(Backend& backend, const Watches* output,
                                                                 Watch::Kernel kernel) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Watch> watch;
    if (output != nullptr && !output->list.empty() && output->list.back()->is_pending) watch = output->list.back();
    if (watch == nullptr) {
      if (live_.size() >= next_settling_) settle_all();
      watch = std::make_shared<Watch>(Watch{&backend, Memory(backend, 1, sizeof(Fault)), {}, false, {}});
      const Fault none;
      backend.fill({watch->record.handle()}, &none, sizeof none);
      if (!std::exchange(is_enlisted_, true)) enlist();
    }
    std::size_t tag = 0;
    while (tag < watch->kernels.size() && watch->kernels[tag].program != kernel.program) ++tag;
    if (tag == watch->kernels.size()) watch->kernels.push_back(kernel);
    return {watch, static_cast<int>(tag)};
  }

  /// Notes that a launch with this record is queued, and that `dependent` waits on it.
  STREAMLIB_OUTLINED void arm(const std::shared_ptr<Watch>& watch, Watches& dependent) {
    const std::lock_guard lock(mutex_);
    watch->is_pending = true;
    add(live_, watch);
    add(dependent.list, watch);
    dependent.has_any = true;
  }

  void inherit(const Watches& from, Watches& to) {
    if (!from.has_any || &from == &to) return;
    const std::lock_guard lock(mutex_);
    for (const auto& watch : from.list) add(to.list, watch);
    if (to.damage.empty()) to.damage = from.damage;
    to.has_any = true;
  }

  /// Makes every read of a stream throw, until all of it is replaced.
  STREAMLIB_COLD void note_damage(Watches& watches, const char* cause) {
    const std::lock_guard lock(mutex_);
    watches.damage = cause;
    watches.has_any = true;
  }
  void note_replacement(Watches& watches) {
    if (!watches.has_any) return;
    const std::lock_guard lock(mutex_);
    watches.damage.clear();
  }

  /// Waits for the launches behind these watches, and throws a fault that one had. A fault is thrown once.
  STREAMLIB_OUTLINED void throw_any(Watches& watches) {
    if (!watches.has_any) return;
    const std::lock_guard lock(mutex_);
    if (!watches.damage.empty())
      fail("the stream, or one that it was computed from, was left half written: $0. Fill it, or copy into all of it",
           {watches.damage});
    for (const auto& watch : watches.list) throw_if_faulty(*watch);
    watches.list.clear();
    watches.has_any = false;
  }
  STREAMLIB_OUTLINED void throw_any(const Backend& backend) {
    const std::lock_guard lock(mutex_);
    for (const auto& watch : live_)
      if (watch->backend == &backend) throw_if_faulty(*watch);
  }

 private:
  static constexpr std::size_t max_pending = 256, max_orphans = 16;

  STREAMLIB_OUTLINED static void add(std::vector<std::shared_ptr<Watch>>& list, const std::shared_ptr<Watch>& watch) {
    std::erase_if(list, [&](const auto& known) { return !known->is_live(); });
    for (const auto& known : list)
      if (known == watch) return;
    list.push_back(watch);
  }

  STREAMLIB_OUTLINED static void settle(Watch& watch) {
    if (!watch.is_pending) return;
    Fault fault;
    watch.backend->read(watch.record.handle(), 0, &fault, sizeof fault);
    watch.is_pending = false;
    if (fault.is_set == 0) return;
    const Watch::Kernel& kernel = watch.kernels[fault.kernel];
    watch.message = describe_fault(fault, *kernel.program, kernel.site);
  }
  STREAMLIB_COLD void settle_all() {
    for (const auto& watch : live_) try {
        settle(*watch);
      } catch (const Error& error) {  // It concerns the readers of that watch, who may be on another device.
        watch->is_pending = false;
        watch->message = error.what();
      }
    std::size_t orphans = 0;  // The faults of streams that are gone: a few say all there is to say.
    std::erase_if(live_, [&](const auto& watch) {
      return !watch->is_live() || (watch.use_count() == 1 && ++orphans > max_orphans);
    });
    next_settling_ = live_.size() + max_pending;
  }

  /// Prints the faults that no wait or read has thrown.
  STREAMLIB_COLD void run_at_exit() noexcept override {
    const std::lock_guard lock(mutex_);
    for (const auto& watch : live_) try {
        throw_if_faulty(*watch);
      } catch (const Error& error) {
        std::fprintf(stderr, "streamlib: a fault that nobody waited for: %s\n", error.what());
      }
  }

  static void throw_if_faulty(Watch& watch) {
    settle(watch);
    if (!watch.message.empty()) throw KernelFault(std::exchange(watch.message, {}));
  }

  std::mutex mutex_;
  std::vector<std::shared_ptr<Watch>> live_;
  std::size_t next_settling_ = max_pending;
  bool is_enlisted_ = false;
};

inline FaultLog& fault_log() {
  static auto* const log = new FaultLog;
  return *log;
}

}  // namespace streamlib::detail
