// Element types as NumPy describes them.
#pragma once

#include <bit>
#include <complex>
#include <streamlib/core/element.hpp>
#include <streamlib/npy/literal.hpp>
#include <vector>

namespace streamlib::detail::npy {

using Shape = std::vector<std::int64_t>;

inline constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

inline std::string shape_text(const Shape& shape) {
  Text text;
  for (const std::int64_t extent : shape) text.item(", ", "$0", {extent});
  return Text(shape.size() == 1 ? "($0,)" : "($0)", {text}).string();
}

/// NumPy has no vector types: an element that is an array of `Item` adds axes to the shape.
template <class T>
struct Unpacked {
  using Item = T;
  static Shape with_axes(Shape shape) { return shape; }
};
template <class T, std::int64_t N>
struct UnpackedArray {
  using Item = typename Unpacked<T>::Item;
  static Shape with_axes(Shape shape) {
    shape.push_back(N);
    return Unpacked<T>::with_axes(std::move(shape));
  }
};
template <class T, int N>
struct Unpacked<Vec<T, N>> : UnpackedArray<T, N> {};
template <class T, std::size_t N>
struct Unpacked<T[N]> : UnpackedArray<T, N> {};
template <class T, std::size_t N>
struct Unpacked<std::array<T, N>> : UnpackedArray<T, N> {};

/// The 'descr' of a header, as NumPy writes it: '<f4' for a number, and a list of fields for a struct.
template <class Item>
std::string descr() {
  if constexpr (requires { Structure<Item>::field_names; }) {
    std::string_view names = Structure<Item>::field_names;
    Text fields;
    std::size_t end = 0;
    const auto pad_to = [&](std::size_t offset) {
      if (offset > end) fields.item(", ", "('', '|V$0')", {offset - end});
    };
    Structure<Item>::for_each([&]<class Field>(std::type_identity<Field>, std::size_t offset) {
      names.remove_prefix(names.find_first_not_of(", "));
      const std::string_view name = names.substr(0, names.find_first_of(", "));
      names.remove_prefix(name.size());
      pad_to(offset);
      const Shape axes = Unpacked<Field>::with_axes({});
      fields.item(", ", axes.empty() ? "('$0', $1)" : "('$0', $1, $2)",
                  {name, descr<typename Unpacked<Field>::Item>(), shape_text(axes)});
      end = offset + sizeof(Field);
    });
    pad_to(sizeof(Item));
    return Text("[$0]", {fields}).string();
  } else {
    const char kind = !Scalar<Item>                    ? 'c'
                      : std::is_same_v<Item, bool>     ? 'b'
                      : std::is_floating_point_v<Item> ? 'f'
                      : std::is_signed_v<Item>         ? 'i'
                                                       : 'u';
    return std::string{'\'', sizeof(Item) == 1 ? '|' : native_order, kind} + std::to_string(sizeof(Item)) + '\'';
  }
}

/// Consecutive numbers of one type in an item.
struct Run {
  std::string meaning;  ///< The field's name, shape and type: all but its place and byte order.
  std::int64_t offset, number_size, count;
  bool is_swapped, is_bool;

  friend bool operator==(const Run&, const Run&) = default;
};

/// Where the numbers of an item lie. Two layouts whose runs have the same meanings hold the same type.
struct Layout {
  std::vector<Run> runs;
  std::int64_t size = 0;

  /// Of a 'descr', or of as much of it as shows that it has more than `run_limit` runs.
  Layout(const Literal& descr, std::size_t run_limit) : run_limit_(run_limit) { add(descr, "", 1); }

  bool holds_same_type(const Layout& other) const {
    return std::ranges::equal(runs, other.runs, {}, &Run::meaning, &Run::meaning);
  }

 private:
  static constexpr std::int64_t largest_item = std::int64_t{1} << 30;

  static std::int64_t times(std::int64_t a, std::int64_t b) {
    if (b > largest_item || a * b > largest_item) fail("its elements are impossibly large");
    return a * b;
  }

  void add(const Literal& descr, const std::string& name, std::int64_t count) {
    if (descr.kind == Literal::Kind::string) return add_numbers(descr.text(), name, count);
    for (std::int64_t i = 0; i < count && runs.size() <= run_limit_; ++i) {
      const std::size_t before = runs.size();
      for (const Literal& field : descr.as(Literal::Kind::sequence).items) add_field(field, name);
      if (runs.size() == before) fail("it has a struct with no fields");
    }
  }

  /// A field is (name, descr) or (name, descr, shape).
  void add_field(const Literal& field, const std::string& parent) {
    const std::vector<Literal>& parts = field.as(Literal::Kind::sequence).items;
    if (parts.size() < 2 || parts.size() > 3) fail("its header has a malformed field: $0", {excerpt(field.source)});
    std::string name = parts[0].text().empty() ? "" : parent + '.' + std::string(parts[0].text());
    std::int64_t count = 1;
    for (const std::int64_t extent : parts.size() == 3 ? parts[2].numbers() : Shape{}) {
      count = times(count, extent);
      name += '[' + std::to_string(extent) + ']';
    }
    add(parts[1], name, count);
  }

  void add_numbers(std::string_view code, const std::string& name, std::int64_t count) {
    const bool is_swapped = code.starts_with(native_order == '<' ? '>' : '<');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    std::int64_t bytes = 0;
    if (!code.empty()) std::from_chars(code.data() + 1, code.data() + code.size(), bytes);
    bytes = std::max<std::int64_t>(bytes, 0);
    const bool is_padding = name.empty() && code.starts_with('V');
    const int parts = code.starts_with('c') ? 2 : 1;
    if (!is_padding && runs.size() <= run_limit_) {
      runs.push_back({name + ' ' + std::string(code), size, bytes / parts, count * parts, is_swapped, code == "b1"});
    }
    size += times(count, bytes);
  }

  std::size_t run_limit_;
};

}  // namespace streamlib::detail::npy
