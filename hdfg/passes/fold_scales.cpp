#include <algorithm>
#include <cmath>
#include <cstring>

#include "hdfg/passes/editing.h"
#include "hdfg/passes/inlining.h"
#include "hdfg/passes/passes.h"
#include "hdfg/passes/sums_of_products.h"

namespace hdfg {
namespace {

/// A shift that takes back so nearly all of an earlier one is a way to round, and must stay.
constexpr double kCancellation = 256;

/// The indices that choose among a constant's filters, each with the axis that it runs along.
struct FilterAxes {
  std::vector<Range> ranges;
  std::vector<size_t> axes;
  size_t count = 1;
};

FilterAxes filter_axes_of(const Equation& equation, const Expr& sum, const Expr& weight, const Sizes& sizes) {
  FilterAxes filters;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const std::string* index = as_index(weight->args[axis]);
    if (index == nullptr || std::ranges::count(sum->indices, *index) > 0) continue;
    const Range whole{*index, poly(0), poly(sizes[axis])};
    if (std::ranges::count(equation.ranges, whole) == 0 || std::ranges::count(filters.ranges, whole) > 0)
      continue;
    filters.ranges.push_back(whole);
    filters.axes.push_back(axis);
    filters.count *= static_cast<size_t>(sizes[axis]);
  }
  return filters;
}

/// `top` is `sum * scale + shift`, for each filter.
struct ScaledSum {
  Expr top;
  std::vector<double> scale;
  std::vector<double> shift;
};

double largest_of(const std::vector<double>& numbers) {
  double largest = 0;
  for (const double number : numbers) largest = std::max(largest, std::abs(number));
  return largest;
}

/// `inner` followed by the operation `step`, whose other operand has these values.
std::optional<ScaledSum> followed_by(const ScaledSum& inner, const Expr& step, const Tensor& operand) {
  ScaledSum outer{step, inner.scale, inner.shift};
  const bool is_left = step->args[0].id() == inner.top.id();
  for (size_t n = 0; n < outer.scale.size(); ++n) {
    const double number = operand.at(static_cast<int64_t>(n)).real;
    double& scale = outer.scale[n];
    double& shift = outer.shift[n];
    if (step->op == Op::Mul || step->op == Op::Div) {
      const double factor = step->op == Op::Mul ? number : 1 / number;
      scale *= factor;
      shift *= factor;
    } else if (step->op == Op::Add || is_left) {
      shift += step->op == Op::Add ? number : -number;
    } else {
      scale = -scale;
      shift = number - shift;
    }
    if (!std::isfinite(number) || !std::isfinite(scale) || !std::isfinite(round_to(shift, step->type)))
      return std::nullopt;
  }
  const bool is_shift = step->op == Op::Add || step->op == Op::Sub;
  if (is_shift && largest_of(outer.shift) * kCancellation < largest_of(inner.shift)) return std::nullopt;
  return outer;
}

/// The operation that uses `part`, if there is just one such use.
std::optional<Expr> only_user_of(const Expr& part, const Expr& root) {
  std::vector<Expr> users;
  visit(root, [&](const Expr& expr) {
    for (const Expr& arg : expr->args) {
      if (arg.id() == part.id()) users.push_back(expr);
    }
  });
  return users.size() == 1 ? std::optional(users[0]) : std::nullopt;
}

/// As a quantised layer does, whose exact ties a change in the last place would break the other way.
bool rounds_to_integers(const Expr& value) {
  return contains(value, Op::Round) || contains(value, Op::Floor) || contains(value, Op::Ceil) ||
         is_discrete(value->type);
}

/// Multiplies each filter by its scale, in one pass over the elements.
template <class T>
class WeightScaler {
 public:
  WeightScaler(const Tensor& weights, const FilterAxes& filters, const std::vector<double>& scale)
      : weights_(weights), filters_(filters), scale_(scale), scaled_(weights.type(), weights.shape()) {}

  /// Nothing if a weight would overflow or lose precision.
  std::optional<Tensor> run() {
    from_ = weights_.bytes().data();
    to_ = scaled_.mutable_bytes().data();
    scale_from(0, 0, weights_.size());
    return is_faithful_ ? std::optional(scaled_) : std::nullopt;
  }

 private:
  /// The next `count` elements, which span the axes from `axis` on.
  void scale_from(size_t axis, size_t filter, int64_t count) {
    if (filters_.axes.empty() || axis > filters_.axes.back()) return scale_run(scale_[filter], count);
    const auto size = static_cast<size_t>(weights_.shape()[axis]);
    const bool chooses = std::ranges::count(filters_.axes, axis) > 0;
    const int64_t each = count / weights_.shape()[axis];
    for (size_t n = 0; n < size; ++n) scale_from(axis + 1, chooses ? filter * size + n : filter, each);
  }

