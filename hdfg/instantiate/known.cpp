// The part of Builder that evaluates values at translation: through the interpreter where all is concrete,
// and element by element over polynomials where a symbol is involved.
#include <algorithm>

#include "hdfg/arithmetic.h"
#include "hdfg/facts.h"
#include "hdfg/instantiate/builder.h"
#include "hdfg/interpret/interpreter.h"

namespace hdfg::instantiation {
namespace {

constexpr int64_t kMaxSymbolicPoints = 4096;

using Inputs = std::vector<const Contents*>;

void collect_symbols(const Graph& graph, const Node& node, std::set<std::string>& symbols) {
  for_each_expr(node, [&](const Expr& expr) { collect_symbols(expr, symbols); });
  for (const ValueId output : node.outputs) {
    for (const Dim& size : graph.value(output).shape) collect_names(size, Atom::Kind::Symbol, symbols);
  }
  if (const Call* call = node.as<Call>()) {
    for_each_node(call->callee->nodes,
                  [&](const Node& inner) { collect_symbols(*call->callee, inner, symbols); });
  }
}

bool owns_variables(const Graph& graph) {
  const auto is_variable = [](const Port& port) { return port.kind == Kind::State || is_param(port.kind); };
  return std::ssize(variables_of(graph)) > std::ranges::count_if(graph.arguments, is_variable);
}

/// The element that a Read names, if its subscripts are constants inside their axes.
std::optional<Expr> element_of(const Contents& contents, const std::vector<Expr>& subscripts) {
  const Tensor* tensor = std::get_if<Tensor>(&contents);
  const Sizes& shape = tensor != nullptr ? tensor->shape() : std::get<List>(contents).shape;
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t position = subscripts[axis]->value.integer;
    if (subscripts[axis]->op != Op::Const || position < 0 || position >= shape[axis]) return std::nullopt;
    offset = offset * shape[axis] + position;
  }
  return tensor != nullptr ? constant(tensor->at(offset))
                           : std::get<List>(contents).elements[static_cast<size_t>(offset)];
}

Contents simplest(List list) {
  if (!std::ranges::all_of(list.elements, [](const Expr& element) { return element->op == Op::Const; }))
    return list;
  Tensor tensor(list.type, list.shape);
  for (size_t n = 0; n < list.elements.size(); ++n)
    tensor.set(static_cast<int64_t>(n), list.elements[n]->value);
  return tensor;
}

/// Evaluates small equations whose elements may be polynomials. Throws `failure` at what it cannot settle.
class SymbolicEvaluator {
 public:
  explicit SymbolicEvaluator(std::set<std::string> symbols) : symbols_(std::move(symbols)) {}

  std::vector<Contents> run(const Graph& graph, const Node& node, const Inputs& inputs) {
    if (const auto* table = node.as<Constant>()) return {table->data};
    if (const auto* equation = node.as<Equation>())
      return {run(*equation, graph.value(node.outputs[0]), inputs)};
    if (node.as<Check>() != nullptr) return {};  // The call that holds it stays in the graph.
    const Call* call = node.as<Call>();
    if (call == nullptr || !call->axes.empty() || call->guarded) throw needs_symbols(symbols_);
    return run(*call->callee, inputs);
  }

 private:
  using Point = std::map<std::string, Dim>;

  std::vector<Contents> run(const Graph& callee, const Inputs& inputs) {
    std::map<ValueId, Contents> values;
    for (const Port& port : callee.arguments) {
      if (port.incoming != kNone) values.emplace(port.incoming, *inputs[values.size()]);
    }
    for (const Node& node : callee.nodes) {
      Inputs used;
      for (const ValueId input : node.inputs) used.push_back(&values.at(input));
      std::vector<Contents> results = run(callee, node, used);
      for (size_t n = 0; n < results.size(); ++n) values.emplace(node.outputs[n], std::move(results[n]));
    }
    std::vector<Contents> outputs;
    for (const Port& port : callee.arguments) {
      if (port.outgoing != kNone) outputs.push_back(values.at(port.outgoing));
    }
    return outputs;
  }

