#include <unordered_map>

#include "hdfg/store/table_reader.h"

namespace hdfg {
namespace {

template <class Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;
using Terms = std::vector<Expr>;

Range read_range(const stored::Range& range, const Terms& terms) {
  return {range.index(), entry_of(terms, range.begin(), "term"), entry_of(terms, range.end(), "term")};
}

Equation read_equation(const stored::Equation& message, const Terms& terms) {
  Equation equation;
  for (const stored::Range& range : message.range()) equation.ranges.push_back(read_range(range, terms));
  for (const uint32_t subscript : message.target())
    equation.target.push_back(entry_of(terms, subscript, "term"));
  equation.value = entry_of(terms, message.value(), "term");
  if (message.has_update()) equation.update = stored_op(message.update());
  equation.has_base = message.has_base();
  return equation;
}

class ComponentReader {
 public:
  ComponentReader(const stored::Component& component, const TableReader& tables,
                  const std::vector<Nested<GraphPtr>>& callees)
      : component_(component), tables_(tables), callees_(callees) {}

  Nested<GraphPtr> read() {
    if (component_.gid() != callees_.size())
      throw damaged("the components are not in the order of their ids");
    Graph graph;
    if (component_.instance().empty()) throw damaged("a component has no instance");
    for (const auto& instance : component_.instance())
      graph.instances.push_back(read_instance(instance, graph));
    for (const auto& edge : component_.edge_info())
      graph.values.push_back(read_edge(edge, graph.values.size()));
    read_ports(graph);
    for (const stored::Block& block : component_.block()) {
      std::vector<Node> nodes = read_nodes(block.sub_graph());
      blocks_.push_back({Block{std::move(nodes), edges(block.result())}, depth_});
    }
    graph.nodes = read_nodes(component_.sub_graph());
    for (const auto& block : blocks_) {
      if (block.content) throw damaged("a block belongs to no node");
    }
    return {std::make_shared<const Graph>(std::move(graph)), depth_};
  }

 private:
  static int checked(int id, int count, std::string_view what) {
    if (id < 0 || id >= count) throw damaged(fmt::format("{} {} is used, but not defined", what, id));
    return id;
  }
  [[nodiscard]] ValueId edge(int id) const { return checked(id, component_.edge_info_size(), "edge"); }
  [[nodiscard]] InstanceId instance(int id) const {
    return checked(id, component_.instance_size(), "instance");
  }
  [[nodiscard]] ValueId incoming(const auto& port) const {
    return port.has_incoming() ? edge(port.incoming()) : kNone;
  }
  [[nodiscard]] ValueId outgoing(const auto& port) const {
    return port.has_outgoing() ? edge(port.outgoing()) : kNone;
  }

  [[nodiscard]] std::vector<ValueId> edges(const google::protobuf::RepeatedField<int32_t>& ids) const {
    std::vector<ValueId> values;
    for (const int id : ids) values.push_back(edge(id));
    return values;
  }

  [[nodiscard]] std::vector<MapAxis> read_axes(const Repeated<stored::MapAxis>& messages) const {
    std::vector<MapAxis> axes;
    for (const stored::MapAxis& axis : messages) axes.push_back({axis.index(), tables_.dim(axis.size())});
    return axes;
  }

  Instance read_instance(const stored::Instance& message, const Graph& graph) {
    Instance instance{tables_.signature(message.signature()),
                      kNone,
                      message.scope(),
                      read_axes(message.axis()),
                      {},
                      tables_.place(message)};
    int depth = 0;
    if (!graph.instances.empty()) {
      instance.parent = checked(message.parent(), static_cast<int>(graph.instances.size()), "instance");
      depth = nested_in(instance_depths_[static_cast<size_t>(instance.parent)]);
    }
    instance_depths_.push_back(depth);
    for (const stored::Argument& argument : message.argument()) {
      instance.arguments.push_back({argument.name(), from_stored(kStoredKinds, argument.kind()),
                                    incoming(argument), outgoing(argument)});
    }
    return instance;
  }

  [[nodiscard]] Value read_edge(const stored::ValueInfo& message, size_t position) const {
    if (message.gid() != position) throw damaged("the edges are not in the order of their ids");
    return {message.name(), stored_type(message.type()), tables_.shape(message.dimensions()),
            instance(message.instance()), message.alias()};
  }

