// Op configs: how a target spells each type, operation and reduction.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "hdfg/diagnostic.h"
#include "hdfg/op.h"

namespace hdfg {

/// An operand by its position, or text that is written as it is.
struct RuleArgument {
  int operand = -1;
  std::string literal = {};
};

/// One way to write an operation: as `symbol`, an operator, or as a `call`.
struct OpRule {
  std::vector<DType> types;  ///< Of the operands. Empty for all.
  std::string symbol;
  std::string call;
  std::vector<RuleArgument> args;
  bool takes_vectors = false;
  Location at;
};

struct TypeRule {
  std::string name;       ///< In the generated source.
  std::string interface;  ///< In the header that its users include.
};

/// A config, with all that it extends.
struct TargetConfig {
  std::string writer;  ///< The code that schedules and writes it: `cpp`.
  std::vector<std::string> imports;
  std::map<DType, TypeRule> types;
  std::map<Op, std::vector<OpRule>> ops;  ///< In the order in which they are tried: a config's own first.
  std::map<Reduction, std::string> reductions;
  std::vector<std::string> folders;  ///< Of the files that are not built in.
  Location at;

  /// The first rule for operands of that type, or null.
  [[nodiscard]] const OpRule* rule_for(Op op, DType type) const;
};

/// `target` is a path if it has a folder or ends in `.yaml` or `.yml`. Otherwise it is a name, which is
/// looked for as `NAME.yaml` in `include_folders`, then among the built-in targets. Throws a located Error
/// for a bad config.
[[nodiscard]] TargetConfig load_config(const std::string& target,
                                       const std::vector<std::string>& include_folders = {});

[[nodiscard]] std::vector<std::string> built_in_configs();

}  // namespace hdfg
