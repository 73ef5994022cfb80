#include "hdfg/flatten/map_axis.h"

#include <algorithm>
#include <map>
#include <utility>

#include "hdfg/names.h"

namespace hdfg {
namespace {

/// The indices that run over every element of a shape.
struct Sweep {
  std::vector<Range> ranges;
  std::vector<Expr> subscripts;
};

Sweep sweep(const Shape& shape, const std::string& outer_index = {}) {
  NameSet names;
  names.reserve(outer_index);
  Sweep result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string index = names.unique(std::string(1, "ijkl"[axis % 4]), "");
    result.ranges.push_back({index, Expr(), poly(shape[axis])});
    result.subscripts.push_back(index_expr(index));
  }
  return result;
}

template <class T>
std::vector<T> prepended(T first, std::vector<T> rest) {
  rest.insert(rest.begin(), std::move(first));
  return rest;
}

Node zeros(const Graph& graph, ValueId output, InstanceId instance, const Location& at) {
  Sweep all = sweep(graph.value(output).shape);
  return {.op = Equation{std::move(all.ranges), std::move(all.subscripts), zero(graph.value(output).type)},
          .outputs = {output},
          .instance = instance,
          .at = at};
}

/// `wanted`, changed until no node of the graph binds it.
std::string fresh_index(const Graph& graph, const std::string& wanted) {
  NameSet names;
  for_each_node(graph.nodes, [&](const Node& node) {
    if (const auto* equation = node.as<Equation>()) {
      for (const Range& range : equation->ranges) names.reserve(range.index);
    }
    if (const auto* call = node.as<Call>()) {
      for (const MapAxis& axis : call->axes) names.reserve(axis.index);
    }
    if (const auto* loop = node.as<Loop>()) names.reserve(loop->range.index);
    for_each_expr(node, [&](const Expr& root) {
      visit(root, [&](const Expr& expr) {
        for (const std::string& index : expr->indices) names.reserve(index);
      });
    });
  });
  return names.unique(wanted, "");
}

class AxisMapper {
 public:
  AxisMapper(Graph& graph, const MapAxis& axis, const HasState& has_state)
      : graph_(graph),
        has_state_(has_state),
        size_(axis.size),
        range_{fresh_index(graph, axis.index), Expr(), poly(axis.size)},
        index_(index_expr(range_.index)),
        varies_(graph.values.size()) {}

  bool run(const std::vector<bool>& is_mapped) {
    auto mapped = is_mapped.begin();
    for (const Port& port : graph_.arguments) {
      if (port.incoming != kNone && *mapped++) map_source(port.incoming);
    }
    for (const Port& port : graph_.variables) {
      if (port.kind == Kind::State) map_source(port.incoming);
    }
    spread(graph_.nodes);
    map_nodes(graph_.nodes);
    for (std::vector<Port>* ports : {&graph_.arguments, &graph_.variables}) {
      for (Port& port : *ports) {
        if (port.outgoing != kNone) port.outgoing = with_axis(port.outgoing, graph_.nodes, port.at);
      }
    }
    return is_possible_;
  }

 private:
  [[nodiscard]] bool varies(ValueId id) const { return varies_[static_cast<size_t>(id)]; }
  [[nodiscard]] bool any_varies(std::span<const ValueId> ids) const {
    return std::ranges::any_of(ids, [&](ValueId id) { return varies(id); });
  }
  /// Says whether that is news.
  bool mark(ValueId id) {
    const bool is_news = !varies(id);
    varies_[static_cast<size_t>(id)] = true;
    return is_news;
  }
  void add_axis(ValueId id) { graph_.value(id).shape = prepended(size_, graph_.value(id).shape); }
  void map_source(ValueId id) {
    if (mark(id)) add_axis(id);
  }
  /// Another version of the value, with this shape.
  ValueId add_like(ValueId id, Shape shape) {
    Value value = graph_.value(id);
    value.shape = std::move(shape);
    varies_.push_back(false);
    return graph_.add(std::move(value));
  }

  [[nodiscard]] bool is_stateful_call(const Node& node) const {
    return node.as<Call>() != nullptr && has_state_(*node.as<Call>()->callee);
  }
  /// Whether the instances may take different ways through a loop or a branch.
  [[nodiscard]] bool diverges(const Node& node) const {
    if (const auto* loop = node.as<Loop>()) {
      return any_varies(std::span(node.inputs).subspan(loop->carried.size())) ||
             (loop->test && any_varies(loop->test->results));
    }
    return node.as<Branch>() != nullptr && any_varies(node.inputs);
  }

