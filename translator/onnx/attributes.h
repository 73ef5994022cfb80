// The known values of a rule as ONNX's constants and attributes.
#pragma once

#include <optional>
#include <vector>

#include "translator/config/rule_value.h"
#include "translator/onnx/model.h"

namespace hdfg::onnx {

/// `None`: an input or an attribute that is left out.
[[nodiscard]] bool is_none(const RuleValue& value);

/// `tensor(VALUE, TYPE)`, which gives a number, a size or a list of them a type. It is no operator.
[[nodiscard]] bool is_tensor_call(const RuleValue& value);

/// The tensor that a number, a list of numbers or a `tensor` call stands for, if all of it is known. It has
/// the widest of their types.
[[nodiscard]] std::optional<Tensor> known_tensor(const RuleValue& value);

/// The keywords of a Call. Throws Error for one that is not known at translation.
[[nodiscard]] Attributes attributes_of(const RuleValue& call);

}  // namespace hdfg::onnx
