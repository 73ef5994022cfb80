#include "hdfg/passes/analysis.h"

#include <algorithm>
#include <unordered_map>

#include "hdfg/accesses.h"

namespace hdfg {
namespace {

class ContextRewriter {
 public:
  ContextRewriter(const Context& context, const ContextRule& rule) : context_(context), rule_(rule) {}

  Expr operator()(const Expr& expr) {
    if (const auto found = done_.find(expr.id()); found != done_.end()) return found->second;
    const std::vector<Expr> args = expr->op == Op::Reduce ? parts_of_reduction(expr) : arguments_of(expr);
    const Expr rebuilt = with_args(expr, args);
    const bool is_new = std::ranges::find(args, rebuilt.id(), &Expr::id) == args.end();
    return done_.emplace(expr.id(), is_new ? rule_(rebuilt, context_) : rebuilt).first->second;
  }

 private:
  static Context given(Context context, const Expr& condition, bool value) {
    context.facts.assume(condition, value);
    context.is_conditional = context.is_conditional || as_bool(condition) != value;
    return context;
  }

  std::vector<Expr> arguments_of(const Expr& expr) {
    const Op op = expr->op;
    const bool is_lazy = op == Op::Select || op == Op::And || op == Op::Or || op == Op::Pick;
    std::vector<Expr> args;
    for (const Expr& arg : expr->args) {
      if (!is_lazy || args.empty()) {
        args.push_back((*this)(arg));
      } else if (op == Op::Pick) {
        args.push_back(rewrite_in_context(arg, {context_.facts, context_.ranges, true}, rule_));
      } else {
        args.push_back(
            rewrite_in_context(arg, given(context_, args[0], op != Op::Or && args.size() == 1), rule_));
      }
    }
    return args;
  }

  std::vector<Expr> parts_of_reduction(const Expr& expr) {
    std::vector<Expr> args(2);
    Context inner = context_;
    for (Range range : ranges_of(expr)) {
      range.begin = args.emplace_back(rewrite_in_context(range.begin, inner, rule_));
      range.end = args.emplace_back(rewrite_in_context(range.end, inner, rule_));
      inner = inner.inside({&range, 1});
    }
    args[1] = rewrite_in_context(filter_of(expr), inner, rule_);
    args[0] = rewrite_in_context(body_of(expr), given(inner, args[1], true), rule_);
    return args;
  }

