#include <algorithm>
#include <unordered_map>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

/// A fused expression may have this many nodes, counting a shared one each time that it is used.
constexpr int kLargestTree = 256;

/// Stops counting once it is past the limit.
int tree_size(const Expr& expr, int so_far = 0) {
  ++so_far;
  for (const Expr& arg : expr->args) {
    if (so_far <= kLargestTree && (expr->op != Op::Read || !as_dim(arg))) so_far = tree_size(arg, so_far);
  }
  return so_far;
}

/// A sum of indices times sizes: reading through it is no dearer than reading a copy.
bool is_affine(const Expr& subscript) {
  const std::optional<Dim> dim = as_dim(subscript);
  return dim && std::ranges::all_of(dim->terms(), [](const Monomial& term) {
           return std::ranges::all_of(
               term.factors, [](const Atom& atom) { return atom.is_name() || !has_indices(Dim(atom)); });
         });
}

bool is_view(const Expr& value) {
  return value->op == Op::Const || (value->op == Op::Read && std::ranges::all_of(value->args, is_affine));
}

bool is_costly(const Expr& value) {
  bool found = false;
  visit(value, [&](const Expr& expr) {
    found = found || expr->op == Op::Pow || (expr->op >= Op::Sqrt && expr->op <= Op::Erf);
  });
  return found;
}

/// How one equation reads one of its inputs.
struct Reads {
  bool are_safe = true;      ///< Each has polynomial subscripts that are inside their axes.
  bool are_distinct = true;  ///< No element is read for two combinations of indices.
  std::vector<Expr> distinct = {};
  std::set<std::string> indices_around = {};
};

class Fuser {
 public:
  Fuser(const Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& results, const Facts& facts)
      : graph_(graph), nodes_(nodes), facts_(facts_within(nodes, facts)) {
    for (const ValueId result : results) ++uses_[result];
    for (const Node& node : nodes) for_each_use(node, [&](ValueId value) { ++uses_[value]; });
  }

  void run() {
    for (size_t position = 0; position < nodes_.size(); ++position) {
      Node& node = nodes_[position];
      const Equation* equation = node.as<Equation>();
      if (node.as<Constant>() != nullptr) constants_.insert(node.outputs[0]);
      if (equation == nullptr) {
        for_each_use(node, [&](ValueId value) { overwritten_at_[value] = position; });
        continue;
      }
      if (equation->has_base) overwritten_at_[node.inputs[0]] = position;
      const int slots = static_cast<int>(node.inputs.size());
      for (int slot = equation->has_base ? 1 : 0; slot < slots; ++slot) pull(node, slot);
      tidy_inputs(node);
      if (!equation->has_base && is_plain_definition(*equation, graph_.value(node.outputs[0]).shape) &&
          !may_fail(graph_, node, facts_)) {
        producers_.emplace(node.outputs[0], position);
      }
    }
  }

 private:
  [[nodiscard]] Reads reads_of(const Node& consumer, int slot) const {
    const Equation& equation = *consumer.as<Equation>();
    const Shape& shape = graph_.value(consumer.inputs[static_cast<size_t>(slot)]).shape;
    Reads reads;
    const auto note = [&](const Expr& expr, const Context& there) {
      if (expr->op != Op::Read || expr->slot != slot) return;
      reads.are_safe =
          reads.are_safe && proves_inside(expr->args, shape, there.facts) &&
          std::ranges::all_of(expr->args, [](const Expr& arg) { return as_dim(arg).has_value(); });
      reads.are_distinct = reads.are_distinct && is_injective(expr->args, there.ranges, facts_);
      if (std::ranges::find(reads.distinct, expr) == reads.distinct.end()) reads.distinct.push_back(expr);
      for (const Range& range : there.ranges) reads.indices_around.insert(range.index);
    };
    const Context inner = Context{facts_}.inside(equation.ranges);
    for (const Expr& subscript : equation.target) visit_in_context(subscript, inner, note);
    visit_in_context(equation.value, inner, note);
    return reads;
  }

