#include <algorithm>
#include <unordered_map>

#include "hdfg/passes/inlining.h"
#include "hdfg/passes/passes.h"
#include "hdfg/passes/sums_of_products.h"

namespace hdfg {
namespace {

/// A fused expression may have this many nodes, counting a shared one each time that it is used.
constexpr int kLargestTree = 256;
/// This many columns fill a product's tiles.
constexpr int64_t kLongPieceOfRow = 32;

/// Stops counting once it is past the limit.
int tree_size(const Expr& expr, int so_far = 0) {
  ++so_far;
  for (const Expr& arg : expr->args) {
    if (so_far <= kLargestTree && (expr->op != Op::Read || !as_dim(arg))) so_far = tree_size(arg, so_far);
  }
  return so_far;
}

bool is_costly(const Expr& value) {
  bool found = false;
  visit(value, [&](const Expr& expr) {
    found = found || expr->op == Op::Pow || (expr->op >= Op::Sqrt && expr->op <= Op::Erf);
  });
  return found;
}

/// Whether a condition compares indices, as that of a pad does.
bool has_index_guard(const Expr& value) {
  bool found = false;
  visit(value, [&](const Expr& expr) {
    found = found || (is_comparison(expr->op) && as_dim(expr->args[0]) && as_dim(expr->args[1]));
  });
  return found;
}

/// A view, or a copy whose subscripts have `//` or `%`.
bool is_rearrangement(const Expr& value) {
  return is_view(value) || (value->op == Op::Read && std::ranges::all_of(value->args, [](const Expr& arg) {
                              return as_dim(arg).has_value();
                            }));
}

bool is_index_or_constant(const Dim& dim) { return dim.is_constant() || as_index(poly(dim)) != nullptr; }

enum class Fusing : uint8_t { Views, All };

class Fuser {
 public:
  Fuser(const Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& results, const Facts& facts,
        Fusing fusing)
      : graph_(graph),
        nodes_(nodes),
        facts_(facts_within(nodes, facts)),
        fusing_(fusing),
        uses_(count_uses(nodes, results)) {}

  void run() {
    for (size_t position = 0; position < nodes_.size(); ++position) {
      Node& node = nodes_[position];
      if (node.as<Constant>() != nullptr) constants_.insert(node.outputs[0]);
      if (node.as<Equation>() == nullptr) {
        for_each_use(node, [&](ValueId value) { overwritten_at_[value] = position; });
        continue;
      }
      if (node.as<Equation>()->has_base) overwritten_at_[node.inputs[0]] = position;
      // Work between two reads of a sum must come in first: only then has the sum a single reader.
      while (pull_one(node, false) || pull_one(node, true)) {
      }
      offer(position);
    }
    std::erase_if(nodes_, [&](const Node& node) {
      return !node.outputs.empty() && absorbed_.contains(node.outputs[0]);
    });
  }

 private:
  struct Producer {
    size_t position;
    std::vector<Digits> axes;
    bool reduces;
  };

  [[nodiscard]] const Shape& shape_of(const Node& node) const { return graph_.value(node.outputs[0]).shape; }

  void offer(size_t position) {
    const Node& node = nodes_[position];
    const Equation& equation = *node.as<Equation>();
    if (equation.has_base || (!is_view(equation.value) && (fusing_ == Fusing::Views || is_table(node))))
      return;
    std::optional<std::vector<Digits>> axes = digits_of(equation, shape_of(node), facts_);
    if (!axes || may_fail(graph_, node, facts_)) return;
    producers_.emplace(node.outputs[0],
                       Producer{position, std::move(*axes), contains(equation.value, Op::Reduce)});
  }

  /// Reading an input later would keep it alive past its update, which could then not happen in place.
  [[nodiscard]] bool can_move(size_t position) const {
    return std::ranges::none_of(nodes_[position].inputs, [&](ValueId input) {
      const auto found = overwritten_at_.find(input);
      return found != overwritten_at_.end() && found->second > position;
    });
  }

  /// Costly, and the same in every run, so that a target can compute it just once.
  [[nodiscard]] bool is_table(const Node& producer) const {
    return &nodes_ == &graph_.nodes && is_costly(producer.as<Equation>()->value) &&
           constant_sizes(shape_of(producer)) &&
           std::ranges::all_of(producer.inputs, [&](ValueId input) { return constants_.contains(input); });
  }

  /// A split range hides rows, windows and borders from the schedules, so few readers take one.
  [[nodiscard]] bool can_split(const Node& consumer, const Inlined& fused, bool is_only_reader) const {
    const Equation& equation = *consumer.as<Equation>();
    if (fused.split.empty() || is_view(equation.value)) return true;
    if (has_index_guard(equation.value)) return false;
    if (!contains(equation.value, Op::Reduce)) return fusing_ == Fusing::All && is_only_reader;
    return !sums_of_products_in(equation.value).empty() && count_unstrided_sides(graph_, consumer) == 0 &&
           !equation.target.empty() && std::ranges::none_of(fused.split, [&](const std::string& index) {
             return uses_index(equation.target.back(), index);
           });
  }

