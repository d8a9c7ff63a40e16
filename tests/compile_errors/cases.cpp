// Mistakes that must not compile. Each `#if` is a test, whose first error must hold the words of its comment.
#include <streamlib/stream.hpp>
using namespace streamlib;

struct Pair {
  int first, second;
};
struct Square {
  constexpr Square(int side = 0) : area(side * side) {}
  int area;
};
STREAMLIB_STRUCT(Square, area)
#ifndef UNADAPTED_STRUCT
STREAMLIB_STRUCT(Pair, first, second)
#endif

void mistake([[maybe_unused]] Stream<int>& line, [[maybe_unused]] Stream<int, 2>& square) {
  [[maybe_unused]] constexpr auto assign = [](Int value, Out<int> out) { out = value; };

#if CAPTURING_KERNEL  // pass the values as parameters
  kernel([&](Out<int> out) { out = line.size(); });
#elif PLAIN_PARAMETER                     // write Int, Float or Double
  kernel([](int value, Out<int> out) { out = value; });
#elif PLAIN_WHILE                         // Write the loop with for_range or while_loop
  kernel([](InOut<int> x) {
    while (x > 1) x /= 2;
  });
#elif PLAIN_LOOP_WITH_BREAK               // Write the loop with for_range or while_loop
  kernel([](InOut<int> x) {
    for (;; x /= 2)
      if (x < 1) break;
  });
#elif TOO_MANY_PATHS                      // Use select
  kernel([](In<int> x, InOut<int> sum) {
    for (int bit = 0; bit < 20; ++bit)
      if (x & (1 << bit)) sum += bit;
  });
#elif LOOP_CAPTURES_BY_REFERENCE          // may not capture by reference. Capture with
  kernel([](In<int> n, InOut<int> sum) { for_range(0, n, [&](Int k) { sum += k; }); });
#elif LOOP_CHANGES_A_CAPTURE              // Pass what a loop changes as its trailing arguments
  kernel([](In<int> n, InOut<int> sum) { for_range(0, n, [=](Int k) { sum += k; }); });
#elif LOOP_WRITES_THROUGH_A_POINTER       // through a pointer
  kernel([](In<int> n, InOut<int> sum) { for_range(0, n, [to = &sum](Int k) { *to += k; }); });
#elif PLAIN_LOOP_STATE                    // must be variables of a traced type
  kernel([](In<int> n, Out<int> out) {
    int rounds = 0;
    for_range(0, n, [](Int, int& rounds) { ++rounds; }, rounds);
    out = rounds;
  });
#elif FUNCTION_RETURNS_A_REFERENCE        // returns a value, not a reference
  kernel([](InOut<int> x) { function([](Int& a) -> Int& { return a; })(x) = 1; });
#elif FUNCTION_GIVEN_A_REFERENCE_WRAPPER  // pass a function the variables themselves
  kernel([](InOut<int> x) { function([](auto wrapper) { ++wrapper.get(); })(std::ref(x)); });
#elif CONSTRUCTOR_ON_TRACED_VALUES        // constructors do not run on traced values
  kernel([](In<int> side, Out<Square> out) { out = Val<Square>{side}; });
#elif ONE_VARIABLE_AS_TWO_INOUTS          // so_pass_a_copy|must be initialized by a constant expression
  kernel([](In<int> x) {
    Int v = x;
    function([](InOut<int> a, const Int& b) { a += 1, a *= b; })(v, v);
  });
#elif REFERENCE_THROUGH_CONSTANT_ARRAY    // ends with its statement. Take a copy
  kernel([](In<int> i, Out<int> out) {
    LocalArray<int, 4> a;
    const Int& entry = std::as_const(a)[i];
    a[i] = 7;
    out = entry;
  });
#elif REFERENCE_TO_TRACED_ENTRY           // ends with its statement. Take a copy
  kernel([](In<int> i, Out<int> out) {
    LocalArray<int, 4> a;
    const Int& entry = a[i];
    a[i] = 7;
    out = entry;
  });
#elif WRITE_TO_SWIZZLE                    // assign components, not a swizzle
  kernel([](InOut<Vec<int, 2> > v) { v.yx() = Int2(7, 8); });
#elif WRITE_TO_TEMPORARY                  // this value is read-only
  kernel([](InOut<std::complex<float> > z) { z.real() = 1; });
#elif ASSIGNMENT_TO_AT                    // ChangeItWith_set|no viable overloaded
  Stream<Pair>(1).at(0) = Pair{};
#elif READ_OF_OUT                         // an Out cannot be read. Make it an InOut
  kernel([](Out<int> out) { out += 1; });
#elif OUT_ASSIGNED_TO_OUT                 // an Out cannot be read. Make it an InOut
  kernel([](Out<int> a, Out<int> b) { a = b; });
#elif READ_OF_SCATTER                     // a Scatter cannot be read. Pass the stream as a Gather
  kernel([](Scatter<int> s, Out<int> out) { out = s[0] + 1; });
#elif CHANGED_COPY_OF_SCATTER             // a Scatter cannot be read. Pass the stream as a Gather
  kernel([](Scatter<int> s) {
    auto copy = s[0];
    ++copy;
  });
#elif WRITE_TO_GATHER                     // write to a Scatter, not a Gather
  kernel([](Gather<int> g) { g[0] = 1; });
#elif WRITE_TO_FIELD_AT_TRACED_INDEX      // as a whole, not by field
  kernel([](In<int> i) { LocalArray<Pair, 2>{}[i].first = 1; });
#elif DOUBLE_ASSIGNED_TO_FLOAT            // only by a cast. Write Float
  kernel([](In<float> x, Out<float> out) { out = x * 0.5; });
#elif FRACTION_ADDED_TO_INTEGER_SCATTER   // an atomic adds in the type of the element
  kernel([](Scatter<int> s) { s[0] += 0.5; });
#elif TRACED_VALUE_MADE_PLAIN             // cannot become a plain one. Write Int
  kernel([](In<int> x, Out<int> out) { out = static_cast<int>(x); });
#elif CONDITIONAL_THAT_WOULD_TRUNCATE     // ambiguous|different types
  kernel([](In<int> x, Out<float> out) { out = x > 0 ? x : 0.5F; });
#elif PRODUCT_OF_COMPLEX_PARTS            // a Reduction of complex numbers is a Sum
  kernel([](Reduction<std::array<std::complex<float>, 2>, Product>) {});
#elif PRINT_WITHOUT_PLACEHOLDER           // print needs one
  kernel([](In<int> x) { print("%d\n", x); });
#elif UNADAPTED_STRUCT                    // write STREAMLIB_STRUCT
  kernel([](In<Pair> pair, Out<int> out) { out = pair.first; });
#elif WRONG_NUMBER_OF_ARGUMENTS           // wrong number of arguments
  kernel(assign)(line);
#elif WRONG_ELEMENT_TYPE                  // another element type than its parameter
  kernel([](Out<float> out) { out = 1; })(line);
#elif WRONG_RANK_OF_GATHER                // another number of dimensions than its Gather
  kernel([](Gather<int> g, Out<int> out) { out = g[0]; })(square, line);
#elif MIXED_RANKS                         // need one number of dimensions
  kernel([](In<int> in, Out<int> out) { out = in; })(square, line);
#elif FRACTION_FOR_INT                    // becomes an integer only by a cast
  kernel(assign)(0.5, line);
#elif CONST_OUTPUT                        // cannot be an output
  kernel(assign)(1, std::as_const(line));
#elif SCATTER_WITHOUT_DOMAIN              // has no domain of its own. Pass one first
  kernel([](Index<1> i, Scatter<int> s) { s[i] = 1; })(line);
#elif STEP_OUTSIDE_ITERATE                // runs only under iterate
  kernel([](Step step, Out<int> out) { out = step; })(line);
#endif
}