  Contents run(const Equation& equation, const Value& output, const Inputs& inputs) {
    const std::optional<Sizes> sizes = constant_sizes(output.shape);
    if (!sizes || element_count(*sizes) > kMaxSymbolicPoints) throw needs_symbols(symbols_);
    List result{output.type, *sizes,
                std::vector<Expr>(static_cast<size_t>(element_count(*sizes)), zero(output.type))};
    if (equation.has_base) result = to_list(*inputs[0]);
    for_each_point(equation.ranges, {}, inputs, [&](const Point& point) {
      int64_t offset = 0;
      for (size_t axis = 0; axis < sizes->size(); ++axis) {
        const int64_t position = whole_number(equation.target[axis], point, inputs);
        if (position < 0 || position >= (*sizes)[axis]) throw needs_symbols(symbols_);
        offset = offset * (*sizes)[axis] + position;
      }
      Expr& element = result.elements[static_cast<size_t>(offset)];
      const Expr value = settle(substitute_indices(equation.value, point), inputs);
      element = equation.update
                    ? cast(output.type, apply(*equation.update, {cast(value->type, element), value}))
                    : value;
    });
    return simplest(std::move(result));
  }

  int64_t whole_number(const Expr& expr, const Point& point, const Inputs& inputs) {
    const Expr settled = settle(substitute_indices(expr, point), inputs);
    if (settled->op != Op::Const) throw needs_symbols(symbols_);
    return settled->value.integer;
  }

  void for_each_point(std::span<const Range> ranges, Point point, const Inputs& inputs,
                      const std::function<void(const Point&)>& visitor) {
    if (ranges.empty()) return visitor(point);
    const int64_t end = whole_number(ranges[0].end, point, inputs);
    for (int64_t at = whole_number(ranges[0].begin, point, inputs); at < end; ++at) {
      if (--points_left_ < 0) throw needs_symbols(symbols_);
      point[ranges[0].index] = at;
      for_each_point(ranges.subspan(1), point, inputs, visitor);
    }
  }

  /// An expression with no free index, as one that reads nothing. Goes top-down, so that lazy forms stay
  /// lazy.
  Expr settle(const Expr& expr, const Inputs& inputs) {
    if (expr->op == Op::Reduce) return unrolled(expr, inputs);
    std::vector<Expr> args = expr->args;
    for (size_t n = 0; n < args.size(); ++n) {
      args[n] = settle(args[n], inputs);
      const std::optional<bool> first =
          n == 0 && args[0]->type == DType::Bool ? Facts().decide(args[0]) : std::nullopt;
      if (first && expr->op == Op::Select) return settle(args[*first ? 1 : 2], inputs);
      if (first && expr->op == (*first ? Op::Or : Op::And)) return boolean(*first);
    }
    if (expr->op != Op::Read) return with_args(expr, std::move(args));
    const std::optional<Expr> element = element_of(*inputs[static_cast<size_t>(expr->slot)], args);
    if (!element) throw needs_symbols(symbols_);
    return *element;
  }

  Expr unrolled(const Expr& reduction, const Inputs& inputs) {
    if (gives_index(reduction->reduction) || reduction->reduction == Reduction::Mean)
      throw needs_symbols(symbols_);
    std::optional<Expr> total;
    for_each_point(ranges_of(reduction), {}, inputs, [&](const Point& point) {
      if (whole_number(filter_of(reduction), point, inputs) == 0) return;
      const Expr term = settle(substitute_indices(body_of(reduction), point), inputs);
      total = total ? apply(info(reduction->reduction).step, {*total, term}) : term;
    });
    return total.value_or(constant(identity(reduction->reduction, reduction->type)));
  }

  std::set<std::string> symbols_;
  int64_t points_left_ = 4 * kMaxSymbolicPoints;
};

}  // namespace

Unavailable needs_symbols(const std::set<std::string>& symbols) {
  if (symbols.empty()) return {{}, "it is not a polynomial of dimensions and params"};
  std::string names;
  std::string options;
  for (const std::string& symbol : symbols) {
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", symbol);
    options += fmt::format(" --dim {}=SIZE", symbol);
  }
  return {{}, "it depends on the run-time size {}; fix that with{}", names, options};
}

void Builder::supply(ValueId param, Supplier supplier) { known_[param].supplier = std::move(supplier); }

std::string Builder::unknown_in(const Expr& expr) const {
  std::string name;
  visit(expr, [&](const Expr& part) {
    if (name.empty() && part->op == Op::Read && !is_known(part->slot)) name = value(part->slot).name;
  });
  if (!name.empty() || !in_block()) return name;
  for (const std::string& index : free_indices(expr)) {
    if (is_loop_variable(index)) return index;
  }
  return name;
}

