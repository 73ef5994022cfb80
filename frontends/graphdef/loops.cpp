#include "frontends/graphdef/loops.h"

#include <algorithm>
#include <optional>

#include "hdfg/diagnostic.h"

namespace hdfg::importing::graphdef {
namespace {

using Tensors = std::vector<std::string>;

/// The operation of `body` that gives the tensor, if it has that type and that many inputs.
const Operation* producer(const Body& body, const std::string& tensor, std::string_view type, size_t inputs) {
  const auto found = std::ranges::find_if(body.operations, [&](const Operation& operation) {
    return operation.type == type && operation.inputs.size() == inputs &&
           operation.outputs == Tensors{tensor};
  });
  return found == body.operations.end() ? nullptr : &*found;
}

/// How often the tensor is read in `body` and in the bodies within it, or is one of their results.
size_t count_reads(const Body& body, const std::string& tensor) {
  return std::ranges::count(reads_of(body), tensor);
}

Operation copying(const std::string& from, const std::string& to) {
  return {.type = "Identity", .name = to, .inputs = {from}, .outputs = {to}};
}

class LoopWriter {
 public:
  LoopWriter(const Operation& node, const OpenFunction& condition, const OpenFunction& step,
             const Model& model, NameSet& names, Body& outer)
      : node_(node), condition_(condition), model_(model), names_(names), outer_(outer) {
    for (size_t n = 0; n < node.inputs.size(); ++n) step_.inputs.push_back(inner_name(fmt::format("v{}", n)));
    step_.outputs = step(step_.inputs, step_);
    test_.outputs = condition(step_.inputs, test_);
    if (step_.outputs.size() != node.inputs.size() || node.outputs.size() != node.inputs.size() ||
        test_.outputs.size() != 1) {
      throw Error({}, "the functions of loop '{}' do not fit its variables", node.name);
    }
  }

  void write() {
    Operation loop{.type = node_.type, .name = node_.name, .inputs = {"", ""}};
    body_.inputs = {inner_name("pass"), inner_name("running")};
    body_.outputs = {body_.inputs[1]};
    Tensors limits;
    const bool counted = find_limits(test_.outputs[0], limits);
    if (counted) {
      loop.inputs[0] = least(limits);
    } else {
      loop.inputs[1] = condition_(node_.inputs, outer_)[0];
    }

    std::vector<size_t> lists;
    for (size_t n = 0; n < node_.inputs.size(); ++n) {
      if (is_invariant(n)) {
        body_.operations.push_back(copying(node_.inputs[n], step_.inputs[n]));
        after_.push_back(copying(node_.inputs[n], node_.outputs[n]));
      } else if (counted && is_filled_list(n)) {
        lists.push_back(n);
      } else {
        loop.inputs.push_back(node_.inputs[n]);
        loop.outputs.push_back(node_.outputs[n]);
        body_.inputs.push_back(step_.inputs[n]);
        body_.outputs.push_back(step_.outputs[n]);
      }
    }
    for (const size_t n : lists) collect_list(n, loop);
    body_.operations.insert(body_.operations.end(), step_.operations.begin(), step_.operations.end());
    if (!counted) body_.outputs[0] = condition_(step_.outputs, body_)[0];

    loop.attributes["body"] = std::make_shared<const Body>(std::move(body_));
    outer_.operations.push_back(std::move(loop));
    outer_.operations.insert(outer_.operations.end(), after_.begin(), after_.end());
  }

 private:
  std::string inner_name(const std::string& leaf) { return names_.unique(join_scope(node_.name, leaf)); }
  std::string outer_name(const char* ending) { return names_.unique(node_.name + ending); }

  [[nodiscard]] bool is_invariant(size_t n) const { return step_.outputs[n] == step_.inputs[n]; }

  [[nodiscard]] std::optional<size_t> variable(const std::string& tensor) const {
    const auto found = std::ranges::find(step_.inputs, tensor);
    if (found == step_.inputs.end()) return std::nullopt;
    return found - step_.inputs.begin();
  }

