// The part of Frame that runs statements: naming instances, unrolling, and carrying values through blocks.
#include <algorithm>
#include <array>
#include <utility>

#include "hdfg/facts.h"
#include "hdfg/instantiate/elaborator.h"
#include "hdfg/instantiate/frame.h"
#include "hdfg/instantiate/typing.h"

namespace hdfg::instantiation {
namespace {

constexpr int64_t kMaxUnrolledPasses = 1'000'000;

bool is_writable(const TensorBinding& tensor) { return tensor.kind != Kind::Input && !is_param(tensor.kind); }

const TensorBinding* writable_in(const std::optional<Binding>& binding) {
  const auto* tensor = binding ? std::get_if<TensorBinding>(&*binding) : nullptr;
  return tensor != nullptr && is_writable(*tensor) ? tensor : nullptr;
}

bool differ_in_rank(const auto& ends, const auto& other_ends) {
  return std::ranges::any_of(ends, [&](const auto& end) {
    const TensorBinding* own = writable_in(end.second);
    const TensorBinding* other = writable_in(other_ends.at(end.first));
    return own != nullptr && other != nullptr && own->shape.size() != other->shape.size();
  });
}

/// Sets a variable until the end of the scope.
template <class T>
class Temporarily {
 public:
  Temporarily(T& variable, T value)
      : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  Temporarily(const Temporarily&) = delete;
  Temporarily& operator=(const Temporarily&) = delete;
  ~Temporarily() { variable_ = std::move(before_); }

