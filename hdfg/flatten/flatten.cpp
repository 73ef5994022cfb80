#include "hdfg/flatten/flatten.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "hdfg/activity.h"
#include "hdfg/callee_state.h"
#include "hdfg/flatten/known_checks.h"
#include "hdfg/flatten/map_axis.h"
#include "hdfg/names.h"

namespace hdfg {
namespace {

constexpr int kAllLevels = std::numeric_limits<int>::max();
constexpr int64_t kMostNodes = 5'000'000;

int one_less(int depth) { return depth == kAllLevels ? depth : depth - 1; }

/// What is worked out once for each distinct callee.
class Callees {
 public:
  explicit Callees(const FlattenOptions& options) : options_(options) {}

  [[nodiscard]] bool opens(const Call& call, int depth) const {
    return depth > 0 && !(options_.keep && options_.keep(*call.callee));
  }
  /// The nodes and instances that opening would give, counted up to just past kMostNodes.
  int64_t flat_size(const Graph& graph, int depth);
  /// The callee of a mapped or guarded call as one graph that does the work of all its instances.
  std::optional<Graph> expand(const Node& node, int depth);

 private:
  using Key = std::pair<const Graph*, int>;

  const FlattenOptions& options_;
  std::map<Key, int64_t> sizes_;
  std::map<Key, Graph> flat_;
  CalleeState has_state_;
};

/// Builds the result from the top down, so that each node is written once, however deep its instance is.
class Flattener {
 public:
  explicit Flattener(Callees& callees) : callees_(callees) {}

  Graph run(const Graph& top, int depth) && {
    result_.values = top.values;
    result_.instances = top.instances;
    Site site{top, depth, {}, 0, std::vector<ValueId>(top.values.size())};
    for (size_t id = 0; id < site.values.size(); ++id) site.values[id] = static_cast<ValueId>(id);
    copy_graph(site, result_.nodes);
    for (const Port& port : top.arguments) result_.arguments.push_back(site.translate(port));
    return std::move(result_);
  }

 private:
  /// One instance of a graph, while it is copied into the result.
  struct Site {
    const Graph& graph;
    int depth;
    std::string scope;
    InstanceId first_instance;
    std::vector<ValueId> values;  ///< What each of its values has become.

    ValueId& operator[](ValueId id) { return values[static_cast<size_t>(id)]; }
    template <class PortLike>
    PortLike translate(PortLike port) {
      if (port.incoming != kNone) port.incoming = (*this)[port.incoming];
      if (port.outgoing != kNone) port.outgoing = (*this)[port.outgoing];
      return port;
    }
    std::vector<ValueId> translate_all(std::vector<ValueId> ids) {
      for (ValueId& id : ids) id = (*this)[id];
      return ids;
    }
  };

  /// The value's id in the result. It has one already where it is a result, and then it has the caller's
  /// name.
  ValueId reserve(Site& site, ValueId id) {
    if (site[id] == kNone) {
      const Value& value = site.graph.value(id);
      site[id] = result_.add({join_scope(site.scope, value.name), value.type, value.shape});
    }
    return site[id];
  }

  ValueId define(Site& site, ValueId id) {
    const Value& source = site.graph.value(id);
    Value& value = result_.value(reserve(site, id));
    value.instance = site.first_instance + source.instance;
    value.alias = source.alias.empty() && site.first_instance != 0 ? source.name : source.alias;
    return site[id];
  }

  void copy_graph(Site& site, std::vector<Node>& nodes) {
    const size_t first_variable = result_.variables.size();
    for (const Port& port : site.graph.variables) {
      site[port.incoming] = site.first_instance == 0 ? port.incoming : kNone;
      define(site, port.incoming);
      result_.variables.emplace_back();
    }
    copy_nodes(site, site.graph.nodes, nodes);
    for (size_t n = 0; n < site.graph.variables.size(); ++n) {
      Port& port = result_.variables[first_variable + n];
      port = site.translate(site.graph.variables[n]);
      port.name = join_scope(site.scope, port.name);
    }
    for (size_t n = 0; n < site.graph.instances.size(); ++n) {
      for (ArgumentBinding& argument :
           result_.instances[static_cast<size_t>(site.first_instance) + n].arguments) {
        argument = site.translate(std::move(argument));
      }
    }
  }

  void copy_nodes(Site& site, const std::vector<Node>& from, std::vector<Node>& to) {
    for (const Node& node : from) {
      const Call* call = node.as<Call>();
      if (call != nullptr && callees_.opens(*call, site.depth) && open(site, node, to)) continue;
      if (!checks_.repeats(node)) to.push_back(copy_node(site, node));
    }
  }

  Node copy_node(Site& site, const Node& node) {
    Node copy{.op = Branch{},
              .inputs = site.translate_all(node.inputs),
              .name = node.name,
              .instance = site.first_instance + node.instance,
              .at = node.at};
    const size_t first_variable = result_.variables.size();
    if (const auto* loop = node.as<Loop>()) {
      Loop inner{loop->range, loop->step, loop->downward};
      for (const ValueId id : loop->carried) inner.carried.push_back(define(site, id));
      if (loop->test) inner.test = copy_block(site, *loop->test);
      inner.body = copy_block(site, loop->body);
      copy.op = std::move(inner);
    } else if (const auto* branch = node.as<Branch>()) {
      copy.as<Branch>()->then = copy_block(site, branch->then);
    } else {
      copy.op = node.op;
    }
    const size_t first_of_otherwise = result_.variables.size();
    if (const auto* branch = node.as<Branch>())
      copy.as<Branch>()->otherwise = copy_block(site, branch->otherwise);
    for (const ValueId id : node.outputs) copy.outputs.push_back(define(site, id));
    for (size_t n = first_variable; n < result_.variables.size(); ++n) {
      thread_state(copy, result_.variables[n], n < first_of_otherwise);
    }
    return copy;
  }

