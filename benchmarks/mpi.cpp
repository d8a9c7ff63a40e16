// Ranks of one thread on the CPU back end, beside one rank with as many threads, and beside plain MPI.
// Run it on one machine: mpirun -n CORES --bind-to none mpi_heat_benchmark
#include <omp.h>

#include <chrono>
#include <streamlib/mpi.hpp>
#include <thread>

#include "harness/suite.hpp"
#include "peers/mpi_heat.hpp"

namespace {

using namespace streamlib;

int rank = 0, ranks = 1;
std::int64_t messages_sent = 0, bytes_sent = 0;

template <class T, int Dim>
constexpr auto heat = kernel([](Index<Dim> at, Gather<T, Dim> u, Out<T> next, Val<T> r) {
  if constexpr (Dim == 2) {
    auto [y, x] = at;
    next = u(y, x) + r * (u(y - 1, x) + u(y + 1, x) + u(y, x - 1) + u(y, x + 1) - 4 * u(y, x));
  } else {
    auto [z, y, x] = at;
    next = u(z, y, x) + r * (u(z - 1, y, x) + u(z + 1, y, x) + u(z, y - 1, x) + u(z, y + 1, x) + u(z, y, x - 1) +
                             u(z, y, x + 1) - 6 * u(z, y, x));
  }
});

template <int Dim>
constexpr UInt hash_of(Index<Dim> at) {
  UInt hash = 1U;
  for (int axis = 0; axis < Dim; ++axis) hash = (hash ^ (hash >> 15U) ^ UInt(at[axis])) * 2654435761U;
  return hash;
}

template <class T, int Dim>
constexpr auto noise = kernel([](Index<Dim> at, Out<T> u) { u = Val<T>(Int(hash_of(at) >> 20U)); });

template <class T, int Dim>
constexpr auto checksum = kernel([](Index<Dim> at, In<T> u, Reduction<std::uint64_t, Sum> sum) {
  sum.combine(bit_cast<std::uint64_t>(Double(u)) * ULong(hash_of(at) | 1U));
});

/// Ranks that wait here leave their cores to the others.
void sleep_until_all_arrive() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int is_done = 0; is_done == 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

double best_of_two(MPI_Comm communicator, const bench::Action& action) {
  MPI_Barrier(communicator);
  const auto once = [&] { return bench::seconds_once([&] { action(), MPI_Barrier(communicator); }); };
  return std::min(once(), once());
}

template <class Made>
Made cube(int side, auto... before) {
  if constexpr (Made::rank == 2)
    return Made(before..., side, side);
  else
    return Made(before..., side, side, side);
}

/// Only rank 0 has a row.
template <class T, int Dim>
void measure(int side, bench::Row* row) {
  constexpr int plain_steps = 4, steps = 96;
  constexpr T r = 0.125;
  const auto advance = [&](auto& u, int count) { iterate(count, heat<T, Dim>, u.domain().shrink(1), u, u, r); };

  omp_set_num_threads(1);
  auto u = cube<DistributedStream<T, Dim>>(side, MPI_COMM_WORLD);
  noise<T, Dim>(u);
  bench::PlainMpiHeat<T, Dim> plain(u.local().to_vector(), side);
  const double plain_time = best_of_two(MPI_COMM_WORLD, [&] { plain.run(plain_steps, r); }) / plain_steps;
  advance(u, 2 * plain_steps);
  int matches_plain = std::ranges::equal(plain.own(), u.local().to_vector()) ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &matches_plain, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);

  messages_sent = bytes_sent = 0;
  const double time = best_of_two(MPI_COMM_WORLD, [&] { advance(u, steps); }) / steps;
  const std::string exchanges = explain(steps, heat<T, Dim>, u.domain().shrink(1), u, u, r);
  std::uint64_t sum = 0, threaded_sum = 0;
  checksum<T, Dim>(u, sum);
  if (row == nullptr) return;

  omp_set_num_threads(ranks);
  auto whole = cube<Stream<T, Dim>>(side);
  noise<T, Dim>(whole);
  advance(whole, 2 * plain_steps);
  const double threaded_time = best_of_two(MPI_COMM_SELF, [&] { advance(whole, steps); }) / steps;
  checksum<T, Dim>(whole, threaded_sum);

  row->check(matches_plain != 0, "the bits are those of plain MPI");
  row->check(sum == threaded_sum, "the bits are those of one rank");
  row->ours(time);
  row->rate(static_cast<double>(u.domain().shrink(1).size()), "cells");
  row->peer("one rank, threads", threaded_time, Dim == 2 ? 0.85 : 0);
  row->peer("plain MPI", plain_time, Dim == 2 ? 2 : 0);
  row->note(exchanges + "; in " + std::to_string(2 * steps) + " steps rank 0 sent " + std::to_string(messages_sent) +
            " messages, " + std::to_string(bytes_sent) + " bytes");
}

const struct {
  const char* name;
  int side, small_side;
  void (*measure)(int, bench::Row*);
} problems[]{{"2-D heat, float", 16384, 256, measure<float, 2>},
             {"2-D heat, double", 16384, 256, measure<double, 2>},
             {"3-D heat, float", 768, 48, measure<float, 3>}};

/// Rank 0 says which problem to run, or that none is left.
struct Job {
  int problem = -1, side = 0;
};

Job share(Job job) {
  sleep_until_all_arrive();
  MPI_Bcast(&job, sizeof job, MPI_BYTE, 0, MPI_COMM_WORLD);
  return job;
}

int lead(int argc, char** argv) {
  bench::Suite suite(argc, argv, "cpu, " + std::to_string(ranks) + " ranks");
  for (int i = 0; const auto& problem : problems) {
    const Job job{i++, suite.size(problem.side, problem.small_side)};
    suite.row(problem.name, [&](bench::Row& row) { problem.measure(share(job).side, &row); });
  }
  share({});
  return suite.finish();
}

}  // namespace

// MPI's profiling interface.
extern "C" int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm communicator,
                         MPI_Request* request) {
  ++messages_sent, bytes_sent += count;
  return PMPI_Isend(from, count, type, peer, tag, communicator, request);
}

int main(int argc, char** argv) {
  int threading = 0, status = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  set_default_device(Device::cpu());
  if (rank == 0)
    status = lead(argc, argv);
  else
    for (Job job = share({}); job.problem >= 0; job = share({})) problems[job.problem].measure(job.side, nullptr);
  MPI_Finalize();
  return status;
}
