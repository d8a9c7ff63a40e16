#pragma once

#include <array>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>

#include <streamlib/cpu/task.hpp>

// The effects whose order matters. Lanes make them together, but they must come out one instance after another.

namespace streamlib::detail::cpu {

/// The pushes of one vector of instances to one Append, when an instance may push more than once.
class StagedPushes {
 public:
  STREAMLIB_INLINE std::byte* add(int lane, int size) {
    std::byte* const record = records_.room(1 + size);
    records_.size += 1 + size;
    lane_bytes_[lane] += size;
    *record = static_cast<std::byte>(lane);
    return record + 1;
  }
  bool empty() const { return records_.size == 0; }

  /// A counting sort by lane.
  [[gnu::noinline]] void flush(Pushed& to, int size) {
    std::array<std::byte*, 16> places;
    std::byte* next = to.room(records_.size);
    for (std::size_t lane = 0; lane < places.size(); ++lane)
      places[lane] = std::exchange(next, next + std::exchange(lane_bytes_[lane], 0));
    to.size = next - to.bytes.data();
    for (const std::byte *record = records_.bytes.data(), *end = record + std::exchange(records_.size, 0); record < end;
         record += 1 + size) {
      std::byte*& place = places[static_cast<int>(*record)];
      std::memcpy(std::exchange(place, place + size), record + 1, size);
    }
  }

 private:
  Pushed records_;  // Each is a lane's number, then an element.
  std::array<std::int64_t, 16> lane_bytes_{};
};

/// Prints for one instance. `values` holds the bits of each operand of the print nodes that start at `first`.
STREAMLIB_COLD inline void print_line(const Program& program, int first, const std::uint64_t* values) {
  std::string line;
  const std::uint64_t* words = program.pool + program.nodes[first].immediate;
  for (std::uint64_t i = 1; i <= words[0]; ++i) {
    if (words[i] != 0) {
      line += static_cast<char>(words[i]);
      continue;
    }
    const Type type = program.nodes[first++].type;
    const std::uint64_t bits = *values++;
    char digits[32];
    if (is_floating(type))
      std::snprintf(digits, sizeof digits, "%g", type == Type::f32 ? from_bits<float>(bits) : from_bits<double>(bits));
    else if (is_signed_integer(type))
      std::snprintf(digits, sizeof digits, "%lld", static_cast<long long>(bits));
    else
      std::snprintf(digits, sizeof digits, "%llu", static_cast<unsigned long long>(bits));
    line += digits;
  }
  std::fwrite(line.data(), 1, line.size(), stdout);
}

}  // namespace streamlib::detail::cpu
