// Uses what each component's target must bring: Boost's headers, and MPI's headers and library.
#include <streamlib/boost_compute.hpp>
#include <streamlib/mpi.hpp>
#include <vector>

int main() {
  int started = 1;
  MPI_Initialized(&started);
  streamlib::Stream<int> keys{3, 1, 2};
  streamlib::sort(keys);
  return started == 0 && keys.to_vector() == std::vector{1, 2, 3} ? 0 : 1;
}
