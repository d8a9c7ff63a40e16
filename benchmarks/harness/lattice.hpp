// The D2Q9 lattice: at rest, then four straight and four diagonal directions.
#pragma once

namespace bench {

struct Direction {
  int y, x, opposite;
  float weight;
};

constexpr Direction direction(int k) {
  constexpr float straight = 1.0F / 9, diagonal = 1.0F / 36;
  constexpr Direction all[] = {{0, 0, 0, 4.0F / 9},  {0, 1, 3, straight},   {1, 0, 4, straight},
                               {0, -1, 1, straight}, {-1, 0, 2, straight},  {1, 1, 7, diagonal},
                               {1, -1, 8, diagonal}, {-1, -1, 5, diagonal}, {-1, 1, 6, diagonal}};
  return all[k];
}

}  // namespace bench
