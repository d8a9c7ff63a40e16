#pragma once
#include <streamlib/core/macros_off.hpp>

// Streams as NumPy's .npy files.
#include <streamlib/npy/header.hpp>
#include <streamlib/npy/replacement.hpp>
#include <streamlib/stream.hpp>

namespace streamlib {

/// Writes a stream or view for `numpy.load`. A Vec becomes a last axis, and a struct a record with the same fields.
/// If this throws, a file that was at `path` is as it was.
template <detail::StreamLike S>
void save_npy(const std::filesystem::path& path, const S& stream) {
  using T = typename S::value_type;
  const detail::npy::Replacement replacement(path);
  const auto elements = detail::host_array<T>(stream.size());
  stream.copy_to(std::span(elements.get(), stream.size()));

  std::ofstream file = replacement.create();
  file << detail::npy::preamble<T>(stream.region().extents, S::rank);
  file.write(reinterpret_cast<const char*>(elements.get()), stream.size() * std::int64_t{sizeof(T)});
  if (file) file.close();
  if (!file) replacement.refuse(std::generic_category().message(errno));
  replacement.commit();
}

/// Reads a file that holds `Dim` dimensions of exactly T, in either byte order, and in C or Fortran order.
template <class T, int Dim = 1>
Stream<T, Dim> load_npy(const std::filesystem::path& path, Device device = default_device()) {
  std::ifstream file;
  const detail::npy::Header header = detail::npy::open<T>(path, Dim, file);
  const auto read = [&](void* to) {
    if (!file.read(static_cast<char*>(to), header.data_size()))
      detail::fail("cannot load $0: its elements cannot be read", {path.string()});
  };

  Stream<T, Dim> stream(detail::Region::allocate(device.backend(), header.extents, Dim, sizeof(T)));
  const auto elements = detail::host_array<T>(stream.size());
  if (header.is_native()) {
    read(elements.get());
  } else {
    const auto items = detail::host_array<char>(header.data_size());
    read(items.get());
    std::memset(static_cast<void*>(elements.get()), 0, stream.size() * sizeof(T));  // The padding.
    header.decode(items.get(), header.shape, elements.get());
  }
  stream.copy_from(std::span(elements.get(), stream.size()));
  return stream;
}

}  // namespace streamlib

#include <streamlib/core/macros_on.hpp>
