#include "hdfg/io/csv_number.h"

#include <array>
#include <charconv>
#include <string>

#include "hdfg/names.h"

namespace hdfg {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kMinusSign = "\u2212";

size_t count_digits(std::string_view text) { return std::min(text.find_first_not_of(kDigits), text.size()); }

/// The length of the mark that `text` starts with, if exactly three digits follow it; else 0.
size_t group_mark(std::string_view text, char decimal_mark) {
  const std::array<std::string_view, 6> marks = {
      decimal_mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
  for (const std::string_view mark : marks) {
    if (text.starts_with(mark) && count_digits(text.substr(mark.size())) == 3) return mark.size();
  }
  return 0;
}

/// The cell as `from_chars` reads it; empty if it holds the wrong mark.
std::string plain_spelling(std::string_view cell, char decimal_mark) {
  std::string plain;
  if (cell.starts_with('-') || cell.starts_with(kMinusSign)) plain = "-";
  if (!plain.empty() || cell.starts_with('+'))
    cell.remove_prefix(cell.starts_with(kMinusSign) ? kMinusSign.size() : 1);
  if (cell.starts_with('-')) return {};
  const size_t leading = count_digits(cell);
  if (leading >= 1 && leading <= 3 && cell[0] != '0') {
    plain += cell.substr(0, leading);
    cell.remove_prefix(leading);
    while (const size_t mark = group_mark(cell, decimal_mark)) {
      plain += cell.substr(mark, 3);
      cell.remove_prefix(mark + 3);
    }
  }
  for (const char character : cell) {
    if (character != decimal_mark && (character == '.' || character == ',')) return {};
    plain += character == decimal_mark ? '.' : character;
  }
  return plain;
}

template <class T>
std::optional<T> parse_whole(const std::string& text) {
  T value{};
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size() ? std::optional(value)
                                                                             : std::nullopt;
}

}  // namespace

std::optional<Scalar> parse_csv_number(std::string_view cell, char decimal_mark) {
  const std::string plain = plain_spelling(cell, decimal_mark);
  if (const auto value = parse_whole<int64_t>(plain); value && plain != "-0") return integer_scalar(*value);
  if (const auto value = parse_whole<uint64_t>(plain))
    return Scalar{DType::U64, static_cast<int64_t>(*value)};
  if (const auto value = parse_whole<double>(plain)) return real_scalar(*value);
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return integer_scalar(word == "true" ? 1 : 0, DType::Bool);
  return std::nullopt;
}

}  // namespace hdfg
