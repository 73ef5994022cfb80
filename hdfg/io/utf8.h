// Tells text from other bytes. The rest of the project takes its strings to be valid UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace hdfg {

/// The offset of the first byte that is no part of a valid character, or `npos`.
[[nodiscard]] size_t find_invalid_utf8(std::string_view text);

[[nodiscard]] inline bool is_utf8(std::string_view text) {
  return find_invalid_utf8(text) == std::string_view::npos;
}

/// `bytes`, with each one that is no part of a valid character written as `%FF`.
[[nodiscard]] std::string escape_invalid_utf8(std::string_view bytes);

}  // namespace hdfg
