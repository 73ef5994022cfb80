// Operators and functions on the values of a rule: worked out where the operands are known, else left to run.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "translator/config/rule_value.h"

namespace hdfg {

/// Lists work item by item, except that `==` and `!=` compare two lists whole.
[[nodiscard]] RuleValue fold_operator(Op op, std::vector<RuleValue> operands);

inline constexpr std::string_view kFoldedFunctions =
    "len all any min max sum prod abs range reversed proven is_fixed";
/// Nothing for another name, or for arguments that are not known.
[[nodiscard]] std::optional<RuleValue> fold_function(std::string_view name,
                                                     const std::vector<RuleValue>& arguments);

/// `list[subscript]`, for an integer, a slice or a list of integers. Nothing where that is not known.
/// Throws Error outside the list.
[[nodiscard]] std::optional<RuleValue> fold_subscript(const RuleValue& list, const RuleValue& subscript);

/// Of a flag, or of a list, which holds where all its items do.
[[nodiscard]] std::optional<bool> known_truth(const RuleValue& value);
[[nodiscard]] std::optional<int64_t> known_integer(const RuleValue& value);

}  // namespace hdfg
