#include "edit/layer_rewriter.h"

#include <algorithm>
#include <cmath>

#include "edit/matching.h"
#include "edit/probes.h"
#include "edit/rewiring.h"
#include "hdfg/callee_state.h"
#include "hdfg/flatten/flatten.h"
#include "hdfg/flatten/map_axis.h"
#include "hdfg/passes/analysis.h"
#include "hdfg/passes/sums_of_products.h"

namespace hdfg::edit {
namespace {

/// What the instances of one walk share.
struct Walk {
  const QuantizeOptions& options;
  Stage stage;
  const std::vector<ActivationRange>& ranges;
  Rewritten result;
  size_t sums_seen = 0;
  /// The numbers are all in variables, so instances that were changed alike share a graph.
  std::map<std::pair<GraphPtr, std::string>, GraphPtr> graphs = {};
};

/// The weights of a mapped call may differ between its instances, so it becomes one call that does all their
/// work.
Node unmapped(Node node) {
  const Call& call = *node.as<Call>();
  if (call.axes.empty() && !call.guarded) return node;
  CalleeState has_state;
  const Program flat = flatten({call.callee});
  if (std::optional<Graph> whole = map_call(*flat.top, node, std::ref(has_state)))
    node.op =
        Call{std::make_shared<const Graph>(std::move(*whole)), {}, std::vector<uint32_t>(node.inputs.size())};
  return node;
}

/// Why the weights cannot take that type, or nothing.
std::string objection_to_weights(const WeightedSum& sum, const Tensor& weights, DType type) {
  if (weights.size() == 0) return "it has no weights";
  const double limit = type == DType::F16 ? 65504 : HUGE_VAL;
  for (int64_t n = 0; n < weights.size(); ++n) {
    if (!std::isfinite(weights.at(n).real) || std::abs(weights.at(n).real) > limit)
      return "a weight is infinite, NaN or too large";
  }
  double terms = 1;
  for (const Range& range : ranges_of(sum.sum)) {
    const std::optional<Dim> extent = extent_of(range);
    terms *= static_cast<double>(extent && extent->is_constant() ? extent->offset() : weights.size());
  }
  constexpr double kMostTerms = INT32_MAX / (255.0 * 127);
  return type == DType::I8 && terms > kMostTerms ? "its sum could overflow 32 bits" : "";
}

class InstanceRewriter {
 public:
  InstanceRewriter(Walk& walk, KnownValues& known)
      : walk_(walk), known_(known), graph_(known.graph()), labels_(labels_in(graph_)) {
    for (const Value& value : graph_.values) names_.reserve(value.name);
    for (const Port& port : graph_.arguments) names_.reserve(port.name);
  }

  /// Nothing if it has no layer.
  std::optional<Graph> run() {
    rewrite(graph_.nodes);
    if (changes.empty()) return std::nullopt;
    for (auto addition = additions_.rbegin(); addition != additions_.rend(); ++addition)
      spot_after(graph_, addition->first).insert(std::move(addition->second));
    return std::move(graph_);
  }

  std::string changes;  ///< Tells the result from others of the same graph.

 private:
  void rewrite(std::vector<Node>& nodes) {
    for (Node& node : nodes) {
      if (node.as<Equation>() != nullptr) rewrite_equation(node);
      if (node.as<Call>() != nullptr) rewrite_call(node);
      // A loop's test may change no state, so it can hold no probe.
      for (Block* block : node.as<Loop>() != nullptr ? std::vector{&node.as<Loop>()->body} : blocks_of(node))
        rewrite(block->nodes);
    }
  }

  void rewrite_call(Node& node) {
    Node plain = unmapped(node);
    KnownValues inner(known_, plain);
    InstanceRewriter rewriter(walk_, inner);
    const std::optional<Graph> changed = rewriter.run();
    if (!changed) return;
    GraphPtr& shared = walk_.graphs[{plain.as<Call>()->callee, rewriter.changes}];
    if (shared == nullptr)
      shared = std::make_shared<const Graph>(
          editable_copy(*changed, {Change::Kind::Quantized, walk_.options.type}));
    plain.as<Call>()->callee = shared;
    node = std::move(plain);
    changes += fmt::format("{} is {};", label_of(graph_, node), static_cast<const void*>(shared.get()));
  }

