#include "hdfg/syntax/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "hdfg/names.h"

namespace hdfg {
namespace {

using Sort = Token::Sort;

// Longest first.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {"...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+=", "-=", "*=", "+", "-", "*", "/",
     "%",   "&",  "|",  "^",  "~",  "<",  ">",  "=",  "(",  ")",  "[",  "]",  ",", ":", "."});

/// What other languages write, and what to write here.
constexpr auto kForeignSymbols = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"/=", "write 'y = y / x'"},
    {"!", "write 'not'"},
    {"?", "write 'a if condition else b'"},
    {"@", "write a matrix product as 'sum[k](a[i, k] * b[k, j])'"},
    {";", "give each statement its own list item"},
});

bool is_digit(char c) { return c >= '0' && c <= '9'; }

class Lexer {
 public:
  explicit Lexer(const LocatedText& source) : source_(source), text_(source.text), place_(source.at) {}

  std::vector<Token> run() {
    std::vector<Token> tokens;
    while (true) {
      const size_t end_of_last = offset_;
      offset_ = std::min(text_.find_first_not_of(" \t\r\n", offset_), text_.size());
      if (offset_ == text_.size()) {
        tokens.push_back({Sort::End, {}, place(end_of_last)});
        return tokens;
      }
      Token token = next(place(offset_));
      token.starts_line = !tokens.empty() && token.at.line != tokens.back().at.line;
      tokens.push_back(std::move(token));
    }
  }

 private:
  /// As LocatedText::place, but counting on from the last answer, so that a long line takes linear time.
  Location place(size_t offset) {
    for (; next_run_ < source_.runs.size() && source_.runs[next_run_].offset <= offset; ++next_run_) {
      const LocatedText::Run& run = source_.runs[next_run_];
      place_.line = run.line;
      place_.column = run.column;
      counted_ = run.offset;
    }
    for (; counted_ < offset; ++place_.column) next_character(text_, counted_);
    return place_;
  }

  [[nodiscard]] char peek(size_t ahead = 0) const {
    return offset_ + ahead < text_.size() ? text_[offset_ + ahead] : '\0';
  }

  Token next(const Location& at) {
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number(at);
    if (peek() == '`' || peek() == '"' || peek() == '\'') return quoted(at);
    size_t end = offset_;
    if (starts_identifier(next_character(text_, end))) {
      const std::string_view name = take_word();
      return {is_reserved_word(name) ? Sort::Symbol : Sort::Name, std::string(name), at};
    }
    const std::string_view rest = text_.substr(offset_);
    if (rest.starts_with("\u00a0"))
      throw Error(at, "this is a no-break space (U+00A0); retype it as a plain one");
    for (const auto& [foreign, advice] : kForeignSymbols) {
      if (rest.starts_with(foreign) && !rest.starts_with("!=")) {
        throw Error(at, "'{}' is not an operator here; {}", foreign, advice);
      }
    }
    for (const std::string_view symbol : kSymbols) {
      if (!rest.starts_with(symbol)) continue;
      offset_ += symbol.size();
      return {Sort::Symbol, std::string(symbol), at};
    }
    size_t start = offset_;
    throw Error(at, "unexpected character '{}' (U+{:04X}); a name that holds it goes in backquotes",
                rest.substr(0, end - offset_), static_cast<uint32_t>(next_character(text_, start)));
  }

  std::string_view take_word() {
    const size_t start = offset_;
    for (size_t end = offset_; end < text_.size() && continues_identifier(next_character(text_, end));)
      offset_ = end;
    return text_.substr(start, offset_ - start);
  }

  /// A quote character that is doubled stands for itself.
  Token quoted(const Location& at) {
    const char quote = text_[offset_++];
    std::string content;
    for (; peek() != quote || peek(1) == quote; offset_ += peek() == quote ? 2 : 1) {
      if (offset_ == text_.size()) throw Error(at, "this {} is never closed", quote);
      content += peek();
    }
    ++offset_;
    if (quote == '`' && content.empty()) throw Error(at, "a name cannot be empty");
    return {quote == '`' ? Sort::Name : Sort::String, std::move(content), at};
  }

  Token number(const Location& at) {
    const size_t start = offset_;
    const bool is_hex = peek() == '0' && (peek(1) == 'x' || peek(1) == 'X');
    take_word();
    if (!is_hex && peek() == '.' && peek(1) != '.') {
      ++offset_;
      take_word();
    }
    const char last = text_[offset_ - 1];
    if (!is_hex && (last == 'e' || last == 'E') && (peek() == '+' || peek() == '-')) {
      ++offset_;
      take_word();
    }
    std::string written(text_.substr(start, offset_ - start));
    std::string digits = written;
    std::erase(digits, '_');
    const Scalar value = is_hex || std::ranges::all_of(digits, is_digit)
                             ? integer(digits.substr(is_hex ? 2 : 0), is_hex ? 16 : 10, written, at)
                             : real(digits, written, at);
    return {Sort::Number, std::move(written), at, value};
  }

  static Scalar integer(const std::string& digits, int base, const std::string& written, const Location& at) {
    uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    const std::from_chars_result result = std::from_chars(digits.data(), end, value, base);
    if (result.ec == std::errc::result_out_of_range) throw Error(at, "{} does not fit in 64 bits", written);
    if (result.ec != std::errc() || result.ptr != end) throw Error(at, "'{}' is not a number", written);
    const auto bits = static_cast<int64_t>(value);
    return {bits < 0 ? DType::U64 : DType::I64, bits};
  }

  static Scalar real(const std::string& digits, const std::string& written, const Location& at) {
    const bool is_imaginary = digits.back() == 'j' || digits.back() == 'J';
    char* stop = nullptr;
    const double value = std::strtod(digits.c_str(), &stop);
    if (stop != digits.data() + digits.size() - (is_imaginary ? 1 : 0)) {
      throw Error(at, "'{}' is not a number; a product needs its '*'", written);
    }
    if (std::isinf(value)) throw Error(at, "{} does not fit in f64; infinity is written 'inf'", written);
    return is_imaginary ? complex_scalar(0, value) : real_scalar(value);
  }

  const LocatedText& source_;
  std::string_view text_;
  size_t offset_ = 0;
  Location place_;
  size_t counted_ = 0;
  size_t next_run_ = 0;
};

}  // namespace

std::vector<Token> tokenize(const LocatedText& source) { return Lexer(source).run(); }

}  // namespace hdfg
