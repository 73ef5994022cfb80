#include "translator/python/ownership.h"

#include <algorithm>

namespace hdfg::python {
namespace {

using arrays::Primitive;

bool is_arithmetic(const arrays::Operation& operation, std::initializer_list<Op> ops) {
  return operation.primitive == Primitive::Elementwise && std::ranges::find(ops, operation.op) != ops.end();
}

}  // namespace

bool may_share_operand(const arrays::Function& function, const arrays::Node& node) {
  const arrays::Operation& operation = *node.as<arrays::Operation>();
  const auto is_scalar = [&](ValueId index) { return function.value(index).shape.empty(); };
  switch (operation.primitive) {
    case Primitive::Elementwise: return is_arithmetic(operation, {Op::Real, Op::Imag, Op::Conj});
    case Primitive::Take:
    case Primitive::Gather: return is_scalar(node.inputs[1]);
    case Primitive::Cast:
      return is_integer(function.value(node.inputs[0]).type) &&
             byte_size(function.value(node.inputs[0]).type) ==
                 byte_size(function.value(node.outputs[0]).type);
    default:
      return operation.primitive >= Primitive::Broadcast && operation.primitive <= Primitive::DynamicSlice;
  }
}

bool Ownership::needs_copy(const arrays::Node& node, const arrays::Block* block, size_t slot) {
  const Use use{&node, block, slot, block != nullptr ? usage_.end(*block) : usage_.position(node)};
  if (!consumes(use)) return false;
  const ValueId id = block != nullptr ? block->results[slot] : node.inputs[slot];
  const auto takers = std::ranges::count_if(
      usage_.uses(id), [&](const Use& other) { return other.position == use.position && consumes(other); });
  return takers > 1 || !is_exclusive(id) || usage_.is_live_after(id, use.position);
}

bool Ownership::is_copied_view(const arrays::Node& node) {
  if (!is_view(node) || !is_consumed(node.inputs[0]) || !is_exclusive(node.inputs[0])) return false;
  const auto is_too_late = [&](const Use& read) {
    return std::ranges::any_of(usage_.uses(node.inputs[0]), [&](const Use& change) {
      // One statement may read and then assign, but the two sides of an assignment must not overlap.
      return consumes(change) && (read.until > change.position || read.node == change.node);
    });
  };
  return std::ranges::any_of(usage_.uses(node.outputs[0]),
                             [&](const Use& use) { return !only_reads(use) || is_too_late(use); });
}

bool Ownership::is_assigned(const Use& use) {
  if (use.node == nullptr || use.block != nullptr) return false;
  if (const auto* loop = use.node->as<arrays::Loop>()) {
    return use.slot < loop->carried.size() && is_assigned_in_loop(loop->carried[use.slot]);
  }
  return use.slot == 0 && usage_.is_assignment(*use.node);
}

bool Ownership::is_assigned_in_loop(ValueId carried) {
  if (const auto known = assigned_.find(carried); known != assigned_.end()) return known->second;
  const bool is = std::ranges::any_of(usage_.uses(carried), [&](const Use& use) { return is_assigned(use); });
  return assigned_[carried] = is;
}

bool Ownership::consumes(const Use& use) {
  if (use.block == nullptr) return is_assigned(use);
  const auto* loop = use.node->as<arrays::Loop>();
  if (loop == nullptr) return is_consumed(use.node->outputs[use.slot]);
  return use.block == &loop->body && is_assigned_in_loop(loop->carried[use.slot]);
}

bool Ownership::is_consumed(ValueId id) {
  if (const auto known = consumed_.find(id); known != consumed_.end()) return known->second;
  const bool is = std::ranges::any_of(usage_.uses(id), [&](const Use& use) { return consumes(use); });
  return consumed_[id] = is;
}

bool Ownership::is_made_here(ValueId id) {
  const arrays::Node* node = usage_.definition(id);
  if (node == nullptr) return usage_.is_carried(id) && is_assigned_in_loop(id);
  if (const auto* loop = node->as<arrays::Loop>()) {
    const auto slot = static_cast<size_t>(std::ranges::find(node->outputs, id) - node->outputs.begin());
    return is_assigned_in_loop(loop->carried[slot]);
  }
  if (node->as<arrays::Branch>() != nullptr) return is_consumed(id);
  const auto* operation = node->as<arrays::Operation>();
  if (operation == nullptr) return false;
  if (operation->primitive == Primitive::Full || usage_.is_assignment(*node)) return true;
  return is_arithmetic(*operation, {Op::Add, Op::Sub, Op::Mul}) &&
         usage_.rule(*node)->is(RuleValue::Form::Operator);
}

bool Ownership::is_view(const arrays::Node& node) const {
  const bool picks = node.is(Primitive::Take) != nullptr || node.is(Primitive::Gather) != nullptr;
  return node.is(Primitive::Slice) != nullptr || node.is(Primitive::DynamicSlice) != nullptr ||
         (picks && may_share_operand(function_, node));
}

bool Ownership::only_reads(const Use& use) const {
  if (use.node == nullptr) return false;
  if (const auto* loop = use.node->as<arrays::Loop>()) return loop->test && use.block == &*loop->test;
  const auto* operation = use.node->as<arrays::Operation>();
  if (operation == nullptr || may_share_operand(function_, *use.node)) return false;
  if (usage_.is_assignment(*use.node)) return use.slot > 0 && use.slot + 1 == use.node->inputs.size();
  if (usage_.rule(*use.node)->is(RuleValue::Form::Tensor)) return false;
  if (!dialect_.saves_operands) return true;
  switch (operation->primitive) {
    case Primitive::Elementwise:
      return is_arithmetic(*operation, {Op::Add, Op::Sub, Op::Neg}) || is_comparison(operation->op);
    case Primitive::Take:
    case Primitive::Gather: return use.slot == 0;
    case Primitive::Where: return use.slot > 0;
    case Primitive::Cast:
    case Primitive::Pad:
    case Primitive::Concat:
    case Primitive::Stack:
    case Primitive::Sum:
    case Primitive::Mean:
    case Primitive::Check: return true;
    default: return false;
  }
}

bool Ownership::is_exclusive(ValueId id) {
  return is_made_here(id) && std::ranges::all_of(usage_.uses(id), [&](const Use& use) {
           return consumes(use) || only_reads(use) ||
                  (use.node != nullptr && use.slot == 0 && is_view(*use.node));
         });
}

}  // namespace hdfg::python