 private:
  T& variable_;
  T before_;
};

/// The loop variable's values as a plain range, if that is what they are, else as one that says nothing.
Range values_of(const Loop& loop) {
  if (loop.step == 1) return loop.range;
  const std::optional<Dim> begin = as_dim(loop.range.begin);
  const std::optional<Dim> end = as_dim(loop.range.end);
  if (!begin || !end) return loop.range;
  const Dim reach = floor_div(*end - *begin - 1, loop.step) * loop.step;
  return {loop.range.index, poly(loop.downward ? *end - 1 - reach : *begin),
          poly(loop.downward ? *end : *begin + reach + 1)};
}

}  // namespace

void Frame::run(const std::vector<Statement>& body) {
  for (const Statement& statement : body) {
    try {
      traits_.add({.flat_nodes = 1});
      run(statement);
    } catch (Error& error) {
      error.locate(statement.at);
      throw;
    }
  }
}

void Frame::run(const Statement& statement) {
  const std::string name = name_calls(statement);
  if (const auto* assignment = std::get_if<Assignment>(&statement.form)) {
    Elaborator(*this).assign(*assignment, name);
  } else if (const auto* counted = std::get_if<ForBlock>(&statement.form)) {
    run_for(*counted, statement.at);
  } else if (const auto* loop = std::get_if<WhileBlock>(&statement.form)) {
    run_while(*loop, statement.at);
  } else if (const auto* branch = std::get_if<IfBlock>(&statement.form)) {
    run_if(*branch, statement.at);
  } else {
    for (const Expression& condition : std::get<RequireBlock>(statement.form).conditions) require(condition);
  }
}

std::string Frame::name_calls(const Statement& statement) {
  call_scopes_.clear();
  std::string label =
      unrolled_depth_ > 0 && !statement.label.empty() ? scopes_.counted(statement.label) : statement.label;
  const auto* assignment = std::get_if<Assignment>(&statement.form);
  for (const Syntax* expression : expressions_of(statement)) {
    for_each_call(*expression, scope_, [&](const Syntax& call, const ComponentRef& callee) {
      const bool takes_label = !label.empty() && &call == &assignment->value;
      if (!takes_label && unrolled_under_dimension_test_) {
        instantiator_.warn(call.at,
                           "this call is unrolled inside an 'if' on a dimension; give it a label, or the "
                           "names of later instances depend on whether that dimension is fixed");
      }
      call_scopes_[&call] = takes_label ? std::exchange(label, {}) : scopes_.counted(callee.definition->name);
    });
  }
  return label;
}

/// Calls that are dropped take their counts, so that fixing a symbol changes no other instance's name.
void Frame::skip(const std::vector<Statement>& body) {
  for_each_statement(body, [&](const Statement& statement) { name_calls(statement); });
}

Frame::Snapshot Frame::snapshot(std::initializer_list<const std::vector<Statement>*> bodies) {
  WrittenNames written;
  for (const std::vector<Statement>* body : bodies) collect_writes(*body, scope_, written);
  Snapshot before;
  for (const auto& [name, unused] : written) {
    const Binding* binding = scope_.find(name);
    before.emplace(name, binding != nullptr ? std::optional<Binding>(*binding) : std::nullopt);
  }
  return before;
}

void Frame::restore(const Snapshot& before) {
  for (const auto& [name, binding] : before) {
    if (binding) {
      scope_.names.insert_or_assign(name, *binding);
    } else {
      scope_.names.erase(name);
    }
  }
}

void Frame::run_for(const ForBlock& block, const Location& at) {
  Elaborator elaborator(*this);
  elaborator.check_new_index(block.range.index, block.range.at, "loop variable");
  Loop loop{.range = elaborator.bounds(block.range), .downward = block.range.downward};
  if (block.step) {
    loop.step = elaborator.constant_size(block.step->syntax, "the step");
    if (loop.step < 1)
      throw Error(block.step->source.at, "the step is {}, but it must be positive, also in a downward loop",
                  loop.step);
  }
  if (block.unroll) {
    for (Expr* bound : {&loop.range.begin, &loop.range.end}) {
      *bound = poly(
          elaborator.constant_of(elaborator.size_of(*bound, block.range.at, "the range of an unrolled loop"),
                                 block.range.at, "the range of an unrolled loop"));
    }
  }
  elaborator.finish();
  if (block.unroll) {
    run_unrolled(block, loop);
  } else {
    scope_.names.insert_or_assign(
        block.range.index, StaticBinding{scalar_list(Dim::index(block.range.index)), true, "loop variable"});
    run_loop(std::move(loop), block.body, at, nullptr);
  }
  scope_.names.erase(block.range.index);
}

void Frame::run_unrolled(const ForBlock& block, const Loop& loop) {
  const int64_t begin = loop.range.begin->value.integer;
  const int64_t end = loop.range.end->value.integer;
  const int64_t passes = floor_div(Dim(end) - begin + loop.step - 1, loop.step).offset();
  if (passes > kMaxUnrolledPasses) {
    throw Error(block.range.at, "this loop has {} passes, and at most {} can be unrolled", passes,
                kMaxUnrolledPasses);
  }
  const Temporarily depth(unrolled_depth_, unrolled_depth_ + 1);
  const Temporarily tested(unrolled_under_dimension_test_, under_dimension_test_);
  for (int64_t pass = 0; pass < passes; ++pass) {
    const int64_t value = loop.downward ? end - 1 - pass * loop.step : begin + pass * loop.step;
    scope_.names.insert_or_assign(block.range.index,
                                  StaticBinding{scalar_list(value), true, "loop variable"});
    traits_.add({.flat_nodes = block.body.empty() ? 1 : 0});
    run(block.body);
  }
}

void Frame::run_while(const WhileBlock& block, const Location& at) {
  Elaborator elaborator(*this);
  Loop loop{.range = {{}, Expr(), elaborator.integer(block.limit.syntax)}};
  elaborator.finish();
  run_loop(std::move(loop), block.body, at, &block.condition);
}

std::vector<ValueId> Frame::run_pass(Loop& loop, const std::vector<Statement>& body) {
  const std::optional<Dim> passes = as_dim(loop.range.end);
  const bool can_stack =
      !loop.test && loop.step == 1 && as_dim(loop.range.begin) == Dim(0) && passes && !has_indices(*passes);
  const Temporarily stacking(stacking_, can_stack ? std::optional(Stacking{loop.range}) : std::nullopt);
  builder_.open_block(loop.test ? std::nullopt : std::optional<Range>(values_of(loop)));
  run(body);
  loop.body.nodes = builder_.close_block();
  return stacking_ ? stacking_->stacks : std::vector<ValueId>();
}

std::optional<Dim> Frame::stack_size(const Expr& position) const {
  if (!stacking_) return std::nullopt;
  const Dim pass = Dim::index(stacking_->range.index);
  const Dim passes = *as_dim(stacking_->range.end);
  if (as_dim(position) != pass && as_dim(position) != passes - 1 - pass) return std::nullopt;
  return passes;
}

ValueId Frame::start_stack(const std::string& name, DType type, const Shape& shape) {
  return stacking_->stacks.emplace_back(builder_.add_value(name, type, shape));
}

void Frame::run_loop(Loop loop, const std::vector<Statement>& body, const Location& at,
                     const Expression* condition) {
  Snapshot before = snapshot({&body});
  std::vector<ValueId> initial;
  std::vector<std::string> names;
  for (const auto& [name, binding] : before) {
    const TensorBinding* tensor = writable_in(binding);
    if (tensor == nullptr) continue;
    names.push_back(name);
    initial.push_back(current(name, *tensor, at));
    loop.carried.push_back(builder_.add_value(name, tensor->type, tensor->shape));
    std::get<TensorBinding>(scope_.names.at(name)).value = loop.carried.back();
  }
  if (condition != nullptr) {
    builder_.open_block();
    Elaborator elaborator(*this);
    const Term goes_on = elaborator.scalar_condition(condition->syntax);
    elaborator.finish();
    const ValueId result = builder_.materialize(goes_on, "condition", condition->source.at);
    loop.test = Block{builder_.close_block(), {result}};
  }
  const Temporarily carried_names(carried_, std::set<std::string>(names.begin(), names.end()));
  for (const ValueId id : run_pass(loop, body)) {
    const Value stack = builder_.value(id);
    names.push_back(stack.name);
    initial.push_back(builder_.zeros(stack.name, stack.type, stack.shape, at));
    loop.carried.push_back(id);
    before[stack.name] = TensorBinding{id, stack.type, stack.shape, Kind::Local, false};
  }

  Node node{.op = Loop{}, .at = at};
  std::map<ValueId, ValueId> unchanged;
  Snapshot after = before;
  const std::vector<ValueId> carried = std::exchange(loop.carried, {});
  for (size_t n = 0; n < names.size(); ++n) {
    TensorBinding last = *scope_.find_as<TensorBinding>(names[n]);
    auto& tensor = std::get<TensorBinding>(*after.at(names[n]));
    if (may_match(last.shape, tensor.shape)) match_shape(names[n], last, loop.body, tensor.shape, at);
    if (last.type != tensor.type || last.shape != tensor.shape) {
      throw Error(at,
                  "'{}' is {} before this loop, but {} after a pass; it must keep its type and shape, so "
                  "declare it in 'locals'",
                  names[n], describe(tensor.type, tensor.shape), describe(last.type, last.shape));
    }
    if (last.value == carried[n]) {
      tensor.value = unchanged[carried[n]] = initial[n];
      continue;
    }
    node.inputs.push_back(initial[n]);
    loop.carried.push_back(carried[n]);
    loop.body.results.push_back(last.value);
    node.outputs.push_back(tensor.value = builder_.add_value(names[n], tensor.type, tensor.shape));
  }
  for (const auto& [name, binding] : before) {
    if (!binding)
      ended_.insert_or_assign(
          name,
          Remark{at, "it is first assigned inside a loop, and ends with it; assign it before the loop"});
  }
  restore(after);
  node.op = std::move(loop);
  if (!unchanged.empty())
    replace_uses(node, [&](ValueId id) { return unchanged.contains(id) ? unchanged.at(id) : id; });
  builder_.emit(std::move(node));
}

void Frame::run_if(const IfBlock& block, const Location& at) {
  const Expr condition = Elaborator(*this).branch_condition(block.condition.syntax);
  const bool tests_dimension =
      std::ranges::any_of(free_names(block.condition.syntax), [&](const std::string& name) {
        const auto* numbers = scope_.find_as<StaticBinding>(name);
        return numbers != nullptr && numbers->role == kDimensionRole && numbers->list.shape.empty();
      });
  const Temporarily tested(under_dimension_test_, under_dimension_test_ || tests_dimension);
  if (const std::optional<bool> decided = Facts().decide(condition)) {
    *decided ? run(block.then) : skip(block.then);
    *decided ? skip(block.otherwise) : run(block.otherwise);
    return;
  }
  std::set<std::string> symbols;
  if (builder_.unknown_in(condition).empty()) collect_symbols(condition, symbols);
  const Temporarily undecided(undecided_symbols_, symbols.empty() ? undecided_symbols_ : symbols);
  try {
    run_branches(block, condition, symbols, at);
  } catch (Error& error) {
    error.locate(at);
    if (!symbols.empty() && error.diagnostic().notes.size() < 2) {
      error.note(block.condition.source.at, "both branches of this 'if' must be valid, as " +
                                                needs_symbols(symbols).diagnostic().main.message);
    }
    throw;
  }
}

void Frame::run_branches(const IfBlock& block, const Expr& condition, const std::set<std::string>& symbols,
                         const Location& at) {
  const ValueId test = builder_.materialize(untyped_term(condition), "condition", block.condition.source.at);
  Snapshot before = snapshot({&block.then, &block.otherwise});
  std::set<std::string> outer;
  for (auto& [name, binding] : before) {
    if (writable_in(binding) == nullptr) continue;
    auto& tensor = std::get<TensorBinding>(*binding);
    tensor.value = current(name, tensor, at);
    outer.insert(name);
  }
  const Temporarily carried(carried_, std::move(outer));
  const Temporarily stacking(stacking_, std::optional<Stacking>());
  std::array<Block, 2> blocks;
  std::array<Snapshot, 2> ends;
  for (size_t side = 0; side < 2; ++side) {
    restore(before);
    builder_.open_block();
    run(side == 0 ? block.then : block.otherwise);
    blocks[side].nodes = builder_.close_block();
    ends[side] = snapshot({&block.then, &block.otherwise});
  }
  if (builder_.options().matches_symbols && !symbols.empty() && condition->op == Op::Equal &&
      differ_in_rank(ends[0], ends[1])) {
    restore(ends[0]);
    return insist_on(condition, std::move(blocks[0]), at);
  }
  restore(before);

  Node node{.op = Branch{}, .inputs = {test}, .at = at};
  for (const auto& [name, binding] : before) {
    if (writable_in(ends[0].at(name)) == nullptr || writable_in(ends[1].at(name)) == nullptr) {
      ended_.insert_or_assign(
          name,
          Remark{at, "only one branch of a run-time 'if' assigns it; assign it in both, or before the 'if'"});
      continue;
    }
    auto& then = std::get<TensorBinding>(*ends[0].at(name));
    auto& otherwise = std::get<TensorBinding>(*ends[1].at(name));
    if (then.value == otherwise.value) continue;
    if (!binding) {
      meet_other_branch(name, then, blocks[0], otherwise.type, at);
      meet_other_branch(name, otherwise, blocks[1], then.type, at);
    }
    if (const std::optional<Shape> shape = chosen_shape(condition, then.shape, otherwise.shape)) {
      reshape_in(blocks[0], name, then, *shape, at);
      reshape_in(blocks[1], name, otherwise, *shape, at);
    } else if (may_match(otherwise.shape, then.shape)) {
      match_shape(name, otherwise, blocks[1], then.shape, at);
    }
    if (then.type != otherwise.type || then.shape != otherwise.shape) {
      throw Error(at,
                  "'{}' is {} if this condition holds, but {} if not; it must have one type and shape, so "
                  "declare it in 'locals'",
                  name, describe(then.type, then.shape), describe(otherwise.type, otherwise.shape));
    }
    blocks[0].results.push_back(then.value);
    blocks[1].results.push_back(otherwise.value);
    TensorBinding merged = then;
    node.outputs.push_back(merged.value = builder_.add_value(name, merged.type, merged.shape));
    if (!symbols.empty() && builder_.is_known(then.value) && builder_.is_known(otherwise.value)) {
      builder_.supply(
          merged.value, [symbols]() -> Contents { throw needs_symbols(symbols); }, false);
    }
    merged.was_untyped = false;
    scope_.names.insert_or_assign(name, std::move(merged));
  }
  node.op = Branch{std::move(blocks[0]), std::move(blocks[1])};
  builder_.emit(std::move(node));
}

}  // namespace hdfg::instantiation