  [[nodiscard]] std::string name_of_layer(const Node& node) const {
    const Value& result = graph_.value(node.outputs[0]);
    const std::string own =
        node.instance == 0 ? result.name : join_scope(scope_path(graph_, node.instance), result.alias);
    return join_scope(known_.scope(), own);
  }

  void rewrite_equation(Node& node) {
    Layer layer = layer_of(node, known_);
    if (layer.sums.empty() && layer.reason.empty()) return;
    Quantized::Row row{name_of_layer(node), layer.reason};
    const bool is_excluded = std::ranges::any_of(
        walk_.options.excluded, [&](const std::string& pattern) { return covers(pattern, row.name); });
    if (is_excluded) row.reason = "it is excluded";
    Node quantized = node;
    for (const WeightedSum& sum : is_excluded ? std::vector<WeightedSum>() : layer.sums) {
      const Tensor weights = known_.of(value_read_by(node, sum.weight));
      std::string reason = objection_to_weights(sum, weights, walk_.options.type);
      const bool is_calibrated =
          reason.empty() && walk_.stage != Stage::Ranges && walk_.options.type == DType::I8;
      range_ = is_calibrated ? &walk_.ranges.at(walk_.sums_seen++) : nullptr;
      if (is_calibrated && range_->lows == range_->highs)
        reason = "the samples give it only zeros, or never reach it";
      if (!reason.empty()) {
        row.reason = reason;
        continue;
      }
      row.weights += weights.size();
      changes += fmt::format("{} by {};", node.outputs[0], sum.weight->slot);
      walk_.stage == Stage::Ranges ? watch_range(node, sum) : quantize_sum(quantized, sum, weights, row);
    }
    if (row.weights > 0 && walk_.stage != Stage::Ranges) {
      tidy_inputs(quantized);
      walk_.stage == Stage::Errors ? watch_error(node, std::move(quantized))
                                   : static_cast<void>(node = std::move(quantized));
    }
    walk_.result.layers.push_back(std::move(row));
  }

  std::string new_probe() {
    std::string label = labels_.counted("probe");
    walk_.result.probes.emplace_back(join_scope(known_.scope(), label), walk_.result.layers.size());
    return label;
  }

  void watch_range(const Node& node, const WeightedSum& sum) {
    const ValueId activation = value_read_by(node, sum.activation);
    const std::optional<size_t> channel =
        walk_.options.balances_channels ? sum.activation_channel : std::nullopt;
    additions_.push_back({activation, {range_probe(graph_, activation, channel, new_probe())}});
  }

  void watch_error(const Node& node, Node twin) {
    Value result = graph_.value(node.outputs[0]);
    result.name = names_.unique(result.name + "_twin");
    twin.outputs = {graph_.add(result)};
    twin.name.clear();
    additions_.push_back(
        {node.outputs[0], {twin, error_probe(graph_, twin.outputs[0], node.outputs[0], new_probe())}});
  }

  static Expr read_in(Node& node, ValueId id, DType type, const std::vector<Expr>& subscripts) {
    node.inputs.push_back(id);
    return read(static_cast<int>(node.inputs.size() - 1), type, subscripts);
  }

  /// Adds a private constant, named after another tensor, and gives its element.
  Expr read_new(Node& reader, ValueId like, std::string_view suffix, const Tensor& data,
                const std::vector<Expr>& subscripts) {
    const std::string name = names_.unique(graph_.value(like).name + std::string(suffix));
    const ValueId id =
        graph_.add({name, data.type(), {data.shape().begin(), data.shape().end()}, reader.instance});
    graph_.variables.push_back({.name = name, .kind = Kind::Const, .incoming = id, .at = reader.at});
    walk_.result.program.values.insert_or_assign(join_scope(known_.scope(), name), data);
    return read_in(reader, id, data.type(), subscripts);
  }

  /// An equation that copies the activation into a new tensor of that type. It has no conversion yet.
  Node copy_of(const Node& reader, ValueId activation, DType type) {
    const Value source = graph_.value(activation);
    Equation equation = over_all_of(source.shape);
    equation.value = read(0, source.type, equation.target);
    const ValueId copy = graph_.add({names_.unique(fmt::format("{}_{}", source.name, name_of(type))), type,
                                     source.shape, reader.instance});
    return {equation, {activation}, {copy}, {}, reader.instance, reader.at};
  }

