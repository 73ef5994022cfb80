#include "hdfg/passes/channel_axes.h"

#include <algorithm>
#include <deque>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/convolutions.h"

namespace hdfg {
namespace {

/// Costs are in plain copies of one element.
constexpr double kTransposeCost = 2;
/// With channels first, a depthwise layer runs along its rows. That is slow where they are short or strided.
constexpr double kLongImageRow = 32;
constexpr double kLongRowGain = 1;
constexpr double kShortRowGain = 6;

struct ValueAccess {
  ValueId value;
  std::vector<Expr> subscripts;
};

/// An equation, as far as channels pass through it.
struct ChannelLink {
  const Node* node;
  std::optional<Convolution> convolution;
  std::vector<ValueAccess> accesses;  ///< The target first. A filter is left out.
};

double middling_count(const Shape& shape) {
  double count = 1;
  for (const Dim& size : shape) count *= middling_size(size);
  return count;
}

double middling_count(std::span<const Range> ranges) {
  Shape extents;
  for (const Range& range : ranges) extents.push_back(*extent_of(range));
  return middling_count(extents);
}

double gain_of(const Equation& equation, const Convolution& convolution) {
  const double results = middling_count(equation.ranges);
  // A dense one no longer copies each window into a matrix.
  if (!convolution.is_depthwise)
    return results / middling_size(*extent_of(convolution.channel)) *
           middling_count(ranges_of(convolution.sum));
  const Range& row = equation.ranges.back();
  const std::optional<Linear> step = linear_in_index(convolution.image->args.back()->poly, row.index);
  const bool is_long = step && step->slope == Dim(1) && middling_size(*extent_of(row)) >= kLongImageRow;
  return results * (is_long ? kLongRowGain : kShortRowGain);
}

/// The index that steps through the axis most finely.
std::optional<std::string> carrier_of(const Expr& subscript) {
  std::optional<std::string> carrier;
  for (const std::string& index : free_indices(subscript)) {
    const std::optional<Linear> parts = linear_in_index(subscript->poly, index);
    if (!carrier || (parts && parts->slope == Dim(1))) carrier = index;
  }
  return carrier;
}

class ChannelChooser {
 public:
  explicit ChannelChooser(const Graph& graph) : graph_(graph) {
    for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
      for (const Port& port : *ports) {
        for (const ValueId value : {port.incoming, port.outgoing}) {
          if (value != kNone) pin(value);
        }
      }
    }
    for_each_node(graph.nodes, [&](const Node& node) { note(node); });
    for (const ValueId value : std::set(axes_.pinned)) {
      for (const ValueId other : sharing_with(value)) pin(other);
    }
  }

  ChannelAxes run() {
    for (const ChannelLink& link : links_) {
      if (!link.convolution || !link.convolution->has_window) continue;
      const ValueAccess& target = link.accesses.front();
      const std::optional<size_t> axis = axis_along(target.subscripts, link.convolution->channel.index);
      if (!axis || seen_.contains(target.value) ||
          middling_size(*extent_of(link.convolution->channel)) < kFewestChannels) {
        continue;
      }
      region_.clear();
      reach(target.value, *axis);
      for (; !open_.empty(); open_.pop_front()) spread_from(open_.front());
      if (pays()) axes_.wanted.insert(region_.begin(), region_.end());
    }
    return axes_;
  }

 private:
  void pin(ValueId value) { axes_.pinned.insert(value); }

  void tie(ValueId a, ValueId b) {
    ties_[a].push_back(b);
    ties_[b].push_back(a);
  }

  void note(const Node& node) {
    if (const Equation* equation = node.as<Equation>()) {
      if (equation->has_base) tie(node.inputs[0], node.outputs[0]);
      add_link(node);
    } else if (const Loop* loop = node.as<Loop>()) {
      for (size_t n = 0; n < node.inputs.size(); ++n) {
        if (n >= loop->carried.size()) {
          pin(node.inputs[n]);
          continue;
        }
        for (const ValueId value : {node.inputs[n], loop->body.results[n], node.outputs[n]})
          tie(loop->carried[n], value);
      }
    } else if (node.as<Branch>() != nullptr) {
      for (const Block* block : blocks_of(node)) {
        for (size_t n = 0; n < node.outputs.size(); ++n) tie(node.outputs[n], block->results[n]);
      }
    } else if (node.as<Constant>() != nullptr) {
      axes_.constants.insert(node.outputs[0]);
    } else {
      for (const ValueId value : node.inputs) pin(value);
      for (const ValueId value : node.outputs) pin(value);
    }
  }

