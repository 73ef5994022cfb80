#include "edit/known_values.h"

#include "edit/rewiring.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/passes/given_values.h"

namespace hdfg::edit {
namespace {

/// Nothing where its value is missing or depends on a symbol.
std::optional<double> size_of_param(const Program& program, const Variable& param) {
  const bool has_value =
      program.values.contains(param.name) ||
      (!std::holds_alternative<std::monostate>(param.port->initial) && symbols_of(param).empty());
  return is_param(param.port->kind) && has_value
             ? std::optional(static_cast<double>(product(param.shape).offset()))
             : std::nullopt;
}

}  // namespace

KnownValues::KnownValues(const Program& program)
    : program_(program), graph_(*program.top), symbols_(std::make_shared<SymbolFinder>()) {
  add_params(graph_.arguments);
  add_nodes();
}

KnownValues::KnownValues(KnownValues& caller, const Node& call)
    : program_(caller.program_),
      graph_(*call.as<Call>()->callee),
      scope_(join_scope(caller.scope_, label_of(caller.graph_, call))),
      caller_(&caller),
      symbols_(caller.symbols_) {
  const std::vector<uint32_t>& mapped = call.as<Call>()->mapped;
  size_t slot = 0;
  for (const Port& port : graph_.arguments) {
    if (port.incoming == kNone) continue;
    const ValueId given = call.inputs[slot];
    if (caller.has(given) && (mapped.empty() || mapped[slot] == 0))
      sources_.emplace(port.incoming, Source{.stored_size = caller.stored_size(given), .in_caller = given});
    ++slot;
  }
  add_nodes();
}

void KnownValues::add_params(const std::vector<Port>& ports) {
  for (const Port& port : ports) {
    const Value& value = graph_.value(port.value());
    if (const auto size =
            size_of_param(program_, {join_scope(scope_, port.name), &port, value.type, value.shape}))
      sources_.emplace(port.incoming, Source{*size, &port});
  }
}

std::optional<double> KnownValues::private_size(const Node& node) const {
  // The callee's variables are named as those of a graph that holds only this node.
  const Graph alone{.nodes = {node}, .instances = graph_.instances};
  double total = 0;
  for (Variable variable : variables_of(alone)) {
    variable.name = join_scope(scope_, variable.name);
    const std::optional<double> size = size_of_param(program_, variable);
    if (!size) return std::nullopt;
    total += *size;
  }
  return total;
}

void KnownValues::add_nodes() {
  add_params(graph_.variables);
  for_each_node(graph_.nodes, [&](const Node& node) {
    double size = node.as<Constant>() != nullptr ? static_cast<double>(node.as<Constant>()->data.size()) : 0;
    for (const ValueId value : free_values(node)) {
      if (!has(value)) return;
      size += stored_size(value);
    }
    SymbolFinder::Symbols symbols;
    symbols_->add(graph_, node, symbols);
    const bool is_leaf = node.as<Constant>() != nullptr || node.as<Equation>() != nullptr;
    const std::optional<double> own = is_leaf ? 0 : private_size(node);
    if (!symbols.empty() || !own || uses_outer_index(node)) return;
    for (const ValueId output : node.outputs)
      sources_.emplace(output, Source{.stored_size = size + *own, .node = &node});
  });
}

Tensor KnownValues::of(ValueId value) {
  const Source& source = sources_.at(value);
  if (source.in_caller != kNone) return caller_->of(source.in_caller);
  const auto given = [&](const std::string& name) {
    const auto found = program_.values.find(join_scope(scope_, name));
    return found != program_.values.end() ? &found->second : nullptr;
  };
  if (source.param != nullptr) {
    const Tensor* tensor = given(source.param->name);
    const Value& declared = graph_.value(value);
    return tensor != nullptr ? *tensor
                             : *default_value(*source.param, declared.type, *constant_sizes(declared.shape));
  }
  if (!computed_.contains(value)) {
    std::map<ValueId, Tensor> inputs;
    for (const ValueId input : free_values(*source.node)) inputs.emplace(input, of(input));
    const std::vector<Tensor> results = evaluate_node(graph_, *source.node, inputs, given);
    for (size_t n = 0; n < results.size(); ++n) computed_.emplace(source.node->outputs[n], results[n]);
  }
  return computed_.at(value);
}

}  // namespace hdfg::edit
