// What including the library, and a long kernel, cost a build.
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>

#include "harness/suite.hpp"

using namespace bench;

namespace {

double seconds_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

struct Build {
  double seconds;
  std::string output;
};

/// Builds a program of build_time/ twice, for the better processor time, and runs it.
Build build(Row& row, const std::string& name, const std::string& flags = {}) {
  const std::string program = BENCH_BINARY_DIR "/" + name;
  const std::string command = "'" BENCH_COMPILER "' -std=c++20 -O2 -march=native -fopenmp -I'" BENCH_SOURCE_DIR
                              "/../include' '" BENCH_SOURCE_DIR "/build_time/" +
                              name + ".cpp' " + flags + " -lOpenCL -o '" + program + "'";
  const auto compile = [&] {
    const double before = seconds_of_children();
    row.check(std::system(command.c_str()) == 0, name + " builds");
    return seconds_of_children() - before;
  };
  Build result{std::min(compile(), compile()), {}};
  row.check(std::system(("'" + program + "' > '" + program + ".txt'").c_str()) == 0, name + " runs");
  std::ifstream(program + ".txt") >> result.output;
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  Suite suite(argc, argv, BENCH_COMPILER);
  const auto heat = [&](const char* name, const char* flags, double target) {
    suite.row(name, [=](Row& row) {
      const Build ours = build(row, "with_streamlib", flags), theirs = build(row, "with_boost_compute");
      row.check(!ours.output.empty() && ours.output == theirs.output, "both programs print the same");
      row.ours(ours.seconds);
      row.peer("Boost.Compute", theirs.seconds, target);
    });
  };
  heat("building the heat equation", "", 1);
  heat("rebuilding it as CMake does", BENCH_CMAKE_FLAGS, 2);
  suite.row("building 1,000 more operations", [](Row& row) {
    const double short_kernel = build(row, "long_kernel", "-DOPERATIONS=4").seconds;
    row.ours(build(row, "long_kernel", "-DOPERATIONS=1004").seconds - short_kernel);
    row.peer("allowance", 3, 1);
  });
  return suite.finish();
}
