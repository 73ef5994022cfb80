// Programs in their stored form, which hdfg/hdfg.proto defines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "hdfg/graph.h"

namespace hdfg {

struct Module;

/// Three spellings of the same messages: `.hdfg`, `.txtpb` and `.json`.
enum class StoredFormat : uint8_t { Binary, Text, Json };

/// The format that the path's extension names, if any.
[[nodiscard]] std::optional<StoredFormat> stored_format_of(const std::string& path);

/// Loses only the text of the sources. Equal programs give equal bytes.
[[nodiscard]] std::string encode_program(const Program& program, StoredFormat format);

/// A design with all that it imports, before instantiation. `path` is where the bytes will be put, since the
/// design's `file(…)` defaults stay where they are, and must be found from there.
[[nodiscard]] std::string encode_templates(const Module& design, StoredFormat format,
                                           const std::string& path);

/// What a stored file holds: an instantiated program, or templates.
using Stored = std::variant<Program, std::shared_ptr<const Module>>;

/// Verifies what it reads: a damaged or foreign file is an Error, placed in `path`.
[[nodiscard]] Stored decode_stored(std::string_view bytes, StoredFormat format, const std::string& path);

/// The same for a file, whose extension names a stored format.
[[nodiscard]] Stored read_stored(const std::string& path);

}  // namespace hdfg
