// Data that the caller already has: ranges, std::mdspan and Eigen.
#include <Eigen/Core>
#include <array>
#include <span>
#include <valarray>

#if __has_include(<mdspan>)
#include <mdspan>
#endif

#include "support.hpp"

namespace {

constexpr auto add_place = kernel([](Index<2> at, InOut<double> cell) { cell += 10 * at[0] + at[1]; });

}  // namespace

TEST_CASE("host data comes from any contiguous range, and goes back to one") {
  int plain[]{1, 2, 3, 4};
  const std::vector<int> wanted{1, 2, 3, 4};
  CHECK(Stream<int>(plain).to_vector() == wanted);
  CHECK(Stream<int>(std::to_array(plain)).to_vector() == wanted);
  CHECK(Stream<int>(std::valarray<int>(plain, 4)).to_vector() == wanted);
  CHECK(Stream<int, 2>(std::span<const int>(plain), 2, 2).at(1, 0) == 3);

  const Stream<int> pair{8, 9};
  pair.copy_to(std::span(plain).subspan(1, 2));
  CHECK(std::to_array(plain) == std::array{1, 8, 9, 4});
}

TEST_CASE("an Eigen matrix is borrowed with its strides") {
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Constant(4, 5, 0.5);  // column-major
  auto block = matrix.block(1, 2, 3, 2);
  const View<double, 2> cells =
      borrow(block.data(), {block.rows(), block.cols()}, {block.rowStride(), block.colStride()});
  add_place(cells);  // on the CPU, in the matrix's own memory

  Stream<double, 2> stream(block.rows(), block.cols());
  copy(cells, stream);  // to the default device
  add_place(stream);
  copy(stream, cells);

  Eigen::MatrixXd wanted = Eigen::MatrixXd::Constant(4, 5, 0.5);
  for (int y = 0; y < 3; ++y)
    for (int x = 0; x < 2; ++x) wanted(1 + y, 2 + x) += 2 * (10 * y + x);
  CHECK(matrix == wanted);
}

#ifdef __cpp_lib_mdspan
TEST_CASE("a std::mdspan is borrowed in any strided layout") {
  using Extents = std::dextents<std::size_t, 2>;
  std::vector<double> memory(6);
  add_place(borrow(std::mdspan(memory.data(), 2, 3)));
  CHECK(memory == std::vector<double>{0, 1, 2, 10, 11, 12});

  Stream<double, 2> stream(3, 2);
  copy(borrow(std::mdspan<const double, Extents, std::layout_left>(memory.data(), 3, 2)), stream);
  CHECK(stream.to_vector() == std::vector<double>{0, 10, 1, 11, 2, 12});

  const std::layout_stride::mapping<Extents> corners(Extents(2, 2), std::array{3, 2});
  CHECK(borrow(std::mdspan(memory.data(), corners)).to_vector() == std::vector<double>{0, 2, 10, 12});
}
#endif
