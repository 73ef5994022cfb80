#include <algorithm>
#include <map>

#include "hdfg/passes/editing.h"
#include "hdfg/passes/passes.h"
#include "hdfg/passes/rearranged.h"

namespace hdfg {
namespace {

/// A smaller matrix is not worth the strided reads that sharing it with its transpose brings.
constexpr int64_t kLeastSharedTranspose = 1 << 16;

/// What a tensor has in common with its equals and its transpose. It costs two elements, whatever the size.
std::string fingerprint_of(const Tensor& data) {
  std::string print = fmt::format("{} {}", name_of(data.type()), data.size());
  if (data.size() > 0)
    print += fmt::format(" {} {}", to_string(data.at(0)), to_string(data.at(data.size() - 1)));
  return print;
}

void define_as_transpose(Node& node, ValueId source) {
  const Tensor data = node.as<Constant>()->data;
  const Expr row = index_expr("i");
  const Expr column = index_expr("j");
  node.op = Equation{{{"i", poly(0), poly(data.shape()[0])}, {"j", poly(0), poly(data.shape()[1])}},
                     {row, column},
                     read(0, data.type(), {column, row})};
  node.inputs = {source};
}

class ConstantSharer {
 public:
  explicit ConstantSharer(const Graph& graph) {
    for_each_node(graph.nodes, [&](const Node& node) {
      const Equation* equation = node.as<Equation>();
      if (equation == nullptr || !contains(equation->value, Op::Reduce))
        read_by_rows_.insert(node.inputs.begin(), node.inputs.end());
    });
  }

  /// Takes the constants out of `nodes` and the blocks in them.
  void collect(std::vector<Node>& nodes) {
    for (Node& node : nodes) {
      for (Block* block : blocks_of(node)) collect(block->nodes);
      if (node.as<Constant>() != nullptr) add(node);
    }
    std::erase_if(nodes, [](const Node& node) { return node.as<Constant>() != nullptr; });
  }

  /// The constants that stay, and then the views of them.
  std::vector<Node> take_definitions() {
    std::stable_partition(kept_.begin(), kept_.end(),
                          [](const Node& node) { return node.as<Constant>() != nullptr; });
    return std::move(kept_);
  }

  Replacements replacements;

 private:
  struct Known {
    Tensor data;
    size_t position;
    bool is_paired = false;
  };

  void add(const Node& node) {
    const Tensor& data = node.as<Constant>()->data;
    std::vector<Known>& alike = known_[fingerprint_of(data)];
    if (const auto equal = std::ranges::find(alike, data, &Known::data); equal != alike.end()) {
      replacements.emplace(node.outputs[0], kept_[equal->position].outputs[0]);
      return;
    }
    kept_.push_back(node);
    const auto turned = std::ranges::find_if(alike, [&](const Known& other) {
      return !other.is_paired && data.size() >= kLeastSharedTranspose && is_transpose(other.data, data);
    });
    const bool is_paired = turned != alike.end();
    if (is_paired) {
      turned->is_paired = true;
      pair_up(kept_[turned->position], kept_.back());
    }
    alike.push_back({data, kept_.size() - 1, is_paired});
  }

  /// A product arranges its weights anew in any case, but a gather needs its rows as they are.
  void pair_up(Node& first, Node& second) const {
    if (read_by_rows_.contains(second.outputs[0])) return define_as_transpose(first, second.outputs[0]);
    define_as_transpose(second, first.outputs[0]);
  }

  std::set<ValueId> read_by_rows_;
  std::vector<Node> kept_;
  std::map<std::string, std::vector<Known>> known_;
};

}  // namespace

Program share_constants(const Program& program) {
  auto graph = std::make_shared<Graph>(*program.top);
  ConstantSharer sharer(*graph);
  sharer.collect(graph->nodes);
  const std::vector<Node> definitions = sharer.take_definitions();
  // The checks that start a block must stay first.
  const auto place = std::ranges::find_if(
      graph->nodes, [](const Node& node) { return node.as<Check>() == nullptr || !node.inputs.empty(); });
  graph->nodes.insert(place, definitions.begin(), definitions.end());
  replace_values(*graph, sharer.replacements);
  return {std::move(graph), program.symbols, program.values};
}

}  // namespace hdfg
