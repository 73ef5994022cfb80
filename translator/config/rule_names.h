// The names that a rule uses, whether or not it comes to hold.
#pragma once

#include <string>
#include <vector>

#include "translator/config/config.h"
#include "translator/config/rule.h"

namespace hdfg {

/// Throws a located Error, with a suggestion, for a name that is no argument, constant or definition.
void check_rule_names(const Rule& rule, const std::vector<std::string>& arguments,
                      const TargetConfig& config);

[[nodiscard]] bool uses_name(const Rule& rule, const std::string& name);

[[nodiscard]] bool is_python_keyword(std::string_view word);

}  // namespace hdfg
