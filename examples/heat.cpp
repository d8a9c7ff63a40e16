// The heat equation on a plate whose edges are held at zero, checked against the analytic solution.
// A quick run: --size 129 --steps 300 --out heat.npy
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cxxopts.hpp>
#include <limits>
#include <streamlib/npy.hpp>
#include <streamlib/stream.hpp>
#include <string>
#include <vector>

#include "picture.hpp"
using namespace streamlib;

constexpr double ratio = 0.2;  // diffusivity * dt / dx^2; stable up to 0.25
constexpr double hottest = 100;

template <class T>
constexpr auto heat = kernel([](Index<2> at, Gather<T, 2> u, Out<T> next, Val<T> r) {
  auto [y, x] = at;
  next = u(y, x) + r * (u(y - 1, x) + u(y + 1, x) + u(y, x - 1) + u(y, x + 1) - 4 * u(y, x));
});

template <class T>
constexpr auto outer_product =
    kernel([](Index<2> at, Gather<T> profile, Out<T> u) { u = T(hottest) * profile[at[0]] * profile[at[1]]; });

/// The exact temperature of a rod that starts as four hot bars. The plate's is this along y times this along x.
template <class T>
std::vector<T> rod_solution(int size, int steps) {
  const double length = size - 1, spread = std::sqrt(4 * ratio * steps);
  const int mirrors = int(3 * spread / length) + 1;  // a cold end acts as a mirror that negates
  std::vector<double> rod(size);
  for (const auto& [from, to] : {std::pair{0.08, 0.12}, {0.2, 0.28}, {0.36, 0.52}, {0.62, 0.9}}) {
    const double left = std::floor(from * length) + 0.5, right = std::floor(to * length) + 0.5;
    const auto bar = [&](double x) { return (std::erf((x - left) / spread) - std::erf((x - right) / spread)) / 2; };
    for (int x = 1; x < size - 1; ++x)
      for (int k = -mirrors; k <= mirrors; ++k) rod[x] += bar(2 * k * length + x) - bar(2 * k * length - x);
  }
  return {rod.begin(), rod.end()};
}

template <class T>
Stream<T, 2> hot_squares(int size) {
  Stream<T, 2> u(size, size);
  outer_product<T>(Stream<T>(rod_solution<T>(size, 0)), u);
  return u;
}

template <class T>
double largest_error(const Stream<T, 2>& u, int steps) {
  const std::vector<double> rod = rod_solution<double>(int(u.extent(0)), steps);
  const std::vector<T> plate = u.to_vector();
  double largest = 0;
  for (std::size_t i = 0; i < plate.size(); ++i) {
    const double error = std::abs(plate[i] - hottest * rod[i / rod.size()] * rod[i % rod.size()]);
    if (std::isnan(error)) return error;
    largest = std::max(largest, error);
  }
  return largest;
}

/// Returns cell updates a second. That leaves out the first part of a long run, in which a driver builds the kernel.
template <class T>
double advance(Stream<T, 2>& u, int steps) {
  constexpr int part = 240;
  const bool shows_progress = isatty(STDERR_FILENO) != 0;
  const auto interior = u.domain().shrink(1);
  int done = steps < 2 * part ? 0 : part + steps % part;
  iterate(done, heat<T>, interior, u, u, T(ratio));
  u.device().finish();

  const double updates = double(interior.size()) * (steps - done);
  const auto start = std::chrono::steady_clock::now();
  while (done < steps) {
    const int count = shows_progress ? std::min(part, steps - done) : steps - done;
    iterate(count, heat<T>, interior, u, u, T(ratio));
    u.device().finish();
    done += count;
    if (shows_progress) std::fprintf(stderr, done < steps ? "\rstep %d of %d" : "\r\33[K", done, steps);
  }
  return updates == 0 ? 0 : updates / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class T>
bool run(const cxxopts::ParseResult& flags) {
  const int size = flags["size"].as<int>(), steps = flags["steps"].as<int>();
  const bool is_restart = flags.count("in") != 0;
  if (size < 3) throw Error("--size is " + std::to_string(size) + ", and a plate needs at least 3 cells a side");
  if (steps < 0) throw Error("--steps is " + std::to_string(steps) + ", and cannot be negative");
  if (is_restart && flags.count("size") != 0) throw Error("--size cannot go with --in, whose file sets the size");

  Stream<T, 2> u = is_restart ? load_npy<T, 2>(flags["in"].as<std::string>()) : hot_squares<T>(size);
  std::printf("device   %s\n", u.device().name().c_str());
  std::printf("rate     %.3g billion cell updates a second\n", advance(u, steps) / 1e9);

  if (flags.count("out") != 0) save_npy(flags["out"].as<std::string>(), u);
  const auto picture = flags["picture"].as<std::string>();
  save_picture(picture, u, 0, hottest);
  std::printf("picture  %s\n", picture.c_str());
  if (is_restart) return true;  // a file's field has no known solution

  // The scheme's own error falls as the sharp start smooths out, while rounding errors add up.
  const double error = largest_error(u, steps);
  const double allowed = hottest * (0.5 / (steps + 1.0) + std::numeric_limits<T>::epsilon() * steps);
  std::printf("error    %.2g degrees of %g against the analytic solution; %.2g allowed\n", error, hottest, allowed);
  return error <= allowed;
}

int main(int argc, char** argv) try {
  using cxxopts::value;
  cxxopts::Options options("heat", "Lets hot squares on a plate cool, and draws the result.");
  auto add = options.set_width(100).add_options();
  add("size", "Cells a side", value<int>()->default_value("2048"), "N");
  add("steps", "Time steps", value<int>()->default_value("4800"), "N");
  add("precision", "float or double", value<std::string>()->default_value("float"), "TYPE");
  add("device", "cpu, gpu, opencl or part of a name (default: the best GPU, else cpu)", value<std::string>(), "NAME");
  add("in", "Start from this field", value<std::string>(), "FILE.npy");
  add("out", "Save the last field", value<std::string>(), "FILE.npy");
  add("picture", "Draw the last field", value<std::string>()->default_value("heat.png"), "FILE.png");
  add("h,help", "Show this text");

  const auto flags = options.parse(argc, argv);
  if (flags.count("help") != 0) {
    std::fputs(options.help().c_str(), stdout);
    return 0;
  }
  if (!flags.unmatched().empty()) throw Error("'" + flags.unmatched().front() + "' is not a flag; see --help");
  if (flags.count("device") != 0) set_default_device(Device::find(flags["device"].as<std::string>()));

  const auto precision = flags["precision"].as<std::string>();
  if (precision != "float" && precision != "double") throw Error("--precision is float or double, not " + precision);
  if (precision == "float" ? run<float>(flags) : run<double>(flags)) return 0;
  throw Error("the error is larger than it should be");
} catch (const std::exception& error) {
  std::fprintf(stderr, "heat: %s\n", error.what());
  return 1;
}
