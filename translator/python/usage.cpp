#include "translator/python/usage.h"

#include <algorithm>

#include "translator/arrays/spelling.h"

namespace hdfg::python {
namespace {

using arrays::Primitive;

/// Past this many operations an expression reads better in parts.
constexpr int kMostInlined = 9;

void for_each_operand(const RuleValue& value, const std::function<void(size_t)>& visitor) {
  if (value.is(RuleValue::Form::Tensor) && value.input >= 0) visitor(static_cast<size_t>(value.input));
  for (const RuleValue& part : value.args) for_each_operand(part, visitor);
}

bool has_no_effect(const arrays::Node& node) {
  return node.as<Constant>() != nullptr ||
         (node.as<arrays::Operation>() != nullptr && node.is(Primitive::Check) == nullptr);
}

}  // namespace

Usage::Usage(const arrays::Function& function, const TargetConfig& config, const Dialect& dialect,
             const ChangesState& changes_state)
    : function_(function), dialect_(dialect), values_(function.values.size()) {
  const arrays::Speller spell(config, function);
  arrays::for_each_node(function.nodes, [&](const arrays::Node& node) {
    order_.push_back(&node);
    std::optional<RuleValue>& rule = nodes_[&node].rule;
    if (const auto* external = node.as<arrays::External>()) rule = external->call.value;
    if (node.as<arrays::Operation>() == nullptr) return;
    std::optional<AppliedRule> applied = spell(node);
    ensure(applied.has_value(), "the config spells each operation of a legal module");
    rule = std::move(applied->value);
  });
  number(function.nodes, open_scope(kNone, false));
  const Position last = next_position(0);
  size_t slot = 0;
  for (const ValueId result : arrays::results_of(function)) {
    facts(result).uses.push_back({.slot = slot++, .position = last});
  }
  find_uses(changes_state);
}

const RuleValue* Usage::rule(const arrays::Node& node) const {
  const std::optional<RuleValue>& value = nodes_.at(&node).rule;
  return value ? &*value : nullptr;
}

bool Usage::is_assignment(const arrays::Node& node) const {
  const RuleValue* value = rule(node);
  return dialect_.copy && node.as<arrays::Operation>() != nullptr && value->is(RuleValue::Form::Call) &&
         value->args.size() == 3 && value->args[0].is(RuleValue::Form::Literal) &&
         value->args[0].text == "assign" && !node.inputs.empty() && !node.outputs.empty();
}

bool Usage::is_statement(const arrays::Node& node) const {
  return nodes_.at(&node).is_needed && (node.outputs.size() != 1 || !is_inlined(node.outputs[0]));
}

const arrays::Node* Usage::number_source(ValueId id) const {
  const arrays::Node* node = definition(id);
  if (node == nullptr || !function_.value(id).shape.empty()) return nullptr;
  if (node->as<Constant>() != nullptr || node->is(Primitive::Size) != nullptr) return node;
  const DType type = function_.value(id).type;
  if (node->is(Primitive::Cast) == nullptr || is_discrete(type) || info(type).computed_in != type) {
    return nullptr;
  }
  const arrays::Node* size = definition(node->inputs[0]);
  return size != nullptr && size->is(Primitive::Size) != nullptr ? size : nullptr;
}

bool Usage::is_live_after(ValueId id, Position position) const {
  return std::ranges::any_of(uses(id), [&](const Use& use) {
    if (use.until <= position) return false;
    for (int around = scope_at(position); around != kNone; around = scope(around).parent) {
      if (use.position > scope(around).end && use.until <= scope(around).skipped_until) return false;
    }
    return true;
  });
}

Position Usage::next_position(int scope) {
  scope_at_.push_back(scope);
  barriers_before_.push_back(barriers_);
  return static_cast<Position>(scope_at_.size()) - 1;
}

int Usage::open_scope(int parent, bool defers) {
  scopes_.push_back({.parent = parent, .defers = defers});
  return static_cast<int>(scopes_.size()) - 1;
}

void Usage::number(const std::vector<arrays::Node>& nodes, int scope) {
  for (const arrays::Node& node : nodes) {
    nodes_[&node].position = next_position(scope);
    for (const ValueId output : node.outputs) facts(output) = {.definition = &node, .scope = scope};
    if (is_assignment(node) || !arrays::blocks_of(node).empty()) ++barriers_;
    if (const auto* loop = node.as<arrays::Loop>()) {
      next_position(scope);
      const int passes = open_scope(scope, true);
      for (const ValueId carried : loop->carried) facts(carried).scope = passes;
      for (const arrays::Block* block : arrays::blocks_of(node)) number(*block, passes, false);
      scopes_[static_cast<size_t>(passes)].end = next_position(passes);
    } else if (const auto* branch = node.as<arrays::Branch>()) {
      const int then = number(branch->then, scope, !dialect_.branch.is_native());
      number(branch->otherwise, scope, !dialect_.branch.is_native());
      scopes_[static_cast<size_t>(then)].skipped_until = end(branch->otherwise) + 1;
    }
  }
}

int Usage::number(const arrays::Block& block, int parent, bool defers) {
  const int inside = open_scope(parent, defers);
  number(block.nodes, inside);
  block_ends_[&block] = next_position(inside);
  scopes_[static_cast<size_t>(inside)].end = next_position(inside);
  return inside;
}

void Usage::find_uses(const ChangesState& changes_state) {
  for (const arrays::Node* node : order_) {
    for (const arrays::Block* block : arrays::blocks_of(*node)) {
      for (size_t slot = 0; slot < block->results.size(); ++slot) {
        facts(block->results[slot]).uses.push_back({node, block, slot, end(*block)});
      }
    }
  }
  std::for_each(order_.rbegin(), order_.rend(), [&](const arrays::Node* node) { add_uses(*node); });
  for (const arrays::Node* node : order_) choose_inlining(*node, changes_state);
  std::for_each(order_.rbegin(), order_.rend(), [&](const arrays::Node* node) {
    for (const ValueId output : node->outputs) place_uses(output);
  });
  for (ValueId id = 0; id < static_cast<ValueId>(values_.size()); ++id) {
    if (definition(id) == nullptr) place_uses(id);
  }
}

void Usage::add_uses(const arrays::Node& node) {
  if (has_no_effect(node) && uses(node.outputs[0]).empty()) return;
  nodes_[&node].is_needed = true;
  const auto* loop = node.as<arrays::Loop>();
  const auto add = [&](size_t slot) {
    const bool is_bound = loop != nullptr && slot >= loop->carried.size();
    facts(node.inputs[slot]).uses.push_back({&node, nullptr, slot, position(node) + (is_bound ? 1 : 0)});
  };
  if (const RuleValue* value = rule(node)) return for_each_operand(*value, add);
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) add(slot);
  if (loop == nullptr || !loop->test) return;
  // A loop that its test ends leaves its values in their variables.
  for (const ValueId carried : loop->carried) {
    facts(carried).uses.push_back({&node, &*loop->test, 1, end(*loop->test)});
  }
}

