#include "translator/onnx/writer.h"

#include <utility>

#include "hdfg/names.h"
#include "translator/config/apply.h"
#include "translator/onnx/shields.h"

namespace hdfg::onnx {
namespace {

using arrays::Primitive;

/// Protobuf reads messages 100 deep, and a graph inside another takes three levels.
constexpr size_t kMostNestedGraphs = 30;

/// The positions of the first input that is a subscript, and past the last.
std::pair<size_t, size_t> subscript_inputs(const arrays::Node& node) {
  const Primitive primitive = node.as<arrays::Operation>()->primitive;
  if (primitive == Primitive::Take || arrays::is_scatter(primitive)) return {1, 2};
  return {1, primitive == Primitive::Gather ? node.inputs.size() : 0};
}

}  // namespace

Edges Writer::Frame::edges_of(const std::vector<ValueId>& values) {
  Edges found;
  for (const ValueId id : values) found.push_back(edge(id));
  return found;
}

Writer::Writer(const arrays::Module& module, const TargetConfig& config, const Settings& settings,
               std::string name)
    : module_(module),
      config_(config),
      name_(std::move(name)),
      sizes_(builder_),
      rules_(config, settings, builder_, sizes_, indices_),
      passed_(builder_.integer(0)) {}

Model Writer::write() && {
  Frame top = open(module_.function(module_.top), "");
  write_inputs(top);
  write_body(top);
  write_outputs(top);
  Model model = std::move(builder_).finish();
  model.graph.name = name_;
  model.doc = top.function.signature->doc;
  prune(model, passed_);
  attach_docs(model.graph, docs_);
  assign_names(model);
  return model;
}

Writer::Frame Writer::open(const arrays::Function& function, std::string scope) const {
  return {function, std::move(scope), arrays::Speller(config_, function),
          Edges(function.values.size(), kOmitted)};
}

void Writer::make_port(EdgeId id, const std::string& name) {
  if (!port_names_.insert(name).second) {
    throw Error(module_.function(module_.top).signature->at,
                "two ports of the ONNX model would be called '{}', since a state S is also an output "
                "'S.next'; rename one",
                name);
  }
  builder_.edge(id).name = name;
  builder_.edge(id).role = Edge::Role::Port;
}

void Writer::write_inputs(Frame& top) {
  for (const arrays::Port& port : top.function.arguments) {
    if (port.incoming == kNone) continue;
    const arrays::Value& value = top.function.value(port.incoming);
    top.edge(port.incoming) = builder_.input(packed_edge(value.type, value.shape));
    make_port(top.edge(port.incoming), port.name);
  }
  measure_inputs(top);
  for (const arrays::ModuleVariable& variable : arrays::variables_of(module_)) {
    Edge edge = edge_holding(module_.values.at(variable.name));
    if (variable.kind == Kind::State) {
      const EdgeId port = builder_.input(std::move(edge));
      make_port(port, variable.name);
      variables_[variable.name] = shielded_state(builder_, port);
    } else {
      variables_[variable.name] = builder_.weight(variable.name, std::move(edge));
    }
  }
  for (const arrays::Port& port : top.function.arguments) {
    if (port.incoming != kNone) top.edge(port.incoming) = declared(top, port, top.edge(port.incoming));
  }
}

/// A runtime compares only the fixed sizes with its inputs, and a size of 1 would broadcast unnoticed.
void Writer::measure_inputs(Frame& top) {
  for (const arrays::SizeSource& source : arrays::size_sources(top.function)) {
    const Dim measured = sizes_.measure(top.edge(source.argument), source.axis);
    const Dim size = floor_div(measured - source.rest, source.slope);
    sizes_.define_symbol(source.symbol, size == measured ? size : max(size, 0));
  }
  for (const arrays::Port& port : top.function.arguments) {
    const Shape shape = port.incoming != kNone ? top.function.value(port.incoming).shape : Shape();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis].is_constant()) continue;
      const Edges sizes = {sizes_.scalar(sizes_.measure(top.edge(port.incoming), axis)),
                           sizes_.scalar(shape[axis])};
      if (sizes[0] == sizes[1]) continue;
      write_check(
          builder_.apply("Equal", sizes, DType::Bool),
          fmt::format("axis {} of '{}' must have the size {}", axis, port.name, to_string(shape[axis])));
    }
  }
}

void Writer::write_outputs(Frame& top) {
  builder_.place("");
  bool is_first = true;
  const auto give = [&](const std::string& name, EdgeId id) {
    make_port(builder_.output(std::exchange(is_first, false) ? after_checks(id) : id), name);
  };
  for (const arrays::Port& port : top.function.arguments) {
    if (port.outgoing != kNone) give(port.name, top.edge(port.outgoing));
  }
  for (const arrays::ModuleVariable& variable : arrays::variables_of(module_)) {
    if (variable.kind == Kind::State) give(variable.name + ".next", variables_.at(variable.name));
  }
  if (is_first) builder_.output(passed_);  // ONNX Runtime runs no model that has no output.
}

EdgeId Writer::declared(const Frame& frame, const arrays::Port& port, EdgeId id) {
  const arrays::Value& value = frame.function.value(port.incoming);
  const RuleArguments arguments = {
      {"x",
       {.form = RuleValue::Form::Tensor,
        .text = port.name,
        .input = 0,
        .type = value.type,
        .shape = value.shape}},
      {"scope", text_value(frame.scope)},
      {"relative_scope", text_value(frame.scope.substr(frame.scope.rfind('/') + 1))},
      {"graph", text_value(name_)}};
  const auto rule =
      apply_rule(config_, fmt::format("variable.{}", name_of(port.kind)), value.type, arguments);
  if (!rule) return id;
  builder_.place(frame.scope);
  const EdgeId made = rules_.write(*rule, {id}, {value.type}).front();
  describe(made, value);
  return made;
}

