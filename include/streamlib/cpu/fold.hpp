#pragma once

#include <algorithm>

#include <streamlib/cpu/control.hpp>
#include <streamlib/cpu/fold_vectors.hpp>
#include <streamlib/cpu/repeat.hpp>
#include <streamlib/plan/fold.hpp>

namespace streamlib::detail::cpu {

/// Goes through the positions of an array in index order.
class Walk {
 public:
  Walk(const Placement& array, std::int64_t index) : array_(&array), position_(array.start) {
    for (int axis = last_axis; axis >= 0 && index != 0; index /= array.extents[axis--]) {
      index_[axis] = index % array.extents[axis];
      position_ += index_[axis] * array.strides[axis];
    }
  }

  std::int64_t position() const { return position_; }
  std::int64_t stride() const { return array_->strides[last_axis]; }
  std::int64_t left_in_row() const { return array_->extents[last_axis] - index_[last_axis]; }

  /// At most to the end of the row. After the last element comes the first.
  void advance(std::int64_t count) {
    for (int axis = last_axis; axis >= 0; --axis, count = 1) {
      position_ += count * array_->strides[axis];
      if ((index_[axis] += count) < array_->extents[axis]) return;
      position_ -= index_[axis] * array_->strides[axis];
      index_[axis] = 0;
    }
  }