  void scale_run(double scale, int64_t count) {
    for (int64_t n = 0; n < count; ++n, from_ += sizeof(T), to_ += sizeof(T)) {
      T weight = 0;
      std::memcpy(&weight, from_, sizeof(T));
      const auto scaled = static_cast<T>(weight * scale);
      std::memcpy(to_, &scaled, sizeof(T));
      if (!std::isnormal(scaled) && std::isnormal(weight) && scale != 0) is_faithful_ = false;
    }
  }

  const Tensor& weights_;
  const FilterAxes& filters_;
  const std::vector<double>& scale_;
  Tensor scaled_;
  const std::byte* from_ = nullptr;
  std::byte* to_ = nullptr;
  bool is_faithful_ = true;
};

class ScaleFolder {
 public:
  explicit ScaleFolder(const Graph& graph)
      : constants_(constants_of(graph)), uses_(count_uses(graph.nodes, results_of(graph))) {}

  void operator()(Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& /*results*/,
                  const Facts& /*facts*/) const {
    std::vector<Node> made;
    for (Node& node : nodes) {
      const Equation* equation = node.as<Equation>();
      const std::vector<Expr> sums =
          equation != nullptr ? sums_of_products_in(equation->value) : std::vector<Expr>();
      const bool is_due = sums.size() == 1 && is_float(sums[0]->type) && !rounds_to_integers(equation->value);
      if (is_due && !fold(graph, made, node, sums[0], 1)) fold(graph, made, node, sums[0], 0);
      made.push_back(std::move(node));
    }
    nodes = std::move(made);
  }

 private:
  /// The longest run of operations with constants that follows the sum.
  ScaledSum steps_after(Graph& graph, const Node& node, const Expr& sum, const FilterAxes& filters) const {
    ScaledSum scaled{sum, std::vector<double>(filters.count, 1), std::vector<double>(filters.count, 0)};
    while (const std::optional<Expr> user = only_user_of(scaled.top, node.as<Equation>()->value)) {
      const Expr& step = *user;
      const bool is_left = step->args[0].id() == scaled.top.id();
      if (step->op != Op::Add && step->op != Op::Sub && step->op != Op::Mul &&
          (step->op != Op::Div || !is_left))
        break;
      const Expr& other = step->args[is_left ? 1 : 0];
      const std::optional<Tensor> operand = is_known_over(node, other, filters.ranges, constants_)
                                                ? tabulate(graph, node, other, filters.ranges, constants_)
                                                : std::nullopt;
      std::optional<ScaledSum> longer = operand ? followed_by(scaled, step, *operand) : std::nullopt;
      if (!longer) break;
      scaled = std::move(*longer);
    }
    return scaled;
  }

  bool fold(Graph& graph, std::vector<Node>& made, Node& node, const Expr& sum, size_t side) const {
    const Expr& weight = body_of(sum)->args[side];
    const ValueId source = weight->op == Op::Read ? node.inputs[static_cast<size_t>(weight->slot)] : kNone;
    // Weights that something else uses would be stored twice.
    if (!constants_.contains(source) || uses_.at(source) != 1 || constants_.at(source).size() == 0)
      return false;
    const Tensor& weights = constants_.at(source);
    const FilterAxes filters = filter_axes_of(*node.as<Equation>(), sum, weight, weights.shape());
    const ScaledSum scaled = steps_after(graph, node, sum, filters);
    if (std::ranges::all_of(scaled.scale, [](double scale) { return scale == 1; }) ||
        !is_only_read(node, sum, side))
      return false;
    const std::optional<Tensor> folded = sum->type == DType::F32
                                             ? WeightScaler<float>(weights, filters, scaled.scale).run()
                                             : WeightScaler<double>(weights, filters, scaled.scale).run();
    if (!folded) return false;

    const std::string name = graph.value(source).name;
    Expr result = with_factor(sum, side, read_new_constant(graph, made, node, name, *folded, weight->args));
    if (largest_of(scaled.shift) != 0)
      result = apply(Op::Add, {result, read_bias(graph, made, node, name + "_bias", filters, scaled)});
    Expr& value = node.as<Equation>()->value;
    value = with_part_replaced(value, scaled.top, result);
    tidy_inputs(node);
    return true;
  }

  static Expr read_bias(Graph& graph, std::vector<Node>& made, Node& node, const std::string& name,
                        const FilterAxes& filters, const ScaledSum& scaled) {
    Sizes sizes;
    std::vector<Expr> subscripts;
    for (const Range& range : filters.ranges) {
      sizes.push_back(range.end->value.integer);
      subscripts.push_back(index_expr(range.index));
    }
    Tensor bias(scaled.top->type, sizes);
    for (size_t n = 0; n < filters.count; ++n)
      bias.set(static_cast<int64_t>(n), real_scalar(scaled.shift[n]));
    return read_new_constant(graph, made, node, name, std::move(bias), std::move(subscripts));
  }

  KnownTensors constants_;
  UseCounts uses_;
};

}  // namespace

Program fold_scales(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst, ScaleFolder(*program.top));
}

}  // namespace hdfg
