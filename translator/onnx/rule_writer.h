// Turns what a config's rule comes to into operators.
#pragma once

#include <map>
#include <span>
#include <string>

#include "translator/config/config.h"
#include "translator/config/rule_value.h"
#include "translator/onnx/model_builder.h"
#include "translator/onnx/settings.h"
#include "translator/onnx/sizes.h"

namespace hdfg::onnx {

/// What the variables of the open loops are, as sizes of a SizeWriter.
using LoopIndices = std::map<std::string, Dim>;

/// A Call is an operator, with its positional values as inputs and its keywords as attributes. An Operator
/// goes through the config's rule for that scalar operation. A number takes the type of its place.
class RuleWriter {
 public:
  RuleWriter(const TargetConfig& config, const Settings& settings, ModelBuilder& builder, SizeWriter& sizes,
             const LoopIndices& indices)
      : config_(config), settings_(settings), builder_(builder), sizes_(sizes), indices_(indices) {}

  /// One edge for each of `results`, which are the design's types. Throws Error, at the rule, for a value
  /// that ONNX has no form for.
  Edges write(const AppliedRule& rule, const Edges& inputs, const std::vector<DType>& results);

 private:
  Edges write_results(const RuleValue& value, const Edges& inputs, const std::vector<DType>& results);
  EdgeId evaluate(const RuleValue& value, const Edges& inputs);
  /// Only a number or a size is converted to `type`.
  EdgeId evaluate_as(const RuleValue& value, const Edges& inputs, DType type);
  EdgeId list(const RuleValue& value);
  /// That of the first tensor, or else of the widest number.
  [[nodiscard]] DType operand_type(std::span<const RuleValue> values, std::span<const EdgeId> operands,
                                   Op op) const;
  EdgeId operation(const RuleValue& value, const Edges& inputs);
  /// Converts each number among a call's `operands` to the type of its place. Gives the call's `T`.
  DType type_inputs(std::span<const RuleValue* const> values, const OperatorTypes& types, Edges& operands);
  EdgeId chosen_output(const RuleValue& subscript, const Edges& inputs);
  /// At least `count` outputs.
  Edges call(const RuleValue& value, const Edges& inputs, size_t count);

  const TargetConfig& config_;
  const Settings& settings_;
  ModelBuilder& builder_;
  SizeWriter& sizes_;
  const LoopIndices& indices_;
  int nested_rules_ = 0;
};

}  // namespace hdfg::onnx