 private:
  const Placement* array_;
  std::int64_t position_;
  Axes index_{};
};

inline namespace STREAMLIB_TARGET {

/// The operation in `Holder::program`, on plain values. Its operands are by-value parameters, so all is scalar.
template <class Holder, class T>
class PlainOperation {
 public:
  explicit PlainOperation(Outcome& outcome) : outcome_(&outcome) {}

  STREAMLIB_INLINE T operator()(const T& a, const T& b) const {
    return apply(a, b, typename Picked<All<Op::value>>::type{}, typename Picked<All<Op::store>>::type{});
  }

 private:
  static constexpr auto& program = Holder::program;

  template <Op op>
  struct All {
    static constexpr void pick(List<int>& ids) {
      for (int id = 0; id < program.size; ++id)
        if (program.nodes[id].op == op) ids.push(id);
    }
  };

  template <int id>
  STREAMLIB_INLINE static void read(Frame<Holder>& frame, const T& from) {
    Native<program.nodes[id].type> leaf{};
    std::memcpy(&leaf, reinterpret_cast<const std::byte*>(&from) + program.nodes[id].field, sizeof leaf);
    frame.template at<id>() = leaf;
  }
  template <int id>
  STREAMLIB_INLINE static void write(Frame<Holder>& frame, T& to) {
    const auto leaf = frame.template held<program.nodes[id].in[0]>();
    std::memcpy(reinterpret_cast<std::byte*>(&to) + program.nodes[id].field, &leaf, sizeof leaf);
  }

  /// The stores come last.
  template <int... operands, int... stores>
  STREAMLIB_INLINE T apply(const T& a, const T& b, Ids<operands...>, Ids<stores...>) const {
    Frame<Holder> frame{};
    frame.outcome = outcome_;
    (read<operands>(frame, program.nodes[operands].argument == 0 ? a : b), ...);
    Control<Holder>::template block<0, Picked<All<Op::store>>::ids[0], Mode{false, true}>(
        frame, lane_numbers<typename Layout<Holder>::Mask>() == 0);
    T result = a;
    (write<stores>(frame, result), ...);
    return result;
  }

  Outcome* outcome_;
};

/// Passes over elements of type T. They take a few at a time, since folding those need not wait for the total so far.
/// `Vectors` is a VectorRows that does the same operation, or void.
template <class Holder, class T, class Vectors>
class Passes {
  using Apply = PlainOperation<Holder, T>;
  static constexpr int few = Holder::program.traits.cost <= 8 ? 8 : 2;

  static T fold_row(Apply apply, T total, const T* row, std::int64_t stride, std::int64_t count, std::int64_t) {
    std::int64_t i = 0;
    if constexpr (!std::is_void_v<Vectors>)
      if (stride == 1) i = Vectors::fold_row(total, row, count);
    for (; i + few <= count; i += few) {
      T part = row[i * stride];
#pragma GCC unroll 8
      for (int k = 1; k < few; ++k) part = apply(part, row[(i + k) * stride]);
      total = apply(total, part);
    }
    for (; i < count; ++i) total = apply(total, row[i * stride]);
    return total;
  }

  /// Folds the next elements of `count` blocks, which lie `stride` apart. Returns how many of each it took.
  static std::int64_t fold_across(Apply apply, T* totals, const T* row, std::int64_t stride, std::int64_t count,
                                  bool has_runs) {
    std::int64_t i = 0;
    if constexpr (!std::is_void_v<Vectors>) {
      if (has_runs) return Vectors::fold_runs(totals, row, stride, count), stride;
      i = Vectors::fold_each(totals, row, stride, count);
    }
#pragma GCC unroll 4
    for (; i < count; ++i) totals[i] = apply(totals[i], row[i * stride]);
    return 1;
  }

  /// With constant indices the operation shrinks to a comparison of the values.
  template <class Bare>
  static T fold_row(Apply apply, T best, const Bare* row, std::int64_t stride, std::int64_t count, std::int64_t index) {
    best = apply(best, {index, *row});
    for (std::int64_t i = 1; i < count; ++i)
      if (apply({0, best.value}, {1, row[i * stride]}).index != 0) [[unlikely]]
        best = {index + i, row[i * stride]};
    return best;
  }

  /// `total` is that of the piece so far. It stays apart from the carry, which may be too large to notice one element.
  template <bool is_exclusive>
  static T scan_row(Apply apply, T carry, T total, const T* from, std::int64_t from_stride, T* to,
                    std::int64_t to_stride, std::int64_t count) {
    std::int64_t i = 0;
    if constexpr (!std::is_void_v<Vectors>)
      if (from_stride == 1 && to_stride == 1)
        i = Vectors::template scan_row<is_exclusive>(carry, total, from, to, count);
    for (; i + few <= count; i += few) {
      const T before = apply(carry, total);
      T part = from[i * from_stride];
      to[i * to_stride] = is_exclusive ? before : apply(before, part);
#pragma GCC unroll 8
      for (int k = 1; k < few; ++k) {
        const T longer = apply(part, from[(i + k) * from_stride]);
        to[(i + k) * to_stride] = apply(before, is_exclusive ? part : longer);
        part = longer;
      }
      total = apply(total, part);
    }
    for (; i < count; ++i) {
      const T longer = apply(total, from[i * from_stride]);
      to[i * to_stride] = apply(carry, is_exclusive ? total : longer);
      total = longer;
    }
    return total;
  }

 public:
  /// `From` is T, or the bare value of a numbered T. Neighbouring blocks advance together, so memory is read in runs.
  template <class From>
  static void fold(const FoldPass& pass, std::int64_t begin, std::int64_t end, const void* identity, Outcome& outcome) {
    const std::int64_t blocks = pass.corners.size(), length = pass.block.size();
    const bool is_across = vectors_lie_across_blocks(pass);
    [[maybe_unused]] const bool has_runs = has_short_runs(pass);
    T totals[divide_up(16384, sizeof(T))];
    // Elements that are taken in turns must stay in the first cache.
    const std::int64_t spacing = is_across ? most(1, least(step_of(pass.corners), 16)) : 1;
    const std::int64_t together = divide_up(std::ssize(totals), spacing);
    Walk corner(pass.corners, begin % blocks), to(pass.to, begin);
    for (std::int64_t task = begin, count = 0; task < end; task += count, corner.advance(count), to.advance(count)) {
      count = least(least(end - task, together), least(corner.left_in_row(), to.left_in_row()));
      repeat(reinterpret_cast<std::byte*>(totals), static_cast<const std::byte*>(identity), sizeof(T),
             least(round_up(count, 16), std::ssize(totals)));
      const std::int64_t first = task / blocks * pass.piece_size, last = least(length, first + pass.piece_size);
      Walk from(pass.block, first);
      for (std::int64_t i = first, run = 0; i < last; i += run, from.advance(run)) {
        const From* row = static_cast<const From*>(pass.block.memory) + (corner.position() + from.position());
        run = least(last - i, from.left_in_row());
        if constexpr (std::is_same_v<From, T>)
          if (is_across) run = fold_across(Apply(outcome), totals, row, corner.stride(), count, has_runs);
        for (std::int64_t k = 0; k < count && !is_across; ++k)
          totals[k] = fold_row(Apply(outcome), totals[k], row + k * corner.stride(), from.stride(), run, i);
      }
      T* const results = static_cast<T*>(pass.to.memory) + to.position();
      if (to.stride() == 1)
        std::copy_n(totals, count, results);
      else
        for (std::int64_t k = 0; k < count; ++k) results[k * to.stride()] = totals[k];
    }
  }

  template <bool is_exclusive>
  static void scan(const FoldPass& pass, std::int64_t begin, std::int64_t end, const void* identity, Outcome& outcome) {
    Walk from(pass.block, begin * pass.piece_size), to(pass.to, begin * pass.piece_size);
    for (std::int64_t piece = begin; piece < end; ++piece) {
      T total = *static_cast<const T*>(identity);
      const T carry = piece == 0 ? total : static_cast<const T*>(pass.carries)[piece];
      for (std::int64_t left = least(pass.piece_size, pass.block.size() - piece * pass.piece_size); left > 0;) {
        const std::int64_t count = least(left, least(from.left_in_row(), to.left_in_row()));
        total = scan_row<is_exclusive>(Apply(outcome), carry, total,
                                       static_cast<const T*>(pass.block.memory) + from.position(), from.stride(),
                                       static_cast<T*>(pass.to.memory) + to.position(), to.stride(), count);
        from.advance(count), to.advance(count), left -= count;
      }
    }
  }
};

}  // namespace STREAMLIB_TARGET
}  // namespace streamlib::detail::cpu
