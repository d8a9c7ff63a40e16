// The heat equation on a plate that is split over MPI ranks. Any number of ranks writes the same file.
// A quick run: --size 129 --steps 50 --out heat_mpi.npy
#include <cstdio>
#include <cxxopts.hpp>
#include <streamlib/mpi.hpp>
#include <string>

using namespace streamlib;

constexpr auto heat = kernel([](Index<2> at, Gather<float, 2> u, Out<float> next, Float r) {
  auto [y, x] = at;
  next = u(y, x) + r * (u(y - 1, x) + u(y + 1, x) + u(y, x - 1) + u(y, x + 1) - 4 * u(y, x));
});

constexpr auto hot_squares = kernel([](Index<2> at, Out<float> u, Int side) {
  auto [y, x] = at;
  u = select((y / side % 2 == 1) & (x / side % 2 == 1), 100.f, 0.f);
});

constexpr auto total_heat = kernel([](In<float> u, Reduction<double, Sum> total) { total.combine(Double(u)); });

DistributedStream<float, 2> first_plate(const cxxopts::ParseResult& flags) {
  if (flags.count("in") != 0) {
    if (flags.count("size") != 0) throw Error("--size cannot go with --in, whose file sets the size");
    return load_npy<float, 2>(MPI_COMM_WORLD, flags["in"].as<std::string>());
  }
  const int size = flags["size"].as<int>();
  if (size < 3) throw Error("--size is " + std::to_string(size) + ", and a plate needs at least 3 cells a side");
  DistributedStream<float, 2> u(MPI_COMM_WORLD, size, size);
  hot_squares(u.domain().shrink(1), u, (size + 6) / 7);
  return u;
}

void run(int argc, char** argv, bool speaks) {
  using cxxopts::value;
  cxxopts::Options options("heat_mpi", "Lets hot squares on a plate cool. Start it with mpirun.");
  auto add = options.add_options();
  add("size", "Cells a side", value<int>()->default_value("2048"), "N");
  add("steps", "Time steps", value<int>()->default_value("1000"), "S");
  add("in", "Start from this field", value<std::string>(), "FILE.npy");
  add("out", "Save the last field", value<std::string>(), "FILE.npy");
  add("h,help", "Show this text");
  const auto flags = options.parse(argc, argv);
  if (flags.count("help") != 0) return void(speaks && std::fputs(options.help().c_str(), stdout));
  if (!flags.unmatched().empty()) throw Error("'" + flags.unmatched().front() + "' is not a flag; see --help");
  const int steps = flags["steps"].as<int>();
  if (steps < 0) throw Error("--steps is " + std::to_string(steps) + ", and cannot be negative");

  DistributedStream<float, 2> u = first_plate(flags);
  const double start = MPI_Wtime();
  iterate(steps, heat, u.domain().shrink(1), u, u, 0.2f);
  double total = 0;
  total_heat(u, total);
  const double seconds = MPI_Wtime() - start;
  if (flags.count("out") != 0) save_npy(flags["out"].as<std::string>(), u);

  if (!speaks) return;
  std::printf("device   %s, on rank 0\n", u.device().name().c_str());
  std::printf("time     %.3g s for %d steps\n", seconds, steps);
  std::printf("mean     %.6g degrees\n", total / double(u.size()));
}

int main(int argc, char** argv) {
  int threading = 0, rank = 0, status = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    run(argc, argv, rank == 0);
  } catch (const std::exception& error) {  // Every rank gets the same one.
    if (rank == 0) std::fprintf(stderr, "heat_mpi: %s\n", error.what());
    status = 1;
  }
  MPI_Finalize();
  return status;
}
