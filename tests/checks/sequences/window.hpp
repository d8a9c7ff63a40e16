// The interpreter's streams and views. A view lists the place of each element, so there are no strides to get wrong.
#pragma once
#include <memory>
#include <numeric>

#include "action.hpp"

namespace sequences {

/// Whether reading must work, may throw, or must throw. Only contract.hpp changes it.
enum class Health { good, unknown, spoiled };

struct Buffer {
  Cells cells;
  bool has_structs = false;
  Health health = Health::good;
};

inline Block all_of(const Numbers& shape) { return {Numbers(shape.size()), shape}; }

/// Visits the indices of a block in C order.
template <class Visit>
void for_each_index(const Block& block, const Visit& visit) {
  Numbers at = block.begin;
  for (int left = size_of(block.shape); left > 0; --left) {
    visit(at);
    for (auto axis = at.size(); axis-- > 0 && ++at[axis] == block.begin[axis] + block.shape[axis];)
      at[axis] = block.begin[axis];
  }
}

inline int position_of(const Numbers& at, const Numbers& shape) {
  int position = 0;
  for (std::size_t axis = 0; axis < at.size(); ++axis) position = position * shape[axis] + at[axis];
  return position;
}

struct Window {
  std::shared_ptr<Buffer> buffer;
  Numbers shape;
  std::vector<int> places;
  bool is_stream = false;

  static Window stream(Cells cells, const Numbers& shape, bool has_structs) {
    Window window{std::make_shared<Buffer>(Buffer{std::move(cells), has_structs}), shape, {}, true};
    window.places.resize(size_of(shape));
    std::iota(window.places.begin(), window.places.end(), 0);
    return window;
  }

  int rank() const { return static_cast<int>(shape.size()); }
  int size() const { return static_cast<int>(places.size()); }
  bool is_good() const { return buffer->health == Health::good; }
  bool can_reshape() const { return rank() == 1 || places.back() - places.front() + 1 == size(); }

  Cell& operator[](int position) const { return buffer->cells[places[position]]; }
  Cells read() const {
    Cells cells(size());
    for (int i = 0; i < size(); ++i) cells[i] = (*this)[i];
    return cells;
  }

  Window part(const Block& block) const {
    Window result{buffer, block.shape, {}};
    for_each_index(block, [&](const Numbers& at) { result.places.push_back(places[position_of(at, shape)]); });
    return result;
  }

  Window after(const Cut& cut) const {
    if (cut.kind == Cut::view) return part({cut.begin, cut.numbers});
    if (cut.kind == Cut::reshaped) return {buffer, cut.numbers, places};
    if (cut.kind == Cut::slice) {
      const int axis = cut.numbers[0];
      Block block = all_of(shape);
      block.begin[axis] = cut.numbers[1], block.shape[axis] = 1;
      Window result = part(block);
      result.shape.erase(result.shape.begin() + axis);
      return result;
    }
    Window result{buffer, cut.numbers, {}};
    for_each_index(all_of(result.shape), [&](Numbers at) {
      for (int axis = 0; axis < rank(); ++axis)
        at[axis] = static_cast<int>(std::int64_t{at[axis]} * shape[axis] / result.shape[axis]);
      result.places.push_back(places[position_of(at, shape)]);
    });
    return result;
  }
};

}  // namespace sequences
