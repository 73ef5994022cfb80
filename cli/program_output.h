// Writes a program in the format that its file's extension names.
#pragma once

#include "cli/design_options.h"

namespace hdfg {

/// The name of the file for a design's large values. Not plain NAME.safetensors, which may well be the user's
/// own weights.
[[nodiscard]] std::string tensor_file_beside(const std::string& path);
void write_yaml(const WrittenDesign& written, const std::string& path, const DesignOptions& design);

/// As a stored graph, a design or a listing. With no path, prints the listing.
void write_program(const Program& program, const std::string& path, const DesignOptions& design);

}  // namespace hdfg
