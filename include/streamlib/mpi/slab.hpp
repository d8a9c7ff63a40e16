#pragma once

#include <algorithm>

#include <streamlib/mpi/group.hpp>
#include <streamlib/mpi/rows.hpp>
#include <streamlib/runtime/storage.hpp>

namespace streamlib::detail::mpi {

inline Region rows_of(const Region& region, Rows rows) { return region.part(rows.in(region.box(), region.rank)); }

/// The first element of a dense array in host memory.
inline void* address_of(const Region& region) {
  return static_cast<std::byte*>(region.placement().memory) + region.start * region.element_size;
}

/// The ranks of a node take turns among the devices of the default one's model, which leaves out an integrated GPU.
/// One that has set its default keeps that.
inline Device device_of_rank() {
  const Device first = default_device();
  if (first == Device::cpu() || process().chosen_default != nullptr) return first;
  std::vector<Device> alike = Device::all();
  std::erase_if(alike, [&](const Device& device) { return device.name() != first.name(); });
  return alike[rank_in_node() % alike.size()];
}

/// A rank's part of a distributed stream, with the element type erased. It holds no halo.
struct Slab {
  std::shared_ptr<Group> group;
  std::int64_t number = 0;  ///< Names the stream on every rank.
  Axes extents{};           ///< Of the whole stream.
  Region region;

  /// With whatever its memory held. It involves no other rank.
  static Slab allocate(const std::shared_ptr<Group>& group, const Axes& extents, int rank, int element_size,
                       Device device) {
    Slab slab{group, 0, checked_extents(extents, rank), {}};
    slab.region.rank = rank;
    slab.region = Region::allocate(device.backend(), slab.box().extents(), rank, element_size);
    return slab;
  }

  std::int64_t row_count() const { return extents[first_axis(region.rank)]; }
  std::int64_t row_size() const { return Rows{0, 1}.in(Box::of(extents), region.rank).size(); }
  Rows rows(int rank) const { return share_of(row_count(), rank, group->size); }
  Rows rows() const { return rows(group->rank); }
  Box box() const { return rows().in(Box::of(extents), region.rank); }
  Text name() const { return Text("stream $0 ($1)", {number, describe_shape(extents, region.rank)}); }

  /// Rows that this rank owns, by their global indices.
  Region own(Rows wanted) const { return rows_of(region, {wanted.begin - rows().begin, wanted.end - rows().begin}); }

  /// Long transfers go in blocks of this many elements, so that they need no second copy of the slab.
  std::int64_t block_size() const { return most(1, (1 << 22) / region.element_size); }
  Region block_buffer() const {
    return Region::allocate(host_backend(), {1, 1, 1, least(block_size(), region.size())}, 1, region.element_size);
  }

  /// Visits the blocks of a rank's elements, as ranges in that rank's slab.
  void for_each_block(int rank, FunctionRef<void(Rows)> visit) const {
    const std::int64_t count = rows(rank).count() * row_size();
    for (std::int64_t first = 0; first < count; first += block_size())
      visit({first, least(first + block_size(), count)});
  }
  Region block(Rows elements) const { return rows_of(region.reshaped({1, 1, 1, region.size()}, 1), elements); }
};

/// Moves every slab to the root's `count` elements, or from them.
STREAMLIB_OUTLINED inline void move_slabs(const Slab& slab, bool is_to_root, int root, const void* elements,
                                          std::size_t count, Failure failure = {}) {
  const Group& group = *slab.group;
  const int size = slab.region.element_size;
  Region buffer;
  failure.attempt([&] {
    if (root < 0 || root >= group.size) fail("there is no rank $0 among $1", {root, group.size});
    Region whole = slab.region;
    whole.extents = slab.extents;
    buffer = group.rank == root ? host_region(elements, count, whole).reshaped({1, 1, 1, whole.size()}, 1)
                                : slab.block_buffer();
  });
  group.agree(failure,
              Text(is_to_root ? "gather $0 to rank $1" : "scatter $0 from rank $1", {slab.name(), root}).string());

  Messages messages(group);
  for (int rank = 0; rank < group.size; ++rank) {
    if (group.rank != root && group.rank != rank) continue;
    slab.for_each_block(rank, [&](Rows block) {
      const std::int64_t first = group.rank == root ? slab.rows(rank).begin * slab.row_size() + block.begin : 0;
      const Region staged = rows_of(buffer, {first, first + block.count()});
      if (rank == group.rank && is_to_root) failure.attempt([&] { copy_region(slab.block(block), staged); });
      if (rank != root) {
        messages.post(is_to_root == (rank == group.rank), rank == group.rank ? root : rank, address_of(staged),
                      block.count() * size);
        messages.wait();
      }
      if (rank == group.rank && !is_to_root) failure.attempt([&] { copy_region(staged, slab.block(block)); });
    });
  }
  group.agree(failure);
  if (!is_to_root && slab.region.storage != nullptr) fault_log().note_replacement(slab.region.storage->watches);
}

}  // namespace streamlib::detail::mpi
