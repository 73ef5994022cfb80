// Recognises the files that users mistake for a model, so that an error can say what one is.
#pragma once

#include <optional>
#include <string_view>

namespace hdfg::importing {

/// Words to follow "it is", where the file's first bytes are those of a known format that is no model's.
[[nodiscard]] std::optional<std::string_view> foreign_format(std::string_view head);

/// Whether there are no control bytes. A binary model always has some, in the tags of its fields.
[[nodiscard]] bool is_text(std::string_view bytes);

}  // namespace hdfg::importing
