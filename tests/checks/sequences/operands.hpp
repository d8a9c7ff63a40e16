// Picks streams, and views of them, that suit an action.
#pragma once
#include "../random/dice.hpp"
#include "interpreter.hpp"

namespace sequences {

/// Thrown when the variables hold nothing suitable. Another action is then tried.
struct NoFit {};

class Picker {
 public:
  Picker(std::uint64_t seed, const Interpreter& state) : dice_{seed}, state_(state) {}

  int roll(int sides) { return dice_.roll(sides); }
  int between(int low, int high) { return low + roll(high - low + 1); }
  bool one_in(int sides) { return roll(sides) == 0; }

  Cells cells(int count, bool has_structs) {
    Cells cells(count);
    for (Cell& cell : cells) cell = dice_.bits() >> (has_structs ? 16 : 32);
    return cells;
  }

  /// Mostly the shape without thin margins, which is what programs use.
  Block block_in(const Numbers& shape) {
    Block block = all_of(shape);
    const bool is_thin = !one_in(4);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto margin = [&] { return roll(std::min(block.shape[axis], is_thin ? 3 : shape[axis])); };
      block.shape[axis] -= block.begin[axis] = margin();
      block.shape[axis] -= margin();
    }
    return block;
  }

  /// A variable with elements. Those that a fault has spoiled are picked less, lest they spoil all.
  int slot() {
    for (int tries = 0; tries < 20; ++tries) {
      const int slot = roll(slot_count);
      if (state_.slots[slot].size() > 0 && (state_.slots[slot].is_good() || one_in(2))) return slot;
    }
    throw NoFit{};
  }

  /// Some view of a variable, at this rank unless that is 0.
  Operand view_of(int slot, int rank = 0) {
    Cutting view{{slot}, state_.slots[slot]};
    if (one_in(4)) view.take(block_in(view.window.shape));
    while (view.window.rank() > std::max(1, rank) && (rank == 0 ? one_in(6) : !one_in(4))) {
      const int axis = roll(view.window.rank());
      view.add({Cut::slice, {axis, roll(view.window.shape[axis])}});
    }
    if (view.window.can_reshape() && (rank == 0 ? one_in(8) : rank != view.window.rank()))
      view.add({Cut::reshaped, factors(view.window.size(), rank == 0 ? between(1, 4) : rank)});
    return view.operand;
  }

  /// A view of this rank, and of any shape.
  Operand of_rank(int rank, bool has_structs) {
    for (int tries = 0; tries < 20; ++tries) {
      const int from = slot();
      if (state_.slots[from].buffer->has_structs != has_structs) continue;
      if (const Operand view = view_of(from, rank); state_.window(view).rank() == rank) return view;
    }
    throw NoFit{};
  }

  Operand of_shape(const Numbers& shape, bool has_structs, bool is_input) {
    for (int tries = 0; tries < 10; ++tries) {
      Cutting view{of_rank(static_cast<int>(shape.size()), has_structs), {}};
      view.window = state_.window(view.operand);
      if (view.window.shape == shape) return view.operand;
      if (std::ranges::equal(view.window.shape, shape, std::greater_equal{})) {
        Numbers begin;
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
          begin.push_back(between(0, view.window.shape[axis] - shape[axis]));
        return view.take({begin, shape}), view.operand;
      }
      if (is_input && one_in(4)) return view.add({Cut::resampled, shape}), view.operand;
    }
    throw NoFit{};
  }

 private:
  struct Cutting {
    Operand operand;
    Window window;
    void add(const Cut& cut) { operand.cuts.push_back(cut), window = window.after(cut); }
    void take(const Block& block) { add({Cut::view, block.shape, block.begin}); }
  };

  Numbers factors(int size, int rank) {
    Numbers shape;
    while (--rank > 0) {
      int factor = between(1, 12);
      while (size % factor != 0) --factor;
      shape.push_back(factor), size /= factor;
    }
    shape.push_back(size);
    return shape;
  }

  Dice dice_;
  const Interpreter& state_;
};

}  // namespace sequences