  Block copy_block(Site& site, const Block& block) {
    const size_t known = checks_.mark();
    Block copy;
    copy_nodes(site, block.nodes, copy.nodes);
    copy.results = site.translate_all(block.results);
    checks_.forget_since(known);
    return copy;
  }

  /// Brings out the state of an instance that stands in a block of the node.
  void thread_state(Node& node, Port& port, bool is_in_first_block) {
    if (port.kind != Kind::State || port.outgoing == port.incoming) return;
    const auto version = [&] { return result_.add(result_.value(port.incoming)); };
    if (auto* loop = node.as<Loop>()) {
      const ValueId start = version();
      node.inputs.insert(node.inputs.begin() + std::ssize(loop->carried), start);
      shift_bound_slots(node, static_cast<int>(loop->carried.size()));
      loop->carried.push_back(std::exchange(port.incoming, start));
      loop->body.results.push_back(port.outgoing);
    } else if (auto* branch = node.as<Branch>()) {
      branch->then.results.push_back(is_in_first_block ? port.outgoing : port.incoming);
      branch->otherwise.results.push_back(is_in_first_block ? port.incoming : port.outgoing);
    }
    port.outgoing = version();
    node.outputs.push_back(port.outgoing);
  }

  static void shift_bound_slots(Node& loop, int first) {
    replace_exprs(loop, [&](const Expr& root) {
      return rewrite(root, [&](const Expr& expr) {
        return expr->op == Op::Read && expr->slot >= first ? read(expr->slot + 1, expr->type, expr->args)
                                                           : expr;
      });
    });
  }

  /// Says whether the call could be opened.
  bool open(Site& caller, const Node& node, std::vector<Node>& nodes) {
    const Call& call = *node.as<Call>();
    if (call.axes.empty() && !call.guarded) {
      inline_graph(caller, node, *call.callee, one_less(caller.depth), nodes);
      return true;
    }
    const std::optional<Graph> expanded = callees_.expand(node, one_less(caller.depth));
    if (expanded) inline_graph(caller, node, *expanded, 0, nodes);
    return expanded.has_value();
  }

  void inline_graph(Site& caller, const Node& node, const Graph& callee, int depth,
                    std::vector<Node>& nodes) {
    const std::string within = join_scope(caller.scope, scope_path(caller.graph, node.instance));
    Site site{callee, depth, join_scope(within, node.name), static_cast<InstanceId>(result_.instances.size()),
              std::vector<ValueId>(callee.values.size(), kNone)};
    add_instances(caller, node, callee);
    auto input = node.inputs.begin();
    for (const Port& port : callee.arguments) {
      if (port.incoming != kNone) site[port.incoming] = caller[*input++];
    }
    auto output = node.outputs.begin();
    for (const Port& port : callee.arguments) {
      if (port.outgoing == kNone) continue;
      if (site[port.outgoing] == kNone) site[port.outgoing] = reserve(caller, *output);
      ++output;
    }
    copy_graph(site, nodes);
    // A result may be an edge that was there before: an input, a variable, or another result.
    output = node.outputs.begin();
    for (const Port& port : callee.arguments) {
      if (port.outgoing != kNone) caller[*output++] = site[port.outgoing];
    }
  }

  /// Their arguments are the callee's ids until its nodes are copied.
  void add_instances(const Site& caller, const Node& node, const Graph& callee) {
    const auto first = static_cast<InstanceId>(result_.instances.size());
    const Call& call = *node.as<Call>();
    Instance opened{callee.instances.front().signature,
                    caller.first_instance + node.instance,
                    node.name,
                    call.axes,
                    {},
                    node.at};
    opened.arguments.reserve(call.callee->arguments.size());
    for (const Port& port : std::span(callee.arguments).first(call.callee->arguments.size())) {
      opened.arguments.push_back({port.name, port.kind, port.incoming, port.outgoing});
    }
    result_.instances.push_back(std::move(opened));
    for (const Instance& inner : std::span(callee.instances).subspan(1)) {
      result_.instances.push_back(inner);
      result_.instances.back().parent += first;
    }
  }

  Callees& callees_;
  KnownChecks checks_;
  Graph result_;
};

int64_t Callees::flat_size(const Graph& graph, int depth) {
  if (const auto found = sizes_.find({&graph, depth}); found != sizes_.end()) return found->second;
  int64_t size = 0;
  for_each_node(graph.nodes, [&](const Node& node) {
    const Call* call = node.as<Call>();
    size += 1 + (call != nullptr && opens(*call, depth) ? flat_size(*call->callee, one_less(depth)) : 0);
  });
  return sizes_[{&graph, depth}] = std::min(size, kMostNodes + 1);
}

std::optional<Graph> Callees::expand(const Node& node, int depth) {
  const Call& call = *node.as<Call>();
  const Key key(call.callee.get(), depth);
  auto flat = flat_.find(key);
  if (flat == flat_.end()) flat = flat_.emplace(key, Flattener(*this).run(*call.callee, depth)).first;
  return map_call(flat->second, node, std::ref(has_state_));
}

}  // namespace

Program flatten(const Program& program, const FlattenOptions& options) {
  const Activity activity("flattening");
  Callees callees(options);
  const int depth = options.depth.value_or(kAllLevels);
  if (callees.flat_size(*program.top, depth) > kMostNodes) {
    throw Error(program.top->signature().at,
                "flattening '{}' would give more than {} nodes and instances; open fewer calls with --depth "
                "or --keep",
                program.top->signature().component, kMostNodes);
  }
  return {std::make_shared<const Graph>(Flattener(callees).run(*program.top, depth)), program.symbols,
          program.values};
}

}  // namespace hdfg
