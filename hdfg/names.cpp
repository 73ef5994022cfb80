#include "hdfg/names.h"

#include <algorithm>
#include <array>
#include <bit>
#include <clocale>
#include <cwchar>
#include <cwctype>

namespace hdfg {
namespace {

/// The C library's Unicode tables, whatever the user's locale is.
locale_t unicode() {
  static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return locale;
}

bool is_combining(char32_t character) {
  return iswctype_l(character, wctype_l("combining", unicode()), unicode()) != 0;
}

bool is_digit(char32_t character) { return character >= U'0' && character <= U'9'; }

bool is_identifier(std::string_view name) {
  size_t offset = 0;
  if (name.empty() || !starts_identifier(next_character(name, offset))) return false;
  while (offset < name.size()) {
    if (!continues_identifier(next_character(name, offset))) return false;
  }
  return true;
}

}  // namespace

char32_t next_character(std::string_view text, size_t& offset) {
  const auto lead = static_cast<unsigned char>(text[offset++]);
  const int length = std::countl_one(lead);
  char32_t character = lead & (0x7FU >> length);
  for (int n = 1; n < length && offset < text.size(); ++n) {
    character = character << 6 | (static_cast<unsigned char>(text[offset++]) & 0x3FU);
  }
  return character;
}

size_t display_width(char32_t character) {
  if (character < 0x80) return 1;
  const locale_t before = uselocale(unicode());
  const int width = wcwidth(static_cast<wchar_t>(character));
  uselocale(before);
  return width < 0 ? 1 : static_cast<size_t>(width);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool starts_identifier(char32_t character) {
  if (character >= 0x80) return iswalpha_l(character, unicode()) != 0 && !is_combining(character);
  return character == U'_' || ((character | 0x20U) >= U'a' && (character | 0x20U) <= U'z');
}

bool continues_identifier(char32_t character) {
  if (starts_identifier(character) || is_digit(character)) return true;
  return character >= 0x80 && (character == U'·' || is_combining(character));
}

bool is_reserved_word(std::string_view name) {
  constexpr std::array<std::string_view, 8> kWords = {"if",  "else", "and",  "or",
                                                      "not", "for",  "true", "false"};
  return std::ranges::find(kWords, name) != kWords.end();
}

std::string quote_name(std::string_view name) {
  if (is_identifier(name) && !is_reserved_word(name)) return std::string(name);
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

std::string join_scope(std::string_view scope, std::string_view name) {
  std::string flat(scope);
  if (!scope.empty() && !name.empty()) flat += '/';
  return flat.append(name);
}

std::string slashed_name(std::string_view name) {
  std::string flat;
  for (size_t start = 0; start <= name.size();) {
    const size_t end = std::min(name.find('.', start), name.size());
    const std::string_view part = name.substr(start, end - start);
    const bool is_count = !part.empty() && part.find_first_not_of("0123456789") == std::string_view::npos;
    if (start > 0 && !is_count) flat += '/';
    flat += part;
    start = end + 1;
  }
  return flat;
}

std::string NameSet::unique(const std::string& wanted, std::string_view separator) {
  if (reserve(wanted)) return wanted;
  const std::string stem = wanted + std::string(separator);
  size_t& count = counts_[stem];
  count = std::max<size_t>(count, 2);
  return counted(stem);
}

std::string NameSet::counted(const std::string& stem) {
  size_t& count = counts_[stem];
  while (true) {
    std::string name = stem + std::to_string(count++);
    if (reserve(name)) return name;
  }
}

}  // namespace hdfg
