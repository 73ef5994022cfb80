#include "translator/python/function.h"

#include <algorithm>

#include "hdfg/names.h"
#include "translator/config/apply.h"
#include "translator/python/body.h"
#include "translator/python/new_tensors.h"

namespace hdfg::python {
namespace {

class FunctionDrafter {
 public:
  FunctionDrafter(Context& context, arrays::FunctionId id, Draft& draft)
      : context_(context),
        dialect_(context.dialect),
        id_(id),
        is_top_(id == context.module.top),
        function_(context.module.function(id)),
        outline_(context.outline(id)),
        draft_(draft),
        body_(context, id, draft) {}

  void write() {
    receive_arguments();
    if (outline_.is_class) draft_.constructor = constructor();
    if (is_top_) {
      draft_.inputs = accept_inputs();
      draft_.body = check_sizes();
    }
    draft_.body += read_variables();
    draft_.body += body_.statements(function_.nodes);
    draft_.body += write_state();
    finish();
  }

 private:
  void receive_arguments() {
    if (!dialect_.has_classes()) {
      if (is_top_ || outline_.has_params) draft_.parameters.emplace_back("params");
      if (is_top_ || outline_.has_state || outline_.has_consts) draft_.parameters.emplace_back(kState);
    }
    for (const arrays::Port& port : function_.arguments) {
      if (port.incoming == kNone) continue;
      draft_.parameters.push_back(draft_.arguments[port.incoming] = body_.receive(port.incoming, port.name));
    }
  }

  Code zeros(const arrays::Value& value) {
    const RuleValue result{.form = RuleValue::Form::Tensor, .type = value.type, .shape = value.shape};
    const std::optional<AppliedRule> rule =
        apply_rule(context_.config, "primitive.full", value.type,
                   {{"value", number_value(integer_scalar(0, value.type))}, {"result", result}});
    if (!rule) {
      throw Error(context_.config.at,
                  "a class makes its variables by 'primitive.full', which has no rule for {}",
                  describe(value.type, value.shape));
    }
    return body_.printer().print(rule->value, {});
  }

  std::string constructor() {
    std::string lines;
    for (const std::string& owner : outline_.namespaces) {
      lines += assign_line({{"self" + owner}}, {dialect_.empty_owner});
    }
    for (size_t n = 0; n < function_.variables.size(); ++n) {
      const arrays::Port& port = function_.variables[n];
      const arrays::Value& value = function_.value(port.incoming);
      const Operands operands{.tensor = [&](size_t) { return zeros(value); }, .texts_vary = true};
      const auto rule = variable_rule(context_, port.kind, join_scope(outline_.scope, port.name), value);
      lines += assign_line({place(n)}, rule ? body_.printer().print(*rule, operands, "name") : zeros(value));
    }
    for (const Member& instance : outline_.instances) {
      const Callee& callee = context_.callees.at(instance.callee);
      std::vector<Code> arguments;
      for (const Hole& size : callee.construction)
        arguments.push_back({size.hint + "=" + draft_.add(size).text});
      lines += assign_line({{"self" + instance.access}}, call(callee.name, arguments));
    }
    return lines;
  }

  std::string accept_inputs() {
    std::string lines;
    for (const arrays::Port& port : function_.arguments) {
      if (port.incoming == kNone) continue;
      const auto rule = variable_rule(context_, Kind::Input, port.name, function_.value(port.incoming));
      if (!rule) continue;
      const Code variable = body_.value(port.incoming);
      const Operands operands{.tensor = [&](size_t) -> const Code& { return variable; },
                              .names_symbols = true};
      lines += assign_line({variable}, body_.printer().print(*rule, operands));
    }
    return lines;
  }

