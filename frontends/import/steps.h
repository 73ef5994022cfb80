// The statements of an imported design, still over the model's own tensor names, and what flows between them.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontends/import/operator_map.h"
#include "frontends/model/model.h"

namespace hdfg::importing {

struct Step {
  enum class Form : uint8_t { Assign, If, For, Unrolled, While, Instance };
  /// Whether a block's `value` must be known at translation, and whether a size then follows from data.
  enum class Decides : uint8_t { Nothing, Shape, ShapeByData };

  Form form = Form::Assign;
  const Operation* origin = nullptr;  ///< Null for the instance of a scope.
  std::vector<Syntax> targets = {};   ///< Tensors, parts of them, or `_`.
  Syntax value = {};                  ///< For a block, its condition or the end of its range.
  Syntax limit = {};                  ///< Of a `while`, or of the index of an assignment.
  std::string index = {};             ///< Of a `for`, or of an assignment that states its range.
  std::vector<Step> body = {};
  std::vector<Step> otherwise = {};
  ScopePart scope = {};     ///< The module that this is all of, if any.
  std::string prefix = {};  ///< The scopes around it that were opened: `layer1_block0_`.
  Decides decides = Decides::Nothing;
  bool is_plumbing = false;  ///< It moves values into or out of a block.
};

/// Visits each step before those that it holds.
void for_each_step(const std::vector<Step>& steps, const std::function<void(const Step&)>& visitor);
/// The tensors that the step itself reads, in the order of the text, and those that it writes.
[[nodiscard]] std::vector<std::string> tensors_read(const Step& step);
[[nodiscard]] std::vector<std::string> tensors_written(const Step& step);

/// Visits each argument of a call of `callee`, with its declaration: null for a dimension or a type.
void for_each_argument(const Syntax& call, const Template& callee,
                       const std::function<void(const Syntax&, const Declaration*)>& visitor);

/// Drops what `wanted` does not depend on.
void prune(std::vector<Step>& steps, const std::vector<std::string>& wanted);

struct Decision {
  const Operation* operation;  ///< One whose shape the tensor decides.
  bool is_by_data;
};
/// The tensors whose elements translation must know, with all from which those are computed.
[[nodiscard]] std::map<std::string, Decision> find_decisions(const std::vector<Step>& steps,
                                                             const OperatorMap& map);

}  // namespace hdfg::importing
