// A random program's kernel, its arguments, and what plain C++ makes of them.
#pragma once
#include <string>
#include <vector>

#include "statements.hpp"

/// The arguments, in the order of the kernel's parameters.
struct Data {
  std::vector<Record> in, out;
  std::vector<float> in_out;
  std::vector<int> uniform, wrapping;
  std::vector<double> reflecting;
  std::vector<std::uint8_t> bordered;
  std::vector<std::int16_t> mirrored;
  std::vector<int> sums;
  std::vector<std::uint64_t> highs;
  std::vector<int> pushed;
  std::vector<std::int64_t> total{0};
  std::vector<std::uint16_t> highest{0};

  Data(std::uint64_t seed, int count) {
    Dice dice{~seed};
    const auto fill = [&]<class T>(std::vector<T>& elements, int size) {
      elements.resize(size);
      for (T& element : elements) {
        if constexpr (std::is_same_v<T, Record>)
          for (int type = 0; type < field_count; ++type)
            with_type(type, [&]<class U>(U) { field<U>(element) = dice.number<U>(); });
        else
          element = dice.number<T>();
      }
    };
    fill(in, count), fill(out, count), fill(in_out, count), fill(uniform, 1), fill(wrapping, count);
    fill(reflecting, 5), fill(bordered, count), fill(mirrored, count), fill(sums, 7), fill(highs, 3);
  }

  auto all() {
    return std::tie(in, out, in_out, uniform, wrapping, reflecting, bordered, mirrored, sums, highs, pushed, total,
                    highest);
  }
};

/// Which element differs first, or nothing. NaNs are all alike.
inline std::string first_difference(Data got, Data wanted) {
  std::string difference;
  const auto compare = [&]<class T>(T a, T b, int argument, std::size_t i) {
    using streamlib::detail::to_bits;
    if (difference.empty() && to_bits(a) != to_bits(b) && (a == a || b == b))
      difference =
          streamlib::detail::Text("the $0 of element $1 of argument $2 has the bits $3, not $4",
                                  {name_of(streamlib::detail::type_of<T>), i, argument, to_bits(a), to_bits(b)})
              .string();
  };
  const auto compare_all = [&]<class T>(const std::vector<T>& a, const std::vector<T>& b, int argument) {
    if (a.size() != b.size()) difference = "the number of pushes differs";
    for (std::size_t i = 0; i < a.size() && difference.empty(); ++i) {
      if constexpr (std::is_same_v<T, Record>)
        for (int type = 0; type < field_count; ++type)
          with_type(type, [&]<class U>(U) { compare(field<U>(a[i]), field<U>(b[i]), argument, i); });
      else
        compare(a[i], b[i], argument, i);
    }
  };
  [&]<int... i>(std::integer_sequence<int, i...>) {
    (compare_all(std::get<i>(got.all()), std::get<i>(wanted.all()), i), ...);
  }(std::make_integer_sequence<int, std::tuple_size_v<decltype(got.all())>>{});
  return difference;
}

struct PlainPorts {
  static constexpr bool is_traced = false;
  int index, uniform;
  const Record& in;
  Record& output;
  plain::Gather<int, plain::Outside::wraps> wrapping;
  plain::Gather<double, plain::Outside::reflects> reflecting;
  plain::Gather<std::uint8_t, plain::Outside::is_zero> bordered;
  plain::Scatter<std::int16_t> mirrored;
  plain::Scatter<int> sums;
  plain::Scatter<std::uint64_t> highs;
  plain::Append<int> pushed;
  plain::Reduction<std::int64_t, true> total;
  plain::Reduction<std::uint16_t, false> highest;

  Record& out() const { return output; }
};

inline Data run_plainly(std::uint64_t seed, Data d) {
  for (int i = 0; i < std::ssize(d.in); ++i)
    Statements<PlainPorts>::run({i,
                                 d.uniform[0],
                                 d.in[i],
                                 d.out[i],
                                 {&d.wrapping},
                                 {&d.reflecting},
                                 {&d.bordered},
                                 {&d.mirrored},
                                 {&d.sums},
                                 {&d.highs},
                                 {&d.pushed},
                                 {d.total.data()},
                                 {d.highest.data()}},
                                d.in_out[i], seed);
  return d;
}

namespace streamlib {

struct RandomKernel {
  std::uint64_t seed;

  struct Ports {
    static constexpr bool is_traced = true;
    Int index, uniform;
    const Val<Record>& in;
    const Out<Record>& output;
    Gather<int, 1, Edge::wrap> wrapping;
    Gather<double, 1, Edge::reflect> reflecting;
    Gather<std::uint8_t, 1, Edge::zero> bordered;
    Scatter<std::int16_t, 1, Edge::wrap> mirrored;
    Scatter<int, 1, Edge::wrap> sums;
    Scatter<std::uint64_t, 1, Edge::wrap> highs;
    Append<int> pushed;
    Reduction<std::int64_t, Sum> total;
    Reduction<std::uint16_t, Max> highest;

    constexpr const Out<Record>& out() const { return output; }
  };

  constexpr void operator()(Index<1> index, In<Record> in, Out<Record> out, InOut<float> in_out, Int uniform,
                            decltype(Ports::wrapping) wrapping, decltype(Ports::reflecting) reflecting,
                            decltype(Ports::bordered) bordered, decltype(Ports::mirrored) mirrored,
                            decltype(Ports::sums) sums, decltype(Ports::highs) highs, Append<int> pushed,
                            decltype(Ports::total) total, decltype(Ports::highest) highest) const {
    Statements<Ports>::run(
        {index, uniform, in, out, wrapping, reflecting, bordered, mirrored, sums, highs, pushed, total, highest},
        in_out, seed);
  }
};

}  // namespace streamlib
