#include "suite.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cxxopts.hpp>
#include <fstream>
#include <map>
#include <regex>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

void print_cost(double cost, const std::string& unit) {
  if (unit != "s" || cost >= 1)
    std::printf("%.4g %s", cost, unit.c_str());
  else if (cost >= 1e-3)
    std::printf("%.4g ms", cost * 1e3);
  else
    std::printf("%.4g us", cost * 1e6);
}

}  // namespace

void Row::check(bool holds, const std::string& claim) {
  if (!holds) throw std::runtime_error("not true: " + claim);
  ++checks_;
}

void Row::ours(double cost, std::string unit) {
  cost_ = cost;
  unit_ = std::move(unit);
}

void Row::peer(std::string name, double cost, double target) { peers_.push_back({std::move(name), cost, target}); }

void Row::rate(double count, std::string things) {
  count_ = count;
  things_ = std::move(things);
}

void Row::note(const std::string& text) { notes_ += "    " + text + '\n'; }

Suite::Suite(int argc, char** argv, std::string device) : device_(std::move(device)) {
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  cxxopts::Options options(argv[0], "Times streamlib beside its peers, on the device that STREAMLIB_DEVICE names.");
  auto add = options.add_options();
  add("filter", "Run the rows whose name has a match of this regular expression", cxxopts::value(filter_));
  add("list", "Name the rows and run none", cxxopts::value(list_));
  add("small", "Check every row at a small size; the times mean nothing", cxxopts::value(small_));
  add("table", "Append the ratios to this tab-separated file", cxxopts::value(table_));
  add("help", "Print this text");
  try {
    const auto flags = options.parse(argc, argv);
    if (flags.count("help") > 0) {
      std::puts(options.help().c_str());
      std::exit(0);
    }
    if (!flags.unmatched().empty()) throw std::runtime_error("unknown argument " + flags.unmatched().front());
    if (!table_.empty() && !std::ofstream(table_, std::ios::app)) throw std::runtime_error("cannot write " + table_);
    std::ignore = std::regex(filter_);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s (see --help)\n", argv[0], error.what());
    std::exit(2);
  }
  std::printf("Device: %s\n", device_.c_str());
}

void Suite::row(const std::string& name, const std::function<void(Row&)>& body) {
  if (!std::regex_search(name, std::regex(filter_))) return;
  if (list_) {
    std::puts(name.c_str());
    return;
  }
  Row row;
  try {
    const double elapsed = seconds_once([&] { body(row); });
    if (row.checks_ == 0) throw std::runtime_error("nothing checked the result");
    record(name, row, elapsed);
  } catch (const std::exception& error) {
    failures_.push_back(name);
    std::printf("%s: FAILED: %s\n", name.c_str(), error.what());
  }
  std::fputs(row.notes_.c_str(), stdout);
}

void Suite::record(const std::string& name, const Row& row, double elapsed) {
  std::printf("%s: ", name.c_str());
  print_cost(row.cost_, row.unit_);
  if (row.count_ > 0) std::printf(", %.4g G %s/s", row.count_ / row.cost_ / 1e9, row.things_.c_str());
  std::ofstream table(table_, std::ios::app);
  for (const Row::Peer& peer : row.peers_) {
    ratios_.push_back({name, row.unit_, row.cost_, peer});
    std::printf("; %s ", peer.name.c_str());
    print_cost(peer.cost, row.unit_);
    std::printf(" (%.2fx)", ratios_.back().value());
    table << device_ << '\t' << name << '\t' << row.cost_ << '\t' << row.unit_ << '\t' << peer.name << '\t' << peer.cost
          << '\t' << peer.target << '\n';
  }
  std::printf(" [%.1f s]\n", elapsed);
}

int Suite::finish() {
  std::ranges::stable_sort(ratios_, {}, &Ratio::over_target);
  std::map<std::string, std::pair<double, int>> logarithms;
  if (!ratios_.empty()) std::puts("\n    ratio  target  (a peer's cost over streamlib's, worst first)");
  for (const Ratio& ratio : ratios_) {
    auto& [sum, count] = logarithms[ratio.peer.name];
    sum += std::log(ratio.value());
    ++count;
    if (ratio.peer.target > 0)
      std::printf("%c %7.2f %7.2f  %s / %s\n", ratio.over_target() < 1 ? '!' : ' ', ratio.value(), ratio.peer.target,
                  ratio.row.c_str(), ratio.peer.name.c_str());
  }
  for (const auto& [peer, total] : logarithms)
    std::printf("Geometric mean of %d against %s: %.2f\n", total.second, peer.c_str(),
                std::exp(total.first / total.second));
  for (const std::string& name : failures_) std::printf("FAILED: %s\n", name.c_str());
  return failures_.empty() ? 0 : 1;
}

}  // namespace bench
