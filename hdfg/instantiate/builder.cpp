#include "hdfg/instantiate/builder.h"

#include <algorithm>
#include <array>

#include "hdfg/facts.h"
#include "hdfg/interpret/interpreter.h"

namespace hdfg::instantiation {
namespace {

bool is_bare_symbol(const Dim& dim) {
  return dim.as_atom() != nullptr && dim.as_atom()->kind == Atom::Kind::Symbol;
}

/// Of two sizes that are required to be equal, whether to go on with the first: `N` and not `min(N, 512)`.
bool is_plainer(const Dim& a, const Dim& b) {
  return a.is_constant() || (is_bare_symbol(a) && !is_bare_symbol(b));
}

/// `a == b`, or for `N` and `min(N, 512)` the same as `N <= 512`.
Expr equality(const Dim& a, const Dim& b) {
  for (const auto& [plain, clamped] : {std::pair(a, b), std::pair(b, a)}) {
    const Atom* least = clamped.as_atom();
    if (least != nullptr && least->kind == Atom::Kind::Min && least->left == plain)
      return apply(Op::LessEqual, {poly(plain), poly(least->right)});
  }
  return apply(Op::Equal, {poly(a), poly(b)});
}

/// Whether an equation spells out a tensor element by element: a list, or lists of them, of constants.
bool is_table(const Expr& expr) {
  if (expr->op != Op::Pick || as_index(expr->args[0]) == nullptr) return false;
  return std::all_of(expr->args.begin() + 1, expr->args.end(),
                     [](const Expr& item) { return item->op == Op::Const || is_table(item); });
}

}  // namespace

void assign_slots(Node& node) {
  std::unordered_map<ValueId, int> slots;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (node.as<Equation>() != nullptr) slots.emplace(node.inputs[slot], static_cast<int>(slot));
  }
  replace_exprs(node, [&](const Expr& root) {
    if (root->args.empty() && root->op != Op::Read) return root;
    return rewrite(root, [&](const Expr& expr) {
      if (expr->op != Op::Read) return expr;
      const auto [entry, is_new] = slots.emplace(expr->slot, static_cast<int>(node.inputs.size()));
      if (is_new) node.inputs.push_back(expr->slot);
      return read(entry->second, expr->type, expr->args);
    });
  });
}

Builder::Builder(Options options) : options_(options), blocks_(1) {}

ValueId Builder::add_value(const std::string& name, DType type, Shape shape) {
  return graph_.add({name, type, std::move(shape), 0, name});
}

Term Builder::whole(ValueId id) const {
  return stored_term(read(id, value(id).type, whole_axes(value(id).shape)), value(id).shape);
}

void Builder::emit(Node node) {
  assign_slots(node);
  if (const Equation* equation = node.as<Equation>(); equation != nullptr && is_table(equation->value)) {
    const Shape& shape = value(node.outputs[0]).shape;
    const std::optional<Sizes> sizes = constant_sizes(shape);
    const size_t used = free_indices(equation->value).size();
    const auto is_own = [&](const std::string& index) { return !is_loop_variable(index); };
    // A table that is only repeated along other axes stays an equation, and so stays small.
    if (sizes && is_plain_definition(*equation, shape) &&
        std::ranges::all_of(free_indices(equation->value), is_own) &&
        used + static_cast<size_t>(std::ranges::count(*sizes, 1)) >= sizes->size()) {
      node.op = Constant{evaluate_node(graph_, node, {}).front()};
    }
  }
  remember(node);
  if (options_.folds && fold(node)) return;
  blocks_.back().nodes.push_back(std::move(node));
}

std::vector<Range> Builder::axis_ranges(const Shape& shape, std::set<std::string> taken) const {
  constexpr std::string_view kLetters = "ijklmn";
  std::vector<Range> ranges;
  for (size_t count = 0; ranges.size() < shape.size(); ++count) {
    std::string name(1, kLetters[count % kLetters.size()]);
    if (count >= kLetters.size()) name += std::to_string(count / kLetters.size() + 1);
    if (!is_loop_variable(name) && taken.insert(name).second)
      ranges.push_back({name, Expr(), poly(shape[ranges.size()])});
  }
  return ranges;
}

Node Builder::definition(ValueId output, const Term& term, const std::vector<Range>& leading) const {
  std::set<std::string> taken;
  visit(term.expr, [&](const Expr& expr) { taken.insert(expr->indices.begin(), expr->indices.end()); });
  for (const Range& range : leading) taken.insert(range.index);
  Equation equation{leading, {}, {}};
  Shape position;
  for (Range& range : axis_ranges(term.shape, std::move(taken))) {
    position.push_back(Dim::index(range.index));
    equation.ranges.push_back(std::move(range));
  }
  for (const Range& range : equation.ranges) equation.target.push_back(index_expr(range.index));
  equation.value = element_at(stored_expr(term), position);
  return {.op = std::move(equation), .outputs = {output}};
}

void Builder::define(ValueId output, const Term& term, const std::vector<Range>& leading,
                     const Location& at) {
  Node node = definition(output, term, leading);
  node.at = at;
  emit(std::move(node));
}