  /// Marks the values that differ between the instances.
  void spread(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) {
      const std::vector<const Block*> blocks = blocks_of(node);
      if (const auto* loop = node.as<Loop>()) spread_through_loop(node, *loop);
      if (node.as<Branch>() != nullptr) {
        for (const Block* block : blocks) {
          spread(block->nodes);
          mark_as(node.outputs, block->results);
        }
      }
      if (blocks.empty() ? any_varies(node.inputs) || is_stateful_call(node) : diverges(node)) {
        for (const ValueId output : node.outputs) mark(output);
      }
    }
  }

  void spread_through_loop(const Node& node, const Loop& loop) {
    mark_as(loop.carried, node.inputs);
    do {
      for (const Block* block : blocks_of(node)) spread(block->nodes);
    } while (mark_as(loop.carried, loop.body.results));
    mark_as(node.outputs, loop.carried);
  }

  bool mark_as(const std::vector<ValueId>& ids, const std::vector<ValueId>& sources) {
    bool is_news = false;
    for (size_t n = 0; n < ids.size(); ++n) is_news = (varies(sources[n]) && mark(ids[n])) || is_news;
    return is_news;
  }

  /// The value itself if it has the axis, else a broadcast of it, which is appended to `nodes`.
  ValueId with_axis(ValueId id, std::vector<Node>& nodes, const Location& at) {
    if (varies(id)) return id;
    const Value value = graph_.value(id);
    const ValueId wide = add_like(id, prepended(size_, value.shape));
    mark(wide);
    const Sweep all = sweep(value.shape, range_.index);
    nodes.push_back({.op = Equation{prepended(range_, all.ranges), prepended(index_, all.subscripts),
                                    read(0, value.type, all.subscripts)},
                     .inputs = {id},
                     .outputs = {wide},
                     .instance = value.instance,
                     .at = at});
    return wide;
  }

  void map_nodes(std::vector<Node>& nodes) {
    std::vector<Node> mapped;
    mapped.reserve(nodes.size());
    for (Node& node : nodes) {
      if (diverges(node)) {
        run_in_turn(std::move(node), mapped);
        continue;
      }
      if (!blocks_of(node).empty()) {
        map_blocks(node, mapped);
      } else if (any_varies(node.inputs) || is_stateful_call(node)) {
        map_leaf(node, mapped);
      }
      for (const ValueId output : node.outputs) {
        if (varies(output)) add_axis(output);
      }
      mapped.push_back(std::move(node));
    }
    nodes = std::move(mapped);
  }

  void map_leaf(Node& node, std::vector<Node>& before) {
    if (auto* call = node.as<Call>()) return map_call(node, *call, before);
    auto* equation = node.as<Equation>();
    if (equation != nullptr && equation->has_base)
      node.inputs[0] = with_axis(node.inputs[0], before, node.at);
    replace_exprs(node, [&](const Expr& root) {
      return rewrite(root, [&](const Expr& expr) {
        if (expr->op != Op::Read || !varies(node.inputs[static_cast<size_t>(expr->slot)])) return expr;
        return read(expr->slot, expr->type, prepended(index_, expr->args));
      });
    });
    if (equation != nullptr) {
      equation->ranges = prepended(range_, equation->ranges);
      equation->target = prepended(index_, equation->target);
    } else if (auto* check = node.as<Check>()) {
      check->condition = reduce(Reduction::All, {range_}, boolean(true), check->condition);
    }
  }

  void map_call(Node& node, Call& call, std::vector<Node>& before) {
    constexpr size_t kMostAxes = 32;
    if (call.axes.size() == kMostAxes) is_possible_ = false;
    size_t slot = 0;
    for (const Port& port : call.callee->arguments) {
      if (port.kind == Kind::State) node.inputs[slot] = with_axis(node.inputs[slot], before, node.at);
      if (port.incoming != kNone) ++slot;
    }
    call.axes = prepended({range_.index, size_}, call.axes);
    call.mapped.resize(node.inputs.size());
    for (size_t n = 0; n < node.inputs.size(); ++n) {
      call.mapped[n] = call.mapped[n] << 1U | (varies(node.inputs[n]) ? 1U : 0U);
    }
  }

  /// All the instances go the same way, so they share one loop or branch.
  void map_blocks(Node& node, std::vector<Node>& before) {
    auto* loop = node.as<Loop>();
    for (size_t n = 0; loop != nullptr && n < loop->carried.size(); ++n) {
      if (!varies(loop->carried[n])) continue;
      node.inputs[n] = with_axis(node.inputs[n], before, node.at);
      add_axis(loop->carried[n]);
    }
    for (Block* block : blocks_of(node)) {
      map_nodes(block->nodes);
      if (loop != nullptr && block != &loop->body) continue;
      for (size_t n = 0; n < node.outputs.size(); ++n) {
        if (varies(node.outputs[n])) block->results[n] = with_axis(block->results[n], block->nodes, node.at);
      }
    }
  }

