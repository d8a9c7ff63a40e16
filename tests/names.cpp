// The user's own names, and the standard library's, beside those of streamlib.
#include <algorithm>
#include <numeric>

#include "samples.hpp"

// These have the names of the library's internals, or of what describes a struct.
struct Box {
  float begin[4], end[4];
};
STREAMLIB_STRUCT(Box, begin, end)
struct Fields {
  int Structure, for_each;
};
STREAMLIB_STRUCT(Fields, Structure, for_each)

namespace cpu {
struct Node {
  int value, port;
};
struct State {
  short min, max;
  Node exchange;
  constexpr int box() const { return min; }
};
STREAMLIB_STRUCT(Node, value, port)
}  // namespace cpu
STREAMLIB_STRUCT(cpu::State, min, max, exchange)

namespace {
struct Field {
  double x, x_value;
};
STREAMLIB_STRUCT(Field, x, x_value)
}  // namespace

TEST_CASE("A struct and its fields may have any names, in any namespace") {
  Stream<Box> boxes(std::vector<Box>(20, Box{{1, 2, 3, 4}, {4, 8, 12, 16}}));
  Stream<Field> fields(20);
  Stream<cpu::State> states(20);
  kernel(
      [](Index<1> i, In<Box> box, Val<Fields> two, Val<cpu::State> state, Out<Field> field, Scatter<cpu::State> all) {
        field = Val<Field>{box.end[1] - box.begin[1], two.Structure - two.for_each};
        all[i] = state;
        all[i].max = Val<short>(i);
        all[i].exchange.port += 5;
      })(boxes, Fields{9, 2}, cpu::State{1, 2, {3, 4}}, fields, states);
  CHECK((fields.at(19).x == 6 && fields.at(19).x_value == 7));
  const cpu::State last = states.at(19);
  CHECK((last.min == 1 && last.max == 19 && last.exchange.value == 3 && last.exchange.port == 9));
}

namespace both_open {
using namespace std;

TEST_CASE("Scans and math are the library's where namespace std is open too") {
  Stream<int> a{5, 1, 9}, b(3);
  const View<int> front = a.view(DomainOfExecution<1>(2));
  inclusive_scan(a, b, Sum{});
  exclusive_scan(as_const(b), a, [](Int x, Int y) { return max(x, y); }, 1);
  inclusive_scan(front, front, Product{});
  exclusive_scan(b.reshaped(3), b.reshaped(3), Sum{});
  CHECK(b.to_vector() == vector{0, 5, 11});
  inclusive_scan(a, b.reshaped(3), Sum{});
  kernel([](InOut<int> a, InOut<int> b) {
    swap(a, b);
    a = clamp(a, Int(0), Int(8)) + abs(-b) + popcount(b) + Int(sqrt(Float(min(a, b) * b)));
  })(a, b);
  CHECK(a.to_vector() == vector{4, 18, 22});
  CHECK(reduce(b, Sum{}) == 12);
}

}  // namespace both_open
