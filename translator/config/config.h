// Op configs: how a target spells each type, operation, array primitive and component.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "hdfg/diagnostic.h"
#include "hdfg/op.h"

namespace hdfg {

struct Rule;
struct YamlNode;

/// An operand by its position, or text that is written as it is.
struct RuleArgument {
  int operand = -1;
  std::string literal = {};
};

/// One way for the `cpp` writer to write a scalar operation: as `symbol`, an operator, or as a `call`.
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
  /// The code that schedules and writes it: `cpp`, `cuda`, `mpi`, `onnx`, `python`, `tabla` or `verilog`.
  std::string writer;
  std::vector<std::string> imports;
  std::map<DType, TypeRule> types;
  std::map<Op, std::vector<OpRule>> ops;  ///< In the order in which they are tried: a config's own first.
  std::map<Reduction, std::string> reductions;
  std::vector<std::string> folders;  ///< Of the files that are not built in.
  Location at;
  /// What apply.h chooses from, in the order of `ops`, by full name: `add`, `primitive.slice`,
  /// `variable.param`, `component.nn.conv2d`.
  std::map<std::string, std::vector<std::shared_ptr<const Rule>>, std::less<>> rules;
  /// Small functions in the target's language, by name. A config's own replace those that it extends.
  std::map<std::string, std::string> definitions;
  /// Each file's section that is named after the writer, the base's first.
  std::vector<std::shared_ptr<const YamlNode>> writer_sections;

  /// Whether its writer prints the loop IR as C++, and so takes the rules of `cpp`.
  [[nodiscard]] bool writes_loops() const { return writer == "cpp" || writer == "cuda" || writer == "mpi"; }
  /// Whether it unrolls the design into scalars, and so has no rules.
  [[nodiscard]] bool writes_hardware() const { return writer == "tabla" || writer == "verilog"; }
  /// The first rule for operands of that type, or null.
  [[nodiscard]] const OpRule* rule_for(Op op, DType type) const;
};

/// `target` is a path if it has a folder or ends in `.yaml` or `.yml`. Otherwise it is a name, which is
/// looked for as `NAME.yaml` in `include_folders`, then among the built-in targets. Throws a located Error
/// for a bad config. Of the rules that have an `origin`, it keeps those with this one.
[[nodiscard]] TargetConfig load_config(const std::string& target,
                                       const std::vector<std::string>& include_folders = {},
                                       std::string_view origin = {});

[[nodiscard]] std::vector<std::string> built_in_configs();

}  // namespace hdfg
