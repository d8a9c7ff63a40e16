// Runs every kind of kernel that the library generates, at sizes that a simulator can bear, and compares the default
// device's results with those of the CPU back end.
#include <cstdio>
#include <streamlib/stream.hpp>

using namespace streamlib;

namespace {

using Ints = Stream<int>;
template <int Dim, Edge... edges>
using Grid = Gather<int, Dim, edges...>;

template <class... Extents>
Stream<int, sizeof...(Extents)> noise(Extents... extents) {
  std::vector<int> elements((1 * ... * extents));
  unsigned state = 1;
  for (int& element : elements) element = static_cast<int>((state = state * 1664525 + 1013904223) >> 22);
  return {elements, extents...};
}

struct Results {
  std::vector<std::pair<const char*, std::vector<int>>> list;
  void add(const char* kind, const auto& stream) { list.emplace_back(kind, stream.to_vector()); }
};

constexpr auto rod = kernel([](Index<1> i, Grid<1> u, Out<int> next) { next = u[i - 1] - u[i + 1] / 2; });
constexpr auto plate = kernel([](Index<2> at, Grid<2, Edge::wrap, Edge::clamp> u, Out<int> next) {
  const auto [y, x] = at;
  next = u(y - 1, x) + u(y + 1, x + 1) - u(y, x - 1) / 2;
});
constexpr auto block = kernel([](Index<3> at, Grid<3> u, Out<int> next) {
  const auto [z, y, x] = at;
  next = u(z - 1, y, x) + u(z + 1, y, x) - u(z, y - 1, x) + u(z, y + 1, x) - u(z, y, x - 1) / 2 + u(z, y, x + 1);
});
constexpr auto pull = kernel([](Index<2> at, Grid<2, Edge::zero> other, InOut<int> own, Step step) {
  own += other(at[0] + 1, at[1]) - other(at[0], at[1] - 1) / 2 + step;
});

void sweeps(Results& results) {
  auto line = noise(2500);
  auto square = noise(33, 70);
  auto four = noise(3, 4, 5, 6);
  rod(line.domain().shrink(1), line, line);
  plate(square, square);
  kernel([](Index<4> at, InOut<int> x, Grid<1, Edge::reflect> table) {
    for_range(0, at[0] + at[3], [=](Int k, Int& sum) { sum += table[sum - k]; }, x);
  })(four, line);
  copy(square.resampled(7, 9), square.view(DomainOfExecution<2>(7, 9).with_offset(1, 2)));
  square.slice(1, 3).fill(5);
  results.add("1-D sweep", line), results.add("2-D sweep, copies", square), results.add("4-D sweep", four);
  Stream<std::uint8_t> bytes((1 << 20) + 40);
  bytes.view(bytes.domain().shrink(3)).fill(7);
  results.add("fill", Ints{bytes.at(2), bytes.at(3), bytes.at((1 << 20) + 36), bytes.at((1 << 20) + 37)});
  try {
    kernel([](InOut<int> x, Grid<1> table) { x = table[x * 5] / (x % 3); })(line, noise(100));
    line.at(0);
  } catch (const Error&) {
    results.add("fault", Ints{1});
  }
}

void effects(Results& results) {
  const auto values = noise(2500);
  for (const int size : {5, 20'000}) {
    Ints bins(size);
    kernel([](In<int> x, Scatter<int, 1, Edge::wrap> bins) { bins[x * 31] += x; })(values, bins);
    results.add("scatter", bins);
  }
  Stream<float> halves(3);
  Ints tickets(1), seen(2500), kept, many, any, total(1);
  kernel([](In<int> x, Scatter<float> halves, Scatter<int> tickets, Scatter<int> seen) {
    halves[x % 3] += 0.5f;
    seen[tickets[0].fetch_add(1)] = 1;
  })(values, halves, tickets, seen);
  results.add("atomics", seen), results.add("float atomics", Ints{static_cast<int>(2 * halves.at(1))});
  kernel([](In<int> x, Append<int> kept) {
    if (x % 2 == 0) kept.push(x);
  })(values, kept);
  kernel([](In<int> x, Append<int> many, Reduction<int, Max> total) {
    for_range(0, x % 4, [=](Int k) { many.push(x + k), total.combine(x * k); });
  })(values, many, total);
  kernel([](In<int> x, Append<int, Order::unordered> any) {
    if (x % 3 == 0) any.push(x);
  })(values, any);
  results.add("append", kept), results.add("appends", many), results.add("reduction", total);
  results.add("unordered append", Ints{reduce(any, Sum{})});
}

void folds(Results& results) {
  constexpr auto last_odd = [](Int a, Int b) { return select(b % 2 != 0, b, a); };
  const auto values = noise(12, 1100);
  Stream<int, 2> rows(12, 1), columns(1, 1100);
  Ints scanned(values.size());
  results.add("folds", Ints{reduce(values, last_odd, 0), static_cast<int>(arg_max(values).index)});
  reduce_to(values, rows, last_odd, 0), reduce_to(values, columns, Sum{});
  results.add("rows", rows), results.add("columns", columns);
  inclusive_scan(values.reshaped(values.size()), scanned, Sum{});
  results.add("inclusive scan", scanned);
  exclusive_scan(scanned, scanned, last_odd, 0);
  results.add("exclusive scan", scanned);
}

void tiles(Results& results) {
  for (const int size : {11, 9000}) {
    auto line = noise(size);
    iterate(9, rod, line.domain().shrink(1), line, line);
    results.add("1-D tiles", line);
  }
  for (const int size : {9, 90}) {
    auto a = noise(size, size + 3), b = a.clone();
    iterate(5, plate, a, a);
    iterate(4, pull.bind(a, b), pull.bind(b, a));
    results.add("2-D tiles", a);
  }
  auto cube = noise(16, 20, 36);
  iterate(4, block, cube.domain().shrink(1), cube, cube);
  results.add("3-D tiles", cube);
}

Results run_on(Device device) {
  set_default_device(device);
  Results results;
  for (const auto run : {sweeps, effects, folds, tiles}) run(results);
  return results;
}

}  // namespace

int main() {
  const Device device = default_device();
  const Results got = run_on(device), wanted = run_on(Device::cpu());
  for (std::size_t i = 0; i < wanted.list.size(); ++i)
    if (got.list.at(i) != wanted.list[i]) std::printf("%s: wrong on %s\n", wanted.list[i].first, device.name().c_str());
  return got.list == wanted.list ? EXIT_SUCCESS : EXIT_FAILURE;
}
