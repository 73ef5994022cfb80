#include "hdfg/interpret/interpreter.h"

#include <utility>

#include "hdfg/activity.h"
#include "hdfg/interpret/frame.h"

namespace hdfg {
namespace {

Error missing_params(const std::vector<Variable>& missing) {
  std::string names;
  for (const Variable& variable : missing) {
    names += fmt::format("{}'{}' ({})", names.empty() ? "" : ", ", variable.name,
                         describe(variable.type, variable.shape));
  }
  const bool is_one = missing.size() == 1;
  return {missing.front().port->at, "no value for the {} {}; give {} with --param NAME=FILE or --params FILE",
          is_one ? "param" : "params", names, is_one ? "it" : "them"};
}

void require_form(const Tensor& given, DType type, const Sizes& shape, const Port& port,
                  const std::string& name) {
  if (given.type() == type && given.shape() == shape) return;
  throw Error(port.at, "{} '{}' is {}, but {} was given", name_of(port.kind), name, describe(type, shape),
              describe(given));
}

std::optional<Tensor> first_value(const Variable& variable, const Program& program,
                                  const SymbolValues& symbols) {
  try {
    const Sizes shape = interpret::sizes_of(variable.shape, symbols);
    const auto given = program.values.find(variable.name);
    if (given == program.values.end()) return default_value(*variable.port, variable.type, shape, symbols);
    require_form(given->second, variable.type, shape, *variable.port, variable.name);
    return given->second;
  } catch (Error& error) {
    error.locate(variable.port->at);
    throw;
  }
}

/// The ports of the graph itself whose values nothing reads.
std::set<const Port*> unread_ports(const Graph& graph) {
  std::vector<bool> is_read(graph.values.size());
  const auto mark = [&](ValueId id) { is_read[static_cast<size_t>(id)] = true; };
  for (const Node& node : graph.nodes) for_each_use(node, mark);
  for (const auto* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      if (port.outgoing != kNone) mark(port.outgoing);
    }
  }
  std::set<const Port*> unread;
  for (const auto* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      if (!is_read[static_cast<size_t>(port.value())]) unread.insert(&port);
    }
  }
  return unread;
}

}  // namespace

Interpreter::Interpreter(Program program, SymbolValues symbols)
    : program_(std::move(program)),
      symbols_(std::move(symbols)),
      plans_(std::make_shared<interpret::Plans>()) {
  std::vector<Variable> missing;
  const std::set<const Port*> unread = unread_ports(*program_.top);
  for (const Variable& variable : variables_of(*program_.top)) {
    if (std::optional<Tensor> value = first_value(variable, program_, symbols_)) {
      (variable.port->kind == Kind::State ? state_ : params_).emplace(variable.name, std::move(*value));
    } else if (unread.contains(variable.port)) {
      params_.emplace(variable.name, Tensor(variable.type, interpret::sizes_of(variable.shape, symbols_)));
    } else {
      missing.push_back(variable);
    }
  }
  if (!missing.empty()) throw missing_params(missing);
}

void Interpreter::reset() {
  for (const Variable& variable : variables_of(*program_.top)) {
    if (variable.port->kind == Kind::State)
      state_.at(variable.name) = *first_value(variable, program_, symbols_);
  }
}

std::vector<Tensor> Interpreter::take_arguments(const NamedTensors& inputs) {
  std::vector<Tensor> arguments;
  for (const Port& port : program_.top->arguments) {
    if (port.kind == Kind::State) arguments.push_back(std::exchange(state_.at(port.name), {}));
    if (is_param(port.kind)) arguments.push_back(params_.at(port.name));
    if (port.kind != Kind::Input) continue;
    const Value& value = program_.top->value(port.incoming);
    const Sizes shape = interpret::sizes_of(value.shape, symbols_);
    const auto given = inputs.find(port.name);
    std::optional<Tensor> tensor =
        given != inputs.end() ? given->second : default_value(port, value.type, shape, symbols_);
    if (!tensor)
      throw Error(port.at, "no value for the input '{0}'; give it with --input {0}=FILE", port.name);
    require_form(*tensor, value.type, shape, port, port.name);
    arguments.push_back(std::move(*tensor));
  }
  return arguments;
}

NamedTensors Interpreter::run(const NamedTensors& inputs, const Observer& observer) {
  const Activity activity("interpreting");
  const interpret::Environment environment{
      symbols_, *plans_, state_,
      [&](const std::string& name, const Port&, const Value&) { return params_.at(name); }};
  std::vector<Tensor> results;
  try {
    results = interpret::Frame(environment, *program_.top, observer ? &observer : nullptr)
                  .run(take_arguments(inputs));
  } catch (...) {
    reset();  // State that was being updated in place is lost.
    throw;
  }
  NamedTensors outputs;
  auto result = results.begin();
  for (const Port& port : program_.top->arguments) {
    if (port.outgoing == kNone) continue;
    (port.kind == Kind::State ? state_ : outputs).insert_or_assign(port.name, std::move(*result++));
  }
  return outputs;
}

std::vector<Tensor> evaluate_node(const Graph& graph, const Node& node,
                                  const std::map<ValueId, Tensor>& values, const ParamLookup& params) {
  const auto param = [&](const std::string& name, const Port& port, const Value& value) {
    if (const Tensor* given = params ? params(name) : nullptr) return *given;
    std::optional<Tensor> tensor = default_value(port, value.type, interpret::sizes_of(value.shape, {}));
    if (!tensor) throw missing_params({{name, &port, value.type, value.shape}});
    return std::move(*tensor);
  };
  const SymbolValues no_symbols;
  NamedTensors no_state;
  interpret::Plans plans;
  const interpret::Environment environment{no_symbols, plans, no_state, param};
  return interpret::Frame(environment, graph).run_alone(node, values);
}

std::optional<Tensor> default_value(const Port& port, DType type, const Sizes& shape,
                                    const SymbolValues& symbols) {
  if (const auto* elements = std::get_if<Tensor>(&port.initial)) {
    return elements->converted(type).broadcast_to(shape);
  }
  if (const auto* expr = std::get_if<Expr>(&port.initial)) {
    interpret::Formula formula(symbols);
    const interpret::TermId term = formula.add(*expr);
    return Tensor(convert(interpret::Evaluator(formula, {}, {}).evaluate_uniform(term), type))
        .broadcast_to(shape);
  }
  if (port.kind == Kind::State) return Tensor(type, shape);
  return std::nullopt;
}

}  // namespace hdfg
