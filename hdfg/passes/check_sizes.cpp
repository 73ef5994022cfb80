#include "hdfg/passes/analysis.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

/// The checks that start a block, less those that earlier ones imply.
struct Preamble {
  Facts facts;
  std::vector<Node> nodes = {};

  void add(Node node) {
    const Expr& condition = node.as<Check>()->condition;
    if (facts.decide(condition) == true) return;
    facts.assume(condition);
    nodes.push_back(std::move(node));
  }

  void add_sizes(const Value& value, const Location& at) {
    for (const Dim& size : value.shape) {
      if (facts.proves_nonnegative(size)) continue;
      Check check{apply(Op::GreaterEqual, {poly(size), poly(0)}),
                  fmt::format("'{}' has a negative size: {}", value.name, to_string(size))};
      add({.op = std::move(check), .instance = value.instance, .at = at});
    }
  }
};

}  // namespace

Program check_sizes(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst,
                        [](Graph& graph, std::vector<Node>& nodes, const auto&, const Facts& facts) {
                          Preamble preamble{facts};
                          std::vector<Node> rest;
                          for (Node& node : nodes) {
                            if (node.as<Check>() != nullptr && node.inputs.empty()) {
                              preamble.add(std::move(node));
                            } else {
                              rest.push_back(std::move(node));
                            }
                          }
                          if (&nodes == &graph.nodes) {
                            for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
                              for (const Port& port : *ports)
                                preamble.add_sizes(graph.value(port.value()), port.at);
                            }
                          }
                          for (const Node& node : rest) {
                            for (const ValueId output : node.outputs)
                              preamble.add_sizes(graph.value(output), node.at);
                          }
                          nodes = std::move(preamble.nodes);
                          nodes.insert(nodes.end(), std::make_move_iterator(rest.begin()),
                                       std::make_move_iterator(rest.end()));
                        });
}

}  // namespace hdfg