void Builder::remember(const Node& node) {
  if (node.outputs.empty() || !blocks_of(node).empty()) return;
  if (!std::ranges::all_of(node.inputs, [&](ValueId input) { return is_known(input); })) return;
  if (node.as<Call>() != nullptr && !is_known(node.outputs[0])) return;
  bool varies = false;
  for_each_expr(node, [&](const Expr& expr) {
    varies = varies || (in_block() && std::ranges::any_of(free_indices(expr), [&](const std::string& index) {
                          return is_loop_variable(index);
                        }));
  });
  if (varies) return;
  const auto recipe = std::make_shared<const Node>(node);
  for (const ValueId output : node.outputs) known_[output].recipe = recipe;
}

const Contents& Builder::contents(ValueId id) {
  // With a stack of our own, since a chain of known values is as long as a body.
  for (std::vector<ValueId> wanted = {id}; !wanted.empty();) {
    const ValueId next = wanted.back();
    const auto found = known_.find(next);
    if (found == known_.end() || (!found->second.recipe && !found->second.supplier)) {
      throw Unavailable({}, "it depends on '{}', whose value only the run gives", value(next).name);
    }
    Knowledge& knowledge = found->second;
    if (!knowledge.contents && knowledge.supplier) knowledge.contents = knowledge.supplier();
    if (knowledge.contents) {
      wanted.pop_back();
      continue;
    }
    const Node& recipe = *knowledge.recipe;
    for (const ValueId input : recipe.inputs) {
      if (!is_known(input) || !known_.at(input).contents) wanted.push_back(input);
    }
    if (wanted.back() != next) continue;
    std::vector<Contents> results = run(recipe);
    for (size_t n = 0; n < results.size(); ++n) known_[recipe.outputs[n]].contents = std::move(results[n]);
  }
  return *known_.at(id).contents;
}

std::vector<Contents> Builder::run(const Node& node) {
  if (const Call* call = node.as<Call>(); call != nullptr && owns_variables(*call->callee)) {
    throw Unavailable({}, "it depends on params that are private to '{}'", node.name);
  }
  std::set<std::string> symbols;
  collect_symbols(graph_, node, symbols);
  Inputs inputs;
  std::map<ValueId, Tensor> tensors;
  for (const ValueId input : node.inputs) {
    inputs.push_back(&contents(input));
    if (const Tensor* tensor = std::get_if<Tensor>(inputs.back())) {
      tensors.emplace(input, *tensor);
    } else {
      for (const Expr& element : std::get<List>(*inputs.back()).elements) collect_symbols(element, symbols);
    }
  }
  if (!symbols.empty()) return SymbolicEvaluator(std::move(symbols)).run(graph_, node, inputs);
  const std::vector<Tensor> results = evaluate_node(graph_, node, tensors);
  return {results.begin(), results.end()};
}

Contents Builder::evaluate(const Term& term) {
  if (const ValueId same = identify(term); same != kNone) return contents(same);
  for (const std::string& index : free_indices(term.expr)) {
    if (!is_axis_index(index)) throw Unavailable({}, "it varies with '{}'", index);
  }
  const std::optional<Sizes> sizes = constant_sizes(term.shape);
  if (sizes && element_count(*sizes) <= kMaxSettingSize && !contains(term.expr, Op::Read) &&
      !contains(term.expr, Op::Reduce)) {
    List list{term.type, *sizes, {}};
    for (int64_t offset = 0; offset < element_count(*sizes); ++offset) {
      list.elements.push_back(element_at(stored_expr(term), position_of(offset, *sizes)));
    }
    // A Pick that is left is out of its bounds, which the interpreter will report.
    if (std::ranges::none_of(list.elements,
                             [](const Expr& element) { return contains(element, Op::Pick); })) {
      return simplest(std::move(list));
    }
  }
  Node node = definition(add_value("value", term.type, term.shape), term, {});
  assign_slots(node);
  return run(node).front();
}

Expr Builder::fold_known(const Expr& expr) {
  if (!contains(expr, Op::Read)) return expr;
  return rewrite(expr, [&](const Expr& part) {
    const auto is_constant = [](const Expr& subscript) { return subscript->op == Op::Const; };
    if (part->op != Op::Read || !is_discrete(part->type) || !is_known(part->slot) ||
        !std::ranges::all_of(part->args, is_constant)) {
      return part;
    }
    try {
      return element_of(contents(part->slot), part->args).value_or(part);
    } catch (const Error&) {
      return part;  // It stays a read, which the run will give, or fail on.
    }
  });
}

}  // namespace hdfg::instantiation
