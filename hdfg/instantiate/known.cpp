// The part of Builder that evaluates values at translation: through the interpreter where all is concrete,
// and element by element over polynomials where a symbol is involved.
#include <algorithm>

#include "hdfg/instantiate/builder.h"
#include "hdfg/instantiate/symbolic.h"
#include "hdfg/interpret/interpreter.h"

namespace hdfg::instantiation {
namespace {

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

void Builder::supply(ValueId id, Supplier supplier, bool needs_weights) {
  known_[id] = {.supplier = std::move(supplier), .needs_weights = needs_weights};
}

bool Builder::needs_weights(const Expr& expr) const {
  bool needs = false;
  visit(expr, [&](const Expr& part) {
    needs = needs || (part->op == Op::Read && (!is_known(part->slot) || known_.at(part->slot).needs_weights));
  });
  return needs;
}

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
  const bool needs_weights =
      std::ranges::any_of(node.inputs, [&](ValueId input) { return known_.at(input).needs_weights; });
  for (const ValueId output : node.outputs)
    known_[output] = {.recipe = recipe, .needs_weights = needs_weights};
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
    std::vector<Contents> results = run(recipe).outputs;
    for (size_t n = 0; n < results.size(); ++n) known_[recipe.outputs[n]].contents = std::move(results[n]);
  }
  return *known_.at(id).contents;
}

Evaluation Builder::run(const Node& node) {
  if (const Call* call = node.as<Call>(); call != nullptr && owns_variables(*call->callee)) {
    throw Unavailable({}, "it depends on params that are private to '{}'", node.name);
  }
  std::set<std::string> symbols;
  collect_symbols(graph_, node, symbols);
  std::vector<const Contents*> inputs;
  std::map<ValueId, Tensor> tensors;
  for (const ValueId input : node.inputs) {
    inputs.push_back(&contents(input));
    if (const Tensor* tensor = std::get_if<Tensor>(inputs.back())) {
      tensors.emplace(input, *tensor);
    } else {
      for (const Expr& element : std::get<List>(*inputs.back()).elements) collect_symbols(element, symbols);
    }
  }
  if (!symbols.empty()) return evaluate_symbolically(graph_, node, inputs, std::move(symbols));
  const std::vector<Tensor> results = evaluate_node(graph_, node, tensors);
  return {{results.begin(), results.end()}};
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
  return run(node).outputs.front();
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
