// Kernels that could come to differ from the same C++ without a word. Those that do not compile are in compile_errors/.
#include "samples.hpp"

namespace {

/// What a kernel makes of one number.
int result_of(const auto& k, int input) {
  Stream<int> out(1);
  k(Stream<int>{input}, out);
  return out.at(0);
}

struct Generator {
  UInt state = 1;
  constexpr UInt next() { return (state = state * 1664525U + 1013904223U) >> 24; }
  constexpr UInt sum_of(Int count) {
    UInt sum = 0;
    for_range(0, count, [this](Int, UInt& sum) { sum += next(); }, sum);
    return sum;
  }
};

struct Counter {
  int* count;
};

struct Weighted {
  Int weight;
  double scale;
  constexpr Int sum_of(Int count) const {
    Int sum = 0;
    const auto add = function([this](Int& sum, Int k) {
      if (k % 2 == 0) sum += Int(k * weight * scale);
    });
    for_range(0, count, [=, this](Int k, Int& sum) { add(sum, k + weight); }, sum);
    return sum;
  }
};

}  // namespace

TEST_CASE("A body that changes its caller's variables through a pointer is refused, every time") {
  const auto refuses = [](const auto& k) {
    Stream<int> out{-1};
    for (int launch = 0; launch < 2; ++launch)
      CHECK_ERROR("as_in_cpp.cpp:\\d+[^]*through `this`", k(Stream<int>{3}, out));
    CHECK(out.at(0) == -1);
  };
  refuses(kernel([](In<int> n, Out<int> out) { out = Generator{}.sum_of(n); }));
  refuses(kernel([](In<int> n, Out<int> out) {  // The last path puts back what the others changed.
    Bool is_odd = false;
    for_range(0, n, [to = &is_odd](Int k) { k % 2 == 1 ? * to = true : * to = false; });
    out = is_odd;
  }));
  refuses(kernel([](In<int> n, Out<int> out) {  // It would show only in the ninth round.
    int rounds = 0;
    function([](Int n, Counter counter) { return ++*counter.count == 9 ? n : -n; })(n, Counter{&rounds});
    out = n;
  }));
  refuses(kernel([](In<int> n, Out<int> out) {
    Int* const found = new Int[1]{};
    for_range(0, n, [=](Int k) { k == 99 ? void(*found = 1) : void(); });
    out = *found;
    delete[] found;
  }));
}

TEST_CASE("A body may read through this, and change its own state through a pointer") {
  CHECK(result_of(kernel([](In<int> n, Out<int> out) { out = Weighted{n - 2, 2.0}.sum_of(n); }), 5) == 2 * 3 * (4 + 6));
  constexpr auto doubling = kernel([](In<int> n, Out<int> out) {
    Int power = 1;
    for_range(0, 3, [=, same = &power](Int, Int&) { for_range(0, n, [=](Int, Int&) { *same *= 2; }, *same); }, power);
    out = power;
  });
  CHECK(result_of(doubling, 2) == 64);
}

TEST_CASE("A shift reads its left operand first, and subscripts may count as they go") {
  CHECK(result_of(kernel([](In<int> x, Out<int> out) { out = x << (x += 2); }), 1) == 8);
  constexpr auto stack = kernel([](In<int> top, Out<int> out) {
    LocalArray<int, 6> entries;
    const Int start = top;
    entries[top++] = start + 1;
    const auto slot = top++;
    entries[slot] = top;
    auto old = entries[slot];
    entries[slot] = 9;
    entries[top] += top;
    out = 1000 * entries[1] + 100 * entries[2] + 10 * entries[3] + old;
  });
  CHECK(result_of(stack, 1) == 2933);
}

#ifdef __clang__  // GCC refuses these.
TEST_CASE("The right side of an assignment comes first") {
  constexpr auto count = kernel([](In<int> k, Scatter<int> s) {
    LocalArray<int, 4> a;
    a[k++] = k;
    a[k] += k++;
    s[k--] = k + 10 * a[1] + 100 * a[3];
  });
  Stream<int> s(4);
  count(Stream<int>{1}, s);
  CHECK(s.to_vector() == std::vector{0, 0, 0, 213});
}
#endif

TEST_CASE("An unsigned index below zero meets the near edge, and a hash keeps its value") {
  using Four = Vec<int, 4>;
  constexpr auto read =
      kernel([](Index<1> i, In<unsigned> zero, Gather<int, 1, Edge::clamp> clamped, Gather<int, 1, Edge::wrap> wrapped,
                Scatter<int, 1, Edge::wrap> marks, Out<Four> near, Out<Four> far) {
        near = {clamped[i - 1U], wrapped[2U * i - 1], wrapped[zero + -2], clamped[UInt(0) - 1U]};
        far = {clamped[~zero], wrapped[~zero], wrapped[(i + 1) * 4'000'000'000U], clamped[zero + 3'000'000'000U]};
        marks[zero - 1] = clamped[zero - 100'000'000U] * clamped[(zero - 1U) << 1] * clamped[(i - 1U) * 70'000U];
      });
  const Stream<int> values{1, 2, 3};
  Stream<int> marks(3);
  Stream<Four> near(1), far(1);
  read(Stream<unsigned>(1), values, values, marks, near, far);
  CHECK(near.at(0) == Four{1, 3, 2, 1});
  CHECK(far.at(0) == Four{3, 1 + 0xFFFFFFFFU % 3, 1 + 4'000'000'000U % 3, 3});
  CHECK(marks.to_vector() == std::vector{0, 0, 1});
}

TEST_CASE("set changes one element") {
  Stream<Vec<float, 2>, 2> grid(2, 3);
  grid.set({1, 2}, {4, 5});
  grid.slice(0, 0).set(1, Vec<float, 2>{6, 7});
  CHECK(grid.to_vector() == std::vector<Vec<float, 2>>{{}, {6, 7}, {}, {}, {}, {4, 5}});
  CHECK_ERROR("index \\(2, 0\\) is outside the shape 2x3", grid.set({2, 0}, {}));
}
