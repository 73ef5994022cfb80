// Programs in their stored form, which hdfg/hdfg.proto defines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hdfg/graph.h"

namespace hdfg {

/// Three spellings of the same messages: `.hdfg`, `.txtpb` and `.json`.
enum class StoredFormat : uint8_t { Binary, Text, Json };

/// The format that the path's extension names, if any.
[[nodiscard]] std::optional<StoredFormat> stored_format_of(const std::string& path);

/// Loses only the text of the sources. Equal programs give equal bytes.
[[nodiscard]] std::string encode_program(const Program& program, StoredFormat format);

/// Verifies what it reads: a damaged or foreign file is an Error, placed in `path`.
[[nodiscard]] Program decode_program(std::string_view bytes, StoredFormat format, const std::string& path);

/// The same for a file, whose extension names a stored format.
[[nodiscard]] Program read_program(const std::string& path);

}  // namespace hdfg