void Writer::describe(EdgeId id, const arrays::Value& value) {
  Edge& edge = builder_.edge(id);
  if (edge.shape) return;
  const Edge packed = packed_edge(value.type, value.shape);
  edge.type = packed.type;
  edge.shape = packed.shape;
}

void Writer::define(Frame& frame, ValueId value, EdgeId id) {
  frame.edge(value) = id;
  const arrays::Value& described = frame.function.value(value);
  describe(id, described);
  // Short constants are shared by the whole model, so no name of the design fits one.
  Edge& edge = builder_.edge(id);
  const bool is_shared = edge.initializer && edge.initializer->size() <= 1;
  if (edge.name.empty() && !described.name.empty() && !is_shared)
    edge.name = join_scope(frame.scope, described.name);
}

void Writer::write_body(Frame& frame) {
  for (const arrays::Port& port : frame.function.variables) {
    frame.edge(port.incoming) = declared(frame, port, variables_.at(join_scope(frame.scope, port.name)));
  }
  write_nodes(frame, frame.function.nodes);
  for (const arrays::Port& port : frame.function.variables) {
    if (port.outgoing != kNone) variables_.at(join_scope(frame.scope, port.name)) = frame.edge(port.outgoing);
  }
}

void Writer::write_nodes(Frame& frame, const std::vector<arrays::Node>& nodes) {
  for (const arrays::Node& node : nodes) {
    if (const auto same = replaced_.find(&node); same != replaced_.end()) {
      frame.edge(node.outputs[0]) = frame.edge(same->second);
      continue;
    }
    builder_.place(scope_of(frame.scope, node));
    const Edges outputs = write_node(frame, node);
    for (size_t n = 0; n < node.outputs.size(); ++n) define(frame, node.outputs[n], outputs[n]);
  }
}

std::string Writer::scope_of(const std::string& scope, const arrays::Node& node) {
  return node.name.empty() ? scope : join_scope(scope, node.name);
}

Edges Writer::write_node(Frame& frame, const arrays::Node& node) {
  if (const auto* constant = node.as<Constant>()) return {builder_.constant(constant->data)};
  if (node.as<arrays::Operation>() != nullptr) return write_operation(frame, node);
  if (node.as<arrays::External>() != nullptr) return write_external(frame, node);
  if (node.as<arrays::Call>() != nullptr) return write_call(frame, node);
  if (builder_.depth() == kMostNestedGraphs) {
    throw Error(node.at, "ONNX cannot hold loops and branches that are nested more than {} deep",
                kMostNestedGraphs);
  }
  return node.as<arrays::Loop>() != nullptr ? write_loop(frame, node) : write_branch(frame, node);
}

Edges Writer::write_rule(const AppliedRule& rule, const arrays::Node& node, const Edges& inputs,
                         const std::vector<DType>& results) {
  try {
    return rules_.write(rule, inputs, results);
  } catch (Error& error) {
    error.note(node.at, "the rule is applied here");
    throw;
  }
}

Edges Writer::write_operation(Frame& frame, const arrays::Node& node) {
  const auto rule = frame.speller(node);
  ensure(rule.has_value(), "an operation that the config does not spell reached the ONNX writer");
  Edges inputs = frame.edges_of(node.inputs);
  if (const arrays::Operation* check = node.is(Primitive::Check)) {
    write_check(write_rule(*rule, node, inputs, {DType::Bool}).front(), check->text);
    return {};
  }
  for (auto [n, end] = subscript_inputs(node); n < end; ++n) inputs[n] = after_checks(inputs[n]);
  return write_rule(*rule, node, inputs, {frame.function.value(node.outputs[0]).type});
}

Edges Writer::write_external(Frame& frame, const arrays::Node& node) {
  const auto& external = *node.as<arrays::External>();
  std::vector<DType> types;
  for (const int output : external.results) {
    types.push_back(output < 0 ? DType::F32
                               : frame.function.value(node.outputs[static_cast<size_t>(output)]).type);
  }
  const Edges given = write_rule(external.call, node, frame.edges_of(node.inputs), types);
  Edges outputs(node.outputs.size());
  for (size_t n = 0; n < given.size(); ++n) {
    if (external.results[n] >= 0) outputs[static_cast<size_t>(external.results[n])] = given[n];
  }
  return outputs;
}

Edges Writer::write_call(Frame& frame, const arrays::Node& node) {
  const arrays::Function& function = module_.function(node.as<arrays::Call>()->callee);
  // A fallback is no instance of the design, and goes by its component.
  Frame callee =
      open(function, join_scope(frame.scope, node.name.empty() ? function.signature->component : node.name));
  auto input = node.inputs.begin();
  for (const arrays::Port& port : callee.function.arguments) {
    if (port.incoming != kNone) callee.edge(port.incoming) = frame.edge(*input++);
  }
  if (!function.signature->doc.empty()) docs_.emplace(callee.scope, function.signature->doc);
  write_body(callee);
  Edges outputs;
  for (const arrays::Port& port : callee.function.arguments) {
    if (port.outgoing != kNone) outputs.push_back(callee.edge(port.outgoing));
  }
  return outputs;
}

}  // namespace hdfg::onnx
