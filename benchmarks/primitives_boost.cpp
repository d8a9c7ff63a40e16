// Boost.Compute's algorithms, on streamlib's queue and buffers.
#include <streamlib/boost_compute.hpp>
// After the line above, whose OpenCL settings they follow.
#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/min_element.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/lambda.hpp>

#include "harness/bench.hpp"
#include "primitives.hpp"

namespace bench {
namespace {

namespace compute = boost::compute;
using compute::lambda::_1;

struct Floats {
  int count;
  compute::command_queue queue = boost_queue(default_device());
  Stream<float> values = noise<float>(first_floats, count), totals = Stream<float>(4);
  compute::buffer_iterator<float> begin = boost_range(values).begin(), end = begin + count;
  compute::buffer_iterator<float> total = boost_range(totals).begin();

  [[nodiscard]] Outcome outcome(const Action& action, int results = 1) const {
    action();
    Fingerprint result = fingerprint(totals);
    result.resize(results);
    return {result, seconds(action, wait)};
  }
};

template <class Operation>
Outcome fold(Sizes sizes) {
  Floats in{sizes[0]};
  return in.outcome([&] { compute::reduce(in.begin, in.end, in.total, Operation(), in.queue); });
}

Outcome least_element(Sizes sizes) {
  Floats in{sizes[0]};
  const auto find = [&] { return compute::min_element(in.begin, in.end, in.queue) - in.begin; };
  return {{static_cast<double>(find() + 1)}, seconds(find)};
}

/// `inner_product` adds floats one at a time, thousands of times slower than this.
Outcome dot_product(Sizes sizes) {
  Floats in{sizes[0]};
  const auto y = noise<float>(second_floats, in.count);
  return in.outcome([&, second = boost_range(y).begin()] {
    compute::transform_reduce(in.begin, in.end, second, in.total, compute::multiplies<float>(), compute::plus<float>(),
                              in.queue);
  });
}

Outcome moments(Sizes sizes) {
  Floats in{sizes[0]};
  const auto action = [&] {
    compute::reduce(in.begin, in.end, in.total, compute::plus<float>(), in.queue);
    compute::transform_reduce(in.begin, in.end, in.total + 1, _1 * _1, compute::plus<float>(), in.queue);
    compute::reduce(in.begin, in.end, in.total + 2, compute::min<float>(), in.queue);
    compute::reduce(in.begin, in.end, in.total + 3, compute::max<float>(), in.queue);
  };
  const Outcome all = in.outcome(action, 4);
  return {per_element(all.result, in.count), all.seconds};
}

struct Ints {
  int count;
  compute::command_queue queue = boost_queue(default_device());
  Stream<int> values = noise<int>(small_ints, count), results = Stream<int>(count);
  compute::buffer_iterator<int> begin = boost_range(values).begin(), end = begin + count;
  compute::buffer_iterator<int> to = boost_range(results).begin();
};

Outcome scan(Sizes sizes) {
  Ints in{sizes[0]};
  const auto action = [&] { compute::inclusive_scan(in.begin, in.end, in.to, in.queue); };
  action();
  return {fingerprint(in.results), seconds(action, wait)};
}

Outcome keep_half(Sizes sizes) {
  Ints in{sizes[0]};
  const auto select = [&] { return compute::copy_if(in.begin, in.end, in.to, _1 < kept_below, in.queue) - in.to; };
  const auto kept = select();
  const Fingerprint sums = fingerprint(in.results.view(DomainOfExecution<1>(kept)).clone());
  return {sizes[1] != 0 ? sums : without_order(sums, kept), seconds(select, wait)};
}

const Solvers all("Boost.Compute", {{"sum", fold<compute::plus<float>>},
                                    {"min", fold<compute::min<float>>},
                                    {"arg-min", least_element},
                                    {"dot product", dot_product},
                                    {"moments", moments},
                                    {"scan", scan},
                                    {"keep half", keep_half}});

}  // namespace
}  // namespace bench
