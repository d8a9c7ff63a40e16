// One stream under several names: in threads, as `in_place` arguments, and in a Bound.
#include <thread>

#include "samples.hpp"

namespace {

constexpr auto along_row = kernel([](Index<2> at, Gather<int, 2, Edge::clamp> u, Out<int> next) {
  next = max(u(at[0], at[1] - 1), u(at[0], at[1] + 1)) + 1;
});
constexpr auto keep = kernel([](In<int> x, Append<int> list) { list.push(x); });
constexpr auto total = kernel([](In<int> x, Reduction<int> sum) { sum.combine(x); });

}  // namespace

TEST_CASE("Threads may work on different elements of one stream") {
  constexpr int rows = 32, width = 256, steps = 120;
  Stream<int, 2> u(2 * rows + 1, width);
  const auto part = [](int first, int count) { return DomainOfExecution<2>(count, width).with_offset(first, 0); };
  std::atomic<int> stale_reads = 0;
  std::thread launches([&] {  // Over half of the stream, so that its buffers trade places.
    for (int step = 0; step < steps; ++step) along_row(part(0, rows + 1), u, u);
  });
  std::thread iterations([&] {
    const View<int, 2> own = u.view(part(rows + 1, rows - 1));
    for (int step = 0; step < steps; step += 4) iterate(4, along_row, own, own);
  });
  for (int step = 1; step <= steps; ++step) {
    u.slice(0, 2 * rows).fill(step);
    stale_reads += u.at(2 * rows, 7) != step;
  }
  launches.join(), iterations.join();
  CHECK(stale_reads == 0);
  CHECK(u.to_vector() == std::vector<int>(u.size(), steps));
}

TEST_CASE("in_place does not show an instance its own writes") {
  Stream<int> a(counting(40)), seen(40);
  kernel([](Index<1> i, Gather<int> from, Scatter<int> to, Out<int> seen) { to[i] = -1, seen = from[i]; })(
      in_place(a), in_place(a), seen);
  CHECK(seen.to_vector() == counting(40));
  a.copy_from(counting(40));
  kernel([](In<int> own, Gather<int> from, Out<int> to, Int rounds) {
    for_range(0, rounds, [=](Int k) { to = from[own + k - k] + 1; });
  })(seen, a, in_place(a), 3);
  CHECK(a.to_vector() == counting(40, 1));
}

TEST_CASE("in_place is refused where the footprint shows its promise to be false") {
  constexpr auto shift = kernel([](Index<1> i, Gather<int, 1, Edge::clamp> from, Out<int> to) { to = from[i - 1]; });
  constexpr auto same = kernel([](In<int> from, Out<int> to) { to = from; });
  Stream<int> s(counting(6));
  const auto part = [&](int first) { return in_place(s.view(DomainOfExecution<1>(3).with_offset(first))); };
  CHECK_ERROR("offset \\(-1\\)[^]*Drop in_place", shift(in_place(s), in_place(s)));
  CHECK_ERROR("Drop in_place", same(part(0), part(1)));
  CHECK(s.to_vector() == counting(6));
  shift(DomainOfExecution<1>(1).with_offset(4), in_place(s), in_place(s));
  shift(DomainOfExecution<1>(2).with_offset(1), part(1), part(0));  // Each instance reads just what it writes.
  CHECK(s.to_vector() == std::vector{0, 1, 2, 3, 3, 5});
}

TEST_CASE("A Bound follows its streams as they grow, are cleared and move") {
  const Stream<int> source{1, 2};
  std::vector<Stream<int>> lists;
  lists.push_back({10});
  int sum = 0;
  const Bound add_up = total.bind(lists[0], sum), grow = keep.bind(source, lists[0]);
  keep(source, lists[0]);
  iterate(1, add_up);
  CHECK(sum == 13);
  lists.resize(50);
  iterate(2, grow, add_up);
  CHECK((sum == 19 && lists[0].to_vector() == std::vector{10, 1, 2, 1, 2, 1, 2}));
  lists[0].clear();
  iterate(1, add_up);
  CHECK(sum == 0);
  lists.clear();
  CHECK_ERROR("argument 2 was replaced or destroyed", iterate(1, grow));
}

TEST_CASE("A Bound whose stream was assigned another is refused") {
  Stream<int, 2> u(4, 4);
  const Bound step = along_row.bind(u, u);
  u = Stream<int, 2>(4, 4);
  CHECK_ERROR("argument 1 was replaced[^]*Bind it again", iterate(3, step));
}