  void quantize_sum(Node& node, const WeightedSum& sum, const Tensor& weights, Quantized::Row& row) {
    const ValueId activation = value_read_by(node, sum.activation);
    Node copy = copy_of(node, activation, walk_.options.type == DType::I8 ? DType::U8 : walk_.options.type);
    const Expr result = walk_.options.type == DType::I8 ? integer_sum(node, copy, sum, weights, row)
                                                        : half_sum(node, copy, sum, weights, row);
    node.as<Equation>()->value = with_part_replaced(node.as<Equation>()->value, sum.sum, result);
    additions_.push_back({activation, {std::move(copy)}});
  }

  Expr half_sum(Node& node, Node& copy, const WeightedSum& sum, const Tensor& weights, Quantized::Row& row) {
    const DType type = walk_.options.type;
    const Tensor small = weights.converted(type);
    row.weight_error = std::max(row.weight_error, error_between(small, weights).relative());
    copy.as<Equation>()->value = cast(type, copy.as<Equation>()->value);
    const Expr activation = read_in(node, copy.outputs[0], type, sum.activation->args);
    const Expr weight = read_new(node, value_read_by(node, sum.weight), fmt::format("_{}", name_of(type)),
                                 small, sum.weight->args);
    return cast(sum.sum->type, with_operands(sum, cast(DType::F32, activation), cast(DType::F32, weight)));
  }

  Expr integer_sum(Node& node, Node& copy, const WeightedSum& sum, const Tensor& weights,
                   Quantized::Row& row) {
    const Int8Form form = int8_form(sum, weights, *range_);
    row.weight_error = std::max(row.weight_error, form.weight_error);
    const DType type = sum.sum->type;
    const ValueId source = copy.inputs[0];
    const std::vector<Expr> all = copy.as<Equation>()->target;
    const Expr scale_in = read_new(
        copy, source, "_scale", form.input_scale,
        form.input_scale.rank() == 0 ? std::vector<Expr>() : std::vector{all[*sum.activation_channel]});
    const Expr zero_point =
        read_new(copy, source, "_zero_point", Tensor(integer_scalar(form.zero_point, DType::U8)), {});
    Expr& steps = copy.as<Equation>()->value;
    steps =
        cast(DType::U8,
             apply(Op::Add, {apply(Op::Round, {apply(Op::Mul, {steps, scale_in})}), cast(type, zero_point)}));

    const auto widened = [&](ValueId id, const std::vector<Expr>& subscripts) {
      return cast(DType::I32, read_in(node, id, DType::U8, subscripts));
    };
    const Expr activation =
        apply(Op::Sub, {widened(copy.outputs[0], sum.activation->args), widened(copy.inputs.back(), {})});
    const ValueId original = value_read_by(node, sum.weight);
    const Expr weight = cast(DType::I32, read_new(node, original, "_i8", form.weights, sum.weight->args));
    std::vector<Expr> filter;
    for (const size_t axis : sum.filter_axes) filter.push_back(sum.weight->args[axis]);
    return apply(Op::Mul, {read_new(node, original, "_scale", form.scale, filter),
                           cast(type, with_operands(sum, activation, weight))});
  }

  Walk& walk_;
  KnownValues& known_;
  Graph graph_;
  NameSet labels_;
  NameSet names_;
  const ActivationRange* range_ = nullptr;  ///< Of the sum at hand.
  /// Nodes that go where a value is first there, which keeps them out of the loops that only read it.
  std::vector<std::pair<ValueId, std::vector<Node>>> additions_;
};

}  // namespace

Rewritten rewrite_layers(const Program& program, const QuantizeOptions& options, Stage stage,
                         const std::vector<ActivationRange>& ranges) {
  Walk walk{options, stage, ranges, {program}};
  KnownValues known(program);
  if (std::optional<Graph> top = InstanceRewriter(walk, known).run())
    walk.result.program.top = std::make_shared<const Graph>(std::move(*top));
  return std::move(walk.result);
}

bool covers(const std::string& pattern, const std::string& layer) {
  for (size_t end = layer.size(); end != 0 && end != std::string::npos; end = layer.rfind('/', end - 1)) {
    if (matches(pattern, layer.substr(0, end))) return true;
  }
  return false;
}

}  // namespace hdfg::edit
