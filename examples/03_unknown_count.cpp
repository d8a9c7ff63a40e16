// An unknown number of results: each instance finds no right triangle, one, or several.
#include <cstdio>
#include <streamlib/stream.hpp>
using namespace streamlib;

struct Triangle {
  int a, b, c;
};
STREAMLIB_STRUCT(Triangle, a, b, c)

constexpr auto search = kernel([](Index<1> c, Append<Triangle> found) {
  for_range(1, c, [=](Int b) {
    for_range(1, b, [=](Int a) {
      if (a * a + b * b == c * c) found.push(Val<Triangle>{a, b, c});
    });
  });
});

int main() {
  Stream<Triangle> found;  // Grows by what is pushed, in the order of a plain loop over c.
  search(DomainOfExecution<1>::between({1}, {101}), found);

  for (const auto [a, b, c] : found.to_vector()) std::printf("%d^2 + %d^2 = %d^2\n", a, b, c);
  return found.size() == 52 ? 0 : 1;  // That many have a hypotenuse of 100 at most.
}
