// Streams, views, domains and devices, as the host sees them.
#include <array>
#include <cstdint>
#include <list>
#include <type_traits>
#include <utility>

#include "samples.hpp"

namespace {

constexpr auto increment = kernel([](InOut<int> x) { ++x; });
constexpr auto clamped_left = kernel([](Index<1> i, Gather<int, 1, Edge::clamp> a, Out<int> b) { b = a[i - 1]; });

Stream<int> global_stream;  // Destroyed after main returns, when a driver may be gone already.

}  // namespace

static_assert(!std::is_copy_constructible_v<Stream<int>> && std::is_nothrow_move_constructible_v<Stream<int>>);
static_assert(std::is_base_of_v<std::runtime_error, Error>);

TEST_CASE("A stream is built from extents, a range or a list") {
  const Stream<double, 3> zeroed(3, 5, 7);
  CHECK(zeroed.size() == 105);
  CHECK((zeroed.extent(0) == 3 && zeroed.extent(1) == 5 && zeroed.extent(2) == 7));
  CHECK(zeroed.to_vector() == std::vector<double>(105));
  CHECK(zeroed.device().name() == default_device().name());

  CHECK(Stream<int>().size() == 0);
  CHECK(Stream<int>().to_vector().empty());
  CHECK(Stream<int>(3).to_vector() == std::vector{0, 0, 0});
  CHECK(Stream<int>{3}.to_vector() == std::vector{3});
  CHECK(Stream<int>(std::array{4, 5}).to_vector() == std::vector{4, 5});
  CHECK(Stream<int>(std::list{4, 5}).to_vector() == std::vector{4, 5});

  const Stream<int, 4> box(counting(210), 2, 3, 5, 7);
  CHECK(box.at(1, 2, 3, 4) == ((1 * 3 + 2) * 5 + 3) * 7 + 4);
}

TEST_CASE("A stream moves, and copies only through clone") {
  Stream<int> first{1, 2, 3};
  Stream<int> twin = first.clone();
  Stream<int> moved = std::move(first);
  increment(moved);
  CHECK(moved.to_vector() == std::vector{2, 3, 4});
  CHECK(twin.to_vector() == std::vector{1, 2, 3});
  twin.clear();
  CHECK(twin.size() == 0);

  global_stream = std::move(moved);
  increment(global_stream);
  CHECK(global_stream.at(2) == 5);
}

