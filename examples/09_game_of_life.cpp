// Conway's Game of Life: Gosper's gun fires a glider every 30 generations. Writes game_of_life.png.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <streamlib/stream.hpp>
#include <string_view>
#include <vector>

#include "picture.hpp"
using namespace streamlib;

using Cell = std::uint8_t;

constexpr auto live = kernel([](Index<2> at, Gather<Cell, 2, Edge::zero> board, Out<Cell> next) {
  auto [y, x] = at;
  Int neighbours = -board(y, x);
  for (int dy = -1; dy <= 1; ++dy) {  // Plain loops with constant bounds unroll.
    for (int dx = -1; dx <= 1; ++dx) neighbours += board(y + dy, x + dx);
  }
  next = neighbours == 3 || (neighbours == 2 && board(y, x) == 1);
});

constexpr std::string_view gun =
    "........................#..........."
    "......................#.#..........."
    "............##......##............##"
    "...........#...#....##............##"
    "##........#.....#...##.............."
    "##........#...#.##....#.#..........."
    "..........#.....#.......#..........."
    "...........#...#...................."
    "............##......................";

int main() {
  std::vector<Cell> cells;
  for (const char symbol : gun) cells.push_back(symbol == '#' ? 1 : 0);
  Stream<Cell, 2> board(64, 80);
  board.view(DomainOfExecution<2>(9, 36).with_offset(4, 4)).copy_from(cells);

  const int gliders = 6;
  iterate(30 * gliders, live, board, board);

  save_picture("game_of_life.png", board.resampled(4 * 64, 4 * 80), 0, 1);
  const int population = int(std::ranges::count(board.to_vector(), 1));
  std::printf("%d cells live: 36 in the gun, and 5 in each of %d gliders\n", population, gliders);
  return population == 36 + 5 * gliders ? 0 : 1;
}
