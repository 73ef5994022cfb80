#include "translator/arrays/external.h"

#include <algorithm>

namespace hdfg::arrays {
namespace {

/// Numbers the rule's tensors anew, so that `used` gets just the inputs that it names.
void take_inputs(RuleValue& value, const Values& inputs, Values& used) {
  for (RuleValue& part : value.args) take_inputs(part, inputs, used);
  if (!value.is(RuleValue::Form::Tensor) || value.input < 0) return;
  const ValueId id = inputs[static_cast<size_t>(value.input)];
  value.input = static_cast<int>(std::ranges::find(used, id) - used.begin());
  if (value.input == std::ssize(used)) used.push_back(id);
}

class ExternalCaller {
 public:
  ExternalCaller(Builder& builder, const hdfg::Call& call, const ComponentRule& rule, std::string name)
      : builder_(builder), call_(call), rule_(rule), name_(std::move(name)), mapped_(call.mapped) {
    const Graph& callee = *call.callee;
    for (const hdfg::Port& port : callee.arguments) {
      if (port.incoming != kNone) ++arguments_;
      if (port.outgoing != kNone)
        results_.push_back({callee.value(port.outgoing).type, callee.value(port.outgoing).shape});
    }
    mapped_.resize(arguments_ + (call.guarded ? 1 : 0));
    for (const Variable& variable : private_variables_of(callee)) {
      const bool is_state = variable.port->kind == Kind::State;
      mapped_.push_back(is_state ? ~uint32_t{0} : 0);
      if (is_state) results_.push_back({variable.type, variable.shape});
    }
  }

  Values batched(Values inputs) {
    for (size_t n = 0; n < inputs.size(); ++n) {
      if (mapped_[n] == 0) continue;
      Axes missing;
      for (size_t axis = 0; axis < call_.axes.size(); ++axis) {
        if (!has_axis(n, axis)) missing.push_back(static_cast<int64_t>(axis));
      }
      inputs[n] = builder_.unsqueeze(inputs[n], missing);
      Shape shape = builder_.shape(inputs[n]);
      std::ranges::transform(call_.axes, shape.begin(), &MapAxis::size);
      inputs[n] = builder_.broadcast(inputs[n], shape);
    }
    return once(inputs, 0);
  }

  /// A loop over each map axis from `axis` on.
  Values in_loops(const Values& inputs, size_t axis) {
    if (axis == call_.axes.size()) return guarded(inputs);
    // The instance sets it apart from the indices of the loops around it.
    const std::string index =
        fmt::format("{}_{}", call_.axes[axis].index, name_.substr(name_.rfind('/') + 1));
    const Values first = zeros(axis);
    const ValueId start = builder_.integer(0);
    return builder_.loop(index, start, builder_.size(call_.axes[axis].size), first, [&](Values carried) {
      Values rows = inputs;
      for (size_t n = 0; n < rows.size(); ++n) {
        if (has_axis(n, axis)) rows[n] = builder_.slice(rows[n], 0, {Dim::index(index)});
      }
      const Values results = in_loops(rows, axis + 1);
      for (size_t n = 0; n < results.size(); ++n) {
        std::vector<Cut> cuts = whole_cuts(builder_.shape(carried[n]));
        cuts[0] = {Dim::index(index)};
        carried[n] = builder_.update_slice(carried[n], cuts, results[n]);
      }
      return carried;
    });
  }

 private:
  [[nodiscard]] bool has_axis(size_t input, size_t axis) const { return (mapped_[input] >> axis & 1U) != 0; }

  /// The results, with the map axes from `axis` on.
  [[nodiscard]] std::vector<Value> results_from(size_t axis) const {
    std::vector<Value> results = results_;
    for (size_t n = call_.axes.size(); n-- > axis;) {
      for (Value& result : results) result.shape.insert(result.shape.begin(), call_.axes[n].size);
    }
    return results;
  }

  Values zeros(size_t axis) {
    Values all;
    for (const Value& result : results_from(axis)) all.push_back(builder_.full(result.shape, {result.type}));
    return all;
  }

  Values guarded(Values inputs) {
    const size_t none = call_.axes.size();
    if (!call_.guarded) return once(inputs, none);
    const ValueId guard = inputs[arguments_];
    inputs.erase(inputs.begin() + static_cast<ptrdiff_t>(arguments_));
    return builder_.branch(
        guard, [&] { return once(inputs, none); }, [&] { return zeros(none); });
  }

  Values once(const Values& inputs, size_t axis) {
    External external{call_.callee->signature().component, rule_.call, rule_.results};
    Values used;
    take_inputs(external.call.value, inputs, used);
    Values outputs;
    for (const Value& result : results_from(axis)) outputs.push_back(builder_.function().add(result));
    builder_.append({std::move(external), std::move(used), outputs, name_, builder_.at()});
    return outputs;
  }

  Builder& builder_;
  const hdfg::Call& call_;
  const ComponentRule& rule_;
  std::string name_;
  std::vector<uint32_t> mapped_;
  size_t arguments_ = 0;
  std::vector<Value> results_;  ///< Of one instance.
};

}  // namespace

Values call_external(Builder& builder, const hdfg::Call& call, const ComponentRule& rule,
                     const Values& inputs, const std::string& name) {
  ExternalCaller caller(builder, call, rule, name);
  return rule.is_batched ? caller.batched(inputs) : caller.in_loops(inputs, 0);
}

}  // namespace hdfg::arrays
