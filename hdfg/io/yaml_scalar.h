// Finds a YAML scalar's characters in its source. yaml-cpp gives only the decoded value and one offset.
#pragma once

#include <string>
#include <string_view>

#include "hdfg/io/source_cursor.h"
#include "hdfg/located_text.h"

namespace hdfg {

/// From the offset of a node's `&anchor` or `!tag`, if it has any, to that of its content.
[[nodiscard]] size_t skip_properties(std::string_view text, size_t offset);

/// The offset of the quote that closes the one at `opening`, or `npos`.
[[nodiscard]] size_t closing_quote(std::string_view text, size_t opening);

/// Places `value`, which was decoded from the scalar at `offset`, and moves `offset` past that scalar.
[[nodiscard]] LocatedText locate_scalar(const std::string& value, size_t& offset, SourceCursor& cursor);

}  // namespace hdfg
