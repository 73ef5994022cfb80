#include <unordered_set>

#include "hdfg/print/equation.h"
#include "hdfg/store/table_writer.h"

namespace hdfg {
namespace {

template <class Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;
using ComponentIds = std::unordered_map<const Graph*, uint32_t>;

class ComponentWriter {
 public:
  ComponentWriter(const Graph& graph, const ComponentIds& callees, bool with_text, TableWriter& tables,
                  stored::Component& component)
      : graph_(graph), callees_(callees), with_text_(with_text), tables_(tables), component_(component) {}

  void write() {
    component_.set_op_type(graph_.signature().component);
    for (const Port& port : graph_.arguments) write_port(port, *component_.add_ordered_args());
    for (const Port& port : graph_.variables) write_port(port, *component_.add_ordered_locals());
    for (const Instance& instance : graph_.instances) {
      append(*component_.mutable_instance(), stored::Component::kInstanceFieldNumber,
             [&](stored::Instance& message) { write_instance(instance, message); });
    }
    for (ValueId id = 0; id < std::ssize(graph_.values); ++id) {
      append(*component_.mutable_edge_info(), stored::Component::kEdgeInfoFieldNumber,
             [&](stored::ValueInfo& message) { write_edge(id, message); });
    }
    for (const Node& node : graph_.nodes) {
      append(*component_.mutable_sub_graph(), stored::Component::kSubGraphFieldNumber,
             [&](stored::Node& message) { write_node(node, message); });
    }
  }

 private:
  /// For the binary form the item is kept encoded, which is the same on the wire and far smaller in memory.
  template <class Message, class Fill>
  void append(Repeated<Message>& field, int number, const Fill& fill) {
    if (with_text_) return fill(*field.Add());
    Message message;
    fill(message);
    component_.mutable_unknown_fields()->AddLengthDelimited(number, message.SerializeAsString());
  }

  stored::Port& add_port(Kind kind) {
    if (kind == Kind::Input) return *component_.add_input();
    if (kind == Kind::Output) return *component_.add_output();
    if (kind == Kind::State) return *component_.add_state();
    ensure(is_param(kind), "a local is no port");
    return *component_.add_parameters();
  }

  void write_port(const Port& port, std::string& name_in_order) {
    ensure(port_names_.insert(port.name).second, "the ports of a graph have different names");
    name_in_order = port.name;
    stored::Port& message = add_port(port.kind);
    message.set_name(port.name);
    if (port.incoming != kNone) message.set_incoming(port.incoming);
    if (port.outgoing != kNone) message.set_outgoing(port.outgoing);
    if (port.kind == Kind::Const) message.set_is_const(true);
    if (port.is_fixed) message.set_is_fixed(true);
    tables_.locate(port.at, message);
    if (const auto* tensor = std::get_if<Tensor>(&port.initial))
      message.set_default_tensor(tables_.tensor_id(*tensor));
    if (const auto* expr = std::get_if<Expr>(&port.initial))
      TermWriter(tables_, *message.mutable_default_term()).id(*expr);
  }

  void write_axes(const std::vector<MapAxis>& axes, Repeated<stored::MapAxis>& messages) {
    for (const MapAxis& axis : axes) {
      stored::MapAxis& message = *messages.Add();
      message.set_index(axis.index);
      tables_.write(axis.size, *message.mutable_size());
    }
  }

  void write_instance(const Instance& instance, stored::Instance& message) {
    message.set_signature(tables_.signature_id(*instance.signature));
    if (instance.parent != kNone) message.set_parent(instance.parent);
    if (!instance.scope.empty()) message.set_scope(instance.scope);
    write_axes(instance.axes, *message.mutable_axis());
    for (const ArgumentBinding& binding : instance.arguments) {
      stored::Argument& argument = *message.add_argument();
      argument.set_name(binding.name);
      argument.set_kind(to_stored(kStoredKinds, binding.kind));
      if (binding.incoming != kNone) argument.set_incoming(binding.incoming);
      if (binding.outgoing != kNone) argument.set_outgoing(binding.outgoing);
    }
    tables_.locate(instance.at, message);
  }

  void write_edge(ValueId id, stored::ValueInfo& message) {
    const Value& value = graph_.value(id);
    message.set_gid(static_cast<uint32_t>(id));
    message.set_name(value.name);
    message.set_type(std::string(name_of(value.type)));
    for (const Dim& size : value.shape) tables_.write(size, *message.add_dimensions());
    if (value.instance != 0) message.set_instance(value.instance);
    if (!value.alias.empty()) message.set_alias(value.alias);
    message.set_component_type(graph_.instance(value.instance).signature->component);
  }

