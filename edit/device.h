// What an accelerator can run, as an op config says it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hdfg/graph.h"
#include "translator/config/rule.h"
#include "translator/config/rule_value.h"

namespace hdfg {
struct YamlNode;
struct YamlEntry;
}  // namespace hdfg

namespace hdfg::edit {

/// Only `types`, and each rule's `types` and `when`, count. A built-in target that the config extends is the
/// host's.
class Device {
 public:
  /// Throws a located Error for a bad config.
  Device(const std::string& path, const std::vector<std::string>& include_folders);

  [[nodiscard]] bool has_rules_for(const Graph& callee) const;

  // Each gives the reason why the device cannot run it, if it cannot.

  [[nodiscard]] std::optional<std::string> objection_to_call(const Graph& callee) const;
  [[nodiscard]] std::optional<std::string> objection_to_equation(const Graph& graph, const Node& node) const;

  /// A warning for each rule that names nothing in the design, but nearly does.
  [[nodiscard]] std::vector<Diagnostic> idle_rule_warnings(const Program& program) const;

 private:
  struct Support {
    Rule rule;
    std::string condition;  ///< `when`, as written.
  };

  void read_file(const YamlNode& root);
  void read_rules(const YamlEntry& entry);
  [[nodiscard]] std::optional<std::string> objection_to_type(DType type) const;
  [[nodiscard]] std::optional<std::string> objection(const std::string& key, DType type,
                                                     const RuleArguments& arguments) const;
  [[nodiscard]] std::optional<std::string> objection_to_expr(const Graph& graph, const Node& node,
                                                             const Expr& expr) const;

  std::set<DType> types_;                                 ///< Empty for all.
  std::map<std::string, std::vector<Support>> supports_;  ///< By full name, as in TargetConfig::rules.
};

}  // namespace hdfg::edit
