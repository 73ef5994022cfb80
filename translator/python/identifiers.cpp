#include "translator/python/identifiers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "hdfg/names.h"
#include "translator/config/rule_names.h"
#include "translator/python/code.h"

namespace hdfg::python {
namespace {

/// With the letters that linters take for digits.
constexpr std::string_view kBuiltins =
    " I O l _ abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod "
    "compile complex copyright credits delattr dict dir divmod enumerate eval exec exit filter float format "
    "frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter len license "
    "list "
    "locals map max memoryview min next object oct open ord pow print property quit range repr reversed "
    "round "
    "set setattr slice sorted staticmethod str sum super tuple type vars zip Ellipsis Exception IndexError "
    "KeyError NotImplemented OverflowError RuntimeError TypeError ValueError Warning ";

bool is_among(std::string_view words, std::string_view word) {
  return words.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

bool is_ascii_digit(char32_t character) { return character >= U'0' && character <= U'9'; }

/// Python reads identifiers in normal form NFKC, where two names may become one. These letters of Latin,
/// Greek, Cyrillic, Hebrew, Arabic, kana, Han and Hangul are their own normal form.
bool is_stable_letter(char32_t character) {
  constexpr auto kRanges = std::to_array<std::pair<char32_t, char32_t>>(
      {{U'A', U'Z'},     {U'_', U'_'},     {U'a', U'z'},     {0xC0, 0xD6},     {0xD8, 0xF6},
       {0xF8, 0x131},    {0x134, 0x13E},   {0x141, 0x148},   {0x14A, 0x17E},   {0x391, 0x3A1},
       {0x3A3, 0x3CE},   {0x400, 0x481},   {0x5D0, 0x5EA},   {0x621, 0x63A},   {0x641, 0x64A},
       {0x3041, 0x3096}, {0x30A1, 0x30FA}, {0x30FC, 0x30FC}, {0x4E00, 0x9FA5}, {0xAC00, 0xD7A3}});
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return character >= range.first && character <= range.second; });
}

std::string spelt_safely(std::string_view name) {
  std::string text;
  for (size_t offset = 0; offset < name.size();) {
    const size_t start = offset;
    const char32_t character = next_character(name, offset);
    if (is_stable_letter(character) || is_ascii_digit(character)) {
      text += name.substr(start, offset - start);
    } else if (character >= 0x80) {
      text += fmt::format("u{:04x}", static_cast<uint32_t>(character));
    } else if (!text.empty() && !text.ends_with('_')) {
      text += '_';
    }
  }
  while (text.starts_with("__")) text.erase(0, 1);  // A class would mangle it.
  if (text.empty() || text == "_") return "unnamed";
  return is_ascii_digit(static_cast<unsigned char>(text[0])) ? "_" + text : text;
}

bool is_word_byte(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return byte >= 0x80 || is_stable_letter(byte) || is_ascii_digit(byte);
}

std::string free_name(std::string_view name, const Identifiers& taken, std::string_view also_taken) {
  std::string stem = spelt_safely(name);
  const auto is_taken = [&](const std::string& text) {
    return is_python_keyword(text) || is_among(also_taken, text) || taken.contains(text);
  };
  if (!is_taken(stem)) return stem;
  if (!stem.ends_with('_')) stem += '_';
  std::string candidate = stem;
  for (int count = 2; is_taken(candidate); ++count) candidate = stem + std::to_string(count);
  return candidate;
}

}  // namespace

std::string attribute_name(std::string_view name, const Identifiers& taken) {
  return free_name(name, taken, "");
}

std::string variable_name(std::string_view name, const Identifiers& taken) {
  return free_name(name, taken, kBuiltins);
}

std::string camel_case(std::string_view name) {
  std::string text;
  bool starts_word = true;
  for (const char letter : spelt_safely(name)) {
    const bool is_lower = letter >= 'a' && letter <= 'z';
    if (letter != '_') text += starts_word && is_lower ? static_cast<char>(letter - 'a' + 'A') : letter;
    starts_word = letter == '_';
  }
  return text;
}

void collect_variables(std::string_view source, Identifiers& names) {
  for (size_t start = 0; start < source.size();) {
    size_t end = skip_text(source, start);
    if (end == start) {
      while (end < source.size() && is_word_byte(source[end])) ++end;
      const std::string_view rest = source.substr(end);
      const bool is_attribute = start > 0 && source[start - 1] == '.';
      const bool is_keyword = rest.starts_with('=') && !rest.starts_with("==");
      const bool is_number = is_ascii_digit(static_cast<unsigned char>(source[start]));
      if (end > start && !is_attribute && !is_keyword && !is_number) {
        names.emplace(source.substr(start, end - start));
      }
    }
    start = std::max(end, start + 1);
  }
}

Identifiers variables_in(std::string_view source) {
  Identifiers names;
  collect_variables(source, names);
  return names;
}

}  // namespace hdfg::python
