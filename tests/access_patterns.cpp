// Each way that a back end shortens an access gives what the plain index would, at every length and at the ends.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "support.hpp"

namespace {

std::vector<int> counting(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

constexpr auto slopes = kernel([](Index<1> i, Gather<int, 1, Edge::zero> a, Out<int> sum, Scatter<int> mirrored) {
  sum = a[3 * i + 1] + 1000 * a[40 - i] + 1'000'000 * a[(i ^ 5) - 2];
  mirrored[mirrored.extent(0) - 1 - i] = i;
});

using Bytes = Vec<std::int8_t, 3>;
using Words = Vec<int, 5>;

constexpr auto shuffle_leaves = kernel([](InOut<Bytes> bytes, InOut<Words> words) {
  words[1] = words[4] + bytes[2];
  words[3] = words[0];
  bytes[1] = Val<std::int8_t>(words[2]);
});

template <int last_channel>
constexpr auto smear = kernel([](Index<2> at, Gather<Bytes, 2, Edge::zero, Edge::clamp> image, Out<Bytes> result) {
  auto [y, x] = at;
  Val<Bytes> pixel;
  for (int c = 0; c < 3; ++c)
    pixel[c] = Val<std::int8_t>(image(y, x - 2)[c] + 3 * image(y - 1, x + 1)[c == 2 ? last_channel : c]);
  result = pixel;
});

constexpr auto window_sum = kernel([](Index<1> i, Gather<int> a, In<int> length, Int shift, Out<int> total) {
  Int sum = 0;
  for_range(i, i + length, [=](Int k, Int& sum) { sum += a[k + shift] * a[i]; }, sum);
  total = sum;
});

template <class I, Edge down, Edge across>
constexpr auto sample =
    kernel([](In<I> y, In<I> x, Gather<int, 2, down, across> a, Out<int> value) { value = a(y, x); });

/// Each run of 16 instances stays within some distance of the stream, so that some vectors lie wholly near it.
template <class I, Edge down, Edge across>
void check_samples(int rows, int columns) {
  CAPTURE(sizeof(I), static_cast<int>(down), static_cast<int>(across), rows, columns);
  std::vector<I> ys, xs;
  for (const int reach : {0, 1, 2, 5, 7, 40})
    for (int i = 0; i < 64; ++i)
      ys.push_back(i * 5 % (rows + 2 * reach) - reach), xs.push_back(i % (columns + 2 * reach) - reach);
  for (const I extreme : {std::numeric_limits<I>::min(), std::numeric_limits<I>::max()})
    ys.insert(ys.end(), 16, 0), xs.insert(xs.end(), 16, extreme);
  std::vector<int> want;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const std::int64_t y = element_named(down, ys[i], rows), x = element_named(across, xs[i], columns);
    want.push_back(y < 0 || x < 0 ? 0 : static_cast<int>(y * columns + x + 1));
  }
  Stream<int> values(want.size());
  sample<I, down, across>(Stream<I>(ys), Stream<I>(xs), Stream<int, 2>(counting(rows * columns), rows, columns),
                          values);
  CHECK(values.to_vector() == want);
}

}  // namespace

TEST_CASE("indices that differ from lane to lane, past each kind of edge") {
  for (const int rows : {1, 2, 7}) {
    check_samples<int, Edge::clamp, Edge::reflect>(rows, 9 - rows);
    check_samples<int, Edge::wrap, Edge::zero>(rows, 9 - rows);
    check_samples<std::int64_t, Edge::zero, Edge::symmetric>(rows, 9 - rows);
  }
  const std::string message = error_of([] {
    Stream<int> value(1);
    sample<int, Edge::zero, Edge::fault>(Stream<int>{-1}, Stream<int>{3}, Stream<int, 2>(2, 3), value);
    value.device().finish();
  });
  CHECK_THAT(message, ContainsSubstring("(-1, 3)"));
}

TEST_CASE("indices that rise or fall along a row") {
  for (const int count : {1, 15, 16, 17, 48, 49, 131}) {
    CAPTURE(count);
    const auto at = [count](int i) { return i >= 0 && i < count ? i + 1 : 0; };
    std::vector<int> want_sum(count), want_mirrored(count);
    for (int i = 0; i < count; ++i) {
      want_sum[i] = at(3 * i + 1) + 1000 * at(40 - i) + 1'000'000 * at((i ^ 5) - 2);
      want_mirrored[count - 1 - i] = i;
    }
    Stream<int> sum(count), mirrored(count);
    slopes(Stream<int>(counting(count)), sum, mirrored);
    CHECK(sum.to_vector() == want_sum);
    CHECK(mirrored.to_vector() == want_mirrored);
  }
}