  [[nodiscard]] Port read_port(const stored::Port& message, Kind kind) const {
    Port port{message.name(),        kind, incoming(message), outgoing(message), {}, message.is_fixed(),
              tables_.place(message)};
    if (kind == Kind::Param && message.is_const()) port.kind = Kind::Const;
    if (message.has_default_tensor()) port.initial = tables_.tensor(message.default_tensor());
    if (!message.default_term().empty()) port.initial = tables_.terms(message.default_term()).back();
    return port;
  }

  void read_ports(Graph& graph) const {
    std::unordered_map<std::string, Port> ports;
    const auto read_all = [&](const Repeated<stored::Port>& messages, Kind kind) {
      for (const stored::Port& message : messages) {
        if (ports.emplace(message.name(), read_port(message, kind)).second) continue;
        throw damaged(fmt::format("two ports are named '{}'", message.name()));
      }
    };
    read_all(component_.input(), Kind::Input);
    read_all(component_.output(), Kind::Output);
    read_all(component_.state(), Kind::State);
    read_all(component_.parameters(), Kind::Param);
    const auto take = [&](const std::string& name) {
      auto entry = ports.extract(name);
      if (entry.empty()) throw damaged(fmt::format("the port '{}' is listed, but not defined", name));
      return std::move(entry.mapped());
    };
    for (const std::string& name : component_.ordered_args()) graph.arguments.push_back(take(name));
    for (const std::string& name : component_.ordered_locals()) graph.variables.push_back(take(name));
    if (!ports.empty()) throw damaged("a port is neither an argument nor a local");
  }

  Block take_block(uint32_t id) { return take_nested(blocks_, id, "block", depth_); }

  Call read_call(const stored::Call& message) {
    const Nested<GraphPtr>& callee = entry_of(callees_, message.component(), "component");
    depth_ = std::max(depth_, nested_in(callee.depth));
    return {callee.content,
            read_axes(message.axis()),
            {message.mapped().begin(), message.mapped().end()},
            message.guarded()};
  }

  Loop read_loop(const stored::Loop& message, const Terms& terms) {
    Loop loop{read_range(message.range(), terms), message.step(), message.downward(),
              edges(message.carried())};
    if (message.has_test()) loop.test = take_block(message.test());
    loop.body = take_block(message.body());
    return loop;
  }

  decltype(Node::op) read_op(const stored::Node& node) {
    const Terms terms = tables_.terms(node.term());
    if (node.has_equation()) return read_equation(node.equation(), terms);
    if (node.has_constant()) return Constant{tables_.tensor(node.constant())};
    if (node.has_check())
      return Check{entry_of(terms, node.check().condition(), "term"), node.check().message()};
    if (node.has_call()) return read_call(node.call());
    if (node.has_loop()) return read_loop(node.loop(), terms);
    if (node.has_branch())
      return Branch{take_block(node.branch().then()), take_block(node.branch().otherwise())};
    throw damaged("a node has no operation");
  }

  std::vector<Node> read_nodes(const Repeated<stored::Node>& messages) {
    depth_ = 0;
    std::vector<Node> nodes;
    for (const stored::Node& node : messages) {
      nodes.push_back({read_op(node), edges(node.input()), edges(node.output()), node.name(),
                       instance(node.instance()), tables_.place(node)});
    }
    return nodes;
  }

  const stored::Component& component_;
  const TableReader& tables_;
  const std::vector<Nested<GraphPtr>>& callees_;
  std::vector<int> instance_depths_;
  std::vector<Nested<std::optional<Block>>> blocks_;  ///< Empty once a node has taken it.
  int depth_ = 0;                                     ///< Of the nodes that were read last.
};

}  // namespace

Program read_graphs(const stored::Program& message) {
  if (!message.has_top()) throw damaged("it is cut short, or names no top component");
  const TableReader tables(message);
  std::vector<Nested<GraphPtr>> graphs;
  for (const auto& component : message.component())
    graphs.push_back(ComponentReader(component, tables, graphs).read());
  Program program{entry_of(graphs, message.top(), "component").content,
                  {message.symbol().begin(), message.symbol().end()}};
  for (const stored::GivenValue& given : message.given()) {
    if (program.values.emplace(given.name(), tables.tensor(given.tensor())).second) continue;
    throw damaged(fmt::format("'{}' is given two values", given.name()));
  }
  return program;
}

}  // namespace hdfg
