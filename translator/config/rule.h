// One rule of an op config as it is written, before it meets a place.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hdfg/located_text.h"
#include "hdfg/syntax/syntax.h"

namespace hdfg {

/// What stands before a name in `TargetConfig::rules`.
inline constexpr std::string_view kPrimitivePrefix = "primitive.";
inline constexpr std::string_view kComponentPrefix = "component.";
inline constexpr std::string_view kVariablePrefix = "variable.";

/// YAML's lists and nested calls are held as expressions too. `{literal: TEXT}` is an Omitted with that text.
struct Rule {
  LocatedText key;  ///< What it stands under, as written.
  Location at;
  bool is_built_in = false;
  std::vector<DType> types = {};  ///< Empty for all.
  std::string origin = {};        ///< The only kind of design file that it is for, or empty for all.
  std::optional<Syntax> when = {};
  Syntax value = {};
  /// `value` is a Call with no `args`, or an `operator`: it is given the tensors in order.
  bool takes_operands = false;
  std::vector<Syntax> defaults = {};  ///< Keywords.
  std::optional<std::vector<LocatedText>> outputs = {};
  std::vector<Rule> batched = {};  ///< Tried in order under indices.
  bool opens = false;              ///< `equations`: it has no value, and the component is opened.
};

using RulePtr = std::shared_ptr<const Rule>;

}  // namespace hdfg
