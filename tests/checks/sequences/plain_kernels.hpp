// The menu of kernels, in plain C++. kernels.hpp has the same ones for the library.
#pragma once
#include <algorithm>
#include <functional>
#include <map>

#include "window.hpp"

namespace sequences {

enum class Border { refuse, clamp, wrap, reflect, symmetric, zero };

/// The index that `i` stands for, or -1 for a zero.
inline int bring_inside(int i, int extent, Border border) {
  while (i < 0 || i >= extent) {
    if (border == Border::zero) return -1;
    if (border == Border::clamp || extent == 1) return std::clamp(i, 0, extent - 1);
    if (border == Border::wrap) i += i < 0 ? extent : -extent;
    if (border == Border::reflect) i = i < 0 ? -i : 2 * extent - 2 - i;
    if (border == Border::symmetric) i = i < 0 ? -1 - i : 2 * extent - 1 - i;
  }
  return i;
}

/// What a kernel sees. It reads `before`, and writes through `windows`.
struct Instance {
  std::vector<Window> windows;
  std::vector<Cells> before;
  unsigned number = 0, step = 0;
  Numbers at = {};
  int stores = 0;
  unsigned total = 0;
  Cells pushed = {};
  std::string fault = {};  ///< Some words of its message.

  Cell cell(int argument) const { return before[argument][position_of(at, windows[argument].shape)]; }
  unsigned in(int argument) const { return static_cast<unsigned>(cell(argument)); }
  void out(int argument, Cell value) { windows[argument][position_of(at, windows[argument].shape)] = value, ++stores; }

  Cell gather(int argument, Numbers index, const std::vector<Border>& borders) const {
    const Numbers& shape = windows[argument].shape;
    for (std::size_t axis = 0; axis < index.size(); ++axis)
      if ((index[axis] = bring_inside(index[axis], shape[axis], borders[axis])) < 0) return 0;
    return before[argument][position_of(index, shape)];
  }