  void write_node(const Node& node, stored::Node& message) {
    if (with_text_) message.set_text(equation_text(graph_, node));
    if (!node.name.empty()) message.set_name(node.name);
    for (const ValueId input : node.inputs) message.add_input(input);
    for (const ValueId output : node.outputs) message.add_output(output);
    if (node.instance != 0) message.set_instance(node.instance);
    tables_.locate(node.at, message);
    TermWriter terms(tables_, *message.mutable_term());
    std::visit([&](const auto& op) { write_op(op, terms, message); }, node.op);
    message.set_op_cat(stored::Node::descriptor()->FindFieldByNumber(message.op_case())->name());
  }

  uint32_t block_id(const Block& block) {
    stored::Block message;
    for (const Node& node : block.nodes) write_node(node, *message.add_sub_graph());
    for (const ValueId result : block.results) message.add_result(result);
    *component_.add_block() = std::move(message);
    return static_cast<uint32_t>(component_.block_size() - 1);
  }

  static void write_op(const Equation& equation, TermWriter& terms, stored::Node& node) {
    stored::Equation& message = *node.mutable_equation();
    for (const Range& range : equation.ranges) terms.write(range, *message.add_range());
    for (const Expr& subscript : equation.target) message.add_target(terms.id(subscript));
    message.set_value(terms.id(equation.value));
    if (equation.update) message.set_update(std::string(info(*equation.update).name));
    if (equation.has_base) message.set_has_base(true);
  }

  void write_op(const Constant& constant, TermWriter& /*terms*/, stored::Node& node) {
    node.set_constant(tables_.tensor_id(constant.data));
  }

  static void write_op(const Check& check, TermWriter& terms, stored::Node& node) {
    node.mutable_check()->set_condition(terms.id(check.condition));
    node.mutable_check()->set_message(check.message);
  }

  void write_op(const Call& call, TermWriter& /*terms*/, stored::Node& node) {
    stored::Call& message = *node.mutable_call();
    message.set_component(callees_.at(call.callee.get()));
    write_axes(call.axes, *message.mutable_axis());
    for (const uint32_t bits : call.mapped) message.add_mapped(bits);
    if (call.guarded) message.set_guarded(true);
  }

  void write_op(const Loop& loop, TermWriter& terms, stored::Node& node) {
    stored::Loop& message = *node.mutable_loop();
    terms.write(loop.range, *message.mutable_range());
    if (loop.step != 1) message.set_step(loop.step);
    if (loop.downward) message.set_downward(true);
    for (const ValueId carried : loop.carried) message.add_carried(carried);
    if (loop.test) message.set_test(block_id(*loop.test));
    message.set_body(block_id(loop.body));
  }

  void write_op(const Branch& branch, TermWriter& /*terms*/, stored::Node& node) {
    node.mutable_branch()->set_then(block_id(branch.then));
    node.mutable_branch()->set_otherwise(block_id(branch.otherwise));
  }

  const Graph& graph_;
  const ComponentIds& callees_;
  bool with_text_;
  TableWriter& tables_;
  stored::Component& component_;
  std::unordered_set<std::string_view> port_names_;
};

}  // namespace

void write_graphs(const Program& program, bool with_text, stored::Program& message) {
  for (const std::string& symbol : program.symbols) message.add_symbol(symbol);
  TableWriter tables(message);
  ComponentIds ids;
  const std::function<void(const Graph&)> add_with_callees = [&](const Graph& graph) {
    if (ids.contains(&graph)) return;
    for_each_node(graph.nodes, [&](const Node& node) {
      if (const Call* call = node.as<Call>()) add_with_callees(*call->callee);
    });
    ids.emplace(&graph, message.component_size());
    stored::Component& component = *message.add_component();
    component.set_gid(ids.at(&graph));
    ComponentWriter(graph, ids, with_text, tables, component).write();
  };
  add_with_callees(*program.top);
  for (const auto& [name, tensor] : program.values) {
    stored::GivenValue& given = *message.add_given();
    given.set_name(name);
    given.set_tensor(tables.tensor_id(tensor));
  }
  message.set_top(ids.at(program.top.get()));
}

}  // namespace hdfg
