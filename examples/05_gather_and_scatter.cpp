// Gathers and a scatter of different shapes in one kernel: orders are priced, and summed by shop and month.
#include <cstdio>
#include <streamlib/stream.hpp>
#include <vector>
using namespace streamlib;

// One instance for each order: the In streams set the domain, and the other shapes are free.
constexpr auto book =
    kernel([](In<int> item, In<int> shop, In<int> month, Gather<int> price, Gather<int, 2> discount,
              Scatter<int, 2> revenue) { revenue(shop, month) += price[item] - discount(shop, item); });

int main() {
  const Stream<int> item{0, 2, 1, 2, 0}, shop{0, 1, 1, 1, 0}, month{0, 3, 1, 3, 2};
  const Stream<int> price{10, 20, 50};
  const Stream<int, 2> discount(std::vector{1, 0, 0, 0, 2, 5}, 2, 3);
  Stream<int, 2> revenue(2, 4);
  book(item, shop, month, price, discount, revenue);

  for (int row = 0; row < 2; ++row) {
    for (const int sum : revenue.slice(0, row).to_vector()) std::printf("%4d", sum);
    std::printf("\n");
  }
  return revenue.to_vector() == std::vector{9, 0, 9, 0, 0, 18, 0, 90} ? 0 : 1;
}
