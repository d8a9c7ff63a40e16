// Every rank runs every test. Tests use CHECK, since a rank that left one early would leave the others waiting.
#pragma once
#include <cstring>
#include <random>
#include <streamlib/mpi.hpp>

#include "support.hpp"

struct World {
  int rank = 0, size = 0;

  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  ~World() { MPI_Finalize(); }

  bool is_last() const { return rank == size - 1; }
  std::string last() const { return "rank " + std::to_string(size - 1); }
};
inline const World world;

/// The same random numbers as a distributed stream, and as a stream that each rank has whole, on its CPU.
template <class T, int Dim>
struct Both {
  DistributedStream<T, Dim> spread;
  Stream<T, Dim> whole;

  explicit Both(auto... extents) : spread(MPI_COMM_WORLD, extents...), whole(extents..., Device::cpu()) {
    static std::minstd_rand random;
    std::vector<T> elements(whole.size());
    for (T& element : elements) element = static_cast<T>(random() % 1000 + 1);
    whole.copy_from(elements);
    spread.scatter_from(0, elements);
  }

  /// The whole stream, on the device of the distributed one.
  Stream<T, Dim> beside() const {
    Stream<T, Dim> moved(detail::Region::allocate(spread.device().backend(), whole.region().extents, Dim, sizeof(T)));
    copy(whole, moved);
    return moved;
  }

  bool have_same_bits() const {
    const std::vector<T> found = spread.local().to_vector(), wanted = whole.view(spread.local_domain()).to_vector();
    return std::ranges::equal(std::as_bytes(std::span(found)), std::as_bytes(std::span(wanted)));
  }
};
