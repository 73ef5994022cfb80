#include "hdfg/print/design_tensors.h"

#include <utility>

namespace hdfg::print {

DesignTensors::DesignTensors(const Graph& graph, const std::vector<std::string>& symbols)
    : graph_(graph), of_(graph.values.size(), kNowhere) {
  latest_.reserve(graph.values.size());
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      const bool is_output = port.kind == Kind::Output;
      if (!is_output) of_[static_cast<size_t>(port.incoming)] = entries_.size();
      latest_[port.name] = entries_.size();
      entries_.push_back(
          {unique(port.name), port.value(), port.kind, nullptr, port.incoming, is_output, is_output});
    }
  }
  for (const std::string& symbol : symbols) symbols_[symbol] = unique(symbol);
  names_.reserve("_");
  for (const Value& value : graph.values) declare(value.name);
}

void DesignTensors::declare(const std::string& name) {
  // No index can clash with a name that has a scope, and nearly all in a large graph have one.
  if (name.find('/') == std::string::npos) declared_.insert(name);
}

bool DesignTensors::is_declared(const std::string& name) {
  if (declared_.contains(name)) return true;
  names_.reserve(name);
  return false;
}

std::string DesignTensors::unique(const std::string& wanted) {
  std::string name = names_.unique(wanted.empty() ? "value" : wanted);
  declare(name);
  return name;
}

DesignTensors::Id DesignTensors::add(ValueId like, const Tensor* elements) {
  const std::string& name = graph_.value(like).name;
  entries_.push_back(
      {unique(name), like, elements != nullptr ? Kind::Const : Kind::Local, elements, kNone, false, true});
  return entries_.size() - 1;
}

DesignTensors::Id DesignTensors::find_room(ValueId value) {
  const Value& wanted = graph_.value(value);
  const auto found = latest_.find(wanted.name);
  if (found != latest_.end()) {
    const Entry& entry = entries_[found->second];
    const Value& held = graph_.value(entry.like);
    if (entry.is_free && held.type == wanted.type && held.shape == wanted.shape) return found->second;
    if (entry.kind != Kind::Local) return add(value);  // A later version may still end up in the port.
  }
  return latest_[wanted.name] = add(value);
}

bool DesignTensors::can_take_over(ValueId value) const {
  const Kind kind = entries_[of(value)].kind;
  return kind != Kind::Input && !is_param(kind);
}

bool DesignTensors::hold(Id tensor, ValueId value) {
  of_[static_cast<size_t>(value)] = tensor;
  entries_[tensor].holder = value;
  entries_[tensor].is_free = false;
  return std::exchange(entries_[tensor].is_zero, false);
}

void DesignTensors::release(const std::vector<ValueId>& values) {
  for (const ValueId value : values) {
    if (is_held(value) && entries_[of(value)].holder == value && can_take_over(value))
      entries_[of(value)].is_free = true;
  }
}

}  // namespace hdfg::print
