#pragma once

// MPI 3 dropped the C++ bindings, and Open MPI's do not compile without warnings.
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include <streamlib/core/box.hpp>
#include <streamlib/core/function_ref.hpp>

namespace streamlib::detail::mpi {

inline void require(int status, const char* function) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING]{};
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail("$0 failed: $1", {function, text});
}

inline bool is_running() {
  int has_begun = 0, has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  return has_begun != 0 && has_ended == 0;
}

/// This process's number among all of the job's on its node, whatever communicators they are in. MPI tells that only if
/// they all ask together, but launchers know it. Failing those, ranks usually fill one node after another.
inline int rank_in_node() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
                           "PALS_LOCAL_RANKID", "SLURM_LOCALID"})
    if (const char* number = std::getenv(name)) return std::abs(std::atoi(number));
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

/// A rank's first error. The rank goes on passing messages, so that none waits for it, until all agree to throw.
struct Failure {
  std::string message;

  /// Does nothing after an error.
  void attempt(FunctionRef<void()> action) {
    try {
      if (message.empty()) action();
    } catch (const std::exception& error) {
      message = std::string(": ") + error.what();
    }
  }
};

/// The ranks of a communicator. It talks over a duplicate, so its messages never meet the caller's.
class Group {
 public:
  int rank = 0;
  int size = 1;
  std::int64_t streams_made = 0;

  /// The communicator's one Group, which it keeps as an attribute.
  STREAMLIB_COLD static std::shared_ptr<Group> of(MPI_Comm communicator) {
    using Kept = std::shared_ptr<Group>;
    if (!is_running()) fail("a DistributedStream needs MPI. Make it after MPI_Init and before MPI_Finalize");
    if (communicator == MPI_COMM_NULL) fail("a DistributedStream cannot use MPI_COMM_NULL");
    static const int key = [] {
      const auto drop = [](MPI_Comm, int, void* kept, void*) -> int {
        return delete static_cast<Kept*>(kept), MPI_SUCCESS;
      };
      int made = 0;
      require(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, drop, &made, nullptr), "MPI_Comm_create_keyval");
      return made;
    }();
    Kept* kept = nullptr;
    int is_known = 0;
    require(MPI_Comm_get_attr(communicator, key, static_cast<void*>(&kept), &is_known), "MPI_Comm_get_attr");
    if (is_known != 0) return *kept;
    kept = new Kept(std::make_shared<Group>(communicator));
    require(MPI_Comm_set_attr(communicator, key, kept), "MPI_Comm_set_attr");
    return *kept;
  }

  explicit Group(MPI_Comm communicator) {
    int joins_two_groups = 0;
    require(MPI_Comm_test_inter(communicator, &joins_two_groups), "MPI_Comm_test_inter");
    if (joins_two_groups != 0) fail("a DistributedStream cannot use an intercommunicator");
    require(MPI_Comm_dup(communicator, &communicator_), "MPI_Comm_dup");
    MPI_Comm_rank(communicator_, &rank);
    MPI_Comm_size(communicator_, &size);
  }
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group() {
    if (is_running()) MPI_Comm_free(&communicator_);
  }

  MPI_Comm communicator() const { return communicator_; }

  /// Throws on every rank if one has failed, or if their intents differ. Every operation begins with this.
  STREAMLIB_OUTLINED void agree(const Failure& failure, const std::string& intent = {}) const {
    if (!is_running()) fail("a DistributedStream cannot be used after MPI_Finalize");
    std::uint64_t hash = 0;
    for (const unsigned char c : intent) hash = (hash + c + 1) * 0x9e3779b97f4a7c15, hash ^= hash >> 29;
    const auto signed_hash = static_cast<std::int64_t>(hash >> 1);
    std::int64_t lowest[]{failure.message.empty() ? size : rank, signed_hash, -signed_hash};
    keep_lowest(lowest, 3);
    if (lowest[0] < size) fail("rank $0$1", {lowest[0], text_of(static_cast<int>(lowest[0]), failure.message)});
    if (lowest[1] == -lowest[2]) return;

    const std::string first = text_of(0, intent);
    std::int64_t other = intent == first ? size : rank;
    keep_lowest(&other, 1);
    fail("the ranks disagree: rank 0 wants to $0, but rank $1 wants to $2",
         {first, other, text_of(static_cast<int>(other), intent)});
  }

  /// Runs an action that involves no other rank. If it throws on one, all throw.
  void together(FunctionRef<void()> action) const {
    Failure failure;
    failure.attempt(action);
    agree(failure);
  }

  /// The same, for an action that says what this rank is about to do.
  void begin(FunctionRef<Text()> action) const {
    Failure failure;
    std::string intent;
    failure.attempt([&] { intent = action().string(); });
    agree(failure, intent);
  }

  void broadcast(int root, void* bytes, std::size_t count) const {
    require(MPI_Bcast(bytes, static_cast<int>(count), MPI_BYTE, root, communicator_), "MPI_Bcast");
  }

  /// The text that `root` gives.
  std::string text_of(int root, std::string text) const {
    std::size_t length = text.size();
    broadcast(root, &length, sizeof length);
    text.resize(length);
    broadcast(root, text.data(), length);
    return text;
  }

  /// Puts `count` bytes of every rank into `all`, in the order of the ranks.
  void collect(const void* own, std::size_t count, void* all) const {
    const int bytes = static_cast<int>(count);
    require(MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, communicator_), "MPI_Allgather");
  }

 private:
  void keep_lowest(std::int64_t* values, int count) const {
    require(MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, communicator_), "MPI_Allreduce");
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
};

/// Messages under way. Those between two ranks pair up in the order in which they were posted.
class Messages {
 public:
  explicit Messages(const Group& group) : communicator_(group.communicator()) {}

  void post(bool is_send, int peer, void* bytes, std::int64_t count) {
    constexpr std::int64_t longest = 1 << 30;  // MPI counts in an int.
    for (std::int64_t done = 0; done < count; done += longest) {
      void* part = static_cast<std::byte*>(bytes) + done;
      const int length = static_cast<int>(least(longest, count - done));
      MPI_Request* request = &requests_.emplace_back();
      if (is_send)
        require(MPI_Isend(part, length, MPI_BYTE, peer, 0, communicator_, request), "MPI_Isend");
      else
        require(MPI_Irecv(part, length, MPI_BYTE, peer, 0, communicator_, request), "MPI_Irecv");
    }
  }

  void wait() {
    require(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
    requests_.clear();
  }

 private:
  MPI_Comm communicator_;
  std::vector<MPI_Request> requests_;
};

}  // namespace streamlib::detail::mpi
