// How a config spells one primitive of an array program.
#pragma once

#include <optional>
#include <string>

#include "translator/arrays/ir.h"
#include "translator/config/config.h"

namespace hdfg::arrays {

/// Its key in a config: `add`, `primitive.slice`.
[[nodiscard]] std::string rule_name(const Operation& operation);

/// The type that a rule's `types` is about: that of `x`, of the parts, or else of the result.
[[nodiscard]] DType operand_type(const Function& function, const Node& node);

/// What the names of the primitive's row in `all_primitives` stand for at this Operation node.
[[nodiscard]] RuleArguments rule_arguments(const Function& function, const Node& node);

/// Spells the Operation nodes of one function, which must outlive it.
class Speller {
 public:
  Speller(const TargetConfig& config, const Function& function);

  /// The first rule that holds. It knows the operands that are scalar constants or fills.
  [[nodiscard]] std::optional<AppliedRule> operator()(const Node& node) const;

 private:
  const TargetConfig& config_;
  const Function& function_;
  std::map<ValueId, Scalar> known_;
};

}  // namespace hdfg::arrays
