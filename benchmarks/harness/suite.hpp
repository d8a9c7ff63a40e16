// A suite is a list of rows. A row is streamlib beside its peers, on one problem, in one run.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace bench {

using Action = std::function<void()>;

/// The best time of one call of `action`, which should have run once already. A batch of calls ends with `wait`.
double seconds(const Action& action, const Action& wait = [] {});

/// The time of this one call, for what can happen only once.
double seconds_once(const Action& action);

/// What a row's body reports to. Nothing counts unless the body made a check, and all its checks held.
class Row {
 public:
  /// Ends the row as failed unless `holds`.
  void check(bool holds, const std::string& claim);

  /// Streamlib's cost, in seconds unless `unit` says otherwise.
  void ours(double cost, std::string unit = "s");

  /// A peer's cost for the same work. `target` is the least that its cost over ours should be, or 0 for none.
  void peer(std::string name, double cost, double target);

  /// Also shows our speed, in billions of `things` a second.
  void rate(double count, std::string things);

  void note(const std::string& text);

 private:
  friend class Suite;

  struct Peer {
    std::string name;
    double cost;
    double target;
  };

  int checks_ = 0;
  double cost_ = 0;
  double count_ = 0;
  std::string unit_, things_, notes_;
  std::vector<Peer> peers_;
};

class Suite {
 public:
  /// Reads the command line, and exits after `--help` or a bad flag.
  Suite(int argc, char** argv, std::string device);

  /// `full`, unless `--small` asked for a trial run.
  template <class Size>
  [[nodiscard]] Size size(Size full, Size small) const {
    return small_ ? small : full;
  }

  /// Runs and prints a row, if the filter selects it.
  void row(const std::string& name, const std::function<void(Row&)>& body);

  /// Prints the ratios, worst first. Returns the exit status: 1 if a row failed. A missed target is only marked.
  [[nodiscard]] int finish();

 private:
  struct Ratio {
    std::string row, unit;
    double ours;
    Row::Peer peer;

    [[nodiscard]] double value() const { return peer.cost / ours; }
    [[nodiscard]] double over_target() const { return value() / (peer.target > 0 ? peer.target : 1); }
  };

  void record(const std::string& name, const Row& row, double elapsed);

  std::string device_, filter_, table_;
  bool small_ = false, list_ = false;
  std::vector<Ratio> ratios_;
  std::vector<std::string> failures_;
};

}  // namespace bench
