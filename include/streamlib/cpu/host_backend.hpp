#pragma once

#include <array>
#include <atomic>
#include <cstring>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <streamlib/core/host_limits.hpp>
#include <streamlib/cpu/repeat.hpp>
#include <streamlib/cpu/threads.hpp>
#include <streamlib/plan/chunks.hpp>
#include <streamlib/plan/tiles.hpp>

namespace streamlib::detail::cpu {

/// Element `i` of the target comes from `(remainder + i * from_extent) / to_extent` of the source.
struct RowCopy {
  std::byte* to;
  const std::byte* from;
  std::int64_t to_stride, from_stride, count;
  std::int64_t from_extent, to_extent, remainder;

  /// `size` may be an integral_constant, which makes each copy one move.
  void run(auto size) const {
    const RowCopy row = *this;
    const std::int64_t whole = from_extent / to_extent * from_stride, part = from_extent % to_extent;
    for (std::int64_t i = 0, source = 0, rest = remainder; i < row.count; ++i) {
      std::memcpy(row.to + i * row.to_stride * size, row.from + source * size, size);
      const bool carries = (rest += part) >= row.to_extent;
      source += whole + (carries ? row.from_stride : 0);
      rest -= carries ? row.to_extent : 0;
    }
  }
};

/// Copies a box of `to`, as Backend::copy does, on this thread.
inline void copy_box(const Placement& from, const Placement& to, const Box& box, int size) {
  __extension__ using Wide = __int128;
  const auto source_index = [&](int axis, std::int64_t i) {
    if (from.extents[axis] == to.extents[axis]) return i;
    return static_cast<std::int64_t>(Wide{i} * from.extents[axis] / to.extents[axis]);
  };
  const std::int64_t first = box.begin[last_axis], count = box.extent(last_axis);
  const std::int64_t to_stride = to.strides[last_axis], from_stride = from.strides[last_axis];
  for (std::int64_t w = box.begin[0]; w < box.end[0]; ++w)
    for (std::int64_t z = box.begin[1]; z < box.end[1]; ++z)
      for (std::int64_t y = box.begin[2]; y < box.end[2]; ++y) {
        const Axes row{source_index(0, w), source_index(1, z), source_index(2, y), source_index(3, first)};
        const std::byte* source = static_cast<std::byte*>(from.memory) + (from.start + dot(row, from.strides)) * size;
        std::byte* target = static_cast<std::byte*>(to.memory) + (to.start + dot({w, z, y, first}, to.strides)) * size;
        const bool is_plain = from.extents[last_axis] == to.extents[last_axis];
        if (is_plain && to_stride == 1 && from_stride == 1) {
          std::memcpy(target, source, count * size);
        } else if (is_plain && to_stride == 1 && from_stride == 0) {
          repeat(target, source, size, count);
        } else {
          const std::int64_t from_extent = from.extents[last_axis], to_extent = to.extents[last_axis];
          const auto remainder =
              static_cast<std::int64_t>(Wide{first} * from_extent - Wide{row[last_axis]} * to_extent);
          const RowCopy cells{target, source, to_stride, from_stride, count, from_extent, to_extent, remainder};
          size == 4   ? cells.run(std::integral_constant<int, 4>{})
          : size == 8 ? cells.run(std::integral_constant<int, 8>{})
                      : cells.run(size);
        }
      }
}

/// The built-in CPU back end.
class HostBackend final : public Backend {
 public:
  STREAMLIB_COLD HostBackend() {
    name = "cpu";
    vendor = "built-in";
    limits.has_host_memory = limits.runs_at_once = true;
    limits.memory = limits.max_allocation = host_memory();
  }

  void run(const KernelCode& code, const Launch& launch) override {
    ++writes_begun();
    code.cpu.launcher(code.program, code.cpu, launch);
  }
  void run(const FoldCode& code, const FoldPass& whole, const Launch& launch) override {
    code.on_cpu(*this, code, whole, launch);
  }
  std::unique_ptr<Tiler> tiler(const TileCode& code, const StepModel& model) override {
    return code.on_cpu(*this, model);
  }
  bool can_run(const KernelCode&) const override { return true; }

  void require_room(std::int64_t count, int element_size) const {
    if (count > (limits.memory - held_bytes_) / element_size)
      fail(
          "cannot allocate $0 elements of $1 bytes: the process may use $2 bytes of host memory, of which streams hold "
          "$3",
          {count, element_size, limits.memory, held_bytes_.load()});
  }

  STREAMLIB_OUTLINED void* allocate(std::size_t bytes) override {
    require_room(static_cast<std::int64_t>(bytes), 1);
    const bool is_large = bytes >= large_size;
    void* block = ::operator new(bytes + (is_large ? stagger_span : 0), alignment(bytes), std::nothrow);
    if (block == nullptr) fail("cannot allocate $0 bytes of host memory", {bytes});
    if (!is_large) return block;
    held_bytes_ += static_cast<std::int64_t>(bytes);
#ifdef __linux__
    madvise(block, bytes, MADV_HUGEPAGE);
#endif
    // Arrays that start at the same place in a page compete for cache sets, and their loads wait for stores.
    return static_cast<std::byte*>(block) + allocations_++ * 17 * 64 % stagger_span;
  }
  void release(void* memory, std::size_t bytes) noexcept override {
    if (bytes >= large_size) held_bytes_ -= static_cast<std::int64_t>(bytes);
    const std::size_t stagger = bytes >= large_size ? reinterpret_cast<std::uintptr_t>(memory) % stagger_span : 0;
    ::operator delete(static_cast<std::byte*>(memory) - stagger, alignment(bytes));
  }

  void write(void* memory, std::size_t offset, const void* from, std::size_t bytes) override {
    copy(run_of(from, 0, bytes), run_of(memory, offset, bytes), 1);
  }
  void read(void* memory, std::size_t offset, void* to, std::size_t bytes) override {
    copy(run_of(memory, offset, bytes), run_of(to, 0, bytes), 1);
  }

  STREAMLIB_OUTLINED void copy(Placement from, Placement to, int element_size) override {
    if (to.size() == 0) return;
    if (from.extents == to.extents) merge_axes(std::array{&from, &to});
    if (to.size() * element_size < least_shared_bytes) return copy_box(from, to, to.box(), element_size);
    const Chunks chunks(to.box(), divide_up(to.size(), to.is_dense() ? team.size() : 8 * team.size()));
    parallel_for(chunks.count(), Load::even, [&](std::int64_t i, int) { copy_box(from, to, chunks[i], element_size); });
  }
  void fill(Placement to, const void* element, int element_size) override {
    copy({const_cast<void*>(element), 0, to.extents, {}}, to, element_size);
  }
  void finish() override {}

 private:
  static constexpr std::size_t large_size = 1 << 18, stagger_span = 4096;
  static constexpr std::int64_t least_shared_bytes = 1 << 17;  // Less is copied sooner than threads wake.

  static std::align_val_t alignment(std::size_t bytes) {
    return std::align_val_t{bytes >= large_size ? stagger_span : 64};
  }
  static Placement run_of(const void* memory, std::size_t offset, std::size_t bytes) {
    return {const_cast<void*>(memory), static_cast<std::int64_t>(offset), {1, 1, 1, static_cast<std::int64_t>(bytes)}};
  }

  std::atomic<std::size_t> allocations_ = 0;
  std::atomic<std::int64_t> held_bytes_ = 0;  // In large blocks.
};

}  // namespace streamlib::detail::cpu
