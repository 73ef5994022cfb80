#include "translator/legalize/edit.h"

#include <algorithm>
#include <unordered_map>

#include "translator/legalize/rewrites.h"

namespace hdfg::legalization {
namespace {

using Renaming = std::unordered_map<ValueId, ValueId>;

void rename(const Renaming& renaming, ValueId& id) {
  if (const auto found = renaming.find(id); found != renaming.end()) id = found->second;
}

bool replace_among(arrays::Function& function, std::vector<arrays::Node>& nodes, Renaming& renaming,
                   const Replacer& replacer) {
  bool has_replaced = false;
  std::vector<arrays::Node> kept;
  for (arrays::Node& node : nodes) {
    for (ValueId& input : node.inputs) rename(renaming, input);
    for (arrays::Block* block : blocks_of(node)) {
      has_replaced |= replace_among(function, block->nodes, renaming, replacer);
      for (ValueId& result : block->results) rename(renaming, result);
    }
    std::optional<arrays::Block> made = replacer(node, kept);
    if (!made) {
      kept.push_back(std::move(node));
      continue;
    }
    has_replaced = true;
    for (size_t n = 0; n < node.outputs.size(); ++n) {
      renaming[node.outputs[n]] = made->results[n];
      std::string& name = function.value(made->results[n]).name;
      if (name.empty()) name = function.value(node.outputs[n]).name;
    }
    std::ranges::move(made->nodes, std::back_inserter(kept));
  }
  nodes = std::move(kept);
  return has_replaced;
}

void adopt(std::vector<arrays::Node>& nodes, const arrays::Node& origin,
           const std::function<void(ValueId&)>& translate) {
  for (arrays::Node& node : nodes) {
    node.at = origin.at;
    if (node.as<arrays::Call>() == nullptr) node.name = origin.name;
    std::ranges::for_each(node.inputs, translate);
    std::ranges::for_each(node.outputs, translate);
    if (auto* loop = node.as<arrays::Loop>()) std::ranges::for_each(loop->carried, translate);
    for (arrays::Block* block : blocks_of(node)) {
      adopt(block->nodes, origin, translate);
      std::ranges::for_each(block->results, translate);
    }
  }
}

void note_callers(Error& error, const arrays::Module& module, arrays::FunctionId callee) {
  for (const arrays::FunctionId id : callees_first(module)) {
    const arrays::Node* found = nullptr;
    for_each_node(module.function(id).nodes, [&](const arrays::Node& node) {
      const auto* call = node.as<arrays::Call>();
      if (found == nullptr && call != nullptr && call->callee == callee) found = &node;
    });
    if (found == nullptr) continue;
    error.note(found->at, fmt::format("in instance '{}' of '{}'", found->name,
                                      module.function(callee).signature->component));
    callee = id;
  }
}

bool is_conversion(const arrays::Node& node) {
  const auto* operation = node.as<Operation>();
  return operation != nullptr && (operation->primitive == Primitive::Cast || operation->op == Op::Real ||
                                  operation->op == Op::Imag || operation->op == Op::Complex);
}

/// The value that the conversion `node` gives back, where `source` made its operand.
ValueId undone(const arrays::Function& function, const arrays::Node& node, const arrays::Node& source) {
  const Operation& operation = *node.as<Operation>();
  const arrays::Value& result = function.value(node.outputs[0]);
  if (operation.primitive == Primitive::Cast && source.is(Primitive::Cast) != nullptr) {
    const DType middle = function.value(source.outputs[0]).type;
    const bool keeps_all = holds(middle, result.type) || (is_integer(middle) && is_integer(result.type) &&
                                                          byte_size(middle) >= byte_size(result.type));
    return keeps_all && function.value(source.inputs[0]).type == result.type ? source.inputs[0] : kNone;
  }
  if (operation.primitive == Primitive::Cast || source.as<Operation>()->op != Op::Complex) return kNone;
  const ValueId part = source.inputs[operation.op == Op::Real ? 0 : 1];
  return function.value(part).shape == result.shape ? part : kNone;
}

}  // namespace

bool replace_nodes(arrays::Function& function, const Replacer& replacer) {
  Renaming renaming;
  const bool has_replaced = replace_among(function, function.nodes, renaming, replacer);
  for (arrays::Port& port : function.arguments) rename(renaming, port.outgoing);
  for (arrays::Port& port : function.variables) rename(renaming, port.outgoing);
  return has_replaced;
}

arrays::Block inlined(arrays::Function& function, const arrays::Node& node, const arrays::Function& body) {
  Renaming renaming;
  for (size_t n = 0; n < node.inputs.size(); ++n)
    renaming.emplace(body.arguments[n].incoming, node.inputs[n]);
  const auto translate = [&](ValueId& id) {
    const auto [entry, is_new] = renaming.try_emplace(id);
    if (is_new) entry->second = function.add(body.value(id));
    id = entry->second;
  };
  arrays::Block block = {body.nodes, results_of(body)};
  adopt(block.nodes, node, translate);
  std::ranges::for_each(block.results, translate);
  return block;
}

void for_each_function(arrays::Module& module,
                       const std::function<void(arrays::FunctionId, arrays::Function&)>& action) {
  for (const arrays::FunctionId id : callees_first(module)) {
    // A reference would not survive the adding of a function.
    arrays::Function function = module.function(id);
    try {
      action(id, function);
    } catch (Error& error) {
      note_callers(error, module, id);
      throw;
    }
    module.functions[static_cast<size_t>(id)] = std::move(function);
  }
}

void drop_round_trips(arrays::Function& function) {
  // Rewrites put their conversions side by side, and looking further would take quadratic time.
  constexpr size_t kReach = 64;
  std::unordered_map<ValueId, arrays::Node> conversions;
  replace_nodes(function, [&](const arrays::Node& node, std::span<const arrays::Node> before) {
    using Result = std::optional<arrays::Block>;
    if (!is_conversion(node)) return Result();
    const auto source = conversions.find(node.inputs[0]);
    if (const ValueId same = source == conversions.end() ? kNone : undone(function, node, source->second);
        same != kNone) {
      return Result({{}, {same}});
    }
    for (const arrays::Node& earlier : before.last(std::min(before.size(), kReach))) {
      if (is_conversion(earlier) && earlier.inputs == node.inputs &&
          *earlier.as<Operation>() == *node.as<Operation>() &&
          function.value(earlier.outputs[0]).type == function.value(node.outputs[0]).type) {
        return Result({{}, earlier.outputs});
      }
    }
    conversions.emplace(node.outputs[0], node);
    return Result();
  });
}

}  // namespace hdfg::legalization
