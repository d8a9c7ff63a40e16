// The error of each math function on the default device and on literals, against the C library's long double.
#include <algorithm>
#include <iomanip>
#include <numeric>
#include <string_view>

#include "math_support.hpp"

namespace {

// Name, operands, and the bounds of docs/math.md in ulp: on the CPU back end, and on an OpenCL device.
// clang-format off
#define FUNCTIONS(X) \
  X(fabs, (a), 0, 0)       X(copysign, (a, b), 0, 0)  X(floor, (a), 0, 0)         X(ceil, (a), 0, 0) \
  X(trunc, (a), 0, 0)      X(round, (a), 0, 0)        X(rint, (a), 0, 0)          X(sqrt, (a), 0, 0) \
  X(fma, (a, b, c), 0, 0)  X(fmod, (a, b), 0, 0)      X(remainder, (a, b), 0, 0)  X(nextafter, (a, b), 0, 0) \
  X(cbrt, (a), 2, 2)       X(hypot, (a, b), 2, 4)     X(exp, (a), 2, 3)           X(exp2, (a), 2, 3) \
  X(expm1, (a), 3, 3)      X(log, (a), 1, 3)          X(log2, (a), 2, 3)          X(log10, (a), 1, 3) \
  X(log1p, (a), 1, 2)      X(pow, (a, b), 3, 16)      X(sin, (a), 3, 4)           X(cos, (a), 3, 4) \
  X(tan, (a), 4, 5)        X(asin, (a), 3, 4)         X(acos, (a), 2, 4)          X(atan, (a), 3, 5) \
  X(atan2, (a, b), 4, 6)   X(sinh, (a), 3, 4)         X(cosh, (a), 3, 4)          X(tanh, (a), 2, 5) \
  X(asinh, (a), 5, 4)      X(acosh, (a), 3, 4)        X(atanh, (a), 2, 5)         X(erf, (a), 3, 16) \
  X(erfc, (a), 6, 16)      X(tgamma, (a), 10, 16)     X(lgamma, (a), 8, 16)
// clang-format on

struct Bounds {
  std::string_view name;
  double cpu, opencl;
};
#define BOUNDS(name, operands, cpu, opencl) {#name, cpu, opencl},
constexpr auto bounds = std::to_array<Bounds>({FUNCTIONS(BOUNDS)});
constexpr int function_count = bounds.size();
static_assert(function_count == detail::math_table.size());

template <class T>
using Results = Vec<T, function_count>;

template <class X>
constexpr Results<X> all_functions(const X& a, const X& b, const X& c) {
  using namespace std;
#define CALL(name, operands, cpu, opencl) name operands,
  return {{FUNCTIONS(CALL)}};
}

template <class T>
constexpr auto on_device = kernel([](In<Vec<T, 3>> in, Out<Results<T>> out) {
  const auto results = all_functions(in.x, in.y, in.z);
  for (int f = 0; f < function_count; ++f) out[f] = results[f];
});

template <class T>
constexpr Results<T> on_literals(T a, T b, T c) {
  const auto literals = all_functions<Val<T>>(a, b, c);
  Results<T> results{};
  for (int f = 0; f < function_count; ++f) results[f] = folded(literals[f]);
  return results;
}

/// Exact functions must match the C library in T itself; the rest are measured against long double. Some
/// OpenCL drivers drop the sign of a result that underflows to zero, which `signs_underflow` forbids.
template <class T>
void check_errors(const std::vector<Vec<T, 3>>& operands, const std::vector<Results<T>>& results, bool signs_underflow,
                  auto bound_of) {
  Results<double> worst{};
  Results<std::size_t> worst_at{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto [a, b, c] = operands[i];
    const auto exact = all_functions<T>(a, b, c);
    const auto precise = all_functions<long double>(a, b, c);
    for (int f = 0; f < function_count; ++f) {
      double error = ulp_error(results[i][f], bounds[f].cpu == 0 ? exact[f] : precise[f]);
      if (!signs_underflow && bounds[f].cpu != 0 && results[i][f] == 0 && a != 0)
        error = ulp_error(T{0}, std::abs(precise[f]));
      // Near its zeros only the absolute error of lgamma is bounded.
      if (bounds[f].name == "lgamma" && std::abs(precise[f]) < 1)
        error = static_cast<double>(std::abs(results[i][f] - precise[f]) / std::numeric_limits<T>::epsilon());
      if (std::isnan(error)) error = std::numeric_limits<double>::infinity();
      if (error > worst[f]) worst[f] = error, worst_at[f] = i;
    }
  }
  for (int f = 0; f < function_count; ++f) {
    const auto [a, b, c] = operands[worst_at[f]];
    INFO(std::setprecision(17) << bounds[f].name << " of " << a << ", " << b << ", " << c << " gave "
                               << results[worst_at[f]][f]);
    CHECK(worst[f] <= bound_of(bounds[f]));
  }
}

double literal_bound(const Bounds& function) { return function.cpu == 0 ? 0 : function.name == "tgamma" ? 2 : 1; }

// Each is a constant of its own, so that none comes near a compiler's limit on steps.
template <class T, std::size_t i>
constexpr Vec<T, 3> special_operands{special_values<T>[i], special_values<T>[(7 * i + 3) % special_values<T>.size()],
                                     special_values<T>[special_values<T>.size() - 1 - i]};
template <class T, std::size_t i>
constexpr auto special_results =
    on_literals(special_operands<T, i>.x, special_operands<T, i>.y, special_operands<T, i>.z);

template <class T>
constexpr std::array<T, 5> constant_arithmetic(T a, T b) {
  using namespace detail;
  return {constant_add(a, b), constant_subtract(a, b), constant_multiply(a, b), constant_divide(a, b),
          constant_narrow(a)};
}

}  // namespace