  /// Whether a product's columns stay together in the result, or else in long pieces.
  [[nodiscard]] bool keeps_columns(const Producer& producer, const Inlined& fused) const {
    if (producer.axes.empty() || producer.axes.back().empty()) return true;
    const Dim& column = fused.places[0].at(producer.axes.back().back().index);
    const Equation& equation = *fused.node.as<Equation>();
    std::vector<Range> pieces = equation.ranges;
    std::erase_if(pieces, [&](const Range& range) { return !mentions_index(column, range.index); });
    const std::optional<Dim> position = position_of(equation.target, shape_of(fused.node));
    return position && is_rectangular(pieces) &&
           (has_one_stride(*position, pieces) ||
            extent_of(pieces.back())->constant().value_or(0) >= kLongPieceOfRow);
  }

  /// A reduction keeps its own loops, and takes in only what finishes each of its results.
  [[nodiscard]] bool is_epilogue(const Producer& producer, const Inlined& fused) const {
    const Equation& equation = *fused.node.as<Equation>();
    if (fused.is_conditional || !is_injective(equation.target, equation.ranges, facts_)) return false;
    const auto is_kept = [](const auto& entry) { return is_index_or_constant(entry.second); };
    return std::ranges::all_of(fused.places[0], is_kept) ||
           (count_unstrided_sides(graph_, fused.node) == 0 && keeps_columns(producer, fused));
  }

  [[nodiscard]] bool pays(const Producer& producer, const Node& consumer, const Inlined& fused) const {
    const Node& source = nodes_[producer.position];
    if (!can_split(consumer, fused, uses_.at(source.outputs[0]) == 1)) return false;
    if (is_view(source.as<Equation>()->value))
      return count_unstrided_sides(graph_, fused.node) <= count_unstrided_sides(graph_, consumer);
    // Two copies are better made as one, even if that repeats some arithmetic on subscripts.
    const bool is_cheap = is_rearrangement(fused.node.as<Equation>()->value);
    return fused.places.size() == 1 && (!fused.is_repeated || is_cheap) &&
           tree_size(fused.node.as<Equation>()->value) <= kLargestTree &&
           (!producer.reduces || is_epilogue(producer, fused));
  }

  bool pull_one(Node& consumer, bool reduces) {
    const Equation& equation = *consumer.as<Equation>();
    if (reduces && contains(equation.value, Op::Reduce)) return false;
    for (size_t slot = equation.has_base ? 1 : 0; slot < consumer.inputs.size(); ++slot) {
      const auto found = producers_.find(consumer.inputs[slot]);
      if (found == producers_.end()) continue;
      const Producer& producer = found->second;
      const Node& source = nodes_[producer.position];
      if (producer.reduces != reduces || !can_move(producer.position) ||
          (uses_.at(found->first) != 1 && !is_view(source.as<Equation>()->value))) {
        continue;
      }
      std::optional<Inlined> fused =
          with_input_inlined(graph_, consumer, static_cast<int>(slot), source, producer.axes, facts_);
      if (!fused || !pays(producer, consumer, *fused)) continue;
      // What was proved of each equation alone may be too hard to prove of both, and would then be checked.
      const bool is_checked = may_fail(graph_, fused->node, facts_);
      if (is_checked && !may_fail(graph_, consumer, facts_)) continue;
      // Profiles should name the work, and errors their cause.
      if (reduces && !is_checked) {
        fused->node.name = source.name;
        fused->node.instance = source.instance;
        fused->node.at = source.at;
      }
      replace(consumer, std::move(fused->node));
      return true;
    }
    return false;
  }

  void replace(Node& consumer, Node fused) {
    merge_digits(*fused.as<Equation>(), shape_of(consumer), facts_);
    for (const ValueId input : fused.inputs) ++uses_[input];
    release_inputs(consumer);
    consumer = std::move(fused);
  }

  void release_inputs(const Node& node) {
    for (const ValueId input : node.inputs) {
      if (--uses_.at(input) > 0 || !producers_.contains(input)) continue;
      absorbed_.insert(input);
      release_inputs(nodes_[producers_.at(input).position]);
    }
  }

  const Graph& graph_;
  std::vector<Node>& nodes_;
  Facts facts_;
  Fusing fusing_;
  UseCounts uses_;
  std::set<ValueId> constants_;
  std::set<ValueId> absorbed_;                          ///< By all of their readers.
  std::unordered_map<ValueId, Producer> producers_;     ///< Those that could be fused.
  std::unordered_map<ValueId, size_t> overwritten_at_;  ///< The last node so far that might reuse its memory.
};

Program fused_program(const Program& program, Fusing fusing) {
  return rewrite_blocks(program, BlockOrder::OuterFirst,
                        [&](Graph& graph, std::vector<Node>& nodes, const auto& results, const Facts& facts) {
                          Fuser(graph, nodes, results, facts, fusing).run();
                        });
}

}  // namespace

Program forward_views(const Program& program) { return fused_program(program, Fusing::Views); }

Program fuse_elementwise(const Program& program) { return fused_program(program, Fusing::All); }

}  // namespace hdfg
