// What AMD's drivers report for a card of each architecture, and for a poor device.
#pragma once
#include <cstdint>
#include <string_view>

struct Card {
  std::string_view name;
  const char* board;
  int compute_units;  ///< From gfx10 on the driver counts pairs.
  std::uint64_t memory;
  std::uint64_t local_memory = 64 << 10;
  bool has_double = true;
};

inline constexpr std::uint64_t gibibyte = 1 << 30;

inline constexpr Card cards[]{
    {"gfx906", "Radeon VII", 60, 16 * gibibyte},
    {"gfx90a", "Instinct MI210", 104, 64 * gibibyte},
    {"gfx942", "Instinct MI300X", 304, 192 * gibibyte},
    {"gfx1030", "Radeon RX 6800 XT", 36, 16 * gibibyte},
    {"gfx1100", "Radeon RX 7900 XTX", 48, 24 * gibibyte},
    {"gfx1201", "Radeon RX 9070 XT", 32, 16 * gibibyte},
    {"gfx803", "Radeon RX 580 on an older Windows driver", 36, 8 * gibibyte, 32 << 10},
    {"poor", "A small card without double", 4, 64 << 20, 32 << 10, false},
};