  void add_link(const Node& node) {
    const Equation& equation = *node.as<Equation>();
    ChannelLink link{&node, find_convolution(node, axes_.constants), {{node.outputs[0], equation.target}}};
    visit(equation.value, [&](const Expr& expr) {
      if (expr->op == Op::Read && !(link.convolution && expr == link.convolution->filter))
        link.accesses.push_back({value_read_by(node, expr), expr->args});
    });
    for (const ValueAccess& access : link.accesses) links_of_[access.value].insert(links_.size());
    links_.push_back(std::move(link));
  }

  std::vector<ValueId> sharing_with(ValueId value) {
    std::vector<ValueId> all = {value};
    std::set<ValueId> known = {value};
    for (size_t n = 0; n < all.size(); ++n) {
      for (const ValueId other : ties_[all[n]]) {
        if (known.insert(other).second) all.push_back(other);
      }
    }
    return all;
  }

  [[nodiscard]] bool is_wide(ValueId value, size_t axis) const {
    return middling_size(graph_.value(value).shape[axis]) >= kFewestChannels;
  }

  void reach(ValueId value, size_t axis) {
    if (seen_.contains(value)) return;
    for (const ValueId each : sharing_with(value)) {
      seen_.insert(each);
      region_.emplace(each, axis);
      open_.push_back(each);
    }
  }

  void spread_from(ValueId value) {
    const size_t axis = region_.at(value);
    for (const size_t position : links_of_[value]) {
      const ChannelLink& link = links_[position];
      // What else reads a port is none of this region's business.
      if (axes_.pinned.contains(value) && !(link.convolution && link.convolution->has_window) &&
          link.accesses.front().value != value) {
        continue;
      }
      for (const ValueAccess& access : link.accesses) {
        if (access.value == value) spread_through(link, access, axis);
      }
    }
  }

  void spread_through(const ChannelLink& link, const ValueAccess& from, size_t axis) {
    std::optional<std::string> carrier = carrier_of(from.subscripts[axis]);
    if (const std::optional<Convolution>& convolution = link.convolution) {
      const ValueId image = value_read_by(*link.node, convolution->image);
      if (from.value == image && convolution->image_axis == axis) carrier = convolution->channel.index;
      if (carrier == convolution->channel.index && convolution->image_axis &&
          (convolution->has_window ? is_wide(image, *convolution->image_axis)
                                   : can_follow(from.value, axis, image, *convolution->image_axis))) {
        reach(image, *convolution->image_axis);
      }
    }
    if (!carrier) return;
    for (const ValueAccess& to : link.accesses) {
      const std::optional<size_t> to_axis = axis_along(to.subscripts, *carrier);
      if (to_axis && can_follow(from.value, axis, to.value, *to_axis)) reach(to.value, *to_axis);
    }
  }

  /// The region ends where tensors stop being images: at matrices, and at the heads of attention.
  [[nodiscard]] bool can_follow(ValueId from, size_t from_axis, ValueId to, size_t to_axis) const {
    constexpr size_t kLeastRank = 3;
    const Shape& shape = graph_.value(from).shape;
    const size_t rank = graph_.value(to).shape.size();
    return is_wide(to, to_axis) &&
           (rank == shape.size() || (rank >= kLeastRank && from_axis + 1 < shape.size()));
  }

  [[nodiscard]] bool pays() const {
    double balance = 0;
    for (const auto& [value, axis] : region_) {
      const Shape& shape = graph_.value(value).shape;
      if (axes_.pinned.contains(value) && !is_innermost(shape, axis))
        balance -= kTransposeCost * middling_count(shape);
    }
    for (const ChannelLink& link : links_) {
      if (link.convolution && link.convolution->has_window && region_.contains(link.accesses.front().value))
        balance += gain_of(*link.node->as<Equation>(), *link.convolution);
    }
    return balance > 0;
  }

  const Graph& graph_;
  ChannelAxes axes_;
  std::vector<ChannelLink> links_;
  std::map<ValueId, std::set<size_t>> links_of_;
  std::map<ValueId, std::vector<ValueId>> ties_;  ///< Between values that must have one layout.
  std::set<ValueId> seen_;                        ///< In any region so far, taken or not.
  std::map<ValueId, size_t> region_;
  std::deque<ValueId> open_;
};

}  // namespace

ChannelAxes choose_channel_axes(const Graph& graph) { return ChannelChooser(graph).run(); }

bool is_innermost(const Shape& shape, size_t axis) {
  const auto is_unit = [](const Dim& size) { return size == Dim(1); };
  return is_unit(shape[axis]) || std::ranges::all_of(std::span(shape).subspan(axis + 1), is_unit);
}

}  // namespace hdfg