TEMPLATE_TEST_CASE("math functions keep their error bounds on the device", "[math]", float, double) {
  auto operands = operand_triples<TestType>(20'000);
  operands.push_back({-1.25, 1, 0});
  const auto results = map_on_device<Results<TestType>>(on_device<TestType>, operands);
  check_errors(operands, results, on_cpu_back_end(),
               [](const Bounds& function) { return on_cpu_back_end() ? function.cpu : function.opencl; });

  constexpr int fmod_position = 9;
  CHECK(results.back()[fmod_position] == -0.25);

  // A result must not depend on what the other lanes hold, so give each operand neighbours like itself.
  std::vector<std::size_t> order(operands.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return detail::to_bits(operands[i].x); });
  std::vector<Vec<TestType, 3>> sorted;
  for (const std::size_t i : order) sorted.push_back(operands[i]);
  const auto again = map_on_device<Results<TestType>>(on_device<TestType>, sorted);
  int changed = 0;
  for (std::size_t i = 0; i < order.size(); ++i)
    for (int f = 0; f < function_count; ++f) changed += ulp_error(again[i][f], results[order[i]][f]) != 0;
  CHECK(changed == 0);
}

TEMPLATE_TEST_CASE("math functions of literals keep their error bounds", "[math]", float, double) {
  const auto operands = operand_triples<TestType>(2'000);
  std::vector<Results<TestType>> results;
  for (const auto& [a, b, c] : operands) results.push_back(on_literals(a, b, c));
  check_errors(operands, results, true, literal_bound);
}

TEMPLATE_TEST_CASE("math functions of special values are constant expressions", "[math]", float, double) {
  []<std::size_t... i>(std::index_sequence<i...>) {
    check_errors<TestType>({special_operands<TestType, i>...}, {special_results<TestType, i>...}, true, literal_bound);
  }(std::make_index_sequence<special_values<TestType>.size()>{});
}

TEMPLATE_TEST_CASE("constant arithmetic gives the hardware's bits", "[math]", float, double) {
  using T = TestType;
  static constexpr auto of_special_values = [] {
    std::array<std::array<T, 5>, special_values<T>.size() * special_values<T>.size()> results{};
    auto next = results.begin();
    for (const T a : special_values<T>)
      for (const T b : special_values<T>) *next++ = constant_arithmetic(a, b);
    return results;
  }();
  const auto operands = operand_triples<T>(20'000);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const T a = operands[i].x, b = operands[i].y;
    const auto got = i < of_special_values.size() ? of_special_values[i] : constant_arithmetic(a, b);
    const std::array<T, 5> want{a + b, a - b, a * b, a / b, static_cast<float>(a)};
    for (std::size_t op = 0; op < want.size(); ++op)
      if (ulp_error(got[op], want[op]) != 0)
        FAIL(std::setprecision(17) << "operation " << op << " of " << a << " and " << b);
  }
}
