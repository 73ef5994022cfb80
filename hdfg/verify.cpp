#include "hdfg/verify.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "hdfg/verify_hierarchy.h"

namespace hdfg {
namespace {

/// Every stage recurses through expressions and blocks, so none may be deeper than a stack allows.
constexpr int kDeepestExpression = 5000;
constexpr size_t kDeepestBlock = 2000;

using Names = std::set<std::string>;

bool is_valid(DType type) { return static_cast<size_t>(type) < all_types().size(); }
bool is_computable(DType type) { return info(type).computed_in == type; }

bool all_have_type(std::span<const Expr> exprs, DType type) {
  return std::ranges::all_of(exprs, [&](const Expr& expr) { return expr->type == type; });
}

bool is_well_typed_reduction(const Expr::Node& node) {
  const size_t count = node.indices.size();
  if (count == 0 || node.args.size() != 2 + 2 * count) return false;
  if (static_cast<size_t>(node.reduction) >= all_reductions().size()) return false;
  const DType term = node.args[0]->type;
  return node.args[1]->type == DType::Bool && all_have_type(std::span(node.args).subspan(2), DType::I64) &&
         is_computable(term) && info(info(node.reduction).step).takes(family_of(term)) &&
         (node.reduction != Reduction::Mean || !is_discrete(term)) &&
         (gives_index(node.reduction) ? count == 1 && node.type == DType::I64 : node.type == term);
}

/// Its arguments are known to be well typed.
bool is_well_typed(const Expr::Node& node) {
  if (!is_valid(node.type) || static_cast<size_t>(node.op) >= all_ops().size()) return false;
  const std::span<const Expr> args = node.args;
  const auto is_choice = [&](DType chooser) {
    return args.size() >= 2 && args[0]->type == chooser && all_have_type(args.subspan(1), node.type);
  };
  switch (node.op) {
    case Op::Const: return args.empty() && node.value.type == node.type;
    case Op::Poly: return args.empty() && node.type == DType::I64;
    case Op::Read: return all_have_type(args, DType::I64);
    case Op::Pick: return is_choice(DType::I64);
    case Op::Cast: return args.size() == 1;
    case Op::Select: return args.size() == 3 && is_choice(DType::Bool);
    case Op::Reduce: return is_well_typed_reduction(node);
    default:
      return std::ssize(args) == info(node.op).arity && all_have_type(args, args[0]->type) &&
             is_computable(args[0]->type) && info(node.op).takes(family_of(args[0]->type)) &&
             node.type == result_type(node.op, args[0]->type);
  }
}

bool broadcasts_to(const Sizes& sizes, const Shape& shape) {
  return sizes.size() <= shape.size() &&
         std::equal(sizes.rbegin(), sizes.rend(), shape.rbegin(),
                    [](int64_t size, const Dim& dim) { return size == 1 || dim == size; });
}

/// Checks one graph, but not the insides of its callees.
class GraphVerifier {
 public:
  GraphVerifier(const Graph& graph, const Names& symbols)
      : graph_(graph), symbols_(symbols), standing_(graph.values.size()) {}

  /// What a caller relies on.
  void check_interface() {
    check_instances();
    for (const std::vector<Port>* ports : {&graph_.arguments, &graph_.variables}) {
      for (const Port& port : *ports) check_port(port, ports == &graph_.variables);
    }
  }

  void check_body() {
    for (const std::vector<Port>* ports : {&graph_.arguments, &graph_.variables}) {
      for (const Port& port : *ports) {
        if (port.incoming != kNone) define(port.incoming);
      }
    }
    for (const Node& node : graph_.nodes) check_node(node);
    node_ = nullptr;
    for (const std::vector<Port>* ports : {&graph_.arguments, &graph_.variables}) {
      for (const Port& port : *ports) {
        if (port.outgoing != kNone) use(port.outgoing);
      }
    }
  }

  /// Gives each callee before anything is asked of it.
  std::function<void(const Graph&)> on_callee;

 private:
  enum class Standing : uint8_t { Undefined, Visible, Ended };

  void require(bool holds, const char* rule) const {
    if (holds) return;
    const bool is_named = !graph_.instances.empty() && graph_.instances.front().signature;
    std::string place = fmt::format("in '{}'", is_named ? graph_.signature().component : "?");
    if (node_ != nullptr) {
      const bool has_output = !node_->outputs.empty() && is_value(node_->outputs[0]);
      const std::string& name =
          node_->name.empty() && has_output ? graph_.value(node_->outputs[0]).name : node_->name;
      place += fmt::format(", the node '{}' of line {}", name, node_->at.line);
    }
    throw InternalError(fmt::format("{}: it does not hold that {}", place, rule));
  }

