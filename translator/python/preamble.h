// The imports and the config's definitions that a module's source uses.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "translator/python/identifiers.h"

namespace hdfg::python {

struct Preamble {
  std::vector<std::string> imports;                ///< Statements.
  std::map<std::string, std::string> definitions;  ///< By name.

  /// All that they would bind.
  [[nodiscard]] Identifiers names() const;
  /// Those that `source` needs: the imports in their customary order, then each definition after those that
  /// it uses. A statement that binds no name is always kept.
  [[nodiscard]] std::string for_source(const std::string& source) const;
};

/// The functions, classes and variables that the source defines outside any block.
[[nodiscard]] Identifiers top_level_names(std::string_view source);

}  // namespace hdfg::python
