#include "translator/loops/rows.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"

namespace hdfg::loops {
namespace {

/// Shorter rows are faster on vectors that run across them; fewer rows would leave workers idle.
constexpr int64_t kShortestRow = 8;
constexpr int64_t kFewestSharedRows = 4;
constexpr size_t kMostMembers = 16;

bool is_below(const Dim& size, int64_t limit) { return size.constant().value_or(limit) < limit; }

class GroupFinder {
 public:
  GroupFinder(const Graph& graph, Shape rows) : graph_(graph), rows_(std::move(rows)) {}

  /// Adds the node if it fits, and says whether it did.
  bool add(const Node& node) {
    const Equation* equation = node.as<Equation>();
    if (equation == nullptr || equation->has_base) return false;
    const Shape& shape = graph_.value(node.outputs[0]).shape;
    if (!is_plain_definition(*equation, shape) || shape.size() < rows_.size() ||
        shape.size() > rows_.size() + 1 || !std::equal(rows_.begin(), rows_.end(), shape.begin())) {
      return false;
    }
    const bool is_row = shape.size() > rows_.size() && shape.back() != 1;
    const bool reduces = contains(equation->value, Op::Reduce);
    const bool follows =
        std::ranges::any_of(node.inputs, [&](ValueId input) { return results_.contains(input); });
    if ((is_row && (reduces || is_below(shape.back(), kShortestRow))) ||
        (results_.empty() ? !is_row && !reduces : !follows) || !reads_by_rows(node)) {
      return false;
    }
    results_.insert(node.outputs[0]);
    has_reduction = has_reduction || reduces;
    return true;
  }

  bool has_reduction = false;

 private:
  [[nodiscard]] bool reads_by_rows(const Node& node) const {
    const Equation& equation = *node.as<Equation>();
    const std::span<const Expr> row = std::span(equation.target).first(rows_.size());
    bool holds = true;
    visit_in_context(equation.value, {}, [&](const Expr& expr, const Context& there) {
      for (const Range& range : there.ranges) {
        holds =
            holds && std::ranges::find(equation.ranges, range.index, &Range::index) == equation.ranges.end();
      }
      if (expr->op != Op::Read) return;
      if (results_.contains(node.inputs[static_cast<size_t>(expr->slot)])) {
        holds = holds && std::equal(row.begin(), row.end(), expr->args.begin());
      }
      if (!there.ranges.empty()) holds = holds && runs_along_row(expr, row, there.ranges.back());
    });
    return holds;
  }

  /// A term of a reduction. Others, such as a matrix product's or a column sum's, have better schedules
  /// alone.
  [[nodiscard]] bool runs_along_row(const Expr& access, std::span<const Expr> row,
                                    const Range& reduced) const {
    if (!uses_index(access, reduced.index)) return true;
    size_t used = 0;
    size_t long_axes = 0;
    for (size_t axis = 0; axis < row.size(); ++axis) {
      if (rows_[axis] == 1) continue;
      ++long_axes;
      used += uses_index(access, *as_index(row[axis])) ? 1 : 0;
    }
    return (used == 0 || used == long_axes) && uses_index(access->args.back(), reduced.index) &&
           !uses_index(access->args.back(), *as_index(row.back())) &&
           !is_below(extent_of(reduced).value_or(kShortestRow), kShortestRow);
  }

  const Graph& graph_;
  Shape rows_;
  std::set<ValueId> results_;
};

}  // namespace

RowGroup row_group_at(const Graph& graph, std::span<const Node* const> nodes) {
  RowGroup best;
  if (nodes.front()->as<Equation>() == nullptr) return best;
  Shape rows = graph.value(nodes.front()->outputs[0]).shape;
  for (int dropped = 0; dropped < 2 && !rows.empty(); ++dropped, rows.pop_back()) {
    if (is_below(product(rows), kFewestSharedRows)) continue;
    GroupFinder finder(graph, rows);
    size_t count = 0;
    while (count < std::min(nodes.size(), kMostMembers) && finder.add(*nodes[count])) ++count;
    if (finder.has_reduction && count > std::max<size_t>(best.count, 1)) best = {count, rows.size()};
  }
  return best;
}

}  // namespace hdfg::loops
