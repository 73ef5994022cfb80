// Works out one rule at one place.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "translator/config/rule.h"
#include "translator/config/rule_value.h"

namespace hdfg {

/// Whether the rule takes `type`, and its `when` is shown to hold. Throws Error if that is no condition.
[[nodiscard]] bool rule_holds(const Rule& rule, DType type, const RuleArguments& arguments);

/// Nothing where it needs a value that is not known at translation. `operands` go to a call that lists none.
[[nodiscard]] std::optional<RuleValue> evaluate_rule(const Rule& rule, const RuleArguments& arguments,
                                                     std::vector<RuleValue> operands);

/// What a name means where no argument has it: `None`, `inf`, `f32`.
[[nodiscard]] std::optional<RuleValue> rule_constant(const std::string& name);
/// `name`, `shape`, `rank`, `type` and `value`.
[[nodiscard]] bool is_tensor_attribute(std::string_view name);

}  // namespace hdfg
