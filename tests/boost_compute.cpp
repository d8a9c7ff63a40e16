#include <boost/compute/algorithm/reverse.hpp>
#include <cstring>
#include <random>
#include <streamlib/boost_compute.hpp>

#include "support.hpp"

namespace compute = boost::compute;

namespace {

/// Few distinct values, of both signs where T has them, so that many are equal.
template <class T>
std::vector<T> random_keys(int count) {
  std::mt19937 random(count);
  std::vector<T> keys(count);
  for (T& key : keys) key = T(int(random() % 201) - 100);
  return keys;
}

template <class T>
void check_sort() {
  for (const int count : {0, 1, 20, 5001}) {
    CAPTURE(count, sizeof(T));
    std::vector<T> wanted = random_keys<T>(count);
    Stream<T> keys(wanted);
    sort(keys);
    std::sort(wanted.begin(), wanted.end());
    CHECK(keys.to_vector() == wanted);
  }
}

}  // namespace

TEST_CASE("boost_compute.hpp: algorithms and launches share memory and a queue") {
  if (!has_opencl_device()) return;
  const Device device = opencl_device();
  constexpr auto twice = kernel([](InOut<int> x) { x *= 2; });

  compute::command_queue queue = boost_queue(device);
  Stream<int> stream({1, 2, 3, 4}, device);
  const auto range = boost_range(stream);
  compute::reverse(range.begin(), range.end(), queue);

  compute::vector<int> vector(range.begin(), range.end(), queue);
  twice(adopt(device, vector));

  std::vector<int> values(4);
  compute::copy(vector.begin(), vector.end(), values.begin(), queue);
  CHECK(values == std::vector{8, 6, 4, 2});
  CHECK(adopt(adopt(queue), std::as_const(vector)).to_vector() == values);
  CHECK(adopt(queue) == device);

  const auto tail = boost_range(stream.view(DomainOfExecution<1>(3).with_offset(1)));
  compute::reverse(tail.begin(), tail.end(), queue);
  CHECK(stream.to_vector() == std::vector{4, 1, 2, 3});
  CHECK(boost_range(Stream<int>(device)).empty());
}

TEST_CASE("boost_compute.hpp: sort agrees with std::sort") {
  check_sort<float>();
  check_sort<std::int16_t>();
  check_sort<std::uint64_t>();

  Stream<float, 2> grid(std::vector<float>{0, 3, 0, 1, 0, 2}, 3, 2);
  sort(grid.slice(1, 1));
  CHECK(grid.to_vector() == std::vector<float>{0, 1, 0, 2, 0, 3});
}

TEST_CASE("boost_compute.hpp: NaN and -0 have one place on every device") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN(), infinity = std::numeric_limits<float>::infinity();
  Stream<float> keys{1, nan, 0.f, -infinity, -0.f, -nan, infinity, -2};
  sort(keys);
  const std::vector<float> got = keys.to_vector(), wanted{-nan, -infinity, -2, -0.f, 0.f, 1, infinity, nan};
  for (std::size_t i = 0; i < got.size(); ++i) CHECK(std::bit_cast<int>(got[i]) == std::bit_cast<int>(wanted[i]));
}

TEST_CASE("boost_compute.hpp: sort_by_key is stable, and moves any element") {
  using Pair = Vec<int, 2>;
  for (const int count : {20, 5001}) {
    const std::vector<float> keys = random_keys<float>(count);
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::vector<Pair> pairs;
    for (const int i : order) pairs.push_back({i, -i});

    Stream<float> first_keys(keys), second_keys(keys);
    Stream<int> numbers(order);
    Stream<Pair> vectors(pairs);
    sort_by_key(first_keys, numbers);
    sort_by_key(second_keys, vectors);

    std::sort(order.begin(), order.end(), [&](int a, int b) { return std::pair(keys[a], a) < std::pair(keys[b], b); });
    for (int i = 0; i < count; ++i) pairs[i] = {order[i], -order[i]};
    CHECK(numbers.to_vector() == order);
    CHECK(vectors.to_vector() == pairs);
    CHECK(std::ranges::is_sorted(first_keys.to_vector()));
    CHECK(second_keys.to_vector() == first_keys.to_vector());
  }

  Stream<float> keys{2, 1};
  Stream<int> three(3);
  CHECK_THAT(error_of([&] { sort_by_key(keys, three); }), ContainsSubstring("3 values by 2 keys"));
  CHECK_THAT(error_of([&] { sort_by_key(keys, keys); }), ContainsSubstring("share elements"));
  CHECK(keys.to_vector() == std::vector<float>{2, 1});
}
