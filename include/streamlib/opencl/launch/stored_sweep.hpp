#pragma once

#include <streamlib/lower/lower.hpp>
#include <streamlib/opencl/launch/collect.hpp>

namespace streamlib::detail::opencl {

/// The characters that a program's text can take. Writing once into ample room costs less than writing twice.
constexpr int room_for(const Program& program) {
  int characters = (collects(program) ? 16384 + 4096 * program.parameter_count : 8192 + 768 * program.parameter_count) +
                   32 * program.pool_size;
  for (const Node& node : program)
    characters += node.may_fault || !has_trait(node.op, Trait::leaf | Trait::arithmetic) ? 2048 : 384;
  return characters;
}

/// The first items of an array that was made during constant evaluation.
template <class T, int capacity>
struct Kept {
  T items[capacity + 1]{};
  int size = 0;

  constexpr Kept(const T* from, int count) : size(count) { copy_items(items, from, count); }
};

/// `Holder::program`, written out during constant evaluation for launches of this rank.
template <class Holder, int rank>
struct StoredSweep {
  struct Written {
    Kept<char, room_for(Holder::program)> source;
    Kept<Binding, 64 + 12 * Holder::program.parameter_count + Holder::program.size> bindings;
  };
  static constexpr Written written = [] {
    const Draft draft = lower::lower_sweep(Holder::program, rank);
    const List<Binding> used = bindings_of(view(draft));
    const Text text = kernel_source(view(draft), used, "sweep", spills_scalars(used.size));
    return Written{{text.view().data(), static_cast<int>(text.view().size())}, {used.at, used.size}};
  }();
  static constexpr Kept<char, written.source.size> source{written.source.items, written.source.size};
  static constexpr Kept<Binding, written.bindings.size> bindings{written.bindings.items, written.bindings.size};

  // Only a program that collects pays for building the code that launches one.
  static constexpr auto launcher = [] {
    if constexpr (collects(Holder::program))
      return collecting_sweep<uses(Holder::program, Role::append)>;
    else
      return plain_sweep;
  }();
  static constexpr SweepCode code{
      {source.items, source.size}, {bindings.items, bindings.size}, sweep_unroll(Holder::program), launcher};
};

}  // namespace streamlib::detail::opencl
