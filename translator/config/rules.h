// Reads one rule.
#pragma once

#include "hdfg/io/yaml_tree.h"
#include "translator/config/config.h"
#include "translator/config/rule.h"

namespace hdfg {

/// A scalar operation's rule for the `cpp` writer, which spells one element or one vector at a time.
[[nodiscard]] OpRule read_scalar_rule(const YamlNode& node, const OpInfo& op);

/// Any other rule. `blank` has its key and origin; `config` has its writer, imports and definitions.
[[nodiscard]] Rule read_rule(const YamlNode& node, const Rule& blank, const TargetConfig& config,
                             bool is_for_component);

}  // namespace hdfg