  /// An index into a 1-D argument. With a `number` of 1 it can be one past the end, which is a fault.
  std::optional<int> risky_index(int argument, unsigned key) {
    const int size = windows[argument].size(), index = static_cast<int>(key % size + number);
    if (index < size) return index;
    fault = "index " + std::to_string(index) + " is outside argument " + std::to_string(argument + 1);
    return {};
  }
};

/// `masked` is an `Out` that only some instances store. `table` and `scatter` are 1-D, and `value` and `total` have one
/// element.
enum class Role { in, in_out, out, masked, gather, table, scatter, value, total, append };

inline bool sets_domain(Role role) { return role <= Role::masked; }
inline bool is_output(Role role) {
  return role != Role::in && role != Role::gather && role != Role::table && role != Role::value;
}

struct PlainKernel {
  int rank;  ///< 0 if any will do.
  std::vector<Role> roles;
  std::function<void(Instance&)> body;
  int struct_argument = -1;
  bool is_risky = false;      ///< It may fault if its number is 1, and cannot if that is 0.
  bool needs_margin = false;  ///< It is refused unless its gather has two elements before the domain and one after.
  bool has_step = false;
  bool has_result = false;  ///< It gives its total to a variable of the host.
};

inline PlainKernel plain_stencil(const std::vector<Border>& borders) {
  const auto body = [borders](Instance& i) {
    unsigned sum = i.number + i.at[0];
    for (std::size_t tap = 0; tap < borders.size() + 2; ++tap) {
      Numbers index = i.at;
      if (tap < borders.size()) index[tap] -= 2;
      for (int& each : index) each += tap == borders.size() ? 1 : 0;
      sum = 3 * sum + static_cast<unsigned>(i.gather(0, index, borders));
    }
    i.out(1, sum);
  };
  return {.rank = static_cast<int>(borders.size()),
          .roles = {Role::gather, Role::out},
          .body = body,
          .needs_margin = borders[0] == Border::refuse};
}

inline std::map<std::string, PlainKernel> make_menu() {
  using enum Role;
  using enum Border;
  std::map<std::string, PlainKernel> menu;
  menu["mix"] = {0, {in, in, out}, [](Instance& i) { i.out(2, 3 * i.in(0) + (i.in(1) >> 1) + i.number); }};
  menu["bump"] = {0, {in, in_out}, [](Instance& i) { i.out(1, 5 * i.in(1) + (i.in(0) ^ i.number)); }};
  menu["split"] = {0, {in, out, out}, [](Instance& i) { i.out(1, i.in(0) + i.number), i.out(2, ~i.in(0)); }};
  menu["scale"] = {0, {in, value, out}, [](Instance& i) {
                     i.out(2, i.in(0) * (static_cast<unsigned>(i.before[1][0]) | 1) + i.number);
                   }};
  menu["mask"] = {0, {in, masked}, [](Instance& i) {
                    if (i.in(0) % 3 == 0) i.out(1, i.in(0) + i.number);
                  }};
  menu["divide"] = {0, {in, out}, [](Instance& i) {
                      const unsigned divisor = i.in(0) % 64 + 1 - i.number;
                      if (divisor == 0) i.fault = "divided by zero";
                      if (divisor != 0) i.out(1, i.in(0) / divisor);
                    }};
  menu["look_up"] = {0, {in, table, out}, [](Instance& i) {
                       if (const auto index = i.risky_index(1, i.in(0)))
                         i.out(2, static_cast<unsigned>(i.before[1][*index]) + i.in(0));
                     }};
  menu["count"] = {0, {in, scatter}, [](Instance& i) {
                     if (const auto index = i.risky_index(1, i.in(0)))
                       i.windows[1][*index] = static_cast<unsigned>(i.windows[1][*index] + i.in(0));
                   }};
  menu["rotate"] = {1, {in, scatter}, [](Instance& i) {
                      const int size = i.windows[1].size();
                      if (i.at[0] < size) i.windows[1][static_cast<int>((i.at[0] + i.number) % size)] = i.in(0);
                    }};
  menu["add_up"] = {0, {in, total}, [](Instance& i) { i.total += i.in(0) ^ i.number; }};
  menu["residual"] = {0, {in, out}, [](Instance& i) { i.out(1, i.in(0) + i.number), i.total += i.in(0); }};
  menu["keep"] = {0, {in, append}, [](Instance& i) {
                    if (i.in(0) % 4 == 0) i.pushed.push_back(i.in(0) + i.number);
                  }};
  menu["wander"] = {2, {in, gather, out}, [](Instance& i) {
                      const int jump = static_cast<int>(i.in(0) % 32) - 16;
                      i.out(2, i.gather(1, {i.at[0] + jump, i.at[1] - jump}, {symmetric, reflect}) ^ i.number);
                    }};
  menu["pull"] = {2, {gather, in_out}, [](Instance& i) {
                    const auto other = static_cast<unsigned>(i.gather(0, {i.at[0] + 1, i.at[1] - 1}, {zero, zero}));
                    i.out(1, 3 * i.in(1) + other + i.step + i.number);
                  }};
  menu["tag"] = {0, {in, in_out}, [](Instance& i) { i.out(1, i.in(1) | Cell{(i.in(0) + i.number) & 0xffff} << 32); }};
  menu["untag"] = {2, {gather, out}, [](Instance& i) {
                     const Cell next = i.gather(0, {i.at[0], i.at[1] + 1}, {clamp, clamp});
                     i.out(1, static_cast<unsigned>(next + (next >> 32) + i.number));
                   }};
  menu["rod"] = plain_stencil({reflect});
  menu["plate"] = plain_stencil({wrap, clamp});
  menu["inner_plate"] = plain_stencil({refuse, refuse});
  menu["block"] = plain_stencil({symmetric, zero, wrap});
  menu["four"] = plain_stencil({zero, reflect, clamp, symmetric});

  menu["divide"].is_risky = menu["look_up"].is_risky = menu["count"].is_risky = true;
  menu["tag"].struct_argument = 1, menu["untag"].struct_argument = 0;
  menu["pull"].has_step = true;
  menu["residual"].has_result = true;
  return menu;
}

inline const std::map<std::string, PlainKernel> menu = make_menu();

}  // namespace sequences
