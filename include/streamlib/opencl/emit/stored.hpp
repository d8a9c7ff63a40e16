#pragma once

#include <streamlib/opencl/emit/fold.hpp>

namespace streamlib::detail::opencl {

/// The first items of an array that was made during constant evaluation. Filling ample room once costs less than
/// working twice.
template <class T, int capacity>
struct Kept {
  T items[capacity + 1]{};
  int size = 0;

  constexpr Kept(const T* from, int count) : size(count) { copy_items(items, from, count); }
};

/// `Holder::program`, written out during constant evaluation for launches of this rank.
template <class Holder, int rank>
struct StoredSweep {
  // Each is a constant of its own, since compilers limit the work on each.
  static constexpr auto lowered = [] {
    const Draft draft = lower::lower_sweep(Holder::program, rank);
    return Kept<Node, 1024 + 160 * Holder::program.size>(draft.nodes.at, draft.nodes.size);
  }();
  struct Written {
    Kept<char, 16384 + 4096 * Holder::program.parameter_count + 32 * Holder::program.pool_size + 160 * lowered.size>
        source;
    Kept<Binding, 2 * lowered.size> bindings;
  };
  static constexpr Written written = [] {
    Program program = Holder::program;
    program.nodes = lowered.items, program.size = lowered.size;
    const List<Binding> used = bindings_of(program);
    const Text text = kernel_source(program, used, "sweep", spills_scalars(used.size));
    return Written{{text.view().data(), static_cast<int>(text.view().size())}, {used.at, used.size}};
  }();
  static constexpr Kept<char, written.source.size> source{written.source.items, written.source.size};
  static constexpr Kept<Binding, written.bindings.size> bindings{written.bindings.items, written.bindings.size};

  static constexpr auto launcher = [] {
    if constexpr (collects(Holder::program))
      return collecting_sweep<uses(Holder::program, Role::append)>;
    else
      return plain_sweep;
  }();
  static constexpr SweepCode code{
      {source.items, source.size}, {bindings.items, bindings.size}, sweep_unroll(Holder::program), launcher};
};

/// The text of the operation in `Holder::program`, as a constant.
template <class Holder>
struct StoredOperation {
  static constexpr auto written = [] {
    const Text text = operation_source(Holder::program);
    return Kept<char, 8192 + 32 * Holder::program.pool_size + 2048 * Holder::program.size>(
        text.view().data(), static_cast<int>(text.view().size()));
  }();
  static constexpr Kept<char, written.size> kept{written.items, written.size};
  static constexpr std::string_view source{kept.items, kept.size};
};

}  // namespace streamlib::detail::opencl
