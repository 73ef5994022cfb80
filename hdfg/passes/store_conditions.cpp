#include "hdfg/passes/store_conditions.h"

#include <utility>

#include "hdfg/passes/analysis.h"

namespace hdfg {

Program store_conditions(const Program& program) {
  return rewrite_blocks(
      program, BlockOrder::OuterFirst, [](Graph& graph, std::vector<Node>& nodes, const auto&, const Facts&) {
        for (Node& node : std::exchange(nodes, {})) {
          Check* check = node.as<Check>();
          if (check != nullptr && contains(check->condition, Op::Reduce) && !node.inputs.empty()) {
            const ValueId holds = graph.add({"holds", DType::Bool, {}, node.instance});
            nodes.push_back(
                {Equation{{}, {}, check->condition}, node.inputs, {holds}, {}, node.instance, node.at});
            check->condition = read(0, DType::Bool, {});
            node.inputs = {holds};
          }
          nodes.push_back(std::move(node));
        }
      });
}

}  // namespace hdfg
