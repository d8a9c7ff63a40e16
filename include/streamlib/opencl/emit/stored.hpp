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
  constexpr std::string_view view() const { return {items, static_cast<std::size_t>(size)}; }
};

/// Whether the compiler's default limit on one constant is near what a long kernel needs.
#ifdef __clang__
inline constexpr bool has_tight_limit = true;
#else
inline constexpr bool has_tight_limit = false;
#endif

/// `Holder::program`, written out during constant evaluation for launches of this rank.
template <class Holder, int rank>
struct StoredSweep {
  // Each is a constant of its own, since compilers limit the work on each.
  static constexpr auto lowered = [] {
    const Draft draft = lower::lower_sweep(Holder::program, rank);
    return Kept<Node, 1024 + 160 * Holder::program.size>(draft.nodes.at, draft.nodes.size);
  }();
  static constexpr Program program = [] {
    Program whole = Holder::program;
    whole.nodes = lowered.items, whole.size = lowered.size;
    return whole;
  }();

  /// Printing is the most work, so a long program's first three quarters are constants of their own.
  static constexpr int quarter = has_tight_limit && program.size > 1000 ? program.size / 4 : 0;
  template <int part>
  static constexpr auto printed = [] {
    const Printer printer(program, part * quarter, (part + 1) * quarter);
    return Kept<char, 16384 + 32 * program.pool_size + 160 * quarter>(printer.code.at, printer.code.size);
  }();

  static constexpr auto start = [] {
    if constexpr (quarter == 0) {
      return Kept<char, 0>(nullptr, 0);
    } else {
      constexpr int size = printed<0>.size + printed<1>.size + printed<2>.size;
      return Kept<char, size>(Text("$0$1$2", {printed<0>.view(), printed<1>.view(), printed<2>.view()}).view().data(),
                              size);
    }
  }();

  struct Written {
    Kept<char, 16384 + 4096 * program.parameter_count + 32 * program.pool_size + start.size +
                   160 * (program.size - 3 * quarter)>
        source;
    Kept<Binding, 2 * program.size> bindings;
  };
  static constexpr Written written = [] {
    const List<Binding> used = bindings_of(program);
    const Text text = kernel_source(program, used, "sweep", spills_scalars(used.size), 3 * quarter, start.view());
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
