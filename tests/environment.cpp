// What the process around the library may have changed or limited.
#include <unistd.h>

#include <cfenv>
#include <filesystem>
#include <fstream>
#include <functional>

#include "samples.hpp"

namespace {

constexpr auto mix = kernel([](Index<1> i, Gather<float, 1, Edge::wrap> x, Out<float> out) {
  out = select(i % 2 == 0, x[i] * 0.3F + x[i + 1] / 7, rint(sqrt(x[i]) * 1e19F) / Float(i % 5));
});

/// The bits of a launch, an iteration, folds and a draw on the host, with subnormal numbers among the operands.
std::vector<std::uint32_t> results(const Stream<float>& input) {
  Stream<float> once(input.size()), often = input.clone();
  mix(input, once);
  iterate(2, mix, often, often);
  volatile int counter = 5;
  std::vector<float> all = once.to_vector();
  all.insert(all.end(), {often.at(4), reduce(input, Sum{}), random_normal<float>(1, 2, +counter)});
  std::vector<std::uint32_t> bits{static_cast<std::uint32_t>(arg_min(input).index)};
  for (const float value : all) bits.push_back(std::bit_cast<std::uint32_t>(value));
  return bits;
}

/// Changes the modes of this thread and of OpenMP's, as a program's own numerical code may.
void on_every_thread(const std::function<void()>& change) {
#ifdef _OPENMP
#pragma omp parallel
#endif
  change();
}

}  // namespace

TEST_CASE("Results do not depend on the caller's floating-point modes, which stay as they were") {
  std::vector<float> values(200'000);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = std::bit_cast<float>(static_cast<int>(9'000'000 - 41 * i));
  const Stream<float> input(values);
  const std::vector<std::uint32_t> wanted = results(input);
  CHECK(wanted[0] == values.size() - 1);

  std::vector<std::function<void()>> changes{[] { std::fesetround(FE_UPWARD); },
                                             [] { std::fesetround(FE_TOWARDZERO); }};
#ifdef __GLIBC__
  changes.emplace_back([] { feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW); });
#endif
#ifdef __SSE2__
  changes.emplace_back([] { _mm_setcsr(_mm_getcsr() | 0x8040); });  // Flush to zero, and read subnormals as zero.
#endif
  for (const auto& change : changes) {
    on_every_thread(change);
    const int rounding = std::fegetround();
    const bool is_same = results(input) == wanted, is_kept = std::fegetround() == rounding;
    on_every_thread([] { std::fesetenv(FE_DFL_ENV); });
    CHECK((is_same && is_kept));
  }
}

TEST_CASE("The limits of every control group above the process count, in both versions") {
  const auto root = std::filesystem::temp_directory_path() / ("streamlib-groups-" + std::to_string(getpid()));
  const auto write = [&](const std::string& name, const char* text) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  const auto limits_of = [&](const char* membership) {
    write("self", membership);
    const detail::GroupLimits limits((root / "self").string().c_str(), root.string().c_str());
    return std::vector<std::int64_t>{limits.memory, limits.cores};
  };
  write("slurm/job/memory.max", "4096\n"), write("slurm/job/step/memory.max", "max\n");
  write("slurm/cpu.max", "250000 100000\n"), write("slurm/job/cpu.max", "max 100000\n");
  write("memory/job/memory.limit_in_bytes", "8192\n");
  write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n"), write("cpu,cpuacct/cpu.cfs_period_us", "1000\n");
  write("cpu,cpuacct/job/cpu.cfs_quota_us", "2000\n"), write("cpu,cpuacct/job/cpu.cfs_period_us", "1000\n");
  CHECK(limits_of("0::/slurm/job/step\n") == std::vector<std::int64_t>{4096, 3});
  CHECK(limits_of("5:memory:/job/step\n3:cpu,cpuacct:/job\n0::/\n") == std::vector<std::int64_t>{8192, 2});
  CHECK(limits_of("0::/\n") == std::vector<std::int64_t>{detail::max_count, detail::max_count});
  remove_all(root);
}

TEST_CASE("Host memory that the process may not use is refused, counting what streams hold") {
  CHECK_ERROR("cannot allocate", Stream<int>{1}.resampled(std::int64_t{1} << 50).to_vector());
  std::int64_t& memory = Device::cpu().backend().limits.memory;
  const std::int64_t real = std::exchange(memory, 10 << 20);
  const Stream<char> held(6 << 20, Device::cpu());
  CHECK_ERROR("streams hold", held.clone());
  CHECK_ERROR("streams hold", held.to_vector());
  memory = real;
}