  /// Runs the node as it is, in a loop over the instances, each of which reads and writes its own rows.
  void run_in_turn(Node node, std::vector<Node>& nodes) {
    Node outer{.op = Loop{.range = range_}, .instance = node.instance, .at = node.at};
    Loop& loop = *outer.as<Loop>();
    take_rows(node, loop.body.nodes);
    std::vector<Node> stores;
    for (ValueId& output : node.outputs) {
      const ValueId whole = output;
      const Shape row_shape = graph_.value(whole).shape;
      output = add_like(whole, row_shape);
      add_axis(whole);
      const auto version = [&] { return add_like(whole, graph_.value(whole).shape); };
      outer.inputs.push_back(version());
      loop.carried.push_back(version());
      loop.body.results.push_back(version());
      outer.outputs.push_back(whole);
      nodes.push_back(zeros(graph_, outer.inputs.back(), node.instance, node.at));
      const Sweep all = sweep(row_shape, range_.index);
      stores.push_back({.op = Equation{.ranges = all.ranges,
                                       .target = prepended(index_, all.subscripts),
                                       .value = read(1, graph_.value(whole).type, all.subscripts),
                                       .has_base = true},
                        .inputs = {loop.carried.back(), output},
                        .outputs = {loop.body.results.back()},
                        .instance = node.instance,
                        .at = node.at});
    }
    loop.body.nodes.push_back(std::move(node));
    std::ranges::move(stores, std::back_inserter(loop.body.nodes));
    nodes.push_back(std::move(outer));
  }

  /// Makes the node use one row of each value from outside it that has the axis.
  void take_rows(Node& node, std::vector<Node>& before) {
    std::map<ValueId, ValueId> rows;
    const auto keep_own = [&](const Node& inner) {
      for (const ValueId id : inner.outputs) rows.emplace(id, id);
      if (const auto* loop = inner.as<Loop>()) {
        for (const ValueId id : loop->carried) rows.emplace(id, id);
      }
      if (is_stateful_call(inner)) is_possible_ = false;
    };
    keep_own(node);
    for (const Block* block : blocks_of(node)) for_each_node(block->nodes, keep_own);
    replace_uses(node, [&](ValueId id) {
      if (!varies(id)) return id;
      const auto [entry, is_new] = rows.emplace(id, id);
      if (!is_new) return entry->second;
      const Value whole = graph_.value(id);
      entry->second = add_like(id, Shape(whole.shape.begin() + 1, whole.shape.end()));
      const Sweep all = sweep(graph_.value(entry->second).shape, range_.index);
      before.push_back(
          {.op = Equation{all.ranges, all.subscripts, read(0, whole.type, prepended(index_, all.subscripts))},
           .inputs = {id},
           .outputs = {entry->second},
           .instance = node.instance,
           .at = node.at});
      return entry->second;
    });
  }

  Graph& graph_;
  const HasState& has_state_;
  Dim size_;
  Range range_;
  Expr index_;
  std::vector<bool> varies_;
  bool is_possible_ = true;
};

}  // namespace

std::optional<Graph> map_axis(Graph graph, const MapAxis& axis, const std::vector<bool>& is_mapped,
                              const HasState& has_state) {
  if (!AxisMapper(graph, axis, has_state).run(is_mapped)) return std::nullopt;
  return graph;
}

Graph add_guard(Graph graph, const Location& at) {
  const ValueId guard = graph.add({.name = "guard", .type = DType::Bool, .shape = {}});
  Node node{.op = Branch{.then = {std::exchange(graph.nodes, {}), {}}, .otherwise = {}},
            .inputs = {guard},
            .at = at};
  Branch& branch = *node.as<Branch>();
  for (Port& port : graph.arguments) {
    if (port.outgoing == kNone) continue;
    Value result = graph.value(port.outgoing);
    result = {.name = port.name, .type = result.type, .shape = result.shape};
    branch.then.results.push_back(port.outgoing);
    branch.otherwise.results.push_back(graph.add(result));
    branch.otherwise.nodes.push_back(zeros(graph, branch.otherwise.results.back(), 0, at));
    port.outgoing = graph.add(result);
    node.outputs.push_back(port.outgoing);
  }
  graph.nodes.push_back(std::move(node));
  graph.arguments.push_back({.name = "guard", .kind = Kind::Input, .incoming = guard});
  return graph;
}

std::optional<Graph> map_call(const Graph& callee, const Node& node, const HasState& has_state) {
  const Call& call = *node.as<Call>();
  std::optional<Graph> graph = call.guarded ? add_guard(callee, node.at) : callee;
  // Each new axis is the leading one, so the last goes first.
  for (size_t axis = call.axes.size(); graph && axis-- > 0;) {
    std::vector<bool> is_mapped;
    for (const uint32_t bits : call.mapped) is_mapped.push_back((bits >> axis & 1U) != 0);
    graph = map_axis(std::move(*graph), call.axes[axis], is_mapped, has_state);
  }
  return graph;
}

}  // namespace hdfg
