#pragma once

#include <streamlib/host/reduce.hpp>
#include <streamlib/mpi/stream.hpp>

// Each rank folds its slab. Then each folds the ranks' results, in order, on its CPU, so that all get the same bits.

namespace streamlib {
namespace detail::mpi {

/// What `compute` gives on each rank that has elements. Those are the first ranks.
template <class T>
Stream<T> results_of_ranks(const Slab& slab, Site site, FunctionRef<T()> compute) {
  const Group& group = *slab.group;
  std::array<std::byte, sizeof(T)> own{};
  Region all;
  group.begin([&] {
    all = Region::allocate(host_backend(), {1, 1, 1, group.size}, 1, sizeof(T));
    if (slab.region.size() != 0) own = __builtin_bit_cast(decltype(own), compute());
    return Text("reduce $0 at $1:$2", {slab.name(), site.file, site.line});
  });
  group.collect(own.data(), own.size(), address_of(all));
  return Stream<T>(rows_of(all, {0, product(slab.extents) == 0 ? 0 : least(group.size, slab.row_count())}));
}

template <class T, int Dim>
Extremum<T> extremum_of_ranks(const DistributedStream<T, Dim>& stream, Site site, const auto& find) {
  const Slab& slab = stream.slab();
  const std::vector<Extremum<T>> found =
      results_of_ranks<Extremum<T>>(slab, site, [&] { return find(stream.local()); }).to_vector();
  const auto values = std::make_unique<T[]>(found.size());
  for (std::size_t rank = 0; rank < found.size(); ++rank) values[rank] = found[rank].value;
  const auto winner = static_cast<int>(find(borrow(values.get(), found.size())).index);
  return {slab.rows(winner).begin * slab.row_size() + found[winner].index, found[winner].value};
}

}  // namespace detail::mpi

inline namespace STREAMLIB_TARGET {

// These mean what they do for a Stream, and every rank gets the result.

template <class T, int Dim, class F, class U = T>
  requires(!detail::NamedFold<F>)
T reduce(const DistributedStream<T, Dim>& stream, F f, const U& identity, detail::Site site = detail::Site::here()) {
  const auto fold = [&](const auto& part) { return streamlib::reduce(part, f, identity, site); };
  return fold(detail::mpi::results_of_ranks<T>(stream.slab(), site, [&] { return fold(stream.local()); }));
}

template <class T, int Dim, detail::NamedFold Op>
T reduce(const DistributedStream<T, Dim>& stream, Op op, detail::Site site = detail::Site::here()) {
  const auto fold = [&](const auto& part) { return streamlib::reduce(part, op, site); };
  return fold(detail::mpi::results_of_ranks<T>(stream.slab(), site, [&] { return fold(stream.local()); }));
}

template <class T, int Dim>
Extremum<T> arg_min(const DistributedStream<T, Dim>& stream, detail::Site site = detail::Site::here()) {
  return detail::mpi::extremum_of_ranks(stream, site, [&](const auto& part) { return arg_min(part, site); });
}

template <class T, int Dim>
Extremum<T> arg_max(const DistributedStream<T, Dim>& stream, detail::Site site = detail::Site::here()) {
  return detail::mpi::extremum_of_ranks(stream, site, [&](const auto& part) { return arg_max(part, site); });
}

}  // namespace STREAMLIB_TARGET
}  // namespace streamlib
