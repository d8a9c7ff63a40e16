#pragma once

#include <filesystem>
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
    std::random_device random;
    temporary_ = target_.parent_path() / Text(".npy-$0-$1.part", {random(), random()}).string();
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    std::error_code ignored;
    std::filesystem::remove(temporary_, ignored);
  }

  /// Where to write the new contents.
  const std::filesystem::path& temporary() const { return temporary_; }

  void commit() const {
    std::error_code error;
    if (exists(old_)) std::filesystem::permissions(temporary_, old_.permissions(), error);  // some disks have none
    std::filesystem::rename(temporary_, target_, error);
    if (error) refuse(error.message());
  }

  [[noreturn]] void refuse(const std::string& cause) const { fail("cannot save $0: $1", {path_.string(), cause}); }

 private:
  std::filesystem::path path_, target_, temporary_;
  std::filesystem::file_status old_;
};

}  // namespace streamlib::detail::npy
