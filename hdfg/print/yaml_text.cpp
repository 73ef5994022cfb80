#include "hdfg/print/yaml_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "hdfg/names.h"

namespace hdfg::print {
namespace {

/// Control characters, and those that some readers take as a line end or a byte order mark.
bool needs_escape(char32_t character) {
  return character < U' ' || (character >= 0x7F && character <= 0xA0) || character == 0x2028 ||
         character == 0x2029 || character == 0xFEFF;
}

bool can_be_bare(std::string_view text) {
  constexpr std::array<std::string_view, 7> kKeywords = {"null", "true", "false", "yes", "no", "on", "off"};
  size_t offset = 0;
  if (text.empty() || !starts_identifier(next_character(text, offset))) return false;
  while (offset < text.size()) {
    if (needs_escape(next_character(text, offset))) return false;
  }
  return text.find(": ") == std::string_view::npos && text.find(" #") == std::string_view::npos &&
         !text.ends_with(':') && !text.ends_with(' ') &&
         std::ranges::find(kKeywords, lower_case(text)) == kKeywords.end();
}

/// The text with its special characters escaped as between double quotes.
std::string escaped(std::string_view text) {
  std::string result;
  for (size_t offset = 0; offset < text.size();) {
    const size_t start = offset;
    const char32_t character = next_character(text, offset);
    if (character == U'"' || character == U'\\') result += '\\';
    if (needs_escape(character)) {
      result += character == U'\n' ? "\\n" : fmt::format("\\u{:04x}", static_cast<uint32_t>(character));
    } else {
      result += text.substr(start, offset - start);
    }
  }
  return result;
}

}  // namespace

std::string yaml_scalar(std::string_view text) {
  return can_be_bare(text) ? std::string(text) : '"' + escaped(text) + '"';
}

void YamlList::line(std::string_view lead, std::string_view text) {
  lines_.append(indent_, ' ').append(lead).append(text) += '\n';
}

void YamlList::item(std::string_view text) { line("- ", yaml_scalar(text)); }

void YamlList::item(std::string_view key, std::string_view value) {
  constexpr size_t kLongestImplicitKey = 1000;
  const std::string name = yaml_scalar(key);
  if (name.size() <= kLongestImplicitKey) return line("- ", name + ": " + yaml_scalar(value));
  line("- ? ", name);
  line("  : ", yaml_scalar(value));
}

void YamlList::comment(const std::string& text) { line("# ", escaped(text)); }

void YamlList::field(std::string_view key, std::string_view value) {
  const bool is_count = value.find_first_not_of("0123456789") == std::string_view::npos;
  line("  ", fmt::format("{}: {}", key, is_count ? std::string(value) : yaml_scalar(value)));
}

void YamlList::field(std::string_view key, const YamlList& list) { lines_ += list.under(key); }

void YamlList::item(std::string_view key, const YamlList& list) {
  line("- ", fmt::format("{}:", key));
  lines_ += list.lines_;
}

std::string YamlList::under(std::string_view key) const {
  return fmt::format("{:{}}{}:{}\n{}", "", indent_ - 2, key, is_empty() ? " []" : "", lines_);
}

}  // namespace hdfg::print
