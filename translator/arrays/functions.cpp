#include "translator/arrays/functions.h"

#include <algorithm>
#include <map>
#include <set>

#include "hdfg/names.h"
#include "hdfg/passes/passes.h"
#include "translator/arrays/helpers.h"
#include "translator/arrays/lowerer.h"
#include "translator/arrays/variables.h"
#include "translator/arrays/whole_tensors.h"

namespace hdfg::arrays {
namespace {

/// Where a list of nodes stands.
struct Surroundings {
  Space space = {};
  Indices loops = {};  ///< The indices of the loops that were given another name.
};

/// Where a helper is written out.
struct Opening {
  std::string path;  ///< Of its instance.
  std::string name;  ///< What its nodes go by: the path of the outermost such call.
};

Graph with_size_checks(const Graph& graph) {
  return *check_sizes({std::make_shared<const Graph>(graph)}).top;
}

/// Adds the nodes of a graph to the builder's function.
class FunctionLowerer {
 public:
  FunctionLowerer(const Graph& graph, const TargetConfig& config, const CallLowering& lower_call,
                  Builder& builder, std::optional<Opening> opening = {})
      : graph_(graph),
        config_(config),
        lower_call_(lower_call),
        builder_(builder),
        function_(builder.function()),
        opening_(std::move(opening)),
        lowered_(graph.values.size(), kNone) {
    hdfg::for_each_node(graph.nodes, [&](const hdfg::Node& node) {
      if (node.as<hdfg::Call>() != nullptr) call_paths_.insert(path_of(node));
    });
  }

  void define_function(const Known& fills) {
    function_.signature = graph_.instances.front().signature;
    Surroundings around;
    for (const std::vector<hdfg::Port>* ports : {&graph_.arguments, &graph_.variables}) {
      for (const hdfg::Port& port : *ports) {
        if (port.incoming == kNone) continue;
        function_.value(define(port.incoming)).name = port.name;
        for (const Dim& size : graph_.value(port.incoming).shape)
          around.space.assume(hdfg::apply(Op::GreaterEqual, {poly(size), poly(0)}));
      }
    }
    incoming_ = lowered_;
    for (ValueId& id : lowered_) {
      const auto place = static_cast<size_t>(id);
      if (id != kNone && place < fills.size() && fills[place])
        id = builder_.full(builder_.shape(id), *fills[place]);
    }
    lower_nodes(graph_.nodes, around);
    for (const hdfg::Port& port : graph_.arguments) function_.arguments.push_back(port_for(port, port.kind));
    for (const hdfg::Port& port : graph_.variables)
      function_.variables.push_back(port_for(port, variable_kind(port, graph_.value(port.incoming))));
  }

 private:
  ValueId& lowered(ValueId id) { return lowered_[static_cast<size_t>(id)]; }
  Values all_lowered(std::span<const ValueId> ids) {
    Values values;
    for (const ValueId id : ids) values.push_back(lowered(id));
    return values;
  }
  Port port_for(const hdfg::Port& port, Kind kind) {
    return {port.name, kind, port.incoming == kNone ? kNone : incoming_[static_cast<size_t>(port.incoming)],
            port.outgoing == kNone ? kNone : lowered(port.outgoing)};
  }
  [[nodiscard]] std::string path_of(const hdfg::Node& node) const {
    const std::string scope = scope_path(graph_, node.instance);
    const std::string own = node.name.empty() ? scope : join_scope(scope, node.name);
    return opening_ ? join_scope(opening_->path, own) : own;
  }

  /// The arguments and results of a call in an expression are named after it, and not by the design.
  [[nodiscard]] std::string name_of(ValueId id) const {
    if (opening_) return "";
    const std::string& name = graph_.value(id).name;
    const size_t slash = name.rfind('/');
    return slash != std::string::npos && call_paths_.contains(name.substr(0, slash)) ? "" : name;
  }

  ValueId define(ValueId id) {
    return lowered(id) = function_.add({graph_.value(id).type, graph_.value(id).shape, name_of(id)});
  }
  Values define_all(const std::vector<ValueId>& ids) {
    for (const ValueId id : ids) define(id);
    return all_lowered(ids);
  }

