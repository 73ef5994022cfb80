#include "translator/python/ownership.h"

#include <algorithm>
#include <numeric>

#include "translator/python/draft.h"

namespace hdfg::python {
namespace {

using arrays::Primitive;

bool is_arithmetic(const arrays::Operation& operation, std::initializer_list<Op> ops) {
  return operation.primitive == Primitive::Elementwise && std::ranges::find(ops, operation.op) != ops.end();
}

/// A framework may give its operand's memory as the result.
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

bool is_incoming(const arrays::Function& function, ValueId id) {
  return std::ranges::any_of(function.arguments,
                             [&](const arrays::Port& port) { return port.incoming == id; });
}

}  // namespace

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

ValueId NewTensors::source(arrays::FunctionId function, ValueId id) {
  const ValueId found = sources(function)[static_cast<size_t>(id)];
  return found == kNone || is_incoming(module_.function(function), found) ? kNone : found;
}

const std::vector<ValueId>& NewTensors::sources(arrays::FunctionId function) {
  if (const auto known = sources_.find(function); known != sources_.end()) return known->second;
  const arrays::Function& traced = module_.function(function);
  std::vector<ValueId> found(traced.values.size());
  std::iota(found.begin(), found.end(), 0);
  for (const arrays::Port& variable : traced.variables) found[static_cast<size_t>(variable.incoming)] = kNone;
  trace(traced, traced.nodes, found);
  return sources_[function] = std::move(found);
}

void NewTensors::trace(const arrays::Function& function, const std::vector<arrays::Node>& nodes,
                       std::vector<ValueId>& found) {
  const auto of = [&](ValueId id) -> ValueId& { return found[static_cast<size_t>(id)]; };
  for (const arrays::Node& node : nodes) {
    if (const auto* loop = node.as<arrays::Loop>()) {
      for (const ValueId carried : loop->carried) of(carried) = kNone;
      trace(function, loop->body.nodes, found);
      // Each pass makes it anew from nothing that is carried, or updates it. Earlier values may be shared.
      for (size_t n = 0; n < node.outputs.size(); ++n) {
        const auto is_new = [&](ValueId id) { return of(id) != kNone && !is_incoming(function, of(id)); };
        const ValueId result = loop->body.results[n];
        const auto shares = [&](ValueId other) { return of(other) == of(result); };
        const bool is_own = is_new(node.inputs[n]) && is_new(result) &&
                            std::ranges::count_if(loop->body.results, shares) == 1;
        if (!is_own) of(node.outputs[n]) = kNone;
      }
    } else if (const auto* callee = node.as<arrays::Call>()) {
      const arrays::Function& inner = module_.function(callee->callee);
      const std::vector<ValueId>& inside = sources(callee->callee);
      std::map<ValueId, ValueId> outside = {{kNone, kNone}};
      auto input = node.inputs.begin();
      auto output = node.outputs.begin();
      for (const arrays::Port& port : inner.arguments) {
        if (port.incoming != kNone) outside[port.incoming] = of(*input++);
      }
      for (const arrays::Port& port : inner.arguments) {
        if (port.outgoing == kNone) continue;
        of(*output) = outside.emplace(inside[static_cast<size_t>(port.outgoing)], *output).first->second;
        ++output;
      }
    } else if (const auto* constant = node.as<Constant>()) {
      if (is_stored(constant->data)) of(node.outputs[0]) = kNone;
    } else if (node.as<arrays::Branch>() != nullptr || node.is(Primitive::Broadcast) != nullptr) {
      for (const ValueId output : node.outputs) of(output) = kNone;
    } else if (node.as<arrays::Operation>() != nullptr && may_share_operand(function, node)) {
      of(node.outputs[0]) = of(node.inputs[0]);
    }
  }
}

}  // namespace hdfg::python
