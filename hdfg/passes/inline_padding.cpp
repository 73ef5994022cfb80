#include "hdfg/passes/inline_padding.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/channel_axes.h"
#include "hdfg/passes/convolutions.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

bool is_index_condition(const Expr& condition) {
  if (condition->op == Op::And) return std::ranges::all_of(condition->args, is_index_condition);
  return is_comparison(condition->op) && as_dim(condition->args[0]) && as_dim(condition->args[1]);
}

/// Whether the subscripts run along their last axis with `index`, and along no other.
bool is_last_along(const Expr& access, const std::string& index) {
  if (access->args.empty()) return false;
  const std::optional<Linear> step = linear_in_index(access->args.back()->poly, index);
  return step && step->slope == Dim(1) && std::ranges::count_if(access->args, [&](const Expr& subscript) {
                                            return uses_index(subscript, index);
                                          }) == 1;
}

/// `y[i, c] = x[i - 1, c] if 1 <= i < 9 else 0`, with enough channels to fill a vector.
bool is_padded_image(const Graph& graph, const Node& node) {
  const Equation* equation = node.as<Equation>();
  if (equation == nullptr || equation->has_base || equation->ranges.empty() ||
      equation->value->op != Op::Select ||
      !is_plain_definition(*equation, graph.value(node.outputs[0]).shape)) {
    return false;
  }
  const std::vector<Expr>& parts = equation->value->args;
  const Range& channels = equation->ranges.back();
  // The variable of a loop around it could be hidden where it is read.
  std::set<std::string> outer = free_indices(equation->value);
  for (const Range& range : equation->ranges) outer.erase(range.index);
  return outer.empty() && is_index_condition(parts[0]) && !uses_index(parts[0], channels.index) &&
         parts[1]->op == Op::Read &&
         std::ranges::all_of(parts[1]->args,
                             [](const Expr& subscript) { return as_dim(subscript).has_value(); }) &&
         is_last_along(parts[1], channels.index) && parts[2]->op == Op::Const &&
         middling_size(*extent_of(channels)) >= kFewestChannels;
}

std::vector<Range> without_units(std::vector<Range> ranges) {
  std::erase_if(ranges, [](const Range& range) { return extent_of(range) == Dim(1); });
  return ranges;
}

/// Whether the reduction's terms are `access`, perhaps weighed, over a window of each channel by itself.
bool is_channel_window(const Equation& equation, const Expr& reduction, const Expr& access) {
  const Expr& body = body_of(reduction);
  const std::vector<Range> taps = without_units(ranges_of(reduction));
  const bool is_term = body == access || (body->op == Op::Mul && std::ranges::count(body->args, access) == 1);
  return is_term && taps.size() <= 2 && !gives_index(reduction->reduction) && !equation.ranges.empty() &&
         is_last_along(access, equation.ranges.back().index) &&
         std::ranges::none_of(taps,
                              [&](const Range& tap) { return uses_index(access->args.back(), tap.index); }) &&
         has_sliding_subscript(access, equation.ranges, taps);
}

/// The sizes are those from which translator/loops/winograd.cpp takes a layer.
bool is_winograd_layer(const Equation& equation, const Convolution& layer) {
  constexpr double kFewestPlanes = 16;
  constexpr double kShortestSide = 4;
  constexpr double kFewestProducts = 1 << 20;
  const std::vector<Range> terms = without_units(ranges_of(layer.sum));
  if (layer.sum->type != DType::F32 || terms.size() != 3 || uses_index(layer.image, layer.channel.index))
    return false;
  const double channels = middling_size(*extent_of(terms.back()));
  const double filters = middling_size(*extent_of(layer.channel));
  double products = channels * filters;
  for (const Range& taps : std::span(terms).first(2)) {
    const std::optional<size_t> axis = axis_along(layer.image->args, taps.index);
    const auto slides_evenly = [&](const Range& range) {
      return layer.image->args[*axis] == poly(Dim::index(range.index) + Dim::index(taps.index));
    };
    if (!axis || extent_of(taps) != Dim(3)) return false;
    const auto side = std::ranges::find_if(equation.ranges, slides_evenly);
    if (side == equation.ranges.end() || middling_size(*extent_of(*side)) < kShortestSide) return false;
    products *= 3 * middling_size(*extent_of(*side));
  }
  return std::min(channels, filters) >= kFewestPlanes && products >= kFewestProducts;
}

class PaddingInliner {
 public:
  void operator()(Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& /*results*/,
                  const Facts& outer) {
    const Facts facts = facts_within(nodes, outer);
    std::map<ValueId, const Node*> pads;
    for (Node& node : nodes) {
      if (node.as<Constant>() != nullptr) constants_.insert(node.outputs[0]);
      if (node.as<Equation>() == nullptr) continue;
      if (is_padded_image(graph, node) && !may_fail(graph, node, facts)) {
        pads.emplace(node.outputs[0], &node);
        continue;
      }
      const std::optional<Expr> access = padded_window_of(node, pads);
      if (!access || may_fail(graph, node, facts)) continue;
      Node guarded = reading_through(node, *access, *pads.at(value_read_by(node, *access)));
      if (!may_fail(graph, guarded, facts)) node = std::move(guarded);
    }
  }

 private:
  [[nodiscard]] std::optional<Expr> padded_window_of(const Node& node,
                                                     const std::map<ValueId, const Node*>& pads) const {
    const Equation& equation = *node.as<Equation>();
    const auto is_padded = [&](const Expr& expr) {
      return expr->op == Op::Read && pads.contains(value_read_by(node, expr)) &&
             std::ranges::all_of(expr->args,
                                 [](const Expr& subscript) { return as_dim(subscript).has_value(); });
    };
    std::optional<Expr> found;
    visit(equation.value, [&](const Expr& reduction) {
      if (reduction->op != Op::Reduce) return;
      visit(body_of(reduction), [&](const Expr& expr) {
        if (is_padded(expr) && is_channel_window(equation, reduction, expr)) found = expr;
      });
    });
    const std::optional<Convolution> layer = find_convolution(node, constants_);
    if (layer && is_padded(layer->image) && constants_.contains(value_read_by(node, layer->filter)) &&
        is_winograd_layer(equation, *layer)) {
      found = layer->image;
    }
    return found;
  }

  static Node reading_through(Node reader, const Expr& access, const Node& pad) {
    const Equation& padding = *pad.as<Equation>();
    std::map<std::string, Dim> indices;
    for (size_t axis = 0; axis < access->args.size(); ++axis)
      indices.emplace(padding.ranges[axis].index, *as_dim(access->args[axis]));
    const Expr moved = rewrite(padding.value, [&](const Expr& expr) {
      return expr->op == Op::Read
                 ? read(static_cast<int>(reader.inputs.size()) + expr->slot, expr->type, expr->args)
                 : expr;
    });
    const Expr element = substitute_indices(moved, indices);
    reader.inputs.insert(reader.inputs.end(), pad.inputs.begin(), pad.inputs.end());
    Expr& value = reader.as<Equation>()->value;
    value = rewrite(value, [&](const Expr& expr) { return expr == access ? element : expr; });
    tidy_inputs(reader);
    return reader;
  }

  std::set<ValueId> constants_;
};

}  // namespace

Program inline_padding(const Program& program) {
  return remove_dead_code(rewrite_blocks(program, BlockOrder::OuterFirst, PaddingInliner()));
}

}  // namespace hdfg