  [[nodiscard]] bool is_value(ValueId id) const { return id >= 0 && id < std::ssize(graph_.values); }
  [[nodiscard]] bool is_instance(InstanceId id) const { return id >= 0 && id < std::ssize(graph_.instances); }

  [[nodiscard]] const Value& value(ValueId id) const {
    require(is_value(id), "each value's id is in range");
    return graph_.value(id);
  }

  void require_alike(ValueId a, ValueId b, const char* rule) const {
    require(value(a).type == value(b).type && value(a).shape == value(b).shape, rule);
  }

  void check_symbols(const Dim& dim) const {
    if (dim.is_constant()) return;
    Names used;
    collect_names(dim, Atom::Kind::Symbol, used);
    require(std::ranges::all_of(used, [&](const std::string& name) { return symbols_.contains(name); }),
            "each symbol is one of the program's");
  }

  void check_size(const Dim& size) const {
    require(!has_indices(size) && size.constant().value_or(0) >= 0,
            "a size uses no index, and is not negative");
    check_symbols(size);
  }

  void check_instances() const {
    require(!graph_.instances.empty(), "a graph is its own first instance");
    for (InstanceId id = 0; id < std::ssize(graph_.instances); ++id) {
      const Instance& instance = graph_.instance(id);
      require(instance.signature != nullptr, "each instance has a signature");
      require(id == 0 ? instance.parent == kNone : instance.parent >= 0 && instance.parent < id,
              "parents come before their children");
      for (const ArgumentBinding& argument : instance.arguments) {
        require(argument.kind < Kind::Local && (argument.incoming == kNone || is_value(argument.incoming)) &&
                    (argument.outgoing == kNone || is_value(argument.outgoing)),
                "an instance's arguments are in range");
      }
    }
    for (const Value& each : graph_.values) {
      require(is_valid(each.type) && is_instance(each.instance), "each value has a type and an instance");
    }
  }

  void check_port(const Port& port, bool is_private) {
    require(port.kind < Kind::Local && (!is_private || port.kind >= Kind::State),
            "each port has a kind that it may");
    require(port_names_.insert(port.name).second, "the ports have different names");
    require((port.incoming != kNone) == (port.kind != Kind::Output) &&
                (port.outgoing != kNone) == (port.kind == Kind::Output || port.kind == Kind::State),
            "each port has the values that its kind has");
    const Value& held = value(port.value());
    if (port.kind == Kind::State)
      require_alike(port.incoming, port.outgoing, "state keeps its type and shape");
    if (const auto* elements = std::get_if<Tensor>(&port.initial)) {
      require(broadcasts_to(elements->shape(), held.shape), "a default broadcasts to its port's shape");
    }
    if (const auto* expr = std::get_if<Expr>(&port.initial)) check_expr(*expr, {});
  }

  void define(ValueId id) {
    for (const Dim& size : value(id).shape) check_size(size);
    require(standing_[static_cast<size_t>(id)] == Standing::Undefined, "each value is defined once");
    standing_[static_cast<size_t>(id)] = Standing::Visible;
    visible_.push_back(id);
  }

  void use(ValueId id) const {
    require(is_value(id) && standing_[static_cast<size_t>(id)] == Standing::Visible,
            "a value is used after it is defined, and inside its block");
  }

  void end_scope(size_t first) {
    for (; visible_.size() > first; visible_.pop_back())
      standing_[static_cast<size_t>(visible_.back())] = Standing::Ended;
  }