TEST_CASE("gathers along a line that moves with the row, in and out of their stream") {
  constexpr auto skew = kernel([](Index<2> at, Gather<int, 2, Edge::zero> a, Int down, Int right, Out<int> sum) {
    auto [y, x] = at;
    sum = a(y + down, x + right * y) + 1000 * a(down, 2 * x - right) + 1'000'000 * a(y, right);
  });
  const int rows = 5, columns = 171;
  const Stream<int, 3> pairs(counting(rows * columns * 2), rows, columns, 2);
  const Stream<int, 2> dense = pairs.slice(2, 0).clone();
  const auto at = [](int y, unsigned x) { return y >= 0 && y < rows && x < columns ? 2 * (y * columns + x) + 1 : 0; };
  for (const int down : {-1, 0, 3}) {
    for (const int right : {-200, -17, 0, 1, 35, std::numeric_limits<int>::max() - 40}) {
      CAPTURE(down, right);
      std::vector<int> want;
      for (int y = 0; y < rows; ++y)
        for (unsigned x = 0, shift = right; x < columns; ++x)
          want.push_back(at(y + down, x + shift * y) + 1000 * at(down, 2 * x - shift) + 1'000'000 * at(y, shift));
      Stream<int, 2> sum(rows, columns);
      skew(dense, down, right, sum);
      CHECK(sum.to_vector() == want);
      skew(pairs.slice(2, 0), down, right, sum);
      CHECK(sum.to_vector() == want);
    }
  }
}

TEST_CASE("channels that are treated alike, and channels that are not") {
  const int rows = 4, columns = 83;
  std::vector<Bytes> pixels(rows * columns), alike(pixels.size()), mixed(pixels.size());
  for (int i = 0; i < 3 * rows * columns; ++i) pixels[i / 3][i % 3] = static_cast<std::int8_t>(i * i / 7);
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) {
      for (int c = 0; c < 3; ++c) {
        const auto at = [&](int dy, int dx, int channel) {
          return y + dy < 0 ? 0 : pixels[(y + dy) * columns + std::clamp(x + dx, 0, columns - 1)][channel];
        };
        alike[y * columns + x][c] = static_cast<std::int8_t>(at(0, -2, c) + 3 * at(-1, 1, c));
        mixed[y * columns + x][c] = static_cast<std::int8_t>(at(0, -2, c) + 3 * at(-1, 1, c == 2 ? 1 : c));
      }
    }
  }
  const Stream<Bytes, 2> image(pixels, rows, columns);
  Stream<Bytes, 2> result(rows, columns);
  Stream<Bytes, 3> spread(rows, columns, 2);
  smear<2>(image, result);
  CHECK((result.to_vector() == alike));
  smear<2>(image, spread.slice(2, 1));
  CHECK((spread.slice(2, 1).to_vector() == alike));
  smear<1>(image, result);
  CHECK((result.to_vector() == mixed));
}

TEST_CASE("a store to some leaves keeps the others") {
  std::vector<Bytes> bytes(150);
  std::vector<Words> words(bytes.size());
  for (int i = 0; i < std::ssize(bytes); ++i) {
    for (int k = 0; k < 3; ++k) bytes[i][k] = static_cast<std::int8_t>(i * 7 - k * 50);
    for (int k = 0; k < 5; ++k) words[i][k] = i * 5 + k;
  }
  Stream<Bytes> byte_stream(bytes);
  Stream<Words> word_stream(words);
  shuffle_leaves(byte_stream, word_stream);
  for (int i = 0; i < std::ssize(bytes); ++i) {
    words[i][1] = words[i][4] + bytes[i][2];
    words[i][3] = words[i][0];
    bytes[i][1] = static_cast<std::int8_t>(words[i][2]);
  }
  CHECK((byte_stream.to_vector() == bytes));
  CHECK((word_stream.to_vector() == words));
}

TEST_CASE("a counted loop checks its indices before it starts") {
  const int count = 37;
  std::vector<int> lengths(count), want(count);
  for (int i = 0; i < count; ++i) {
    lengths[i] = std::min(i % 7 - 1, count - 1 - i);  // Some loops are empty, and some end at the last element.
    for (int k = i; k < i + lengths[i]; ++k) want[i] += (k + 2) * (i + 1);
  }
  const Stream<int> a(counting(count)), length(lengths);
  const auto run = [&](int shift) {
    Stream<int> total(count);
    window_sum(a, length, shift, total);
    return total.to_vector();
  };
  CHECK(run(1) == want);
  CHECK_THAT(error_of([&] { run(2); }), ContainsSubstring("index 37 is outside argument 1"));
  CHECK_THAT(error_of([&] { run(-3); }), ContainsSubstring("index -1 is outside argument 1"));
  CHECK_THAT(error_of([&] { run(std::numeric_limits<int>::max() - 3); }), ContainsSubstring("argument 1"));
}

TEST_CASE("what a loop cannot change is still computed only where the loop runs") {
  // The inner loop ends only for a positive `step`, and the division needs one too.
  constexpr auto nested = kernel([](In<int> step, Out<int> total) {
    const auto climb = [=](Int to) {
      Int height = 0;
      while_loop([=](Int height) { return height < to; }, [=](Int& height) { height += step; }, height);
      return height;
    };
    Int sum = 0;
    for_range(0, step, [=](Int, Int& sum) { sum += climb(10) + 12 / step; }, sum);
    if (step > 0)
      for_range(
          0, 2,
          [=](Int outer, Int& sum) {
            for_range(0, 3, [=](Int inner, Int& sum) { sum += 100 * climb(outer + 4) + inner * climb(1); }, sum);
          },
          sum);
    total = sum;
  });
  Stream<int> total(3);
  nested(Stream<int>{3, 0, 4}, total);
  CHECK(total.to_vector() ==
        std::vector{3 * (12 + 4) + 300 * (6 + 6) + 6 * 3, 0, 4 * (12 + 3) + 300 * (4 + 8) + 6 * 4});
}
