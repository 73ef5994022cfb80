// Calls of the user's own functions, and the config's definitions, as C++.
#pragma once

#include <string>

#include "translator/cpp/expressions.h"

namespace hdfg::cpp {

/// With the results that the rule does not pass as its last arguments. Throws an Error, at the rule, for a
/// value that C cannot take.
[[nodiscard]] std::string external_call_text(const loops::External& external, const loops::Module& module,
                                             const TargetConfig& config, ExprPrinter& exprs);

/// The definitions that `code` names, each after those that it names in turn.
[[nodiscard]] std::string definitions_for(const std::string& code, const TargetConfig& config);

}  // namespace hdfg::cpp
