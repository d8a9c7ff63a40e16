// What a distributed stream does without a user's kernel: its shape, transfers, folds and its files.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <numeric>

#include "ranks.hpp"

namespace {

/// A new folder that all ranks share.
struct Folder {
  std::filesystem::path path;

  Folder() {
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    path = std::filesystem::temp_directory_path() / ("streamlib-mpi-12:30-" + std::to_string(process));
    if (world.rank == 0) create_directory(path);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  ~Folder() {
    MPI_Barrier(MPI_COMM_WORLD);
    if (world.rank == 0) remove_all(path);
    MPI_Barrier(MPI_COMM_WORLD);
  }
};

std::string contents(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

template <class T, int Dim>
bool loads_as_a_stream_does(const char* name) {
  const auto path = std::filesystem::path(NPY_FILES) / name;
  const auto spread = load_npy<T, Dim>(MPI_COMM_WORLD, path);
  const auto whole = load_npy<T, Dim>(path);
  return spread.domain() == whole.domain() &&
         spread.local().to_vector() == whole.view(spread.local_domain()).to_vector();
}

}  // namespace

TEST_CASE("Ranks own consecutive rows, as evenly as can be") {
  for (const int rows : {0, 1, 4, 17}) {
    const DistributedStream<int, 2> u(MPI_COMM_WORLD, rows, 3);
    std::int64_t own = u.local_domain().extent(0), through_mine = 0;
    MPI_Scan(&own, &through_mine, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    CHECK(u.domain() == DomainOfExecution(rows, 3));
    CHECK(own == (rows + world.size - 1 - world.rank) / world.size);
    CHECK(u.local_domain().offset(0) == through_mine - own);
    CHECK(u.local().to_vector() == std::vector<int>(own * 3));
  }
}

TEST_CASE("Elements go to and from any rank") {
  for (const int columns : {0, 3, 600'000}) {  // The last takes several blocks.
    DistributedStream<double, 2> u(MPI_COMM_WORLD, 4, columns);
    std::vector<double> numbers(u.size()), none;
    std::iota(numbers.begin(), numbers.end(), 0);
    u.scatter_from(world.size - 1, world.is_last() ? numbers : none);
    const auto copy = u.clone();
    u.fill(7);
    CHECK((copy.gather_to(0) == (world.rank == 0 ? numbers : none)));
    if (columns == 0) continue;
    CHECK(copy.at(3, 1) == 3 * columns + 1);
    CHECK(u.at(0, 2) == 7);
  }
}

TEST_CASE("reduce, arg_min and arg_max span the ranks in index order") {
  constexpr auto last_odd = [](Int a, Int b) { return select(b % 2 != 0, b, a); };
  for (const int rows : {0, 1, 4, 700}) {  // The last has ties.
    CAPTURE(rows);
    const Both<int, 2> u(rows, 9);
    CHECK(reduce(u.spread, Sum{}) == reduce(u.whole, Sum{}));
    CHECK(reduce(u.spread, last_odd, 0) == reduce(u.whole, last_odd, 0));
    if (rows == 0) {
      CHECK_THAT(error_of([&] { arg_min(u.spread); }), ContainsSubstring("needs an element"));
      continue;
    }
    CHECK(arg_min(u.spread) == arg_min(u.whole));
    CHECK(arg_max(u.spread) == arg_max(u.whole));
  }
}

TEST_CASE("A stream works on any communicator, and outlives it") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank % 2, world.rank, &half);
  DistributedStream<int> u(half, 5 + world.rank % 2);
  MPI_Comm_free(&half);
  u.fill(world.rank % 2);
  const auto moved = std::move(u);
  CHECK(moved.at(moved.size() - 1) == world.rank % 2);
  CHECK(u.gather_to(0).empty());  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("Ranks take turns among devices of one model") {
  std::vector<Device> alike = Device::all();
  std::erase_if(alike, [](const Device& device) { return device.name() != default_device().name(); });
  CHECK(DistributedStream<int>(MPI_COMM_WORLD, 1).device() == alike[world.rank % alike.size()]);
  CHECK(DistributedStream<int>(MPI_COMM_WORLD, 1, Device::cpu()).device() == Device::cpu());
  CHECK(DistributedStream<int>(MPI_COMM_SELF, 1).device() == alike[world.rank % alike.size()]);
  set_default_device(alike.back());
  CHECK(DistributedStream<int>(MPI_COMM_WORLD, 1).device() == alike.back());
  detail::process().chosen_default = nullptr;
}

TEST_CASE("Bad shapes and transfers throw on every rank") {
  using Ints = DistributedStream<int, 2>;
  CHECK_THAT(error_of([] { Ints(MPI_COMM_NULL, 1, 1); }), ContainsSubstring("MPI_COMM_NULL"));
  CHECK(error_of([] { Ints(MPI_COMM_WORLD, world.is_last() ? -1 : 4, 2); }) ==
        world.last() + ": the shape -1x2 has a negative extent");
  CHECK_THAT(error_of([] { Ints(MPI_COMM_WORLD, 1 << 25, 1 << 25); }), ContainsSubstring("cannot allocate"));

  Ints u(MPI_COMM_WORLD, 4, 2);
  u.set({3, 1}, 9);
  CHECK((u.at(3, 1) == 9 && reduce(u, Sum{}) == 9));
  CHECK_THAT(error_of([&] { u.scatter_from(world.size - 1, std::vector<int>(7)); }),
             ContainsSubstring(world.last() + ": the range has 7 elements, but the shape 4x2 has 8"));
  CHECK_THAT(error_of([&] { u.gather_to(world.size); }), ContainsSubstring("there is no rank"));
  CHECK_THAT(error_of([&] { u.at(4, 0); }), ContainsSubstring("index (4, 0) is outside the shape 4x2"));
  if (world.size == 1) return;
  CHECK_THAT(error_of([] { Ints(MPI_COMM_WORLD, 4, world.is_last() ? 3 : 2); }),
             ContainsSubstring("disagree") && ContainsSubstring("4x2") && ContainsSubstring("4x3"));
  CHECK_THAT(error_of([&] { u.gather_to(world.rank); }), ContainsSubstring("disagree"));
}

TEST_CASE("A file is that of a Stream, and loads on another number of ranks") {
  const Folder folder;
  const auto path = folder.path / "run-12:30.npy", own_path = folder.path / ("whole" + std::to_string(world.rank));
  for (const auto& [rows, columns] : {std::pair{0, 3}, {2, 5}, {7, 100'000}}) {
    const Both<double, 2> u(rows, columns);
    save_npy(path, u.spread);
    save_npy(own_path, u.whole);
    CHECK((contents(path) == contents(own_path)));

    MPI_Comm some = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world.is_last() ? 1 : 0, world.rank, &some);
    const auto loaded = load_npy<double, 2>(some, path);
    CHECK((loaded.local().to_vector() == u.whole.view(loaded.local_domain()).to_vector()));
    MPI_Comm_free(&some);
  }
}

TEST_CASE("NumPy's files load in either byte order and either order of axes") {
  CHECK(loads_as_a_stream_does<double, 2>("big_endian_f8.npy"));
  CHECK(loads_as_a_stream_does<std::int16_t, 4>("fortran_big_endian_4d.npy"));
  CHECK(loads_as_a_stream_does<Vec<double, 3>, 1>("big_endian_f8.npy"));
  CHECK(loads_as_a_stream_does<Vec<float, 3>, 1>("fortran.npy"));
}

TEST_CASE("A file that cannot be loaded or saved throws on every rank, and the old one stays") {
  const Folder folder;
  const auto path = folder.path / "field.npy";
  const Both<float, 2> small(2, 2), large(500, 500);
  CHECK_THAT(error_of([&] { load_npy<float, 2>(MPI_COMM_WORLD, path); }), ContainsSubstring("No such file"));
  CHECK_THAT(error_of([&] { save_npy(folder.path / "no" / "field.npy", small.spread); }),
             ContainsSubstring("No such file"));
  save_npy(path, small.spread);
  CHECK_THAT(error_of([&] { load_npy<int, 2>(MPI_COMM_WORLD, path); }), ContainsSubstring("its elements are"));

  // The disk fills up for the last rank, a little before the end.
  rlimit old{};
  getrlimit(RLIMIT_FSIZE, &old);
  const rlimit tight{world.is_last() ? 990'000 : old.rlim_cur, old.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string message = error_of([&] { save_npy(path, large.spread); });
  setrlimit(RLIMIT_FSIZE, &old);
  CHECK_THAT(message, ContainsSubstring("cannot save") && ContainsSubstring(world.last()));
  CHECK(load_npy<float, 2>(path).to_vector() == small.whole.to_vector());
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 1);
}
