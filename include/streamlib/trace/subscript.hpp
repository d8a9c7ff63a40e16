#pragma once

#include <streamlib/trace/operators.hpp>

// C++ evaluates the right side of an assignment first, but in constant evaluation GCC begins with the left if the
// operator is overloaded. That shows in `s[k++] = k` and in `s[k] = k++`, which it then refuses.

namespace streamlib::detail {

#ifdef __clang__
inline constexpr bool runs_left_side_first = false;
#else
inline constexpr bool runs_left_side_first = true;
#endif

/// The right side of an assignment to `s[index]`: a copy from before the left side ran, where the compiler allows.
template <class V>
using RightSide = std::conditional_t<runs_left_side_first, const V&, V>;

/// What one index on the left side of an assignment has seen.
class SubscriptOrder {
 public:
  constexpr SubscriptOrder() = default;

  template <class I>
  constexpr void see(I&& index) {
    if constexpr (runs_left_side_first && Traced<std::remove_reference_t<I>>) {
      seen_ = index.value;
      if (std::is_lvalue_reference_v<I>) variable_ = &index.value, seen_.incremented = nullptr;
      if (seen_.incremented != nullptr && seen_.tracer != nullptr) increment_ = seen_.tracer->latest_use(seen_);
    }
  }

  template <class V>
  constexpr void check(const V& right) const {
    if constexpr (runs_left_side_first) {
      bool is_wrong = variable_ != nullptr && (variable_->tracer != seen_.tracer || variable_->bits != seen_.bits);
      if (is_wrong && variable_->tracer != nullptr && variable_->tracer->is_muted()) return;
      if constexpr (Traced<V>)
        if (seen_.incremented != nullptr)
          for_each_value(right, [&](int, const Value& leaf) {
            is_wrong |= &leaf == seen_.incremented || (increment_ >= 0 && seen_.tracer->depends(leaf, increment_));
          });
      if (is_wrong) one_side_of_this_assignment_changes_what_the_other_reads_so_write_two_statements();
    }
  }

 private:
  Value seen_{nullptr, nullptr, 0, Type::none};
  const Value* variable_ = nullptr;
  int increment_ = -1;
};

}  // namespace streamlib::detail
