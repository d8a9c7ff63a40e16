// The files in npy_files/ were written by NumPy, through the script there.
#include <complex>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>
#include <streamlib/npy.hpp>

#include "support.hpp"

#if __has_include(<sys/resource.h>)
#include <sys/resource.h>

#include <csignal>
#endif

namespace fs = std::filesystem;

struct NpyPlace {
  float x, y;
};
STREAMLIB_STRUCT(NpyPlace, x, y)

struct NpyParticle {
  std::int8_t kind;
  double mass;
  NpyPlace place;
  std::int16_t cell[3];
};
STREAMLIB_STRUCT(NpyParticle, kind, mass, place, cell)

namespace {

fs::path sample(const std::string& name) { return fs::path(__FILE__).parent_path() / "npy_files" / (name + ".npy"); }

std::string contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

struct Folder {
  const fs::path path = fs::temp_directory_path() / ("streamlib-npy-" + std::to_string(std::random_device{}()));
  const fs::path file = path / "field.npy";

  Folder() { fs::create_directory(path); }
  ~Folder() { fs::remove_all(path); }

  const fs::path& write(const std::string& bytes) const {
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
  }
  const fs::path& write_header(const std::string& text, const std::string& data = std::string(24, '\0')) const {
    return write(std::string("\x93NUMPY\1\0", 8) + char(text.size() % 256) + char(text.size() / 256) + text + data);
  }
};

template <class T>
std::vector<T> counting(int count) {
  std::vector<T> values;
  for (int i = 0; i < count; ++i) {
    if constexpr (std::is_arithmetic_v<T>)
      values.push_back(T(i));
    else
      values.push_back(T(i, -0.5f * float(i)));
  }
  return values;
}

template <class T>
Stream<T, 2> check_load(const std::string& name) {
  CAPTURE(name);
  auto stream = load_npy<T, 2>(sample(name));
  CHECK(stream.domain() == DomainOfExecution<2>(2, 3));
  CHECK(stream.to_vector() == counting<T>(6));
  return stream;
}

template <class Field>
void check_saves_as(const std::string& name, const Field& field) {
  CAPTURE(name);
  const Folder folder;
  save_npy(folder.file, field);
  CHECK(contents(folder.file) == contents(sample(name)));
}

template <class T>
void check_both_ways(const std::string& name) {
  check_saves_as(name, check_load<T>(name));
}

std::string load_error(const fs::path& path) {
  return error_of([&] { load_npy<float, 2>(path); });
}

}  // namespace

TEST_CASE("npy: every number type loads from NumPy's file, and saves to the same bytes") {
  check_both_ways<bool>("b1");
  check_both_ways<std::int8_t>("i1");
  check_both_ways<std::uint8_t>("u1");
  check_both_ways<std::int16_t>("i2");
  check_both_ways<std::uint16_t>("u2");
  check_both_ways<std::int32_t>("i4");
  check_both_ways<std::uint32_t>("u4");
  check_both_ways<std::int64_t>("i8");
  check_both_ways<std::uint64_t>("u8");
  check_both_ways<float>("f4");
  check_both_ways<double>("f8");
  check_both_ways<std::complex<float>>("c8");
  check_both_ways<std::complex<double>>("c16");
  check_saves_as("line", load_npy<float>(sample("line")));
  check_saves_as("empty", load_npy<float, 2>(sample("empty")));
}

TEST_CASE("npy: later versions, big-endian numbers and Fortran order load") {
  for (const char* name : {"version_2", "version_3", "fortran"}) check_load<float>(name);
  check_load<std::int16_t>("big_endian_i2");
  check_load<std::uint32_t>("big_endian_u4");
  check_load<double>("big_endian_f8");
  check_load<std::complex<float>>("big_endian_c8");
  CHECK(load_npy<std::int16_t, 4>(sample("fortran_big_endian_4d")).to_vector() == counting<std::int16_t>(120));

  const Folder folder;
  folder.write_header(R"({"shape":(1L,2L),"fortran_order":False,"descr":"b1"})", std::string("\0\7", 2));
  CHECK(load_npy<bool, 2>(folder.file).to_vector() == std::vector{false, true});
}

TEST_CASE("npy: a vector is a last axis, and a struct is a record") {
  using Triple = Vec<float, 3>;
  const auto vectors = load_npy<Triple>(sample("fortran"));
  CHECK(vectors.to_vector() == std::vector<Triple>{{0, 1, 2}, {3, 4, 5}});
  check_saves_as("f4", vectors);
  CHECK_THAT(error_of([] { load_npy<Vec<float, 2>>(sample("f4")); }), ContainsSubstring("elements of shape (2,)"));

  for (const char* name : {"struct_aligned", "struct_packed_big_endian"}) {
    const NpyParticle last = load_npy<NpyParticle>(sample(name)).at(2);
    CHECK(std::vector<double>{double(last.kind), last.mass, last.place.x, last.place.y} ==
          std::vector{2., 2.5, 3., 4.});
    CHECK(std::vector(last.cell, last.cell + 3) == std::vector<std::int16_t>{2, -2, 600});
  }
  check_saves_as("struct_aligned", load_npy<NpyParticle>(sample("struct_aligned")));

  const Folder folder;
  folder.write_header("{'descr': [('y', '<f4'), ('x', '<f4')], 'fortran_order': False, 'shape': (3,)}");
  CHECK_THAT(error_of([&] { load_npy<NpyPlace>(folder.file); }), ContainsSubstring("stream's are [('x', '<f4'), ('y'"));
}