  /// Reading an input later would keep it alive past its update, which could then not happen in place.
  [[nodiscard]] bool can_move(size_t position) const {
    return std::ranges::none_of(nodes_[position].inputs, [&](ValueId input) {
      const auto found = overwritten_at_.find(input);
      return found != overwritten_at_.end() && found->second > position;
    });
  }

  /// Whether a loop variable of the producer has the name of an index of the consumer.
  static bool would_capture(const Equation& producer, const Reads& reads) {
    std::set<std::string> outer = free_indices(producer.value);
    for (const Range& range : producer.ranges) outer.erase(range.index);
    return std::ranges::any_of(
        outer, [&](const std::string& index) { return reads.indices_around.contains(index); });
  }

  /// Costly, and the same in every run, so that a target can compute it just once.
  [[nodiscard]] bool is_table(const Node& producer) const {
    return &nodes_ == &graph_.nodes && is_costly(producer.as<Equation>()->value) &&
           constant_sizes(graph_.value(producer.outputs[0]).shape) &&
           std::ranges::all_of(producer.inputs, [&](ValueId input) { return constants_.contains(input); });
  }

  [[nodiscard]] bool pays(const Node& producer, const Equation& consumer, const Reads& reads) const {
    const Expr& value = producer.as<Equation>()->value;
    if (is_view(value)) return true;
    if (is_table(producer)) return false;
    if (uses_.at(producer.outputs[0]) != 1 || reads.distinct.size() != 1 || !reads.are_distinct) return false;
    if (!contains(value, Op::Reduce)) return true;
    // A reduction keeps its own loops, and takes in only what finishes each of its results.
    return !contains(consumer.value, Op::Reduce) && is_injective(consumer.target, consumer.ranges, facts_) &&
           std::ranges::all_of(reads.distinct[0]->args, [](const Expr& arg) {
             return as_index(arg) != nullptr || arg->op == Op::Const;
           });
  }

  void pull(Node& consumer, int slot) {
    const auto found = producers_.find(consumer.inputs[static_cast<size_t>(slot)]);
    if (found == producers_.end() || !can_move(found->second)) return;
    const Node& producer = nodes_[found->second];
    const Equation& definition = *producer.as<Equation>();
    const Reads reads = reads_of(consumer, slot);
    if (!reads.are_safe || would_capture(definition, reads) ||
        !pays(producer, *consumer.as<Equation>(), reads))
      return;

    const int first_slot = static_cast<int>(consumer.inputs.size());
    const Expr value = rewrite(definition.value, [&](const Expr& expr) {
      return expr->op == Op::Read ? read(first_slot + expr->slot, expr->type, expr->args) : expr;
    });
    Node fused = consumer;
    fused.inputs.insert(fused.inputs.end(), producer.inputs.begin(), producer.inputs.end());
    replace_exprs(fused, [&](const Expr& root) {
      return rewrite(root, [&](const Expr& expr) {
        if (expr->op != Op::Read || expr->slot != slot) return expr;
        std::map<std::string, Dim> indices;
        for (size_t axis = 0; axis < expr->args.size(); ++axis) {
          indices.emplace(definition.ranges[axis].index, *as_dim(expr->args[axis]));
        }
        return substitute_indices(value, indices);
      });
    });
    if (!is_view(value) && tree_size(fused.as<Equation>()->value) > kLargestTree) return;
    // What was proved of each equation alone may be too hard to prove of both, and would then be checked.
    if (may_fail(graph_, fused, facts_) && !may_fail(graph_, consumer, facts_)) return;
    consumer = std::move(fused);
  }

  const Graph& graph_;
  std::vector<Node>& nodes_;
  Facts facts_;
  std::set<ValueId> constants_;
  std::unordered_map<ValueId, int> uses_;
  std::unordered_map<ValueId, size_t> producers_;       ///< The positions of those that could be fused.
  std::unordered_map<ValueId, size_t> overwritten_at_;  ///< The last node so far that might reuse its memory.
};

}  // namespace

Program fuse_elementwise(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst,
                        [](Graph& graph, std::vector<Node>& nodes, const auto& results, const Facts& facts) {
                          Fuser(graph, nodes, results, facts).run();
                        });
}

}  // namespace hdfg
