#pragma once

#include <span>

#include <streamlib/host/stream.hpp>
#include <streamlib/mpi/slab.hpp>

namespace streamlib {

/// An array whose slowest axis is split over the ranks of a communicator. Indices and extents are those of the whole.
/// Every rank makes the same calls in the same order, but for those that only describe it. If one throws, all do.
template <class T, int Dim = 1>
class DistributedStream {
  using Slab = detail::mpi::Slab;

 public:
  using value_type = T;
  static constexpr int rank = Dim;
  static constexpr bool is_distributed = true;

  /// `(communicator, extents...)` or `(communicator, extents..., device)`: zeros.
  template <class... Shape>
    requires detail::is_shape<Dim, Shape...>
  DistributedStream(MPI_Comm communicator, Shape... shape) {
    using namespace detail;
    const auto group = detail::mpi::Group::of(communicator);
    group->begin([&] {
      const auto [extents, backend] = detail::Shape(Dim, shape...);
      slab_ = Slab::allocate(group, extents, Dim, sizeof(T),
                             backend != nullptr ? Device(*backend) : detail::mpi::device_of_rank());
      const std::array<std::byte, sizeof(T)> zero{};
      fill_region(slab_.region, &zero);
      return Text("make a stream of $0 elements of $1 bytes", {describe_shape(extents, Dim), sizeof(T)});
    });
    slab_.number = ++group->streams_made;
  }

  /// Takes a slab that every rank has just made.
  explicit DistributedStream(Slab slab) : slab_(std::move(slab)) { slab_.number = ++slab_.group->streams_made; }

  /// Leaves `other` empty.
  // NOLINTNEXTLINE(performance-move-constructor-init): `other` keeps its communicator.
  DistributedStream(DistributedStream&& other) noexcept : slab_(other.slab_) {
    const int slowest = detail::first_axis(Dim);
    other.slab_.extents[slowest] = other.slab_.region.extents[slowest] = 0;
    other.slab_.region.storage = nullptr;
  }
  DistributedStream& operator=(DistributedStream&& other) noexcept {
    DistributedStream taken(std::move(other));
    std::swap(slab_, taken.slab_);
    discard(taken.slab_.region);
    return *this;
  }
  ~DistributedStream() = default;

  std::int64_t size() const { return detail::product(slab_.extents); }
  std::int64_t extent(int axis) const { return domain().extent(axis); }
  DomainOfExecution<Dim> domain() const { return DomainOfExecution<Dim>(detail::Box::of(slab_.extents)); }
  Device device() const { return Device(slab_.region.backend()); }

  /// The indices that this rank owns, and their elements, indexed from 0. These involve no other rank.
  DomainOfExecution<Dim> local_domain() const { return DomainOfExecution<Dim>(slab_.box()); }
  View<T, Dim> local() { return View<T, Dim>(slab_.region); }
  View<const T, Dim> local() const { return View<const T, Dim>(slab_.region); }

  template <class U = T>
  void fill(const U& value) {
    slab_.group->begin([&] { return detail::Text("fill $0", {slab_.name()}); });
    slab_.group->together([&] { local().fill(value); });
  }

  template <class U = T>
  void set(detail::PerAxis<Dim> index, const U& value) {
    using namespace detail;
    slab_.group->begin([&] {
      checked_element(index.values, slab_.extents, Dim);
      return Text("set ($0) of $1", {describe(index.values, Dim, ", "), slab_.name()});
    });
    const bool is_own = slab_.box().contains(Box::at(index.values));
    index.values[first_axis(Dim)] -= slab_.rows().begin;
    slab_.group->together([&] { is_own ? local().set(index, value) : void(); });
  }

  DistributedStream clone() const {
    Slab copy = slab_;
    slab_.group->begin(
        [&] { return copy.region = local().clone().region(), detail::Text("clone $0", {slab_.name()}); });
    return DistributedStream(std::move(copy));
  }

  /// One element, on every rank.
  template <std::integral... Indices>
    requires(sizeof...(Indices) == Dim)
  detail::CopyOfElement_ChangeItWith_set<T> at(Indices... indices) const {
    using namespace detail;
    std::array<std::byte, sizeof(T)> bytes{};
    int owner = 0;
    slab_.group->begin([&] {
      const Box one = checked_element(to_axes(0, indices...), slab_.extents, Dim);
      const auto row = detail::mpi::Rows::of(one, Dim);
      while (slab_.rows(owner).end < row.end) ++owner;
      if (owner == slab_.group->rank)
        read_element(slab_.own(row), detail::mpi::Rows{0, 1}.in(one, Dim).begin, bytes.data());
      return Text("read ($0) of $1", {describe(one.begin, Dim, ", "), slab_.name()});
    });
    slab_.group->broadcast(owner, bytes.data(), bytes.size());
    return __builtin_bit_cast(T, bytes);
  }

  /// Takes all the elements, in C order, from the rank `root`. The others' `elements` are ignored.
  void scatter_from(int root, std::span<const T> elements) {
    detail::mpi::move_slabs(slab_, false, root, elements.data(), elements.size());
  }

  /// Writes all the elements, in C order, on the rank `root`. The others' `elements` are ignored.
  void gather_to(int root, std::span<T> elements) const {
    detail::mpi::move_slabs(slab_, true, root, elements.data(), elements.size());
  }

  /// The same as a vector, which is empty on the other ranks.
  std::vector<T> gather_to(int root) const {
    static_assert(!std::is_same_v<T, bool>, "streamlib: a std::vector<bool> holds bits. Pass a std::span<bool>");
    std::vector<T> elements;
    detail::mpi::Failure failure;
    const std::int64_t count = slab_.group->rank == root ? size() : 0;
    failure.attempt([&] { detail::with_host_room<T>(count, [&] { elements.resize(count); }); });
    detail::mpi::move_slabs(slab_, true, root, elements.data(), elements.size(), failure);
    return elements;
  }

  const Slab& slab() const { return slab_; }

 private:
  Slab slab_;
};

}  // namespace streamlib
