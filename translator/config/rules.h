// Reads the sections of one config file.
#pragma once

#include "hdfg/io/yaml_tree.h"
#include "translator/config/config.h"

namespace hdfg {

/// The text of a scalar. Throws Error, which names `what`, for anything else.
[[nodiscard]] const LocatedText& config_text(const YamlNode& node, std::string_view what);

/// Lays the file's `writer`, `imports`, `types`, `ops` and `reductions` over what `config` holds.
void read_sections(const YamlNode& root, TargetConfig& config);

}  // namespace hdfg