  const Context& context_;
  const ContextRule& rule_;
  std::unordered_map<const Expr::Node*, Expr> done_;
};

/// The one of the `open` ranges that `subscript` settles: each of its steps is larger than all that the
/// others can add, as with the digits of a number.
const Range* settled_by(const Dim& subscript, const std::vector<const Range*>& open,
                        std::span<const Range> ranges, const Facts& facts) {
  std::vector<std::pair<const Range*, Dim>> steps;
  for (const Range* range : open) {
    if (!mentions_index(subscript, range->index)) continue;
    const std::optional<Linear> parts = linear_in_index(subscript, range->index);
    if (!parts || has_indices(parts->slope)) return nullptr;
    const Dim step = facts.proves_nonnegative(parts->slope) ? parts->slope : -parts->slope;
    if (!facts.proves_nonnegative(step - 1)) return nullptr;
    steps.emplace_back(range, step);
  }
  if (steps.size() == 1) return steps.front().first;
  if (!is_rectangular(ranges)) return nullptr;
  Dim span = 0;
  for (const auto& [range, step] : steps) span = span + step * (*extent_of(*range) - 1);
  for (const auto& [range, step] : steps) {
    if (facts.proves_nonnegative(step * *extent_of(*range) - span - 1)) return range;
  }
  return nullptr;
}

Facts facts_for_blocks(const Node& node, Facts facts) {
  const Loop* loop = node.as<Loop>();
  if (loop != nullptr && !loop->range.index.empty()) facts.enter(loop->range);
  return facts;
}

void rewrite_block(Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& results,
                   const Facts& facts, BlockOrder order, const BlockRule& rule) {
  if (order == BlockOrder::OuterFirst) rule(graph, nodes, results, facts);
  const Facts within = facts_within(nodes, facts);
  for (Node& node : nodes) {
    for (Block* block : blocks_of(node)) {
      rewrite_block(graph, block->nodes, block->results, facts_for_blocks(node, within), order, rule);
    }
  }
  if (order == BlockOrder::InnerFirst) rule(graph, nodes, results, facts);
}

}  // namespace

Context Context::inside(std::span<const Range> more) const {
  Context inner = *this;
  for (const Range& range : more) {
    inner.facts.enter(range);
    inner.ranges.push_back(range);
  }
  return inner;
}

Expr rewrite_in_context(const Expr& root, const Context& context, const ContextRule& rule) {
  return ContextRewriter(context, rule)(root);
}

void visit_in_context(const Expr& root, const Context& context,
                      const std::function<void(const Expr&, const Context&)>& visitor) {
  static_cast<void>(rewrite_in_context(root, context, [&](const Expr& expr, const Context& there) {
    visitor(expr, there);
    return expr;
  }));
}

bool uses_index(const Expr& expr, const std::string& index) { return free_indices(expr).contains(index); }

std::optional<Dim> extent_of(const Range& range) {
  const std::optional<Dim> begin = as_dim(range.begin);
  const std::optional<Dim> end = as_dim(range.end);
  return begin && end ? std::optional<Dim>(*end - *begin) : std::nullopt;
}

bool is_rectangular(std::span<const Range> ranges) {
  return std::ranges::all_of(ranges, [&](const Range& range) {
    return extent_of(range) && std::ranges::none_of(ranges, [&](const Range& other) {
             return mentions_index(range.begin->poly, other.index) ||
                    mentions_index(range.end->poly, other.index);
           });
  });
}

bool is_injective(std::span<const Expr> subscripts, std::span<const Range> ranges, const Facts& facts) {
  const Facts inner = Context{facts}.inside(ranges).facts;
  std::vector<const Range*> open;
  for (const Range& range : ranges) {
    if (extent_of(range) != Dim(1) || !is_rectangular(ranges)) open.push_back(&range);
  }
  for (size_t before = 0; !open.empty() && open.size() != before;) {
    before = open.size();
    for (const Expr& subscript : subscripts) {
      if (subscript->op == Op::Poly) std::erase(open, settled_by(subscript->poly, open, ranges, inner));
    }
  }
  return open.empty();
}

bool proves_inside(std::span<const Expr> subscripts, const Shape& shape, const Facts& facts) {
  return std::ranges::equal(subscripts, shape, [&](const Expr& subscript, const Dim& size) {
    return facts.proves_within(subscript, size);
  });
}

bool may_fail(const Graph& graph, const Node& node, const Facts& facts) {
  if (node.as<Check>() != nullptr || node.as<Call>() != nullptr || has_unproven_access(graph, node, facts))
    return true;
  return std::ranges::any_of(blocks_of(node), [&](const Block* block) {
    const Facts inner = facts_for_blocks(node, facts);
    return std::ranges::any_of(block->nodes, [&](const Node& held) { return may_fail(graph, held, inner); });
  });
}

Expr updated(const Equation& equation, const Expr& element) {
  if (!equation.update) return equation.value;
  return cast(element->type, apply(*equation.update, {cast(equation.value->type, element), equation.value}));
}

Facts facts_within(const std::vector<Node>& nodes, Facts outer) {
  for (const Node& node : nodes) {
    const Check* check = node.as<Check>();
    if (check == nullptr) break;
    outer.assume(check->condition);
  }
  return outer;
}

Program rewrite_blocks(const Program& program, BlockOrder order, const BlockRule& rule) {
  auto graph = std::make_shared<Graph>(*program.top);
  rewrite_block(*graph, graph->nodes, results_of(*graph), {}, order, rule);
  return {std::move(graph), program.symbols, program.values};
}

std::vector<ValueId> results_of(const Graph& graph) {
  std::vector<ValueId> results;
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      if (port.outgoing != kNone) results.push_back(port.outgoing);
    }
  }
  return results;
}

}  // namespace hdfg
