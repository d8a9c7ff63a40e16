// The Python literals that the header of a .npy file is written in.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <streamlib/core/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace streamlib::detail::npy {

/// Enough of a file's text for a message, with nothing that a terminal would act on.
inline std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 200));
  std::replace_if(shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, ' ');
  return shown.erase(shown.find_last_not_of(' ') + 1);
}

struct Literal {
  enum class Kind { string, number, boolean, sequence, dictionary };

  Kind kind = Kind::sequence;
  std::string_view source{};     // as written
  std::int64_t number = 0;       // also a boolean's value
  std::vector<Literal> items{};  // a dictionary's keys and values alternate

  const Literal& as(Kind wanted) const {
    if (kind != wanted) fail("its header has a value of the wrong kind: $0", {excerpt(source)});
    return *this;
  }
  std::string_view text() const { return as(Kind::string).source.substr(1, source.size() - 2); }

  const Literal& operator[](std::string_view key) const {
    for (std::size_t i = 0; i + 1 < as(Kind::dictionary).items.size(); i += 2) {
      if (items[i].text() == key) return items[i + 1];
    }
    fail("its header has no '$0'", {key});
  }

  std::vector<std::int64_t> numbers() const {
    std::vector<std::int64_t> result;
    for (const Literal& item : as(Kind::sequence).items) result.push_back(item.as(Kind::number).number);
    return result;
  }
};

class LiteralParser {
 public:
  /// The result refers to `text`.
  static Literal parse(std::string_view text) {
    LiteralParser parser(text);
    Literal result = parser.value(0);
    parser.skip_space();
    if (!parser.rest_.empty()) parser.refuse();
    return result;
  }

 private:
  static constexpr int deepest = 32;

  explicit LiteralParser(std::string_view text) : rest_(text) {}

  [[noreturn]] void refuse() const { fail("its header is malformed at \"$0\"", {excerpt(rest_)}); }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool take(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Literal value(int depth) {
    if (depth > deepest) refuse();
    skip_space();
    const char* start = rest_.data();
    Literal result = take("{")       ? container(Literal::Kind::dictionary, "}", depth)
                     : take("[")     ? container(Literal::Kind::sequence, "]", depth)
                     : take("(")     ? container(Literal::Kind::sequence, ")", depth)
                     : take("'")     ? string('\'')
                     : take("\"")    ? string('"')
                     : take("True")  ? Literal{.kind = Literal::Kind::boolean, .number = 1}
                     : take("False") ? Literal{.kind = Literal::Kind::boolean}
                                     : number();
    result.source = {start, rest_.data()};
    return result;
  }

  Literal container(Literal::Kind kind, std::string_view close, int depth) {
    Literal result{.kind = kind};
    while (!take(close)) {
      result.items.push_back(value(depth + 1));
      if (kind == Literal::Kind::dictionary) {
        if (!take(":")) refuse();
        result.items.push_back(value(depth + 1));
      }
      if (!take(",") && !rest_.starts_with(close)) refuse();
    }
    return result;
  }

  Literal string(char quote) {
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) refuse();
    rest_.remove_prefix(end + 1);
    return {.kind = Literal::Kind::string};
  }

  /// Every number of a header is a size.
  Literal number() {
    Literal result{.kind = Literal::Kind::number};
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), result.number);
    if (error != std::errc{} || result.number < 0) refuse();
    rest_.remove_prefix(end - rest_.data());
    if (rest_.starts_with('L')) rest_.remove_prefix(1);  // as Python 2 wrote long integers
    return result;
  }

  std::string_view rest_;
};

}  // namespace streamlib::detail::npy
