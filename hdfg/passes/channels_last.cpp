#include "hdfg/passes/channels_last.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/channel_axes.h"
#include "hdfg/passes/convolutions.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

/// A filter with more elements than this is not copied.
constexpr int64_t kLargestTransposedFilter = 1 << 20;

/// For each new axis, the old one.
using AxisOrder = std::vector<size_t>;

AxisOrder with_axis_last(size_t rank, size_t axis) {
  AxisOrder order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + static_cast<ptrdiff_t>(axis), order.begin() + static_cast<ptrdiff_t>(axis) + 1,
              order.end());
  return order;
}

template <class T>
std::vector<T> in_order(const std::vector<T>& items, const AxisOrder& order) {
  std::vector<T> ordered;
  for (const size_t axis : order) ordered.push_back(items[axis]);
  return ordered;
}

Tensor with_axes_in_order(const Tensor& from, const AxisOrder& order) {
  Tensor to(from.type(), in_order(from.shape(), order));
  const size_t width = byte_size(from.type());
  Sizes strides(from.rank(), static_cast<int64_t>(width));
  for (size_t axis = from.rank() - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * from.shape()[axis];
  std::byte* next = to.mutable_bytes().data();
  const auto copy = [&](const auto& self, size_t axis, const std::byte* first) -> void {
    const int64_t stride = strides[order[axis]];
    const bool is_last = axis + 1 == order.size();
    for (int64_t n = 0, size = to.shape()[axis]; n < size; ++n) {
      if (is_last) {
        std::memcpy(std::exchange(next, next + width), first + n * stride, width);
      } else {
        self(self, axis + 1, first + n * stride);
      }
    }
  };
  if (to.size() > 0) copy(copy, 0, from.bytes().data());
  return to;
}

/// Moves the ranges that `subscript` uses to the end. They must be rectangular.
void put_ranges_last(std::vector<Range>& ranges, const Expr& subscript) {
  std::stable_partition(ranges.begin(), ranges.end(),
                        [&](const Range& range) { return !uses_index(subscript, range.index); });
}

std::vector<Expr> subscripts_over(std::span<const Range> ranges) {
  std::vector<Expr> subscripts;
  for (const Range& range : ranges)
    subscripts.push_back(poly(Dim::index(range.index) - *as_dim(range.begin)));
  return subscripts;
}

void replace_in_value(Node& node, const Expr& old, const Expr& replacement) {
  Expr& value = node.as<Equation>()->value;
  value = rewrite(value, [&](const Expr& expr) { return expr == old ? replacement : expr; });
}

/// The axes of a filter in the order in which `ranges` run through them.
AxisOrder order_of_use(const Expr& filter, std::span<const Range> ranges) {
  AxisOrder order(filter->args.size());
  std::iota(order.begin(), order.end(), 0);
  for (const Range& range : ranges) {
    std::stable_partition(order.begin(), order.end(),
                          [&](size_t axis) { return !uses_index(filter->args[axis], range.index); });
  }
  return order;
}

/// Rewrites one list of nodes, whose values have their new shapes already.
class ChannelMover {
 public:
  ChannelMover(const ChannelAxes& axes, const std::map<ValueId, AxisOrder>& orders)
      : axes_(axes), orders_(orders) {}

  void operator()(Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& /*results*/,
                  const Facts& /*facts*/) {
    graph_ = &graph;
    copies_.clear();
    for (Node& node : nodes) {
      if (node.as<Equation>() != nullptr) {
        add_equation(std::move(node));
        continue;
      }
      if (Constant* constant = node.as<Constant>()) {
        if (const auto order = orders_.find(node.outputs[0]); order != orders_.end())
          constant->data = with_axes_in_order(constant->data, order->second);
        data_.emplace(node.outputs[0], constant->data);
      }
      made_.push_back(std::move(node));
    }
    nodes = std::exchange(made_, {});
  }

 private:
  void add_equation(Node node) {
    const ValueId output = node.outputs[0];
    replace_exprs(node, [&](const Expr& root) {
      return rewrite(root, [&](const Expr& expr) {
        const auto order = expr->op == Op::Read ? orders_.find(value_read_by(node, expr)) : orders_.end();
        return order == orders_.end() ? expr
                                      : read(expr->slot, expr->type, in_order(expr->args, order->second));
      });
    });
    Equation& equation = *node.as<Equation>();
    if (const auto order = orders_.find(output); order != orders_.end()) {
      equation.target = in_order(equation.target, order->second);
      // The order of the ranges decides which write to an element comes last.
      if (is_rectangular(equation.ranges) && is_injective(equation.target, equation.ranges, {}))
        put_ranges_last(equation.ranges, equation.target.back());
    }
    const std::optional<Convolution> convolution = find_convolution(node, axes_.constants);
    if (!convolution || !runs_across_channels(node, *convolution)) return made_.push_back(std::move(node));
    arrange_factors(node, *convolution);
    if (writes_across_channels(node, *convolution)) store_first(node, *convolution);
    made_.push_back(std::move(node));
  }

  [[nodiscard]] bool runs_across_channels(const Node& node, const Convolution& convolution) const {
    const ValueId image = value_read_by(node, convolution.image);
    if (middling_size(*extent_of(convolution.channel)) < kFewestChannels) return false;
    return orders_.contains(node.outputs[0]) || orders_.contains(image) ||
           (convolution.has_window && axes_.wanted.contains(node.outputs[0]));
  }

  /// Makes the channels the innermost terms of the sum, and has the factors follow.
  void arrange_factors(Node& node, const Convolution& convolution) {
    const Expr& sum = convolution.sum;
    std::vector<Range> terms = ranges_of(sum);
    Expr image = convolution.image;
    const Shape shape = graph_->value(value_read_by(node, image)).shape;
    const std::optional<size_t> axis = convolution.image_axis;
    if (axis && (is_innermost(shape, *axis) || middling_size(shape[*axis]) >= kFewestChannels)) {
      put_ranges_last(terms, image->args[*axis]);
      if (convolution.has_window && !is_innermost(shape, *axis))
        image = read_from_copy(node, image, with_axis_last(shape.size(), *axis));
    }
    Expr filter = convolution.filter;
    const auto data = data_.find(value_read_by(node, filter));
    if (convolution.is_depthwise ||
        (data != data_.end() && data->second.size() <= kLargestTransposedFilter)) {
      std::vector<Range> used = terms;
      used.push_back(convolution.channel);
      filter = read_from_copy(node, filter, order_of_use(filter, used));
    }
    const Expr body = rewrite(body_of(sum), [&](const Expr& expr) {
      return expr == convolution.image ? image : expr == convolution.filter ? filter : expr;
    });
    replace_in_value(node, sum, reduce(Reduction::Sum, terms, filter_of(sum), body));
    tidy_inputs(node);
  }

  /// The same element, in a copy of the tensor whose axes are in `order`.
  Expr read_from_copy(Node& node, const Expr& access, const AxisOrder& order) {
    if (std::ranges::is_sorted(order)) return access;
    const ValueId source = value_read_by(node, access);
    const auto [copy, is_new] = copies_.try_emplace({source, order});
    if (is_new) copy->second = add_copy(node, source, order);
    node.inputs.push_back(copy->second);
    return read(static_cast<int>(node.inputs.size()) - 1, access->type, in_order(access->args, order));
  }

  ValueId add_copy(const Node& reader, ValueId source, const AxisOrder& order) {
    Value value = graph_->value(source);
    Node copy{Equation{}, {}, {}, {}, reader.instance, reader.at};
    if (const auto data = data_.find(source); data != data_.end()) {
      copy.op = Constant{with_axes_in_order(data->second, order)};
    } else {
      std::vector<Range> ranges;
      for (const Dim& size : value.shape)
        ranges.push_back({fmt::format("i{}", ranges.size()), poly(0), poly(size)});
      const std::vector<Expr> subscripts = subscripts_over(ranges);
      copy.op =
          Equation{in_order(ranges, order), in_order(subscripts, order), read(0, value.type, subscripts)};
      copy.inputs = {source};
      value.name += "_channels_last";
    }
    value.shape = in_order(value.shape, order);
    copy.outputs = {graph_->add(std::move(value))};
    return made_.emplace_back(std::move(copy)).outputs[0];
  }

  /// Whether the target's neighbouring elements are those of different positions.
  static bool writes_across_channels(const Node& node, const Convolution& convolution) {
    const Equation& equation = *node.as<Equation>();
    for (size_t axis = equation.target.size(); axis-- > 0;) {
      const Expr& subscript = equation.target[axis];
      if (free_indices(subscript).empty()) continue;
      const std::optional<Linear> step = linear_in_index(subscript->poly, convolution.channel.index);
      return (!step || step->slope != Dim(1)) && std::ranges::all_of(equation.ranges, [](const Range& range) {
               return !has_indices(*extent_of(range)) && Facts().proves_nonnegative(*extent_of(range));
             });
    }
    return false;
  }

  /// Computes the values with their channels last, and leaves `node` to copy them.
  void store_first(Node& node, const Convolution& convolution) {
    Equation& equation = *node.as<Equation>();
    std::vector<Range> ranges = equation.ranges;
    put_ranges_last(ranges, index_expr(convolution.channel.index));
    Value value = graph_->value(node.outputs[0]);
    value.name += "_channels_last";
    value.type = equation.value->type;
    value.shape.clear();
    for (const Range& range : ranges) value.shape.push_back(*extent_of(range));
    const std::vector<Expr> subscripts = subscripts_over(ranges);

    Node& first = made_.emplace_back(node);
    first.op = Equation{ranges, subscripts, equation.value};
    first.outputs = {graph_->add(std::move(value))};
    tidy_inputs(first);
    equation.value = read(static_cast<int>(node.inputs.size()), equation.value->type, subscripts);
    node.inputs.push_back(first.outputs[0]);
    tidy_inputs(node);
  }

  const ChannelAxes& axes_;
  const std::map<ValueId, AxisOrder>& orders_;
  Graph* graph_ = nullptr;
  std::map<ValueId, Tensor> data_;  ///< Of the constants so far.
  std::map<std::pair<ValueId, AxisOrder>, ValueId> copies_;
  std::vector<Node> made_;
};

}  // namespace

Program put_channels_last(const Program& program) {
  const ChannelAxes axes = choose_channel_axes(*program.top);
  if (axes.wanted.empty()) return program;
  auto graph = std::make_shared<Graph>(*program.top);
  std::map<ValueId, AxisOrder> orders;
  for (const auto& [value, axis] : axes.wanted) {
    Shape& shape = graph->value(value).shape;
    if (axes.pinned.contains(value) || axis + 1 == shape.size()) continue;
    shape = in_order(shape, orders[value] = with_axis_last(shape.size(), axis));
  }
  return remove_dead_code(rewrite_blocks({std::move(graph), program.symbols, program.values},
                                         BlockOrder::OuterFirst, ChannelMover(axes, orders)));
}

}  // namespace hdfg
