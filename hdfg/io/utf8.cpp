#include "hdfg/io/utf8.h"

#include <fmt/core.h>

#include <array>
#include <bit>

namespace hdfg {

size_t find_invalid_utf8(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t start = 0; start < text.size();) {
    const auto lead = static_cast<unsigned char>(text[start]);
    const auto length = static_cast<size_t>(std::countl_one(lead));
    if (length == 0) {
      ++start;
      continue;
    }
    if (length == 1 || length > 4 || start + length > text.size()) return start;
    char32_t character = lead & (0x7FU >> length);
    for (const char next : text.substr(start + 1, length - 1)) {
      if ((next & 0xC0) != 0x80) return start;
      character = character << 6 | (next & 0x3FU);
    }
    const bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
    if (character < kLeastOfLength[length] || character > 0x10FFFF || is_surrogate) return start;
    start += length;
  }
  return std::string_view::npos;
}

std::string escape_invalid_utf8(std::string_view bytes) {
  std::string text;
  for (size_t bad = 0; (bad = find_invalid_utf8(bytes)) != std::string_view::npos;
       bytes.remove_prefix(bad + 1)) {
    text += fmt::format("{}%{:02X}", bytes.substr(0, bad), static_cast<unsigned char>(bytes[bad]));
  }
  return text.append(bytes);
}

}  // namespace hdfg