  void set(ValueId id, ValueId value) {
    const std::string name = name_of(id);
    // A scalar constant is shared by all that use its number.
    if (!name.empty() && builder_.rank(value) == 0 && builder_.uniform(value))
      value = builder_.constant(Tensor(*builder_.uniform(value)));
    if (function_.value(value).name.empty()) function_.value(value).name = name;
    lowered(id) = value;
  }

  Lowerer lowerer_for(const hdfg::Node& node) {
    std::vector<Lowerer::Slot> slots;
    slots.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) slots.push_back({lowered(input), name_of(input)});
    return {builder_, config_, std::move(slots)};
  }

  ValueId scalar(const hdfg::Node& node, const Expr& expr, const Surroundings& around) {
    return lowerer_for(node).lower(substitute_indices(expr, around.loops), around.space.with_axes({})).id;
  }

  /// A helper's scalar arguments are often numbers, and `x[:, 0]` should be a slice.
  [[nodiscard]] Equation with_numbers(const hdfg::Node& node) {
    hdfg::Node copy = node;
    const auto number = [&](const Expr& expr) {
      if (expr->op != Op::Read || !expr->args.empty()) return expr;
      const std::optional<Scalar> known =
          builder_.uniform(lowered(node.inputs[static_cast<size_t>(expr->slot)]));
      return known ? constant(*known) : expr;
    };
    replace_exprs(copy, [&](const Expr& root) { return rewrite(root, number); });
    return *copy.as<Equation>();
  }

  ValueId lower_equation(const hdfg::Node& node, const Equation& equation, const Surroundings& around) {
    const hdfg::Value& output = graph_.value(node.outputs[0]);
    const std::optional<ValueId> whole =
        lower_on_whole_tensors(builder_, all_lowered(node.inputs), equation, output.shape);
    return whole ? *whole : lowerer_for(node).equation(equation, output, around.loops, around.space);
  }

  void lower_nodes(const std::vector<hdfg::Node>& nodes, Surroundings& around) {
    for (const hdfg::Node& node : nodes) {
      builder_.place(node.at, opening_ ? opening_->name : path_of(node));
      if (const auto* equation = node.as<Equation>()) {
        set(node.outputs[0], lower_equation(node, opening_ ? with_numbers(node) : *equation, around));
        if (node.inputs.empty() && equation->ranges.empty())
          size_conditions_.emplace(node.outputs[0], substitute_indices(equation->value, around.loops));
      } else if (const auto* constant = node.as<Constant>()) {
        set(node.outputs[0], builder_.constant(constant->data));
      } else if (const auto* check = node.as<Check>()) {
        lower_check(node, *check, around);
      } else if (const auto* loop = node.as<hdfg::Loop>()) {
        lower_loop(node, *loop, around);
      } else if (const auto* branch = node.as<hdfg::Branch>()) {
        lower_branch(node, *branch, around);
      } else {
        const Values results = lower_call(node, around);
        for (size_t n = 0; n < results.size(); ++n) set(node.outputs[n], results[n]);
      }
    }
  }

  Values lower_call(const hdfg::Node& node, Surroundings& around) {
    PlacedCall call{node, all_lowered(node.inputs), path_of(node)};
    if (opening_) call.helper = opening_->name;
    if (std::optional<Values> results = lower_call_(builder_, call)) return *std::move(results);
    const Graph helper = with_size_checks(*node.as<hdfg::Call>()->callee);
    const size_t first_new = function_.values.size();
    Values results = FunctionLowerer(helper, config_, lower_call_, builder_,
                                     Opening{call.path, call.helper.value_or(call.path)})
                         .write_out(call.inputs, around.space);
    for (Value& value : std::span(function_.values).subspan(first_new))
      value.is_adapted = value.is_adapted || is_adapter(helper);
    return results;
  }

  /// What the helper checks holds in `space` afterwards.
  Values write_out(const Values& inputs, Space& space) {
    auto input = inputs.begin();
    for (const hdfg::Port& port : graph_.arguments) {
      if (port.incoming != kNone) lowered(port.incoming) = *input++;
    }
    Surroundings around{space};
    lower_nodes(graph_.nodes, around);
    space = around.space;
    Values results;
    for (const hdfg::Port& port : graph_.arguments) {
      if (port.outgoing != kNone) results.push_back(lowered(port.outgoing));
    }
    return results;
  }