bool Usage::needs_no_name(const Use& use) const {
  if (use.node == nullptr || use.slot != 0) return false;
  if (const auto* loop = use.node->as<arrays::Loop>()) return loop->test && use.block == &*loop->test;
  return use.block == nullptr && (use.node->as<arrays::Branch>() != nullptr || is_assignment(*use.node));
}

void Usage::choose_inlining(const arrays::Node& node, const ChangesState& changes_state) {
  if (node.outputs.size() != 1 || !arrays::blocks_of(node).empty() || is_assignment(node)) return;
  ValueFacts& value = facts(node.outputs[0]);
  const bool is_named = !function_.value(node.outputs[0]).name.empty();
  if (number_source(node.outputs[0]) != nullptr) {
    // A number keeps its name, unless it is the first value of a tensor that changes.
    value.is_inlined =
        !is_named || node.as<Constant>() == nullptr || !std::ranges::all_of(value.uses, [&](const Use& use) {
          return use.node != nullptr && arrays::blocks_of(*use.node).empty();
        });
    return;
  }
  const auto* callee = node.as<arrays::Call>();
  const auto* external = node.as<arrays::External>();
  if (value.uses.size() != 1 || (callee != nullptr && changes_state(*callee)) ||
      (external != nullptr && external->results.size() != 1)) {
    return;
  }
  const Use& use = value.uses[0];
  if (is_named && !needs_no_name(use)) return;
  int weight = 1;
  for (const ValueId input : node.inputs) weight += facts(input).weight;
  const auto barriers = [&](Position at) { return barriers_before_[static_cast<size_t>(at)]; };
  value.is_inlined = weight < kMostInlined && scope_at(use.position) == value.scope &&
                     barriers(use.position) == barriers(position(node));
  if (value.is_inlined) value.weight = weight;
}

void Usage::place_uses(ValueId id) {
  for (Use& use : facts(id).uses) {
    if (use.node != nullptr && use.block == nullptr && !is_statement(*use.node)) {
      use.position = uses(use.node->outputs[0]).front().position;
    }
    use.until = use.position;
    for (int around = scope_at(use.position); around != facts(id).scope; around = scope(around).parent) {
      if (scope(around).defers) use.until = scope(around).end;
    }
  }
}

}  // namespace hdfg::python
