// The statements of one function.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "translator/python/ownership.h"
#include "translator/python/rule_printer.h"
#include "translator/python/usage.h"

namespace hdfg::python {

/// Writes nodes as statements. A value gets the design's name once the last value of that name is dead, so
/// the versions of a tensor are one variable wherever they can be.
class BodyWriter {
 public:
  BodyWriter(Context& context, arrays::FunctionId function, Draft& draft);

  /// Gives an incoming value a variable, which no other has.
  std::string receive(ValueId id, const std::string& name);
  /// The value is this expression, for as long as the function runs.
  void refer(ValueId id, std::string text) { variables_[id] = std::move(text); }
  [[nodiscard]] std::string statements(const std::vector<arrays::Node>& nodes);
  [[nodiscard]] Code value(ValueId id);

  [[nodiscard]] RulePrinter& printer() { return printer_; }
  [[nodiscard]] const Usage& usage() const { return usage_; }

 private:
  using Holders = std::map<std::string, ValueId>;
  /// Holds a name that is no value's, or not yet one's.
  static constexpr ValueId kReserved = kNone;

  // Variables (body.cpp).
  [[nodiscard]] std::string wanted_name(ValueId id) const;
  /// Reserves the first name like `wanted` that no value needs after that position.
  std::string claim(const std::string& wanted, Position position);
  void hold(ValueId id, const std::string& variable);
  /// The left side of an assignment of the node's outputs.
  std::vector<Code> targets(const arrays::Node& node);

  // Expressions and simple statements (body.cpp).
  [[nodiscard]] std::optional<Code> number(ValueId id);
  /// A condition on sizes, as a Python `bool`.
  [[nodiscard]] std::optional<Code> size_condition(ValueId id);
  [[nodiscard]] Code device();
  [[nodiscard]] Code typed(const Template& form, const Code& data, DType type);
  [[nodiscard]] Operands operands(const arrays::Node& node);
  [[nodiscard]] Code expression(const arrays::Node& node);
  [[nodiscard]] Code constant(const arrays::Node& node);
  [[nodiscard]] Code invocation(const arrays::Node& node);
  /// An input of the node or a result of its block, copied if it must be.
  [[nodiscard]] Code take(const arrays::Node& node, const arrays::Block* block, size_t slot);
  [[nodiscard]] std::string statement(const arrays::Node& node);
  [[nodiscard]] std::string assignment(const arrays::Node& node);

  // Control flow (control_flow.cpp).
  [[nodiscard]] bool threads_state(const arrays::Node& node) const;
  [[nodiscard]] std::vector<std::string> claim_joined(const arrays::Node& node, Position position);
  [[nodiscard]] std::vector<Code> results(const arrays::Node& node, const arrays::Block& block);
  [[nodiscard]] Code negation(ValueId condition);
  [[nodiscard]] Code bound(const arrays::Node& node, size_t slot, bool is_native);
  [[nodiscard]] std::string loop(const arrays::Node& node);
  [[nodiscard]] std::string native_loop(const arrays::Node& node);
  [[nodiscard]] std::string functional_loop(const arrays::Node& node, const Template& form);
  [[nodiscard]] std::string branch(const arrays::Node& node);
  [[nodiscard]] std::string native_branch(const arrays::Node& node, const Code& condition,
                                          const Code& opposite);
  [[nodiscard]] std::string functional_branch(const arrays::Node& node);
  [[nodiscard]] std::string returning(const arrays::Node& node, const arrays::Block& block);
  [[nodiscard]] std::string receiving(const arrays::Node& node, const Code& results);

  Context& context_;
  const Dialect& dialect_;
  const arrays::Function& function_;
  const Outline& outline_;
  Draft& draft_;
  Usage usage_;
  Ownership ownership_;
  RulePrinter printer_;
  Identifiers globals_;
  Holders holders_;
  std::map<ValueId, std::string> variables_;
};

/// `a, b = VALUE` as a line, or just the value if nothing wants it.
[[nodiscard]] std::string assign_line(const std::vector<Code>& targets, const Code& value);
/// The lines, and then a `return`, which takes the place of a last assignment of its one result.
[[nodiscard]] std::string with_return(std::string lines, const std::vector<Code>& results);

/// In the style of functions, the variable that holds an instance's state, and the line that makes it safe to
/// change.
inline constexpr std::string_view kState = "state";
inline constexpr std::string_view kCopyState = "state = dict(state)\n";

}  // namespace hdfg::python