  /// Checks each distinct node once, and gives its free indices.
  const Names& check_tree(const Expr& expr, std::span<const ValueId> inputs,
                          std::unordered_map<const Expr::Node*, Names>& done) const {
    if (const auto found = done.find(expr.id()); found != done.end()) return found->second;
    for (const Expr& arg : expr->args) check_tree(arg, inputs, done);
    require(is_well_typed(*expr), "each operation has operands of the number and type that it takes");
    Names free;
    if (expr->op == Op::Poly) {
      check_symbols(expr->poly);
      collect_names(expr->poly, Atom::Kind::Index, free);
    } else if (expr->op == Op::Read) {
      require(expr->slot >= 0 && expr->slot < std::ssize(inputs), "a read names an input of its node");
      const Value& source = value(inputs[static_cast<size_t>(expr->slot)]);
      require(source.type == expr->type && source.shape.size() == expr->args.size(),
              "a read has its tensor's type and rank");
    }
    const auto include = [&](size_t n) {
      const Names& inner = done.at(expr->args[n].id());
      free.insert(inner.begin(), inner.end());
    };
    const bool binds = expr->op == Op::Reduce;
    for (size_t n = 0; n < (binds ? 2 : expr->args.size()); ++n) include(n);
    for (size_t n = binds ? expr->indices.size() : 0; n-- > 0;) {
      free.erase(expr->indices[n]);
      include(2 + 2 * n);
      include(3 + 2 * n);
    }
    return done.emplace(expr.id(), std::move(free)).first->second;
  }

  void check_expr(const Expr& root, std::span<const ValueId> inputs) const {
    require(root->depth <= kDeepestExpression, "expressions are less than 5000 deep");
    std::unordered_map<const Expr::Node*, Names> done;
    for (const std::string& index : check_tree(root, inputs, done)) {
      require(std::ranges::find(indices_, index) != indices_.end(), "each index is bound");
    }
  }

  /// Leaves its index bound.
  void enter_range(const Range& range, std::span<const ValueId> inputs) {
    for (const Expr* bound : {&range.begin, &range.end}) {
      check_expr(*bound, inputs);
      require((*bound)->type == DType::I64, "bounds are i64");
    }
    indices_.emplace_back(range.index);
  }

  void check_node(const Node& node) {
    node_ = &node;
    require(is_instance(node.instance), "each node has an instance");
    for (const ValueId input : node.inputs) use(input);
    const size_t outer_indices = indices_.size();
    std::visit([&](const auto& op) { check(node, op); }, node.op);
    indices_.resize(outer_indices);
    for (const ValueId output : node.outputs) define(output);
  }

  void check(const Node& node, const Equation& equation) {
    require(node.outputs.size() == 1, "an equation has one output");
    const Value& output = value(node.outputs[0]);
    Names own;
    for (const Range& range : equation.ranges) {
      require(own.insert(range.index).second, "an equation's indices differ");
      enter_range(range, {});
    }
    for (const Expr& subscript : equation.target) check_expr(subscript, node.inputs);
    require(equation.target.size() == output.shape.size() && all_have_type(equation.target, DType::I64),
            "a target has an i64 subscript for each axis");
    check_expr(equation.value, node.inputs);
    const DType type = equation.value->type;
    if (const std::optional<Op> op = equation.update) {
      require((op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Max || op == Op::Min) &&
                  info(*op).takes(family_of(type)) && is_computable(type),
              "an update is one that its value's type has");
    } else {
      require(type == output.type, "an equation's value has its output's type");
    }
    if (!equation.has_base) return;
    require(!node.inputs.empty(), "a base is the first input");
    require_alike(node.inputs[0], node.outputs[0], "a base has its output's type and shape");
  }

  void check(const Node& node, const Constant& constant) const {
    require(node.inputs.empty() && node.outputs.size() == 1, "a constant has one output and no input");
    const Value& output = value(node.outputs[0]);
    require(output.type == constant.data.type() && constant_sizes(output.shape) == constant.data.shape(),
            "a constant has its output's type and shape");
  }

  void check(const Node& node, const Check& assertion) const {
    check_expr(assertion.condition, node.inputs);
    require(node.outputs.empty() && assertion.condition->type == DType::Bool,
            "a check has a bool condition and no output");
  }

  void check(const Node& node, const Call& call) const {
    constexpr size_t kMostAxes = 32;
    require(call.callee != nullptr && call.axes.size() <= kMostAxes,
            "a call has a callee, and at most 32 axes");
    on_callee(*call.callee);
    for (const MapAxis& axis : call.axes) check_size(axis.size);
    const auto all_axes = static_cast<uint32_t>((uint64_t{1} << call.axes.size()) - 1);
    require(call.mapped.size() == node.inputs.size() || (call.axes.empty() && call.mapped.empty()),
            "a call says how each input is mapped");
    size_t inputs = 0;
    size_t outputs = 0;
    const auto next_input = [&](const Value& inner) {
      require(inputs < node.inputs.size(), "a call has its callee's inputs");
      const uint32_t bits = call.mapped.empty() ? 0 : call.mapped[inputs];
      require((bits & ~all_axes) == 0, "an input is mapped along axes of its call");
      check_mapped(node.inputs[inputs++], inner, call, bits);
      return bits;
    };
    for (const Port& port : call.callee->arguments) {
      if (port.incoming != kNone) {
        const uint32_t bits = next_input(call.callee->value(port.incoming));
        require(port.kind != Kind::State || (bits == all_axes && !call.guarded),
                "state has every axis, and no guard");
      }
      if (port.outgoing == kNone) continue;
      require(outputs < node.outputs.size(), "a call has its callee's outputs");
      check_mapped(node.outputs[outputs++], call.callee->value(port.outgoing), call, all_axes);
    }
    if (call.guarded) next_input({"", DType::Bool, {}});
    require(inputs == node.inputs.size() && outputs == node.outputs.size(),
            "a call has only its callee's arguments");
  }

