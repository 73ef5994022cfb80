#include "hdfg/io/yaml_scalar.h"

#include <algorithm>
#include <charconv>

#include "hdfg/names.h"

namespace hdfg {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

bool is_blank(char32_t character) {
  return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

size_t end_of_line(std::string_view text, size_t offset) {
  return std::min(text.find('\n', offset), text.size());
}

/// Steps over a backslash escape, and says whether it stands for white space or for nothing.
bool skip_escape(std::string_view text, size_t& offset) {
  const char letter = text[offset + 1];
  const size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  const std::string_view hex = text.substr(offset + 2, digits);
  offset += 2 + digits;
  if (digits == 0) return is_blank(letter) || letter == 't' || letter == 'r' || letter == 'n';
  uint32_t character = 0;
  std::from_chars(hex.data(), hex.data() + hex.size(), character, 16);
  return is_blank(character);
}

/// Steps over the spelling of the next character that is not white space, and gives its start.
size_t next_visible(std::string_view text, size_t& offset, char quote) {
  while (offset < text.size()) {
    const size_t start = offset;
    if (quote == '"' && text[offset] == '\\') {
      if (!skip_escape(text, offset)) return start;
    } else if (quote == '\'' && text[offset] == '\'') {
      offset += 2;
      return start;
    } else if (!is_blank(next_character(text, offset))) {
      return start;
    }
  }
  return text.size();
}

/// Folding changes only white space, so the other characters of the value and of the source pair up in order.
void align(LocatedText& located, size_t& offset, char quote, SourceCursor& cursor) {
  int line = located.at.line;
  int column = located.at.column;
  for (size_t next = 0; next < located.text.size(); ++column) {
    const size_t start = next;
    if (is_blank(next_character(located.text, next))) continue;
    const Location found = cursor.locate(next_visible(cursor.text(), offset, quote));
    if (found.line == line && found.column == column) continue;
    line = found.line;
    column = found.column;
    located.runs.push_back({start, line, column});
  }
}

}  // namespace

size_t skip_properties(std::string_view text, size_t offset) {
  while (offset < text.size() && (text[offset] == '&' || text[offset] == '!')) {
    offset = text.find_first_not_of(kBlanks, text.find_first_of(" \t\r\n,]}", offset));
    while (offset < text.size() && text[offset] == '#') {
      offset = text.find_first_not_of(kBlanks, end_of_line(text, offset));
    }
  }
  return std::min(offset, text.size());
}

size_t closing_quote(std::string_view text, size_t opening) {
  const char quote = text[opening];
  for (size_t offset = opening + 1; offset < text.size(); ++offset) {
    const bool escapes = quote == '"' ? text[offset] == '\\' : text.substr(offset, 2) == "''";
    if (escapes) {
      ++offset;
    } else if (text[offset] == quote) {
      return offset;
    }
  }
  return std::string_view::npos;
}

LocatedText locate_scalar(const std::string& value, size_t& offset, SourceCursor& cursor) {
  const std::string_view text = cursor.text();
  const char style = offset < text.size() ? text[offset] : ' ';
  const bool is_quoted = style == '"' || style == '\'';
  const size_t closing = is_quoted ? closing_quote(text, offset) : 0;
  if (closing == std::string_view::npos) throw Error(cursor.locate(offset), "this quote is never closed");
  if (is_quoted) ++offset;
  if ((style == '|' || style == '>') && value.find_first_not_of(kBlanks) != std::string::npos) {
    offset = std::min(text.find_first_not_of(kBlanks, end_of_line(text, offset)), text.size());
  }
  LocatedText located{value, cursor.locate(offset)};
  if (!is_quoted && value.find('\n') == std::string::npos && text.substr(offset).starts_with(value)) {
    offset += value.size();
    return located;
  }
  align(located, offset, style, cursor);
  if (is_quoted) offset = closing + 1;
  return located;
}

}  // namespace hdfg
