#include "translator/estimate/text_table.h"

#include <fmt/format.h>

#include <algorithm>

namespace hdfg::report {
namespace {

std::string without_controls(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    safe += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return safe;
}

size_t characters_in(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

}  // namespace

std::string text_table(std::vector<std::vector<std::string>> rows, std::string_view alignments) {
  std::vector<size_t> widths(alignments.size());
  for (std::vector<std::string>& row : rows) {
    for (size_t n = 0; n < row.size(); ++n) {
      row[n] = without_controls(row[n]);
      widths[n] = std::max(widths[n], characters_in(row[n]));
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (size_t n = 0; n < row.size(); ++n) {
      const std::string padding(widths[n] - characters_in(row[n]), ' ');
      text += "  " + (alignments[n] == '<' ? row[n] + padding : padding + row[n]);
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

std::string duration_text(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.3f} us", seconds * 1e6);
}

std::string count_text(double count) {
  std::string digits = fmt::format("{:.0f}", count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

}  // namespace hdfg::report