  void check_mapped(ValueId outer, const Value& inner, const Call& call, uint32_t bits) const {
    Shape shape;
    for (size_t axis = 0; axis < call.axes.size(); ++axis) {
      if ((bits >> axis & 1U) != 0) shape.push_back(call.axes[axis].size);
    }
    shape.insert(shape.end(), inner.shape.begin(), inner.shape.end());
    require(value(outer).type == inner.type && value(outer).shape == shape,
            "an argument has its port's type and shape");
  }

  void check(const Node& node, const Loop& loop) {
    const size_t count = loop.carried.size();
    require(node.inputs.size() >= count && node.outputs.size() == count,
            "a loop has a start and an end for what it carries");
    require(loop.step > 0, "a loop's step is positive");
    enter_range(loop.range, node.inputs);
    const size_t outer = visible_.size();
    for (size_t n = 0; n < count; ++n) {
      define(loop.carried[n]);
      require_alike(loop.carried[n], node.inputs[n], "a carried value keeps its type and shape");
      require_alike(loop.carried[n], node.outputs[n], "a carried value keeps its type and shape");
    }
    if (loop.test) {
      check_block(node, *loop.test);
      require(is_condition(loop.test->results), "a loop's test gives one bool");
    }
    check_block(node, loop.body);
    check_results(node, loop.body);
    end_scope(outer);
  }

  void check(const Node& node, const Branch& branch) {
    require(is_condition(node.inputs), "a branch takes one bool");
    for (const Block* block : {&branch.then, &branch.otherwise}) {
      check_block(node, *block);
      check_results(node, *block);
    }
  }

  [[nodiscard]] bool is_condition(const std::vector<ValueId>& ids) const {
    return ids.size() == 1 && value(ids[0]).type == DType::Bool && value(ids[0]).shape.empty();
  }

  void check_block(const Node& holder, const Block& block) {
    require(++block_depth_ <= kDeepestBlock, "blocks are less than 2000 deep");
    const size_t outer = visible_.size();
    for (const Node& node : block.nodes) check_node(node);
    node_ = &holder;
    for (const ValueId result : block.results) use(result);
    end_scope(outer);
    --block_depth_;
  }

  void check_results(const Node& node, const Block& block) const {
    require(block.results.size() == node.outputs.size(), "a block has a result for each output");
    for (size_t n = 0; n < block.results.size(); ++n) {
      require_alike(block.results[n], node.outputs[n], "a block's result has its output's type and shape");
    }
  }

  const Graph& graph_;
  const Names& symbols_;
  std::vector<Standing> standing_;
  std::vector<ValueId> visible_;
  std::vector<std::string_view> indices_;
  std::unordered_set<std::string_view> port_names_;
  size_t block_depth_ = 0;
  const Node* node_ = nullptr;
};

}  // namespace

void verify(const Program& program) {
  ensure(program.top != nullptr, "a program has a top graph");
  const Names symbols(program.symbols.begin(), program.symbols.end());
  ensure(symbols.size() == program.symbols.size(), "a program's symbols differ");
  std::unordered_set<const Graph*> seen;
  std::vector<const Graph*> waiting;
  const auto meet_graph = [&](const Graph& graph) {
    if (!seen.insert(&graph).second) return;
    GraphVerifier(graph, symbols).check_interface();
    waiting.push_back(&graph);
  };
  meet_graph(*program.top);
  while (!waiting.empty()) {
    GraphVerifier verifier(*waiting.back(), symbols);
    waiting.pop_back();
    verifier.on_callee = meet_graph;
    verifier.check_body();
  }
  verify_hierarchy(program);
}

}  // namespace hdfg
