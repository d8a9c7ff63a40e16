#pragma once

#include <cstdint>

#include <streamlib/ir/type.hpp>

namespace streamlib::detail {

class Tracer;

/// Marks the literals of a loop that is running for real because it has no tracer yet. The first operation that
/// mixes one of them with a traced value, the meeting, hands the tracer over.
struct Probe {
  Tracer* found = nullptr;
  bool is_muting = false;  ///< The tracer ignores the rest of this round, which will be traced as a loop.
  Probe* next = this;      ///< A ring of the probes whose literals were mixed. They all meet together.

  constexpr Probe() = default;
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  constexpr ~Probe() {
    Probe* before = this;
    while (before->next != this) before = before->next;
    before->next = next;
  }

  constexpr void link(Probe* other) {
    Probe* member = this;
    do {
      if (member == other) return;
    } while ((member = member->next) != this);
    Probe* const after = next;
    next = other->next;
    other->next = after;
  }
};

#pragma pack(push, 4)  // See may_hold_pointer.
/// A scalar in a kernel. Constant evaluation has no globals, so a traced value carries its tracer; a literal has none.
struct Value {
  Tracer* tracer = nullptr;
  Probe* probe = nullptr;
  std::uint64_t bits = 0;  ///< A literal's bits, or a traced value's node.
  Type type = Type::none;
  const Value* incremented = nullptr;  ///< The `k` if this came from `k++`. It may be gone, so only compare it.
};
#pragma pack(pop)

template <Scalar T>
constexpr Value literal(T value, Probe* probe = nullptr) {
  return {nullptr, probe, to_bits(value), type_of<T>};
}

/// The probe of a literal that was computed from literals with these probes.
constexpr Probe* mix(Probe* a, Probe* b) {
  if (a != nullptr && b != nullptr && a != b) a->link(b);
  return a != nullptr ? a : b;
}

}  // namespace streamlib::detail
