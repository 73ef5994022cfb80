// Reads components from their YAML form.
#pragma once

#include "hdfg/io/yaml_tree.h"
#include "hdfg/syntax/template.h"

namespace hdfg {

/// One entry of a file's `components`. Checks all that does not depend on how it is called.
[[nodiscard]] Template read_component(const YamlEntry& entry);
/// A whole number that is not negative. `what` names it in the error.
[[nodiscard]] int64_t count_of(const LocatedText& written, std::string_view what);
/// The value of a key that is true or false; false where `node` is null.
[[nodiscard]] bool flag_of(const YamlNode* node, std::string_view key);

}  // namespace hdfg
