#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

#include "memory.h"

namespace simulator {

/// The words and punctuation of PTX.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { next(); }

  std::string_view peek() const { return current_; }
  std::string_view next() {
    const std::string_view taken = current_;
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    while (rest_.starts_with("//")) {
      rest_.remove_prefix(
          std::min(rest_.find_first_not_of(" \t\r\n", rest_.find('\n')), rest_.size()));
    }
    size_t length = 0;
    while (length < rest_.size() && is_in_word(rest_[length])) ++length;
    current_ = rest_.substr(0, std::max<size_t>(length, 1));
    rest_.remove_prefix(current_.size());
    return taken;
  }
  bool take(std::string_view token) { return current_ == token && !next().empty(); }
  void expect(std::string_view token) {
    if (!take(token)) unknown("the syntax " + std::string(current_).append(rest_.substr(0, 80)));
  }
  void skip_past(std::string_view token) {
    while (next() != token) {
    }
  }

  bool is_at_number() const { return current_ == "-" || std::isdigit(current_[0]) != 0; }
  /// An integer, or the bits of a float.
  uint64_t number() {
    const bool is_negative = take("-");
    const std::string word(next());
    const bool is_float =
        word.size() > 2 && std::string_view("fFdD").find(word[1]) != std::string_view::npos;
    const uint64_t value =
        is_float ? std::stoull(word.substr(2), nullptr, 16) : std::stoull(word, nullptr, 0);
    return is_negative ? -value : value;
  }

 private:
  static bool is_in_word(char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '%' || c == '$';
  }

  std::string_view current_;
  std::string_view rest_;
};

}  // namespace simulator
