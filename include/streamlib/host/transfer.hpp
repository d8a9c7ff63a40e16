#pragma once

#include <streamlib/core/overlap.hpp>
#include <streamlib/host/region.hpp>

namespace streamlib::detail {

inline void note_write(const Region& region) { region.storage->twin_matches = false; }

/// A dense copy on the same device, at these extents.
inline Region dense_copy(const Region& from, const Axes& extents);

/// The same elements, in memory.
inline Region materialized(const Region& region) {
  if (region.resampling == nullptr) return region;
  Region result = region;
  result.storage = dense_copy(region.resampling->source, region.resampling->extents).storage;
  result.resampling = nullptr;
  return result;
}

inline Region dense_copy(const Region& from, const Axes& extents) {
  Region to = Region::allocate(from.backend(), extents, from.rank, from.element_size);
  if (to.size() == 0) return to;
  const Region source = materialized(from);
  to.backend().copy(source.placement(), to.placement(), to.element_size);
  fault_log().inherit(source.storage->watches, to.storage->watches);
  return to;
}

[[gnu::noinline]] inline void fill_region(const Region& region, const void* element) {
  if (region.size() == 0) return;
  note_write(region);
  region.backend().fill(region.placement(), element, region.element_size);
}

/// Between arrays of one shape, wherever they lie.
[[gnu::noinline]] inline void copy_region(const Region& from, const Region& to) {
  if (from.extents != to.extents) fail("cannot copy from the shape $0 to the shape $1", {from.shape(), to.shape()});
  if (from.storage != nullptr && &from.backend() != &to.backend()) fault_log().throw_any(from.storage->watches);
  if (to.size() == 0) return;
  if (from.resampling != nullptr) return copy_region(materialized(from), to);
  Backend &source = from.backend(), &target = to.backend();
  const Placement in = from.placement(), out = to.placement();
  const int size = to.element_size;
  const auto through = [&](Backend& backend) {
    const Region between = Region::allocate(backend, to.extents, to.rank, size);
    copy_region(from, between);
    copy_region(between, to);
  };
  const auto on_host = [size](const Placement& array) {
    return static_cast<std::byte*>(array.memory) + array.start * size;
  };

  note_write(to);
  if (&source == &target) {
    if (in == out) return;
    if (overlap(in, size, out, size, source.is_host)) return through(source);
    target.copy(in, out, size);
    fault_log().inherit(from.storage->watches, to.storage->watches);
  } else if (!in.is_dense() || !out.is_dense()) {
    through(in.is_dense() ? target : source);
  } else if (source.is_host) {
    target.write(out.memory, out.start * size, on_host(in), to.size() * size);
  } else if (target.is_host) {
    source.read(in.memory, in.start * size, on_host(out), to.size() * size);
  } else {
    through(host_backend());
  }
}

/// The caller's `count` elements, in the shape of a region.
[[gnu::noinline]] inline Region host_region(const void* elements, std::size_t count, const Region& like) {
  if (count != static_cast<std::size_t>(like.size()))
    fail("the range has $0 elements, but the shape $1 has $2", {count, like.shape(), like.size()});
  return Region::borrow(elements, like.extents, dense_strides(like.extents), like.rank, like.element_size);
}

}  // namespace streamlib::detail
