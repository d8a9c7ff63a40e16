#pragma once

#include <streamlib/cpu/arithmetic.hpp>
#include <streamlib/cpu/vector_memory.hpp>

namespace streamlib::detail::cpu::inline STREAMLIB_TARGET {

/// Sums, products, minima and maxima of consecutive numbers, a vector at a time. Each takes the whole vectors of a row,
/// folds them into `total`, and returns how many elements that was.
template <Fold fold, class T>
class VectorRows {
  static constexpr int size = sizeof(T), lanes = STREAMLIB_REGISTER_BYTES / size;
  using V = Vector<T, lanes>;
  static constexpr T identity = identity_of<T>(fold);

  STREAMLIB_INLINE static V read(const T* from) { return load_whole<V>(reinterpret_cast<const std::byte*>(from)); }

  /// Moves each value `by` lanes up, and the identity into the lanes below.
  template <int by>
  STREAMLIB_INLINE static V raised(V value) {
    return shifted<lanes - by>(broadcast<V>(identity), value, AllLanes<V>{});
  }

  template <int by = 1>
  STREAMLIB_INLINE static V prefixes(V value) {
    if constexpr (by == lanes)
      return value;
    else
      return prefixes<2 * by>(fold_lanes<fold>(raised<by>(value), value));
  }

  template <int... lane>
  STREAMLIB_INLINE static V last_in_all(V value, std::integer_sequence<int, lane...>) {
    return shuffled<(0 * lane + lanes - 1)...>(value, value);
  }

  /// The totals of a vector's worth of runs, folded in pairs.
  template <int length, int... lane>
  STREAMLIB_INLINE static V totals_of_runs(const T* from, std::integer_sequence<int, lane...> all) {
    if constexpr (length == 1) {
      return read(from);
    } else {
      const V low = totals_of_runs<length / 2>(from, all),
              high = totals_of_runs<length / 2>(from + lanes * length / 2, all);
      return fold_lanes<fold>(shuffled<(2 * lane)...>(low, high), shuffled<(2 * lane + 1)...>(low, high));
    }
  }

  /// The last few runs are padded, so that each is folded in one order wherever a thread's share ends.
  template <int length>
  static void fold_runs_of(T* totals, const T* row, std::int64_t count) {
    T padded[lanes * length]{};
    for (std::int64_t i = 0; i < count; i += lanes) {
      const T* from = row + i * length;
      if (count - i < lanes) std::memcpy(padded, std::exchange(from, padded), (count - i) * length * size);
      const V result = fold_lanes<fold>(read(totals + i), totals_of_runs<length>(from, AllLanes<V>{}));
      std::memcpy(totals + i, &result, sizeof result);
    }
  }

 public:
  /// Folds runs of 2, 4 or 8 elements that lie end to end, each into a total of its own. `totals` has whole vectors.
  static void fold_runs(T* totals, const T* row, std::int64_t length, std::int64_t count) {
    (length == 2 ? fold_runs_of<2> : length == 4 ? fold_runs_of<4> : fold_runs_of<8>)(totals, row, count);
  }

  static std::int64_t fold_row(T& total, const T* row, std::int64_t count) {
    if (count < lanes) return 0;
    V totals = broadcast<V>(identity);
    std::int64_t i = 0;
    for (; i + 2 * lanes <= count; i += 2 * lanes)
      totals = fold_lanes<fold>(totals, fold_lanes<fold>(read(row + i), read(row + i + lanes)));
    if (i + lanes <= count) totals = fold_lanes<fold>(totals, read(row + std::exchange(i, i + lanes)));
    total = evaluate_fold<fold, T>(total, prefixes(totals)[lanes - 1]);
    return i;
  }

  /// Folds each element of a row into a total of its own.
  static std::int64_t fold_each(T* totals, const T* row, std::int64_t stride, std::int64_t count) {
    std::int64_t i = 0;
    for (; i + lanes <= count; i += lanes) {
      const auto* from = reinterpret_cast<const std::byte*>(row + i * stride);
      const V next = stride == 1 ? load_whole<V>(from) : load_at<V>(from, Strided{stride * size}, AllLanes<V>{});
      const V result = fold_lanes<fold>(read(totals + i), next);
      std::memcpy(totals + i, &result, sizeof result);
    }
    return i;
  }

  template <bool is_exclusive>
  static std::int64_t scan_row(T carry, T& total, const T* from, T* to, std::int64_t count) {
    V totals = broadcast<V>(total);
    std::int64_t i = 0;
    for (; i + lanes <= count; i += lanes) {
      const V within = prefixes(read(from + i));
      const V result =
          fold_lanes<fold>(fold_lanes<fold>(broadcast<V>(carry), totals), is_exclusive ? raised<1>(within) : within);
      std::memcpy(to + i, &result, sizeof result);
      totals = fold_lanes<fold>(totals, last_in_all(within, AllLanes<V>{}));
    }
    total = totals[0];
    return i;
  }
};

}  // namespace streamlib::detail::cpu::inline STREAMLIB_TARGET