  /// Each run-time size is read from one axis. The others that mention it must agree.
  std::string check_sizes() {
    const std::vector<arrays::SizeSource> sources = arrays::size_sources(function_);
    std::string lines;
    const auto refuse = [&](const Code& left, std::string_view symbol, const Code& right,
                            const std::string& why) {
      lines += dialect_.refuse.lines({{"condition", binary(left, symbol, Precedence::Comparison, right)},
                                      {"message", string_literal(why)}});
    };
    for (const arrays::Port& port : function_.arguments) {
      if (port.incoming == kNone) continue;
      const Shape& shape = function_.value(port.incoming).shape;
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        const auto source = std::ranges::find_if(sources, [&](const arrays::SizeSource& candidate) {
          return candidate.argument == port.incoming && candidate.axis == axis;
        });
        const bool is_source = source != sources.end();
        const std::string why = fmt::format("'{}' must have shape {}", port.name, to_string(shape));
        if (is_source &&
            (!source->rest.is_constant() || source->rest.offset() > 0 || source->slope.offset() < 0)) {
          refuse(body_.printer().size(Dim::symbol(source->symbol)), "<", {"0"}, why);
        }
        if (shape[axis].is_constant() || (is_source && source->slope == 1)) continue;
        refuse(dialect_.axis_size(body_.value(port.incoming), axis), "!=", body_.printer().size(shape[axis]),
               why);
      }
    }
    return lines;
  }

  [[nodiscard]] Code place(size_t variable) const {
    const bool is_weight = function_.variables[variable].kind == Kind::Param;
    const std::string_view owner = dialect_.has_classes() ? "self" : (is_weight ? "params" : kState);
    return {std::string(owner) + outline_.variables[variable].access};
  }

  [[nodiscard]] static bool is_written(const arrays::Port& port) {
    return port.kind == Kind::State && port.outgoing != port.incoming;
  }

  std::string read_variables() {
    std::string lines(!dialect_.has_classes() && outline_.has_state ? kCopyState : "");
    for (size_t n = 0; n < function_.variables.size(); ++n) {
      const arrays::Port& port = function_.variables[n];
      const bool needs_variable = is_written(port) && !body_.usage().uses(port.incoming).empty();
      const Code read =
          port.kind == Kind::State && dialect_.has_classes() ? dialect_.read.around(place(n)) : place(n);
      if (needs_variable) {
        lines += assign_line({{body_.receive(port.incoming, port.name)}}, read);
      } else {
        body_.refer(port.incoming, operand(read));
      }
    }
    return lines;
  }

  std::string write_state() {
    std::string lines;
    for (size_t n = 0; n < function_.variables.size(); ++n) {
      if (!is_written(function_.variables[n])) continue;
      const Code next = body_.value(function_.variables[n].outgoing);
      lines += dialect_.has_classes()
                   ? dialect_.write.lines(
                         {{"place", place(n)}, {"x", is_top_ ? dialect_.keep.around(next) : next}})
                   : assign_line({place(n)}, next);
    }
    if (!is_top_ || !dialect_.has_classes() || !dialect_.keep) return lines;
    const std::vector<FlatVariable> variables = flat_variables(context_.module, context_.outlines);
    for (size_t n = function_.variables.size(); n < variables.size(); ++n) {
      const Code inner{"self" + variables[n].access};
      if (variables[n].kind != Kind::State) continue;
      lines += dialect_.write.lines({{"place", inner}, {"x", dialect_.keep.around(inner)}});
    }
    return lines;
  }

  /// The top's results are its caller's to change, so they share no memory with its inputs or variables.
  std::vector<Code> results() {
    NewTensors new_tensors(context_.module);
    std::set<ValueId> given = {kNone};
    std::vector<Code> values;
    for (const arrays::Port& port : function_.arguments) {
      if (port.outgoing == kNone) continue;
      const bool is_shared = is_top_ && body_.usage().number_source(port.outgoing) == nullptr &&
                             !given.insert(new_tensors.source(id_, port.outgoing)).second;
      const Code value = body_.value(port.outgoing);
      values.push_back(is_shared ? dialect_.copy.around(value) : value);
    }
    return values;
  }

  void finish() {
    std::vector<Code> values = results();
    if (!dialect_.has_classes()) {
      if (is_top_) values = {values.empty() ? Code{"None"} : packed(values)};
      if (is_top_ || outline_.has_state) values.push_back({std::string(kState)});
    }
    if (!values.empty()) draft_.body = with_return(draft_.body, values);
  }

  Context& context_;
  const Dialect& dialect_;
  arrays::FunctionId id_;
  bool is_top_;
  const arrays::Function& function_;
  const Outline& outline_;
  Draft& draft_;
  BodyWriter body_;
};

}  // namespace

Draft draft_function(Context& context, arrays::FunctionId id) {
  Draft draft;
  FunctionDrafter(context, id, draft).write();
  return draft;
}

}  // namespace hdfg::python