  void lower_check(const hdfg::Node& node, const Check& check, Surroundings& around) {
    const Expr condition = substitute_indices(check.condition, around.loops);
    if (around.space.outside().decide(condition) == true) return;
    builder_.check(scalar(node, check.condition, around), located(node.at, check.message));
    around.space.assume(condition);
  }

  Block lower_block(const hdfg::Block& block, Surroundings around) {
    return builder_.block([&] {
      lower_nodes(block.nodes, around);
      return all_lowered(block.results);
    });
  }

  void lower_loop(const hdfg::Node& node, const hdfg::Loop& loop, const Surroundings& around) {
    const Range& written = loop.range;
    const Range range{around.space.loop_name(written.index.empty() ? "count" : written.index),
                      substitute_indices(written.begin, around.loops),
                      substitute_indices(written.end, around.loops)};
    Values inputs = all_lowered(std::span(node.inputs).first(loop.carried.size()));
    // A framework would trace the body, whose subscripts need not be inside their axes.
    if (never_runs(node, range)) {
      for (size_t n = 0; n < inputs.size(); ++n) set(node.outputs[n], inputs[n]);
      return;
    }
    const auto before = [](const Expr& bound) { return hdfg::apply(Op::Sub, {bound, poly(1)}); };
    inputs.push_back(scalar(node, loop.downward ? before(written.end) : written.begin, around));
    inputs.push_back(scalar(node, loop.downward ? before(written.begin) : written.end, around));
    Surroundings inside{around.space.with_loop(range), around.loops};
    if (!written.index.empty() && range.index != written.index)
      inside.loops.insert_or_assign(written.index, Dim::index(range.index));
    Loop rolled{range.index, loop.downward ? -loop.step : loop.step, define_all(loop.carried)};
    if (loop.test) rolled.test = lower_block(*loop.test, inside);
    rolled.body = lower_block(loop.body, inside);
    builder_.append({std::move(rolled), std::move(inputs), define_all(node.outputs), path_of(node), node.at});
  }

  /// One that holds a call stays, as the instance may own state or weights.
  static bool never_runs(const hdfg::Node& node, const Range& range) {
    bool has_call = false;
    for (const hdfg::Block* block : hdfg::blocks_of(node))
      hdfg::for_each_node(block->nodes, [&](const hdfg::Node& held) {
        has_call = has_call || held.as<hdfg::Call>() != nullptr;
      });
    return !has_call && as_bool(hdfg::apply(Op::Less, {range.begin, range.end})) == false;
  }

  void lower_branch(const hdfg::Node& node, const hdfg::Branch& branch, const Surroundings& around) {
    const auto condition = size_conditions_.find(node.inputs[0]);
    const auto side = [&](const hdfg::Block& block, bool value) {
      Surroundings inside = around;
      if (condition != size_conditions_.end()) inside.space.assume(condition->second, value);
      return lower_block(block, inside);
    };
    Branch both{side(branch.then, true), side(branch.otherwise, false)};
    builder_.append(
        {std::move(both), {lowered(node.inputs[0])}, define_all(node.outputs), path_of(node), node.at});
  }

  const Graph& graph_;
  const TargetConfig& config_;
  const CallLowering& lower_call_;
  Builder& builder_;
  Function& function_;
  std::optional<Opening> opening_;
  Values lowered_;
  Values incoming_;  ///< As `lowered_`, for the ports.
  std::set<std::string> call_paths_;
  std::map<ValueId, Expr> size_conditions_;  ///< The scalars that read nothing.
};

}  // namespace

Function lower_function(const Graph& graph, const Known& fills, const TargetConfig& config,
                        const CallLowering& lower_call) {
  Function function;
  Builder builder(function);
  FunctionLowerer(with_size_checks(graph), config, lower_call, builder).define_function(fills);
  return function;
}

}  // namespace hdfg::arrays
