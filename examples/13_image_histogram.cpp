// Raises the contrast of a dull image by equalising its histogram. Writes dull.png and equalised.png.
#include <cstdint>
#include <cstdio>
#include <streamlib/stream.hpp>

#include "picture.hpp"
using namespace streamlib;

using Pixel = std::uint8_t;

constexpr auto dull_ripples = kernel([](Index<2> at, Out<Pixel> pixel) {
  const Float y = at[0] - 200, x = at[1] - 260;
  const Float distance = sqrt(x * x + y * y);
  pixel = saturate_cast<Pixel>(110 + 0.04F * x + 22 * cos(distance / 9) * exp(-distance / 250));
});

// Each work-group or thread counts by itself first, so crowded bins cost nothing extra.
constexpr auto count_levels = kernel([](In<Pixel> pixel, Scatter<int> counts) { counts[pixel]++; });

constexpr auto equalise = kernel([](InOut<Pixel> pixel, Gather<int> at_or_below) {
  pixel = saturate_cast<Pixel>(255.F * at_or_below[pixel] / at_or_below[255]);
});

int main() {
  Stream<Pixel, 2> image(480, 640);
  dull_ripples(image);
  save_picture("dull.png", image, 0, 255);

  Stream<int> counts(256);
  count_levels(image, counts);
  const auto [commonest, times] = arg_max(counts);
  inclusive_scan(counts, counts, Sum{});
  const int old_range = reduce(image, Max{}) - reduce(image, Min{});
  equalise(image, counts);
  save_picture("equalised.png", image, 0, 255);

  const int new_range = reduce(image, Max{}) - reduce(image, Min{});
  std::printf("%d pixels had the level %d; the range of levels grew from %d to %d\n", times,
              static_cast<int>(commonest), old_range, new_range);
  return counts.at(255) == image.size() && new_range > 250 ? 0 : 1;
}
