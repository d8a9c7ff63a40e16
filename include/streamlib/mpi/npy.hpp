#pragma once

#include <optional>

#include <streamlib/mpi/stream.hpp>
#include <streamlib/npy.hpp>

namespace streamlib {
namespace detail::mpi {

/// Opens a file on every rank, runs an action that involves no other rank, and closes it. If one throws, all do.
/// The caller has seen that every rank can reach the file, since MPI may hang if only some can.
inline void with_file(const Group& group, const std::filesystem::path& path, int mode,
                      FunctionRef<void(MPI_File)> action) {
  MPI_File file = MPI_FILE_NULL;
  const int opened = MPI_File_open(group.communicator(), path.c_str(), mode, MPI_INFO_NULL, &file);
  group.together([&] { require(opened, "MPI_File_open"); });
  Failure failure;
  failure.attempt([&] { action(file); });
  const int closed = MPI_File_close(&file);
  failure.attempt([&] { require(closed, "MPI_File_close"); });
  group.agree(failure);
}

inline void transfer(MPI_File file, bool is_write, std::int64_t offset, void* bytes, std::int64_t count) {
  MPI_Status status;
  const int wanted = static_cast<int>(count);
  if (is_write)
    require(MPI_File_write_at(file, offset, bytes, wanted, MPI_BYTE, &status), "MPI_File_write_at");
  else
    require(MPI_File_read_at(file, offset, bytes, wanted, MPI_BYTE, &status), "MPI_File_read_at");
  int done = 0;
  MPI_Get_count(&status, MPI_BYTE, &done);
  if (done != wanted) fail("only $0 of $1 bytes could be $2", {done, wanted, is_write ? "written" : "read"});
}

STREAMLIB_COLD inline void save(const std::filesystem::path& path, const Slab& slab, const std::string& preamble) {
  const Group& group = *slab.group;
  std::optional<npy::Replacement> replacement;
  group.begin([&] {
    if (group.rank == 0) {
      std::ofstream file = replacement.emplace(path).create();
      if (!(file << preamble << std::flush)) replacement->refuse(std::generic_category().message(errno));
    }
    return Text("save $0 as $1", {slab.name(), path.string()});
  });
  const std::string temporary = group.text_of(0, replacement ? replacement->temporary().string() : "");
  try {
    group.together([&] {
      if (!std::fstream(temporary, std::ios::in | std::ios::out))
        fail("$0. All ranks must share the folder", {std::generic_category().message(errno)});
    });
    with_file(group, temporary, MPI_MODE_WRONLY, [&](MPI_File file) {
      const Region buffer = slab.block_buffer();
      const std::int64_t size = buffer.element_size, first = slab.rows().begin * slab.row_size();
      slab.for_each_block(group.rank, [&](Rows block) {
        copy_region(slab.block(block), rows_of(buffer, {0, block.count()}));
        transfer(file, true, std::ssize(preamble) + (first + block.begin) * size, address_of(buffer),
                 block.count() * size);
      });
    });
  } catch (const Error& error) {
    fail("cannot save $0: $1", {path.string(), error.what()});
  }
  group.together([&] { replacement ? replacement->commit() : void(); });
}

inline void read_in_c_order(MPI_File file, const npy::Header& header, const Slab& slab) {
  const Region buffer = slab.block_buffer();
  const std::int64_t items = buffer.element_size / header.in_memory.size, size = items * header.in_file.size;
  std::vector<char> foreign(header.is_native() ? 0 : buffer.size() * size);
  slab.for_each_block(slab.group->rank, [&](Rows block) {
    transfer(file, false, header.data_offset + (slab.rows().begin * slab.row_size() + block.begin) * size,
             foreign.empty() ? address_of(buffer) : foreign.data(), block.count() * size);
    if (!foreign.empty()) header.decode(foreign.data(), {block.count() * items}, address_of(buffer));
    copy_region(rows_of(buffer, {0, block.count()}), slab.block(block));
  });
}

/// The slowest axis is the file's fastest, so some rows are a short run in each of its columns.
inline void read_in_fortran_order(MPI_File file, const npy::Header& header, const Slab& slab) {
  const Rows own = slab.rows();
  const std::int64_t size = header.in_file.size, batch = most(1, slab.block_size() / slab.row_size());
  const std::int64_t columns = npy::Header::item_count(header.shape) / slab.row_count();
  for (std::int64_t first = own.begin; first < own.end; first += batch) {
    const Rows rows = own.intersection({first, first + batch});
    const std::int64_t run = rows.count() * size;
    std::vector<char> items(columns * run);
    for (std::int64_t column = 0; column < columns; ++column)
      transfer(file, false, header.data_offset + (column * slab.row_count() + first) * size, &items[column * run], run);
    const Region target = slab.own(rows);
    const Region decoded = Region::allocate(host_backend(), target.extents, target.rank, target.element_size);
    npy::Shape shape = header.shape;
    shape[0] = rows.count();
    header.decode(items.data(), shape, address_of(decoded));
    copy_region(decoded, target);
  }
}

}  // namespace detail::mpi

/// Writes one file, the same as a Stream's, with every rank writing its own rows. If this throws, a file that was at
/// `path` is as it was.
template <class T, int Dim>
void save_npy(const std::filesystem::path& path, const DistributedStream<T, Dim>& stream) {
  detail::mpi::save(path, stream.slab(), detail::npy::preamble<T>(stream.slab().extents, Dim));
}

/// Reads what the `load_npy` of a Stream reads, with every rank reading its own rows.
template <class T, int Dim = 1>
DistributedStream<T, Dim> load_npy(MPI_Comm communicator, const std::filesystem::path& path,
                                   std::optional<Device> device = {}) {
  using namespace detail;
  using namespace detail::mpi;
  const auto group = Group::of(communicator);
  std::optional<npy::Header> header;
  Slab slab;
  group->begin([&] {
    std::ifstream file;
    header = npy::open<T>(path, Dim, file);
    slab = Slab::allocate(group, header->extents, Dim, sizeof(T), device ? *device : device_for(*group));
    return Text("load $0 ($1)", {path.string(), describe_shape(slab.extents, Dim)});
  });
  try {
    with_file(*group, path, MPI_MODE_RDONLY, [&](MPI_File file) {
      if (slab.region.size() != 0)
        (header->is_fortran_order ? read_in_fortran_order : read_in_c_order)(file, *header, slab);
    });
  } catch (const Error& error) {
    fail("cannot load $0: $1", {path.string(), error.what()});
  }
  return DistributedStream<T, Dim>(std::move(slab));
}

}  // namespace streamlib
