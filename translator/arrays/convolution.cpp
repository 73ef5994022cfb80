// A sliding window times weights as a convolution. The roles of the indices say which axis is which.
#include <algorithm>

#include "translator/arrays/lowerer.h"

namespace hdfg::arrays {
namespace {

/// The subscript `rest + stride * output + dilation * tap` of axis `axis`.
struct Window {
  size_t axis;
  std::string output;
  std::string tap;
  int64_t stride;
  int64_t dilation;  ///< Below 0 for a true convolution, whose taps run backward.
  Dim rest;
};

const Expr& under_casts(const Expr& expr) { return expr->op == Op::Cast ? under_casts(expr->args[0]) : expr; }

Expr with_subscripts(const Expr& signal, const std::vector<Expr>& subscripts) {
  return with_args(signal, signal->op == Op::Read
                               ? subscripts
                               : std::vector{with_subscripts(signal->args[0], subscripts)});
}

/// Those of the read's subscripts that slide over `weights`.
std::vector<Window> windows_of(const Expr& read, const Names& summed, const Names& weights,
                               const Space& space) {
  std::vector<Window> windows;
  for (size_t axis = 0; axis < read->args.size(); ++axis) {
    const std::optional<Dim> dim = as_dim(read->args[axis]);
    const Names taps = common(space.axes_of(read->args[axis]), summed);
    const Names outputs = without(space.axes_of(read->args[axis]), summed);
    if (!dim || taps.size() != 1 || outputs.size() != 1 || holds(weights, outputs[0]) ||
        !holds(weights, taps[0]))
      continue;
    const std::optional<Linear> outer = linear_in_index(*dim, outputs[0]);
    const std::optional<Linear> inner = outer ? linear_in_index(outer->rest, taps[0]) : std::nullopt;
    if (inner && outer->slope.constant().value_or(0) > 0 && inner->slope.is_constant())
      windows.push_back(
          {axis, outputs[0], taps[0], outer->slope.offset(), inner->slope.offset(), inner->rest});
  }
  return windows;
}

/// Takes zeros that pad both ends of the spatial axes alike into the convolution.
ValueId absorb_padding(const Builder& builder, ValueId x, Operation& convolution) {
  const Node* made = builder.definition(x);
  const Operation* pad = made != nullptr ? made->is(Primitive::Pad) : nullptr;
  if (pad == nullptr || pad->before != pad->after || pad->value != Scalar{pad->value.type} ||
      !constant_sizes(pad->before) || pad->before[0] != 0 || pad->before[1] != 0) {
    return x;
  }
  convolution.before.assign(pad->before.begin() + 2, pad->before.end());
  return made->inputs[0];
}

}  // namespace

std::optional<Array> Lowerer::convolution(const Nest& nest, const Space& space) {
  const Space inside = space.with_axes(nest.axes);
  const Names summed = names_of(nest.axes);
  std::vector<Expr> factors = factors_of(nest.value, inside);
  const auto slides = std::ranges::find_if(factors, [&](const Expr& factor) {
    return under_casts(factor)->op == Op::Read &&
           !window_axes(under_casts(factor)->args, summed, inside).empty();
  });
  if (!nest.conditions.empty() || factors.size() < 2 || slides == factors.end()) return std::nullopt;
  const Expr signal = *slides;
  const Expr& read = under_casts(signal);
  factors.erase(slides);
  Expr weights = factors[0];
  for (const Expr& factor : std::span(factors).subspan(1)) weights = hdfg::apply(Op::Mul, {weights, factor});
  const Names weight_axes = inside.axes_of(weights);
  const std::vector<Window> windows = windows_of(read, summed, weight_axes, inside);

  // Each window's subscript becomes one axis, over all that the window passes.
  const Shape sizes = builder_.shape(slot_of(read).id);
  Operation operation{.primitive = Primitive::Conv, .before = Shape(windows.size())};
  std::vector<Expr> subscripts = read->args;
  std::vector<Axis> spans;
  Names outputs;
  Names taps;
  Axes reversed;
  for (const Window& window : windows) {
    const int64_t dilation = std::abs(window.dilation);
    const Dim reach = (inside.count(window.tap) - 1) * dilation;
    const Dim first = window.dilation > 0 ? window.rest : window.rest - reach;
    const Dim& count = inside.count(window.output);
    const bool fits = first == 0 && floor_div(sizes[window.axis] - reach - 1, window.stride) + 1 == count;
    spans.push_back(
        new_axis(window.output, fits ? sizes[window.axis] : (count - 1) * window.stride + reach + 1));
    subscripts[window.axis] = poly(first + Dim::index(spans.back().name));
    if (window.dilation < 0) reversed.push_back(2 + std::ssize(taps));
    outputs = joined(outputs, {window.output});
    taps = joined(taps, {window.tap});
    operation.strides.push_back(window.stride);
    operation.dilations.push_back(dilation);
  }
  const Space spanned = inside.with_axes(spans);
  const Expr unslid = with_subscripts(signal, subscripts);
  const Names others = without(spanned.axes_of(unslid), names_of(spans));
  const Names channels = without(summed, taps);
  const Names groups = without(common(others, weight_axes), summed);
  const Names batch = without(others, weight_axes);
  const Names filters = without(without(weight_axes, others), summed);
  if (windows.empty() || outputs.size() != windows.size() || taps.size() != windows.size() ||
      !common(others, joined(outputs, taps)).empty() || !covers(common(others, weight_axes), channels) ||
      !window_axes(subscripts, summed, spanned).empty() ||
      product(inside.shape(axes_used(nest, inside))) == 0) {
    return std::nullopt;
  }

  const auto folded = [&](const Names& first, const Names& second, const Names& spatial) {
    Shape shape = spanned.shape(spatial);
    shape.insert(shape.begin(), {product(spanned.shape(first)), product(spanned.shape(second))});
    return shape;
  };
  const auto operand = [&](const Expr& expr, const Names& first, const Names& second, const Names& spatial) {
    const ValueId id = arranged(lower(expr, spanned), joined(joined(first, second), spatial), spanned);
    return builder_.reshape(id, folded(first, second, spatial));
  };
  const ValueId x =
      absorb_padding(builder_, operand(unslid, batch, joined(groups, channels), names_of(spans)), operation);
  const ValueId weight = builder_.flip(operand(weights, joined(groups, filters), channels, taps), reversed);
  operation.groups = product(spanned.shape(groups));
  const ValueId result = builder_.add(std::move(operation), {x, weight},
                                      {nest.value->type, folded(batch, joined(groups, filters), outputs)});
  if (!is_spelt(result)) return std::nullopt;
  const Names axes = joined(joined(batch, joined(groups, filters)), outputs);
  return Array{builder_.reshape(result, inside.shape(axes)), axes};
}

}  // namespace hdfg::arrays