  /// The name outside the loop of a tensor that is the same in every pass; else empty.
  [[nodiscard]] std::string outside(const std::string& tensor) const {
    if (const auto n = variable(tensor)) return is_invariant(*n) ? node_.inputs[*n] : "";
    return model_.constants.contains(tensor) ? tensor : "";
  }

  [[nodiscard]] bool is_constant(const std::string& tensor, int64_t value) const {
    const Tensor* constant = model_.constant(tensor);
    return constant != nullptr && constant->rank() == 0 && is_integer(constant->type()) &&
           constant->at(0).integer == value;
  }

  /// Whether the tensor is a variable that goes 0, 1, 2…
  [[nodiscard]] bool is_counter(const std::string& tensor) const {
    const auto n = variable(tensor);
    if (!n || !is_constant(node_.inputs[*n], 0)) return false;
    const Operation* sum = producer(step_, step_.outputs[*n], "AddV2", 2);
    return sum != nullptr && sum->inputs[0] == tensor && is_constant(outside(sum->inputs[1]), 1);
  }

  /// Whether the condition is just that counters are below limits, which it adds to `limits`.
  bool find_limits(const std::string& condition, Tensors& limits) const {
    const Operation* both = producer(test_, condition, "LogicalAnd", 2);
    for (const std::string& part : both != nullptr ? both->inputs : Tensors{condition}) {
      const Operation* less = producer(test_, part, "Less", 2);
      if (less == nullptr || !is_counter(less->inputs[0])) return false;
      limits.push_back(outside(less->inputs[1]));
      if (limits.back().empty()) return false;
    }
    return true;
  }

  std::string least(const Tensors& limits) {
    if (limits.size() == 1) return limits[0];
    std::string name = outer_name("_passes");
    outer_.operations.push_back({.type = "Minimum", .name = name, .inputs = limits, .outputs = {name}});
    return name;
  }

  [[nodiscard]] const Operation* reservation(size_t n) const {
    return producer(outer_, node_.inputs[n], "TensorListReserve", 2);
  }
  [[nodiscard]] const Operation* setting(size_t n) const {
    return producer(step_, step_.outputs[n], "TensorListSetItem", 3);
  }

  /// Whether the variable is a new list, of which each pass sets one item and reads none.
  [[nodiscard]] bool is_filled_list(size_t n) const {
    return reservation(n) != nullptr && setting(n) != nullptr && setting(n)->inputs[0] == step_.inputs[n] &&
           count_reads(step_, step_.inputs[n]) == 1 && count_reads(step_, step_.outputs[n]) == 1;
  }

  /// The loop stacks each pass's item and position, and the list is made from them afterwards.
  void collect_list(size_t n, Operation& loop) {
    const Operation* set = setting(n);
    const Tensors& shape_and_length = reservation(n)->inputs;
    const Tensors stacked = {outer_name("_items"), outer_name("_positions")};
    body_.outputs.insert(body_.outputs.end(), {set->inputs[2], set->inputs[1]});
    loop.outputs.insert(loop.outputs.end(), stacked.begin(), stacked.end());
    after_.push_back({.type = "TensorListScatterV2",
                      .name = outer_name("_list"),
                      .inputs = {stacked[0], stacked[1], shape_and_length[0], shape_and_length[1]},
                      .outputs = {node_.outputs[n]}});
    step_.operations.erase(step_.operations.begin() + (set - step_.operations.data()));
  }

  const Operation& node_;
  const OpenFunction& condition_;
  const Model& model_;
  NameSet& names_;
  Body& outer_;
  Body step_;  ///< TensorFlow's body, from all variables to their next values.
  Body test_;  ///< Its condition on the same variables, which is only looked at.
  Body body_;
  std::vector<Operation> after_;
};

}  // namespace

void add_loop(const Operation& node, const OpenFunction& condition, const OpenFunction& step,
              const Model& model, NameSet& names, Body& outer) {
  LoopWriter(node, condition, step, model, names, outer).write();
}

}  // namespace hdfg::importing::graphdef
