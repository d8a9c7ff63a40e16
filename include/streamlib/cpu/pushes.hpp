#pragma once

#include <array>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include <streamlib/cpu/task.hpp>

// The effects whose order matters. Lanes make them together, but they must come out one instance after another.

namespace streamlib::detail::cpu {

/// The pushes of one vector of instances to one Append, when an instance may push more than once.
class StagedPushes {
 public:
  std::byte* add(int lane, int size) {
    lanes_.push_back(static_cast<std::uint8_t>(lane));
    bytes_.resize(bytes_.size() + size);
    return &bytes_[bytes_.size() - size];
  }
  bool empty() const { return lanes_.empty(); }

  /// A counting sort by lane.
  [[gnu::noinline]] void flush(Pushed& to, int size) {
    std::array<std::size_t, 17> places{};
    for (const std::uint8_t lane : lanes_) places[lane + 1] += size;
    for (std::size_t lane = 1; lane < places.size(); ++lane) places[lane] += places[lane - 1];
    std::byte* const room = to.room(std::ssize(bytes_));
    to.size += std::ssize(bytes_);
    for (std::size_t i = 0; i < lanes_.size(); places[lanes_[i++]] += size)
      std::memcpy(room + places[lanes_[i]], &bytes_[i * size], size);
    lanes_.clear();
    bytes_.clear();
  }

 private:
  std::vector<std::uint8_t> lanes_;
  std::vector<std::byte> bytes_;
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
