// Seeded random stencils: time tiles give the bits of single launches.
#include "iterate_support.hpp"

namespace {

/// A weighted sum of a few random offsets, of which one is read only under a branch. Weights differ from place to
/// place and from step to step, so a wrong coordinate or step shows.
template <unsigned seed, class T, int Dim, int radius, Edge... edges>
struct RandomStencil {
  constexpr void operator()(Index<Dim> at, Step step, Gather<T, Dim, edges...> u, Out<T> next) const {
    unsigned state = seed;
    const auto tap = [&]<int... axis>(std::integer_sequence<int, axis...>) {
      std::array<int, Dim> offset{};
      for (int& each : offset)
        each = static_cast<int>((state = state * 1664525 + 1013904223) >> 16) % (2 * radius + 1) - radius;
      return u(at[axis] + offset[axis]...);
    };
    constexpr std::make_integer_sequence<int, Dim> axes;
    Val<T> sum = Val<T>(at[0] - 2 * at[Dim - 1] + step) / 64;
    for (int i = 0; i < 4; ++i) sum += tap(axes) * T(0.125 + 0.03 * i);
    if (sum < 0) sum += tap(axes) / 4;
    next = sum;
  }
};

template <unsigned seed, class T, int Dim, int radius, Edge... edges>
struct OneField {
  static constexpr auto stencil = kernel(RandomStencil<seed, T, Dim, radius, edges...>{});
  static constexpr std::array<Edge, Dim> edge{edges...};

  Stream<T, Dim> whole;
  detail::Box shown, domain;

  /// On OpenCL all cases are alike in what a kernel's text depends on: alignment, and the edges that are met.
  explicit OneField(Dice& dice) {
    const bool is_free = on_cpu_back_end() || default_device().is_gpu();
    const bool is_view = is_free ? dice(0, 2) == 0 : seed % 2 == 1;
    detail::Axes extents{1, 1, 1, 1};
    for (int i = 0, axis = detail::first_axis(Dim); i < Dim; ++i, ++axis) {
      std::int64_t extent = dice(2 * radius + 3, Dim == 1 ? 700 : Dim == 2 ? 90 : axis == detail::last_axis ? 70 : 25);
      if (axis == detail::last_axis && !is_view && !on_cpu_back_end()) extent = detail::round_up(extent, 4);
      shown.begin[axis] = is_view ? 2 * dice(0, 1) + 1 : 0;
      shown.end[axis] = shown.begin[axis] + extent;
      extents[axis] = is_view ? (shown.end[axis] + 1) | 1 : extent;
      const auto border = [&] {
        return edge[i] == Edge::fault ? radius + dice(0, 1) : on_cpu_back_end() && dice(0, 3) == 0 ? 1 : 0;
      };
      domain.begin[axis] = border();
      domain.end[axis] = extent - border();
    }
    whole = [&]<int... i>(std::integer_sequence<int, i...>) {
      return random_field<T>(dice(0, 99), extents[detail::first_axis(Dim) + i]...);
    }(std::make_integer_sequence<int, Dim>{});
  }

  Calls step() {
    const auto u = whole.view(DomainOfExecution<Dim>(shown));
    return step_of(stencil.bind(DomainOfExecution<Dim>(domain), u, u));
  }
  bool equals(const OneField& other) const { return has_same_bits(whole, other.whole); }
};

template <unsigned seed, class T, int Dim, int radius, Edge... edges>
void check_stencil() {
  CAPTURE(seed);
  check_tiling(seed, 4, [](Dice& dice) { return OneField<seed, T, Dim, radius, edges...>(dice); });
}

}  // namespace

TEST_CASE("random 1-D stencils tile") {
  check_stencil<1, double, 1, 4, Edge::reflect>();
  check_stencil<2, float, 1, 3, Edge::wrap>();
}

TEST_CASE("random 2-D stencils tile") {
  check_stencil<3, float, 2, 4, Edge::fault, Edge::symmetric>();
  check_stencil<4, double, 2, 2, Edge::wrap, Edge::wrap>();
  check_stencil<5, float, 2, 2, Edge::clamp, Edge::zero>();
  check_stencil<6, float, 2, 3, Edge::reflect, Edge::fault>();
}

TEST_CASE("random 3-D stencils tile") {
  check_stencil<7, float, 3, 1, Edge::zero, Edge::wrap, Edge::clamp>();
  check_stencil<10, double, 3, 2, Edge::wrap, Edge::reflect, Edge::fault>();
}
