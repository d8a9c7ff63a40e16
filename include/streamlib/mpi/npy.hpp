#pragma once

#include <optional>

#include <fcntl.h>

#include <streamlib/mpi/stream.hpp>
#include <streamlib/npy.hpp>

namespace streamlib {
namespace detail::mpi {

/// A file that this rank writes a part of. MPI-IO locks it where a network's file system needs that.
class SharedFile {
 public:
  explicit SharedFile(const std::filesystem::path& path) {
    std::string name = path.string();
#ifdef __linux__
    // ROMIO takes what stands before a colon for the name of a file system. A temporary file's own name has none.
    if (name.find(':') != std::string::npos && (folder_ = open(path.parent_path().c_str(), O_PATH | O_CLOEXEC)) >= 0)
      name = Text("/proc/self/fd/$0/$1", {folder_, path.filename().string()}).string();
#endif
    status_ = MPI_File_open(MPI_COMM_SELF, name.c_str(), MPI_MODE_WRONLY, MPI_INFO_NULL, &file_);
  }
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile() {
    if (file_ != MPI_FILE_NULL) MPI_File_close(&file_);
    if (folder_ >= 0) ::close(folder_);
  }

  void write(std::int64_t offset, const void* bytes, std::int64_t count) {
    require(status_, "MPI_File_open");
    MPI_Status status;
    require(MPI_File_write_at(file_, offset, bytes, static_cast<int>(count), MPI_BYTE, &status), "MPI_File_write_at");
    int done = 0;
    MPI_Get_count(&status, MPI_BYTE, &done);
    if (done != count) fail("only $0 of $1 bytes could be written", {done, count});
  }
  void close() { require(status_ == MPI_SUCCESS ? MPI_File_close(&file_) : status_, "closing the file"); }

 private:
  MPI_File file_ = MPI_FILE_NULL;
  int folder_ = -1, status_;
};

inline void read_at(std::ifstream& file, std::int64_t offset, void* bytes, std::int64_t count) {
  if (!file.seekg(offset).read(static_cast<char*>(bytes), count)) fail("its elements cannot be read");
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
      SharedFile file(temporary);
      const Region buffer = slab.block_buffer();
      const std::int64_t size = buffer.element_size, first = slab.rows().begin * slab.row_size();
      slab.for_each_block(group.rank, [&](Rows block) {
        copy_region(slab.block(block), rows_of(buffer, {0, block.count()}));
        file.write(std::ssize(preamble) + (first + block.begin) * size, address_of(buffer), block.count() * size);
      });
      file.close();
    });
  } catch (const Error& error) {
    fail("cannot save $0: $1", {path.string(), error.what()});
  }
  group.together([&] { replacement ? replacement->commit() : void(); });
}

inline void read_in_c_order(std::ifstream& file, const npy::Header& header, const Slab& slab) {
  const Region buffer = slab.block_buffer();
  const std::int64_t items = buffer.element_size / header.in_memory.size, size = items * header.in_file.size;
  std::vector<char> foreign(header.is_native() ? 0 : buffer.size() * size);
  slab.for_each_block(slab.group->rank, [&](Rows block) {
    read_at(file, header.data_offset + (slab.rows().begin * slab.row_size() + block.begin) * size,
            foreign.empty() ? address_of(buffer) : foreign.data(), block.count() * size);
    if (!foreign.empty()) header.decode(foreign.data(), {block.count() * items}, address_of(buffer));
    copy_region(rows_of(buffer, {0, block.count()}), slab.block(block));
  });
}

/// The slowest axis is the file's fastest, so some rows are a short run in each of its columns.
inline void read_in_fortran_order(std::ifstream& file, const npy::Header& header, const Slab& slab) {
  const Rows own = slab.rows();
  const std::int64_t size = header.in_file.size, batch = most(1, slab.block_size() / slab.row_size());
  const std::int64_t columns = npy::Header::item_count(header.shape) / slab.row_count();
  for (std::int64_t first = own.begin; first < own.end; first += batch) {
    const Rows rows = own.intersection({first, first + batch});
    const std::int64_t run = rows.count() * size;
    std::vector<char> items(columns * run);
    for (std::int64_t column = 0; column < columns; ++column)
      read_at(file, header.data_offset + (column * slab.row_count() + first) * size, &items[column * run], run);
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
  std::ifstream file;
  group->begin([&] {
    header = npy::open<T>(path, Dim, file);
    slab = Slab::allocate(group, header->extents, Dim, sizeof(T), device ? *device : device_of_rank());
    return Text("load $0 ($1)", {path.string(), describe_shape(slab.extents, Dim)});
  });
  try {
    group->together([&] {
      if (slab.region.size() != 0)
        (header->is_fortran_order ? read_in_fortran_order : read_in_c_order)(file, *header, slab);
    });
  } catch (const Error& error) {
    fail("cannot load $0: $1", {path.string(), error.what()});
  }
  return DistributedStream<T, Dim>(std::move(slab));
}

}  // namespace streamlib