ValueId Builder::identify(const Term& term, const std::vector<Range>& leading) const {
  const Expr element = stored_expr(term);
  if (element->op != Op::Read) return kNone;
  Shape shape;
  std::vector<Expr> subscripts;
  for (const Range& range : leading) {
    shape.push_back(*as_dim(range.end));
    subscripts.push_back(index_expr(range.index));
  }
  shape.insert(shape.end(), term.shape.begin(), term.shape.end());
  for (Expr& axis : whole_axes(term.shape)) subscripts.push_back(std::move(axis));
  return element->args == subscripts && value(element->slot).shape == shape ? element->slot : kNone;
}

ValueId Builder::materialize(const Term& term, const std::string& name, const Location& at) {
  if (const ValueId same = identify(term); same != kNone) return same;
  const ValueId output = add_value(name, term.type, term.shape);
  define(output, term, {}, at);
  return output;
}

ValueId Builder::zeros(const std::string& name, DType type, const Shape& shape, const Location& at) {
  return materialize(stored_term(zero(type), shape), name, at);
}

void Builder::open_block(std::optional<Range> variable) { blocks_.push_back({std::move(variable)}); }

std::vector<Node> Builder::close_block() {
  std::vector<Node> nodes = std::move(blocks_.back().nodes);
  blocks_.pop_back();
  return nodes;
}

void Builder::adopt(std::vector<Node> nodes) {
  for (Node& node : nodes) blocks_.back().nodes.push_back(std::move(node));
}

bool Builder::in_conditional_block() const {
  return std::any_of(blocks_.begin() + 1, blocks_.end(),
                     [](const OpenBlock& block) { return !block.variable; });
}

std::vector<Range> Builder::loop_variables() const {
  std::vector<Range> ranges;
  for (const OpenBlock& block : blocks_) {
    if (block.variable) ranges.push_back(*block.variable);
  }
  return ranges;
}

bool Builder::is_loop_variable(const std::string& index) const {
  return std::ranges::any_of(
      blocks_, [&](const OpenBlock& block) { return block.variable && block.variable->index == index; });
}

Graph Builder::finish() {
  if (options_.folds) drop_unused_lists();
  graph_.nodes = close_block();
  return std::move(graph_);
}

void Builder::require(const Expr& condition, const Location& at,
                      const std::function<std::string()>& message) {
  const std::optional<bool> holds = Facts().decide(condition);
  if (holds == true) return;
  // A block that depends on a symbol may be one that never runs, so only a constant fails there.
  if (holds == false && (condition->op == Op::Const || !in_block())) throw Error(at, "{}", message());
  std::set<std::string> symbols;
  collect_symbols(condition, symbols);
  std::string key;
  for (const std::string& symbol : symbols) key += symbol + ' ';
  for (const OpenBlock& block : blocks_) {
    const auto [first, last] = block.checked.equal_range(key);
    if (std::any_of(first, last, [&](const auto& entry) { return entry.second == condition; })) return;
  }
  if (!contains(condition, Op::Read)) blocks_.back().checked.emplace(key, condition);
  emit({.op = Check{condition, message()}, .at = at});
}

void Builder::require_size(const Dim& size, const Location& at, const std::function<std::string()>& what) {
  if (size.is_constant() && size.offset() >= 0) return;
  require(apply(Op::GreaterEqual, {poly(size), Expr()}), at,
          [&] { return fmt::format("{} is {}, and a size cannot be negative", what(), to_string(size)); });
}

void Builder::assume_size(const Dim& size) {
  if (size.is_constant() || is_bare_symbol(size)) return;
  assumed_.assume(apply(Op::GreaterEqual, {poly(size), Expr()}));
  assumed_.assume(apply(Op::LessEqual, {poly(size), poly(kMaxRunTimeSize)}));
}

Facts Builder::facts() const {
  Facts facts = assumed_;
  for (const OpenBlock& block : blocks_) {
    for (const auto& [symbols, condition] : block.checked) facts.assume(condition);
  }
  return facts;
}

Dim Builder::at_least_zero(const Dim& size) const {
  return !size.is_constant() && facts().proves_nonnegative(size) ? size : max(size, 0);
}

void Builder::require_equal(const Dim& a, const Dim& b, const Location& at,
                            const std::function<std::string()>& message) {
  if (a == b) return;
  const bool are_strangers = is_bare_symbol(a) && is_bare_symbol(b) && !options_.matches_symbols;
  if ((a - b).is_constant() || are_strangers) throw Error(at, "{}", message());
  require(equality(a, b), at, message);
}

Shape Builder::broadcast(const Shape& a, const Shape& b, const Location& at,
                         const std::function<std::string()>& message) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t n = 0; n < shorter.size(); ++n) {
    Dim& size = result[result.size() - shorter.size() + n];
    if (shorter[n] == 1) continue;
    if (size != 1) require_equal(size, shorter[n], at, message);
    if (size == 1 || is_plainer(shorter[n], size)) size = shorter[n];
  }
  return result;
}

}  // namespace hdfg::instantiation
