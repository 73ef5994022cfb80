// Chooses the rule of an op config that holds at one place, and works out its values there.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hdfg/graph.h"
#include "translator/config/config.h"
#include "translator/config/rule_value.h"

namespace hdfg {

/// The first rule for `name` (`add`, `primitive.slice`) that takes `type` and whose `when` is shown to hold.
[[nodiscard]] std::optional<AppliedRule> apply_rule(const TargetConfig& config, std::string_view name,
                                                    DType type, const RuleArguments& arguments);

/// One call of a component. Its inputs are numbered: the callee's arguments that have an `incoming` value,
/// then `private_variables_of(callee)`. Its results are numbered the same way, by `outgoing` values and
/// state.
struct CallSite {
  const Graph& callee;
  std::vector<MapAxis> axes = {};
  std::vector<bool> is_mapped = {};                   ///< For each incoming argument: it has all of `axes`.
  std::vector<std::optional<Scalar>> known = {};      ///< For each of them: the value of all its elements.
  std::string scope = {};                             ///< The instance's path.
  std::string graph = {};                             ///< The name of the translation.
  std::vector<std::optional<Tensor>> constants = {};  ///< For each incoming argument: its elements.
};

struct ComponentRule {
  AppliedRule call;
  /// For each thing that the call gives, which result it is, or -1 for one that is dropped. Every result is
  /// there once.
  std::vector<int> results;
  bool is_batched = false;  ///< It does all instances at once. Otherwise it is made once for each.
};

/// Nothing where the component is to be opened. Throws a located Error for a rule that names what the
/// component lacks, or leaves out one of its results.
[[nodiscard]] std::optional<ComponentRule> apply_component_rule(const TargetConfig& config,
                                                                const CallSite& site);

[[nodiscard]] bool is_from_built_in_library(const Graph& callee);
/// Whether some rule is for this component, whether or not it holds.
[[nodiscard]] bool has_component_rules(const TargetConfig& config, const Graph& callee);
/// Whether one of them uses `scope` or `relative_scope`, so that no two instances can share code.
[[nodiscard]] bool uses_scope(const TargetConfig& config, const Graph& callee);

/// `variables_of`, less the graph's own arguments.
[[nodiscard]] std::vector<Variable> private_variables_of(const Graph& callee);

}  // namespace hdfg
