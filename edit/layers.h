// Finds the sums of an equation that multiply an activation by weights.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "edit/known_values.h"

namespace hdfg::edit {

struct WeightedSum {
  Expr sum;
  Expr weight;      ///< A read of a known tensor, which is one factor.
  Expr activation;  ///< A read. The other factor is this, or under a condition zero.
  /// The axes that one summed index runs along in both, such as a convolution's input channels.
  std::optional<size_t> weight_channel = {};
  std::optional<size_t> activation_channel = {};
  std::vector<size_t> filter_axes = {};  ///< Those of the weights that are not summed.
};

struct Layer {
  std::vector<WeightedSum> sums = {};
  std::string reason = {};  ///< Why a contraction of floats in the equation is not among them.
};

[[nodiscard]] Layer layer_of(const Node& equation, const KnownValues& known);

/// The sum with these in the place of its two reads. They have the type that it is then computed in.
[[nodiscard]] Expr with_operands(const WeightedSum& sum, const Expr& activation, const Expr& weight);

}  // namespace hdfg::edit
