#pragma once

#include <streamlib/opencl/launch/collect.hpp>

namespace streamlib::detail::opencl {

/// `Holder::program`, written out during constant evaluation for launches of this rank.
template <class Holder, int rank>
struct StoredSweep {
  // Writing once into ample room costs less than writing twice to learn the size.
  static constexpr int room = [] {
    int characters = (collects(Holder::program) ? 16384 : 8192) +
                     (collects(Holder::program) ? 4096 : 768) * Holder::program.parameter_count +
                     32 * Holder::program.pool_size;
    for (const Node& node : Holder::program)
      characters += node.op >= Op::check_index && node.op <= Op::print ? 1280 : node.may_fault ? 320 : 128;
    return characters;
  }();
  struct Written {
    char source[room]{};
    Binding bindings[64 + 12 * Holder::program.parameter_count + Holder::program.size]{};
    int source_size = 0, binding_count = 0;
  };
  static constexpr Written written = [] {
    const SweepWriter writer(Holder::program, rank);
    const Text text = writer.source();
    const char* characters = text.view().data();
    Written result;
    for (const int size = static_cast<int>(text.view().size()); result.source_size < size; ++result.source_size)
      result.source[result.source_size] = characters[result.source_size];
    for (const Binding& binding : writer.bindings()) result.bindings[result.binding_count++] = binding;
    return result;
  }();

  template <class T, int size>
  struct Exact {
    T items[size + 1]{};
    constexpr explicit Exact(const T* from) {
      for (int i = 0; i < size; ++i) items[i] = from[i];
    }
  };
  static constexpr Exact<char, written.source_size> source{written.source};
  static constexpr Exact<Binding, written.binding_count> bindings{written.bindings};
  // Only a program that collects pays for building the code that launches one.
  static constexpr auto launcher = [] {
    if constexpr (collects(Holder::program))
      return collecting_sweep<uses(Holder::program, Role::append)>;
    else
      return plain_sweep;
  }();
  static constexpr SweepCode code{{source.items, written.source_size},
                                  {bindings.items, written.binding_count},
                                  sweep_unroll(Holder::program),
                                  launcher};
};

}  // namespace streamlib::detail::opencl
