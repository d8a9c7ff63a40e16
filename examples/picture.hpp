// Writes a 2-D field as a PNG file, for the examples.
#pragma once
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <streamlib/stream.hpp>
#include <string>
#include <vector>

/// Evenly spaced colours, from the lowest value to the highest.
using Palette = std::array<std::array<double, 3>, 5>;
inline constexpr Palette glowing = {{{5, 5, 25}, {90, 20, 110}, {200, 55, 75}, {250, 150, 20}, {255, 255, 200}}};
inline constexpr Palette blue_to_red = {
    {{20, 50, 130}, {90, 160, 210}, {250, 250, 250}, {230, 130, 90}, {140, 10, 30}}};

/// Draws a 2-D stream or view with `low` to `high` spread over the palette. A large field is thinned on its device.
template <class Field>
void save_picture(const std::string& path, const Field& field, double low, double high,
                  const Palette& palette = glowing) {
  const double scale = std::min(1.0, 1024.0 / double(std::max(field.extent(0), field.extent(1))));
  const int height = int(std::ceil(scale * double(field.extent(0))));
  const int width = int(std::ceil(scale * double(field.extent(1))));

  std::vector<std::uint8_t> pixels;
  for (const double value : field.resampled(height, width).to_vector()) {
    const double position = 4 * std::fmin(std::fmax((value - low) / (high - low), 0), 1);  // fmax drops a NaN
    const int stop = std::min(int(position), 3);
    for (int channel = 0; channel < 3; ++channel) {
      pixels.push_back(std::uint8_t(std::lerp(palette[stop][channel], palette[stop + 1][channel], position - stop)));
    }
  }

  // stbi_write_png would not notice a full disk.
  std::ofstream file(path, std::ios::binary);
  const auto write = [](void* to, void* bytes, int size) {
    static_cast<std::ofstream*>(to)->write(static_cast<const char*>(bytes), size);
  };
  if (stbi_write_png_to_func(write, &file, width, height, 3, pixels.data(), 0) == 0 || !file.flush()) {
    throw std::runtime_error("cannot write the picture " + path);
  }
}