TEST_CASE("npy: a view saves its own elements") {
  const Folder folder;
  const Stream<float, 2> whole(counting<float>(12), 3, 4);
  save_npy(folder.file, whole.slice(1, 2));
  CHECK(load_npy<float>(folder.file, Device::cpu()).to_vector() == std::vector<float>{2, 6, 10});
}

TEST_CASE("npy: the wrong file is refused with the cause") {
  const Folder folder;
  CHECK_THAT(load_error(sample("f8")), ContainsSubstring("f8.npy: its elements are '<f8', but the stream's are '<f4'"));
  CHECK_THAT(load_error(sample("i4")), ContainsSubstring("elements are '<i4'"));
  CHECK_THAT(load_error(sample("half")), ContainsSubstring("elements are '<f2'"));
  CHECK_THAT(load_error(sample("text")), ContainsSubstring("elements are '<U1'"));
  CHECK_THAT(load_error(sample("line")), ContainsSubstring("shape is (5,), but the stream has rank 2"));
  CHECK_THAT(load_error(sample("scalar")), ContainsSubstring("shape is (), but"));
  CHECK_THAT(load_error(folder.file), ContainsSubstring("No such file"));
  CHECK_THAT(load_error(folder.path), ContainsSubstring("cannot load"));
  CHECK_THAT(load_error(folder.write("1,2,3\n4,5,6\n")), ContainsSubstring("not a .npy file"));
  CHECK_THAT(load_error(folder.write("PK\3\4 and so on")), ContainsSubstring(".npz"));
  CHECK_THAT(load_error(folder.write(std::string("\x93NUMPY\4\0", 8))), ContainsSubstring("version 4.0"));

  const std::string whole = contents(sample("f4"));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_THAT(load_error(folder.write(whole.substr(0, size))),
               ContainsSubstring(size < 128 ? "ends inside its header" : "cut short: the shape (2, 3) has 6 elements"));
  }
}

TEST_CASE("npy: a header cannot cause a large allocation") {
  const Folder folder;
  const auto error = [&](const std::string& descr, const std::string& shape) {
    return load_error(folder.write_header("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}"));
  };
  CHECK_THAT(error("'<f4'", "(1000000, 1000000)"), ContainsSubstring("cut short"));
  CHECK_THAT(error("'<f4'", "(4294967296, 4294967296)"), ContainsSubstring("impossibly large"));
  CHECK_THAT(error("'<f4'", "(99999999999999999999, 1)"), ContainsSubstring("malformed"));
  CHECK_THAT(error("'<f4'", "(-2, -3)"), ContainsSubstring("malformed at \"-2"));
  CHECK_THAT(error("'<f4'", "6"), ContainsSubstring("wrong kind: 6"));
  CHECK_THAT(error("'<f4'", std::string(5000, '(')), ContainsSubstring("malformed"));
  CHECK_THAT(error("[('a', [('b', '<f4')], (1000000000,))]", "(1, 1)"), ContainsSubstring("its elements are [("));
  CHECK_THAT(error("[('a', [], (1000000000,))]", "(1, 1)"), ContainsSubstring("no fields"));
  CHECK_THAT(load_error(folder.write_header("{'descr': '<f4'}")), ContainsSubstring("no 'shape'"));
  CHECK_THAT(load_error(folder.write(std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12))),
             ContainsSubstring("impossible 4294967295 bytes"));
}

TEST_CASE("npy: a failed save leaves the old file whole") {
  const Folder folder;
  const Stream<float> large(100'000);
  CHECK_THAT(error_of([&] { save_npy(folder.path, large); }), ContainsSubstring("not a regular file"));
  CHECK_THAT(error_of([&] { save_npy(folder.path / "no" / "a.npy", large); }), ContainsSubstring("No such file"));

#if __has_include(<sys/resource.h>)
  folder.write("old");
  large.device().finish();
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{200'000, before.rlim_max};  // as a disk that fills up
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = error_of([&] { save_npy(folder.file, large); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK_THAT(message, ContainsSubstring("field.npy: File too large"));
  CHECK(contents(folder.file) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);

  const auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.file, owner_only);
  fs::create_symlink(folder.file, folder.path / "link.npy");
  save_npy(folder.path / "link.npy", large);
  CHECK(load_npy<float>(folder.file).size() == 100'000);
  CHECK(fs::status(folder.file).permissions() == owner_only);

  const streamlib::detail::npy::Replacement unfinished(folder.file);
  CHECK(unfinished.create().good());
  CHECK(fs::status(unfinished.temporary()).permissions() == owner_only);

  fs::permissions(folder.file, fs::perms::owner_read);
  CHECK_THAT(error_of([&] { save_npy(folder.file, Stream<float>(1)); }), ContainsSubstring("it is read-only"));
  CHECK(load_npy<float>(folder.file).size() == 100'000);
#endif
}