TEST_CASE("A host range is free again when the call returns") {
  std::vector<int> host = counting(100'003);
  Stream<int> s(100'003);
  s.copy_from(host);
  host.assign(host.size(), -1);
  increment(s);
  s.copy_to(host);
  CHECK(host == counting(100'003, 1));
}

TEST_CASE("Views, slices, reshaping and resampling name the right elements") {
  Stream<int, 2> s(counting(20), 4, 5);
  const auto box = s.view(DomainOfExecution<2>::between({1, 2}, {3, 5}));
  CHECK(box.to_vector() == std::vector{7, 8, 9, 12, 13, 14});
  CHECK(box.at(1, 0) == 12);
  CHECK(box.view(DomainOfExecution<2>(2, 1).with_offset(0, 1)).to_vector() == std::vector{8, 13});
  CHECK(box.slice(1, 2).to_vector() == std::vector{9, 14});
  CHECK(s.view(s.domain().shrink(1)).to_vector() == std::vector{6, 7, 8, 11, 12, 13});
  CHECK(s.view(s.domain().shrink({0, 3}, {2, 1})).to_vector() == std::vector{3, 8});
  CHECK(s.reshaped(2, 2, 5).slice(1, 1).to_vector() == std::vector{5, 6, 7, 8, 9, 15, 16, 17, 18, 19});
  CHECK(s.resampled(2, 3).to_vector() == std::vector{0, 1, 3, 10, 11, 13});
  CHECK(box.resampled(3, 4).to_vector() == std::vector{7, 7, 8, 9, 7, 7, 8, 9, 12, 12, 13, 14});
}

TEST_CASE("Element i of a resampled stream comes from i * old / new, exactly") {
  for (const int old_size : {2, 7, 900, 99'991})
    for (const int size : {1, 3, 1023, 1025, 2700, 300'007}) {
      CAPTURE(old_size, size);
      CHECK((Stream<int>(counting(old_size)).resampled(size).to_vector() ==
             tabulate(size, [&](int i) { return static_cast<int>(std::int64_t{i} * old_size / size); })));
    }
}

TEST_CASE("Writing through a view changes its elements and no others") {
  Stream<int, 2> s(3, 4);
  s.slice(1, 1).fill(5);
  s.slice(0, 2).copy_from(std::vector{1, 2, 3, 4});
  increment(s.view(DomainOfExecution<2>(2, 2).with_offset(0, 1)));
  increment(s.slice(1, 3));
  CHECK(s.to_vector() == std::vector{0, 6, 1, 1, 0, 6, 1, 1, 1, 2, 3, 5});
}

TEST_CASE("A view has edges of its own, and keeps its storage alive") {
  const auto middle = Stream<int>(counting(9)).view(DomainOfExecution<1>(3).with_offset(4));
  Stream<int> result(3);
  clamped_left(middle, result);
  CHECK(result.to_vector() == std::vector{4, 4, 5});

  Stream<int> stretched(7);
  clamped_left(middle.resampled(7), stretched);
  CHECK(stretched.to_vector() == std::vector{4, 4, 4, 4, 5, 5, 6});
}

TEST_CASE("copy works between views, overlapping ones, and devices") {
  Stream<int, 2> here(counting(15), 3, 5), there(5, 3, Device::cpu());
  copy(here.slice(0, 1), there.slice(1, 2));
  copy(there.slice(0, 4), here.slice(1, 0));
  CHECK(there.slice(1, 2).to_vector() == std::vector{5, 6, 7, 8, 9});
  CHECK(here.slice(1, 0).to_vector() == std::vector{0, 0, 9});

  Stream<int> line(counting(1001));
  copy(line.view(DomainOfExecution<1>(1000)), line.view(DomainOfExecution<1>(1000).with_offset(1)));
  CHECK(line.to_vector() == tabulate(1001, [](int i) { return i == 0 ? 0 : i - 1; }));
}

TEST_CASE("borrow runs kernels on the caller's memory") {
  std::vector<int> host = counting(6);
  const auto matrix = borrow(host.data(), 2, 3);
  CHECK(matrix.device().name() == Device::cpu().name());
  increment(matrix.slice(1, 1));
  Device::cpu().finish();
  CHECK(host == std::vector{0, 2, 2, 3, 5, 5});
}

TEST_CASE("Bad sizes, indices and shapes are refused with their values") {
  CHECK_ERROR("-3", Stream<int, 2>(4, -3));
  CHECK_ERROR("-3", DomainOfExecution<1>(-3));
  CHECK_ERROR("1099511627776", Stream<double, 2>(std::int64_t{1} << 40, std::int64_t{1} << 40));
  CHECK_ERROR("1125899906842624", Stream<std::int8_t>(std::int64_t{1} << 50));
  CHECK_ERROR("7[^]*2x3|2x3[^]*7", Stream<int, 2>(counting(7), 2, 3));

  Stream<int, 2> s(counting(20), 4, 5), other(5, 4);
  std::vector<int> too_short(19, -1);
  CHECK_ERROR("4x5", (void)s.at(4, 0));
  CHECK_ERROR("index \\(0, -1\\)", (void)s.at(0, -1));
  CHECK_ERROR("axis", (void)s.extent(2));
  CHECK_ERROR("axis", (void)s.slice(2, 0));
  CHECK_ERROR("index 5 is outside axis 1", (void)s.slice(1, 5));
  CHECK_ERROR("4x5", (void)s.view(s.domain().with_offset(1, 0)));
  CHECK_ERROR("3x7", (void)s.reshaped(3, 7));
  CHECK_ERROR("gaps", (void)s.view(s.domain().shrink(1)).reshaped(6));
  CHECK_ERROR("19", s.copy_from(too_short));
  CHECK_ERROR("19", s.copy_to(too_short));
  CHECK_ERROR("5x4[^]*4x5|4x5[^]*5x4", copy(other, s));
  CHECK(s.to_vector() == counting(20));
  CHECK(too_short == std::vector<int>(19, -1));
}

TEST_CASE("Streams go to the device named, else to the default one") {
  const Device original = default_device();
  CHECK_FALSE(Device::cpu().is_gpu());
  CHECK(Device::cpu().is_exact());
  int listed = 0;
  for (const Device& device : Device::all()) {
    listed += device.name() == original.name() ? 1 : 0;
    CHECK(Stream<int>({1, 2}, device).device().name() == device.name());
  }
  CHECK(listed >= 1);

  set_default_device(Device::cpu());
  const Stream<int> on_cpu(3);
  set_default_device(original);
  CHECK(on_cpu.device().name() == Device::cpu().name());

  Stream<int> on_default(3);
  if (original.name() != Device::cpu().name()) CHECK_ERROR("argument 1 is on cpu", clamped_left(on_cpu, on_default));
}
