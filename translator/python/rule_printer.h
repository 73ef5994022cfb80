// The values of a config's rules, and sizes, as Python expressions.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "translator/python/draft.h"

namespace hdfg::python {

/// What the tensors of a rule stand for.
struct Operands {
  std::function<Code(size_t)> tensor;
  /// The operand as a bare Python number, where it is one.
  std::function<std::optional<Code>(size_t)> number = {};
  /// Where new tensors are to be made.
  std::function<Code()> device = {};
  /// Strings may differ between the instances that share this code, as scopes do.
  bool texts_vary = false;
  /// Run-time sizes are not known yet, and are written as strings.
  bool names_symbols = false;
};

class RulePrinter {
 public:
  /// With no draft there are no holes, and no size may have a name.
  RulePrinter(const Context& context, Draft* draft) : context_(context), draft_(draft) {}

  [[nodiscard]] Code print(const RuleValue& value, const Operands& operands, const std::string& hint = {});
  [[nodiscard]] Code size(const Dim& size, const std::string& hint = {});
  [[nodiscard]] Code number(const Scalar& value, const std::string& hint = {});
  [[nodiscard]] Code type(DType type) const;
  [[nodiscard]] Code hole(Hole hole);

  /// The size is a Python `int` whenever the code runs.
  [[nodiscard]] bool is_python_int(const Dim& size) const;

  /// The variables of the loops around the place that is being written, by index.
  struct LoopVariable {
    std::string name;
    bool is_python_int;
  };
  std::map<std::string, LoopVariable> loops;

 private:
  [[nodiscard]] std::vector<Code> arguments(const RuleValue& parent, bool takes_numbers,
                                            const Operands& operands);
  /// The call's keywords from `first` on, those that it omits included, each after its comma.
  [[nodiscard]] std::string keywords(const RuleValue& call, size_t first, const Operands& operands);
  [[nodiscard]] Code operation(const RuleValue& value, const Operands& operands);
  [[nodiscard]] Code application(const RuleValue& value, const Operands& operands);

  const Context& context_;
  Draft* draft_;
};

/// An operator of the language on two operands. A comparison has its constant last: `x > 0`.
[[nodiscard]] Code infix(Op op, const Code& left, const Code& right, bool only_left_is_constant);

/// How the dialect writes an atom's operation where Python's own would not do; else no text. `print` gives
/// its operands.
[[nodiscard]] Code size_operation(const Atom& atom, bool on_python_ints, const Dialect& dialect,
                                  const std::function<Code(const Dim&)>& print);

/// How the config makes the variable or the input of that flat name from a tensor: by its rule, if any.
[[nodiscard]] std::optional<RuleValue> variable_rule(const Context& context, Kind kind,
                                                     const std::string& name, const arrays::Value& value);

}  // namespace hdfg::python
