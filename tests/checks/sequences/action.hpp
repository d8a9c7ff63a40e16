// What a sequence is made of: plain data, which the interpreter and the device each give a meaning.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sequences {

/// An element: an `unsigned`, or a struct with its `key` in the low 32 bits and its 16-bit `tag` above them.
using Cell = std::uint64_t;
using Cells = std::vector<Cell>;

/// An index or a shape, slowest axis first.
using Numbers = std::vector<int>;

struct Block {
  Numbers begin, shape;
};

/// One call that makes a view. A slice's `numbers` are its axis and index; the others' are a shape.
struct Cut {
  enum Kind { view, slice, reshaped, resampled } kind;
  Numbers numbers, begin = {};
};

/// The variables of a sequence. Each holds a stream, a view or nothing.
inline constexpr int slot_count = 6;

struct Operand {
  int slot = 0;
  std::vector<Cut> cuts = {};
};

/// Every kernel takes its streams first, and one number last.
struct Launch {
  std::string kernel;
  std::optional<Block> domain = {};
  std::vector<Operand> operands = {};
  unsigned number = 0;
};

enum class Verb {
  // These set the variable `to`.
  create,
  zeros,
  clone,
  keep_view,
  move,
  swap,
  destroy,
  clear,
  // These change elements.
  fill,
  copy,
  copy_from,
  launch,
  iterate,
  // These wait.
  to_vector,
  copy_to,
  at,
  sum,
  finish,
};

struct Action {
  Verb verb;
  Operand to = {}, from = {};
  Numbers numbers = {};  ///< A new stream's shape, the index of `at`, or the first step and the count of `iterate`.
  Cells cells = {};
  bool has_structs = false;  ///< Of a new stream.
  std::vector<Launch> launches = {};
};

/// What an action gave on the device.
struct Outcome {
  Cells values;
  std::optional<std::string> error;
};

inline int size_of(const Numbers& shape) {
  int size = 1;
  for (const int extent : shape) size *= extent;
  return size;
}

}  // namespace sequences
