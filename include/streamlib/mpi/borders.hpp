#pragma once

#include <streamlib/mpi/slab.hpp>

namespace streamlib::detail::mpi {

/// One stream's rows in this rank's border windows, and the messages that fill them.
class Borders {
 public:
  /// Unless it `needs_halo`, the windows get this rank's rows alone.
  Borders(const Slab& slab, const Halo& halo, bool needs_halo)
      : slab_(slab), windows_(halo.borders(slab.rows(), slab.row_count())) {
    const Group& group = *slab.group;
    for (const Window& window : windows_) arrays_.push_back(allocate(slab.region.backend(), window.count()));
    for (int peer = 0; peer < group.size; ++peer) {
      if (peer != group.rank && !needs_halo) continue;
      for (std::size_t i = 0; i < windows_.size(); ++i) {
        for_each_run(windows_[i], slab.rows(peer), [&](Rows rows) {
          const Region target = rows_of(arrays_[i], windows_[i].local(rows));
          if (peer == group.rank) return copies_.push_back({peer, slab.own(rows), target});
          receipts_.push_back(
              {peer, target.backend().limits.has_host_memory ? target : allocate(host_backend(), rows.count()),
               target});
        });
      }
      if (peer == group.rank) continue;
      for (const Window& window : halo.borders(slab.rows(peer), slab.row_count()))
        for_each_run(window, slab.rows(), [&](Rows rows) {
          sends_.push_back({peer, slab.own(rows), allocate(host_backend(), rows.count())});
        });
    }
  }

  const Slab& slab() const { return slab_; }
  const Region& array(std::size_t window) const { return arrays_[window]; }

  /// Copies the rows that windows need, here and elsewhere. The slab may change afterwards.
  void copy_out() const {
    for (const Move& move : sends_) copy_region(move.from, move.to);
    for (const Move& move : copies_) copy_region(move.from, move.to);
  }

  void post(Messages& messages) const {
    for (const Move& move : receipts_) messages.post(false, move.peer, address_of(move.from), move.bytes());
    for (const Move& move : sends_) messages.post(true, move.peer, address_of(move.to), move.bytes());
  }

  /// Once the messages have come.
  void copy_in() const {
    for (const Move& move : receipts_) copy_region(move.from, move.to);
  }

  /// Once the windows are computed.
  void copy_back() const {
    for (std::size_t i = 0; i < windows_.size(); ++i)
      copy_region(rows_of(arrays_[i], windows_[i].local(windows_[i].result)), slab_.own(windows_[i].result));
  }

 private:
  /// MPI sees only host memory: the `to` of a send, and the `from` of a receipt.
  struct Move {
    int peer;
    Region from, to;

    std::int64_t bytes() const { return from.size() * from.element_size; }
  };

  static void for_each_run(const Window& window, Rows owned, FunctionRef<void(Rows)> visit) {
    for (const Rows held : {window.low, window.high})
      if (!held.intersection(owned).empty()) visit(held.intersection(owned));
  }

  Region allocate(Backend& backend, std::int64_t rows) const {
    const Region& like = slab_.region;
    return Region::allocate(backend, Rows{0, rows}.in(like.box(), like.rank).extents(), like.rank, like.element_size);
  }

  Slab slab_;
  std::vector<Window> windows_;
  std::vector<Region> arrays_;
  std::vector<Move> sends_, receipts_, copies_;
};

}  // namespace streamlib::detail::mpi
