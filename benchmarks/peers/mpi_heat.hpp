// The heat equation in plain MPI: it exchanges a row with each neighbour every step, while the interior computes.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <span>
#include <vector>

namespace bench {

/// A rank's rows of a square or a cube whose faces are held. Every rank has at least two.
template <class T, int Dim>
class PlainMpiHeat {
 public:
  PlainMpiHeat(std::span<const T> own, long side)
      : side_(side), row_(Dim == 2 ? side : side * side), rows_(std::ssize(own) / row_), now_(own.size() + 2 * row_) {
    int rank = 0, ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank > 0) before_ = rank - 1;
    if (rank < ranks - 1) after_ = rank + 1;
    std::ranges::copy(own, &now_[row_]);
    next_ = now_;
  }

  std::span<const T> own() const { return std::span(now_).subspan(row_, rows_ * row_); }

  void run(int steps, T r) {
    const int bytes = static_cast<int>(row_ * sizeof(T));
    for (int step = 0; step < steps; ++step) {
      MPI_Request requests[4];
      MPI_Irecv(&now_[0], bytes, MPI_BYTE, before_, 0, MPI_COMM_WORLD, &requests[0]);
      MPI_Irecv(&now_[(rows_ + 1) * row_], bytes, MPI_BYTE, after_, 0, MPI_COMM_WORLD, &requests[1]);
      MPI_Isend(&now_[row_], bytes, MPI_BYTE, before_, 0, MPI_COMM_WORLD, &requests[2]);
      MPI_Isend(&now_[rows_ * row_], bytes, MPI_BYTE, after_, 0, MPI_COMM_WORLD, &requests[3]);
      for (long y = 2; y < rows_; ++y) update(y, r);
      MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
      if (before_ != MPI_PROC_NULL) update(1, r);
      if (after_ != MPI_PROC_NULL) update(rows_, r);
      now_.swap(next_);
    }
  }

 private:
  void update(long row, T r) {
    const long n = side_, plane = row_;
    for (long line = Dim - 2; line < (Dim == 2 ? 1 : n - 1); ++line) {
      const T* u = &now_[row * row_ + line * n];
      T* next = &next_[row * row_ + line * n];
#pragma omp simd
      for (long x = 1; x < n - 1; ++x) {
        if constexpr (Dim == 2)
          next[x] = u[x] + r * (u[x - n] + u[x + n] + u[x - 1] + u[x + 1] - 4 * u[x]);
        else
          next[x] = u[x] + r * (u[x - plane] + u[x + plane] + u[x - n] + u[x + n] + u[x - 1] + u[x + 1] - 6 * u[x]);
      }
    }
  }

  long side_, row_, rows_;
  int before_ = MPI_PROC_NULL, after_ = MPI_PROC_NULL;
  std::vector<T> now_, next_;
};

}  // namespace bench
