// What a rule of an op config comes to at one place: a tree that a writer only has to print.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hdfg/diagnostic.h"
#include "hdfg/dim.h"
#include "hdfg/op.h"
#include "hdfg/scalar.h"

namespace hdfg {

struct RuleValue {
  enum class Form : uint8_t {
    /// Input `input` of the node, of `type` and `shape`, which its component calls `text`. `known` is set
    /// where every element is known to have that value. With `input` -1 it is a result, and cannot be passed.
    Tensor,
    Number,     ///< `number`: a bool, a float, or an integer that is an element's value.
    Size,       ///< `size`: an integer, which may use symbols and the variables of loops.
    Text,       ///< `text`, to be quoted: it stays text.
    Literal,    ///< `text`, written as it is.
    Type,       ///< `type`, to be spelt by the config's `types`.
    List,       ///< `args`
    Operator,   ///< `op` on `args`, of which some are known only at run time.
    Call,       ///< `args[0]` on the other `args`. A function's name is a Literal, and a method an Attribute.
    Keyword,    ///< `text=args[0]`, in a Call.
    Attribute,  ///< `args[0].text`
    Subscript,  ///< `args[0]`, subscripted by the other `args`. A List among them has been spread.
    Slice,      ///< `args[0]:args[1]:args[2]`, in a Subscript. A part that is left out is an empty Literal.
  };

  Form form = Form::Literal;
  std::string text = {};
  std::vector<RuleValue> args = {};
  int input = -1;
  DType type = DType::I64;
  Shape shape = {};
  std::optional<Scalar> known = {};
  std::vector<Scalar> items = {};  ///< Of a Tensor that is a short constant vector.
  Scalar number = {};
  Dim size = {};
  Op op = Op::Const;
  /// The Keywords of a Call that `defaults` dropped. The `input` of each is its place among all the `args`.
  std::vector<RuleValue> omitted = {};

  [[nodiscard]] bool is(Form other) const { return form == other; }
};

[[nodiscard]] inline RuleValue size_value(const Dim& size) {
  return {.form = RuleValue::Form::Size, .size = size};
}
[[nodiscard]] inline RuleValue number_value(const Scalar& number) {
  return {.form = RuleValue::Form::Number, .number = number};
}
[[nodiscard]] inline RuleValue flag_value(bool flag) { return number_value({DType::Bool, flag ? 1 : 0}); }
[[nodiscard]] inline RuleValue text_value(std::string text) {
  return {.form = RuleValue::Form::Text, .text = std::move(text)};
}
[[nodiscard]] inline RuleValue literal_value(std::string text) { return {.text = std::move(text)}; }
[[nodiscard]] inline RuleValue list_value(std::vector<RuleValue> items) {
  return {.form = RuleValue::Form::List, .args = std::move(items)};
}
/// Of sizes or of plain integers.
template <class Sizes>
[[nodiscard]] RuleValue sizes_value(const Sizes& sizes) {
  RuleValue list = list_value({});
  for (const auto& size : sizes) list.args.push_back(size_value(size));
  return list;
}

/// What the names in a rule stand for.
using RuleArguments = std::map<std::string, RuleValue>;

struct AppliedRule {
  RuleValue value;
  Location at;  ///< Of the rule.
};

}  // namespace hdfg
