#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <streamlib/core/error.hpp>

namespace streamlib::detail::npy {

/// A new file that takes the place of `path` only once it is whole, and is removed otherwise.
class Replacement {
 public:
  explicit Replacement(const std::filesystem::path& path) : path_(path) {
    std::error_code error;
    target_ = std::filesystem::weakly_canonical(path, error);  // through a link, not over it
    if (error) refuse(error.message());
    old_ = std::filesystem::status(target_, error);
    if (exists(old_) && !is_regular_file(old_)) refuse("it is not a regular file");
    using enum std::filesystem::perms;
    if (exists(old_) && (old_.permissions() & (owner_write | group_write | others_write)) == none)
      refuse("it is read-only");  // a rename would not mind
    std::random_device random;
    temporary_ = target_.parent_path() / Text(".npy-$0-$1.part", {random(), random()}).string();
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    std::error_code ignored;
    std::filesystem::remove(temporary_, ignored);
  }

  const std::filesystem::path& temporary() const { return temporary_; }

  /// Opens the new file, which is as private as the old one before anything is written to it.
  std::ofstream create() const {
    std::ofstream file(temporary_, std::ios::binary);
    std::error_code ignored;  // some disks have no permissions
    if (file && exists(old_)) std::filesystem::permissions(temporary_, old_.permissions(), ignored);
    return file;
  }

  void commit() const {
    std::error_code error;
    std::filesystem::rename(temporary_, target_, error);
    if (error) refuse(error.message());
  }

  [[noreturn]] void refuse(const std::string& cause) const { fail("cannot save $0: $1", {path_.string(), cause}); }

 private:
  std::filesystem::path path_, target_, temporary_;
  std::filesystem::file_status old_;
};

}  // namespace streamlib::detail::npy
