// The header of a .npy file, and the order of the bytes after it. Nothing here knows of streams.
#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>
#include <streamlib/core/box.hpp>
#include <streamlib/npy/dtype.hpp>
#include <utility>

namespace streamlib::detail::npy {

inline constexpr std::string_view magic = "\x93NUMPY";

/// All that precedes the elements in a file of T in C order.
template <class T>
std::string preamble(const Axes& extents, int rank) {
  const Shape shape = Unpacked<T>::with_axes({extents.begin() + first_axis(rank), extents.end()});
  std::string text = Text("{'descr': $0, 'fortran_order': False, 'shape': $1, }",
                          {descr<typename Unpacked<T>::Item>(), shape_text(shape)})
                         .string();
  text.append(21 - std::to_string(shape[0]).size(), ' ');  // NumPy leaves room to grow the first axis in place
  // Version 1 is read everywhere; version 3 serves for names beyond ASCII and for headers past 64 KiB.
  const bool is_plain = text.size() < 65'000 && std::ranges::all_of(text, [](unsigned char c) { return c < 128; });
  std::string start = std::string(magic) + (is_plain ? '\1' : '\3') + '\0';
  const std::size_t length_size = is_plain ? 2 : 4;
  text.append(63 - (start.size() + length_size + text.size()) % 64, ' ') += '\n';
  for (std::size_t i = 0; i < length_size; ++i) start += static_cast<char>(text.size() >> (8 * i));
  return start + text;
}

/// What a file holds. It has been checked against the type and rank that were wanted, and against the file's size.
struct Header {
  Axes extents;  ///< Of the stream.
  Shape shape;   ///< Of the file: `extents`, then the axes of an element that is an array.
  bool is_fortran_order;
  std::int64_t data_offset;
  Layout in_file, in_memory;

  std::int64_t data_size() const { return item_count(shape) * in_file.size; }

  /// Whether the file's bytes are the elements as they are.
  bool is_native() const {
    return !is_fortran_order && in_file.size == in_memory.size && in_file.runs == in_memory.runs &&
           std::ranges::none_of(in_file.runs, &Run::is_bool);
  }

  /// Turns a dense block of the file's items, of shape `block` and in the file's order, into elements in C order.
  void decode(const char* items, const Shape& block, void* elements) const {
    const int rank = static_cast<int>(block.size());
    Shape strides(rank), index(rank);
    std::int64_t stride = in_file.size;
    for (int i = 0; i < rank; ++i) {
      const int axis = is_fortran_order ? i : rank - 1 - i;
      strides[axis] = stride;
      stride *= block[axis];
    }
    std::int64_t from = 0;
    for (std::int64_t item = 0, count = item_count(block); item < count; ++item) {
      decode_item(items + from, static_cast<char*>(elements) + item * in_memory.size);
      for (int axis = rank - 1; axis >= 0; --axis) {
        from += strides[axis];
        if (++index[axis] < block[axis]) break;
        from -= std::exchange(index[axis], 0) * strides[axis];
      }
    }
  }

  static std::int64_t item_count(const Shape& shape) {
    if (std::ranges::count(shape, 0) != 0) return 0;
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) count *= extent;
    return count;
  }

 private:
  void decode_item(const char* item, char* element) const {
    for (std::size_t i = 0; i < in_file.runs.size(); ++i) {
      const Run& run = in_file.runs[i];
      char* number = element + in_memory.runs[i].offset;
      std::memcpy(number, item + run.offset, run.count * run.number_size);
      for (std::int64_t left = run.count; left > 0; --left, number += run.number_size) {
        if (run.is_swapped) std::reverse(number, number + run.number_size);
        if (run.is_bool) *number = static_cast<char>(*number != 0);  // NumPy takes any other byte as true
      }
    }
  }
};

inline std::string read_header_text(std::istream& file, std::int64_t file_size) {
  const auto take = [&](std::int64_t count) {
    if (count > file_size - file.tellg()) fail("it ends inside its header, after $0 bytes", {file_size});
    std::string bytes(count, '\0');
    if (!file.read(bytes.data(), count)) fail("its header cannot be read");
    return bytes;
  };
  const std::string start = take(least(file_size, std::ssize(magic)));
  if (start.starts_with("PK")) fail("it is a .npz or zip archive. Save the array alone, with numpy.save");
  if (!magic.starts_with(start)) fail("it is not a .npy file");
  const std::string version = take(2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    fail("it has format version $0.$1, and 1.0 to 3.0 are known", {std::uint8_t(version[0]), std::uint8_t(version[1])});

  std::int64_t length = 0;
  for (int shift = 0; const unsigned char byte : take(version[0] == 1 ? 2 : 4))
    length |= std::int64_t{byte} << std::exchange(shift, shift + 8);
  if (length > 1 << 18) fail("its header claims an impossible $0 bytes", {length});
  return take(length);
}

/// `element_axes` are those that an element adds to a stream's `rank`.
inline Header read_header(std::istream& file, std::int64_t file_size, const std::string& descr,
                          const Shape& element_axes, int rank) {
  const std::string text = read_header_text(file, file_size);
  const Literal fields = LiteralParser::parse(text);

  Layout in_memory(LiteralParser::parse(descr), SIZE_MAX - 1), in_file(fields["descr"], in_memory.runs.size());
  if (!in_file.holds_same_type(in_memory))
    fail("its elements are $0, but the stream's are $1", {excerpt(fields["descr"].source), descr});

  const Shape shape = fields["shape"].numbers();
  if (shape.size() != rank + element_axes.size() || !std::ranges::equal(element_axes, std::span(shape).subspan(rank))) {
    fail(element_axes.empty() ? "its shape is $0, but the stream has rank $1"
                              : "its shape is $0, but the stream has rank $1 and elements of shape $2",
         {excerpt(shape_text(shape)), rank, shape_text(element_axes)});
  }
  Axes extents{1, 1, 1, 1};
  for (int axis = 0; axis < rank; ++axis) extents[first_axis(rank) + axis] = to_index(shape[axis]);
  checked_extents(extents, rank);

  const std::int64_t offset = file.tellg(), element_size = in_file.size * Header::item_count(element_axes);
  if (const std::int64_t present = (file_size - offset) / element_size; present < product(extents))
    fail("it is cut short: the shape $0 has $1 elements, and it holds $2",
         {shape_text(shape), product(extents), present});
  const bool is_fortran_order = fields["fortran_order"].as(Literal::Kind::boolean).number != 0;
  return {extents, shape, is_fortran_order, offset, std::move(in_file), std::move(in_memory)};
}

/// Opens a file that must hold `rank` dimensions of T, and leaves `file` at its first element.
template <class T>
Header open(const std::filesystem::path& path, int rank, std::ifstream& file) try {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
  if (error) fail("$0", {error.message()});
  file.open(path, std::ios::binary);
  if (!file) fail("$0", {std::generic_category().message(errno)});
  return read_header(file, size, descr<typename Unpacked<T>::Item>(), Unpacked<T>::with_axes({}), rank);
} catch (const Error& error) {
  fail("cannot load $0: $1", {path.string(), error.what()});
}

}  // namespace streamlib::detail::npy
