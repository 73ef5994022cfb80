#include "translator/config/apply.h"

#include <algorithm>

#include "hdfg/names.h"
#include "hdfg/resources.h"
#include "translator/config/component_names.h"
#include "translator/config/evaluate.h"
#include "translator/config/rule_names.h"

namespace hdfg {
namespace {

/// The tensors and lists of tensors that a primitive takes, in the order of its inputs.
std::vector<RuleValue> operands_among(const RuleArguments& arguments) {
  std::map<int, RuleValue> by_input;
  for (const auto& [name, value] : arguments) {
    const RuleValue& first = value.is(RuleValue::Form::List) && !value.args.empty() ? value.args[0] : value;
    if (first.is(RuleValue::Form::Tensor) && first.input >= 0) by_input.emplace(first.input, value);
  }
  std::vector<RuleValue> operands;
  for (auto& [input, value] : by_input) operands.push_back(std::move(value));
  return operands;
}

void refuse_passed_results(const RuleValue& value, const Rule& rule) {
  if (value.is(RuleValue::Form::Tensor) && value.input < 0) {
    throw Error(rule.value.at,
                "'{0}' is a result, so it cannot be passed; a rule may use {0}.shape and {0}.type",
                value.text.empty() ? "result" : value.text);
  }
  for (const RuleValue& part : value.args) refuse_passed_results(part, rule);
}

std::vector<const Rule*> rules_of_component(const TargetConfig& config, const Graph& callee) {
  const auto found = config.rules.find(std::string(kComponentPrefix) + callee.signature().component);
  if (found == config.rules.end()) return {};
  const bool is_built_in = is_from_built_in_library(callee);
  std::vector<const Rule*> rules;
  for (const RulePtr& rule : found->second) {
    if (is_built_in || !rule->is_built_in) rules.push_back(rule.get());
  }
  return rules;
}

std::vector<int> result_order(const Rule& rule, const std::vector<RuleValue>& results) {
  std::vector<std::string> names;
  std::vector<int> order;
  for (const RuleValue& result : results) {
    if (!rule.outputs) order.push_back(static_cast<int>(names.size()));
    names.push_back(result.text);
  }
  if (!rule.outputs) return order;
  for (const LocatedText& output : *rule.outputs) {
    auto found = std::ranges::find(names, output.text);
    if (found == names.end()) found = std::ranges::find(names, slashed_name(output.text));
    if (found == names.end() && output.text != "_") {
      throw Error(output.at, "'{}' has no output or state '{}'{}", rule.key.text, output.text,
                  did_you_mean(output.text, names));
    }
    const int position = found == names.end() ? -1 : static_cast<int>(found - names.begin());
    if (position >= 0 && std::ranges::count(order, position) > 0)
      throw Error(output.at, "'{}' is listed twice", output.text);
    order.push_back(position);
  }
  for (size_t n = 0; n < results.size(); ++n) {
    if (std::ranges::count(order, static_cast<int>(n)) > 0) continue;
    const Location& at = rule.outputs->empty() ? rule.at : rule.outputs->front().at;
    if (results[n].input < 0)
      throw Error(at, "'outputs' leaves out '{}', an output of '{}'", names[n], rule.key.text);
    throw Error(at, "'outputs' leaves out '{}', a state of '{}'; pass it, and list its next value here",
                names[n], rule.key.text);
  }
  return order;
}

void check_component_rule(const Rule& rule, const ComponentNames& names, const TargetConfig& config) {
  std::vector<std::string> arguments;
  for (const auto& [name, value] : names.arguments) arguments.push_back(name);
  check_rule_names(rule, arguments, config);
  result_order(rule, names.results);
  for (const Rule& form : rule.batched) result_order(form, names.results);
}

class ComponentMatcher {
 public:
  ComponentMatcher(const TargetConfig& config, const CallSite& site)
      : config_(config), site_(site), plain_(component_names(site, false)) {
    const std::vector<RuleValue>& tensors = plain_.inputs.empty() ? plain_.results : plain_.inputs;
    if (!tensors.empty()) type_ = tensors[0].type;
  }

  [[nodiscard]] std::optional<ComponentRule> choose(const std::vector<const Rule*>& rules) const {
    for (const Rule* rule : rules) check_component_rule(*rule, plain_, config_);
    for (const Rule* rule : rules) {
      if ((rule->is_built_in && !has_all_types()) || !rule_holds(*rule, type_, plain_.arguments)) continue;
      if (rule->opens) return std::nullopt;
      if (!site_.axes.empty()) {
        const ComponentNames batched = component_names(site_, true);
        for (const Rule& form : rule->batched) {
          if (!rule_holds(form, type_, batched.arguments)) continue;
          if (form.opens) return std::nullopt;
          if (std::optional<ComponentRule> made = make(form, batched, true)) return made;
        }
      }
      if (std::optional<ComponentRule> made = make(*rule, plain_, false)) return made;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool has_all_types() const {
    const auto is_spelt = [&](const RuleValue& tensor) { return config_.types.contains(tensor.type); };
    return std::ranges::all_of(plain_.inputs, is_spelt) && std::ranges::all_of(plain_.results, is_spelt);
  }

  [[nodiscard]] std::optional<ComponentRule> make(const Rule& rule, const ComponentNames& names,
                                                  bool is_batched) const {
    std::optional<RuleValue> value = evaluate_rule(rule, names.arguments, names.inputs);
    if (!value) return std::nullopt;
    if (!config_.writes_loops()) refuse_passed_results(*value, rule);  // C writes results through pointers.
    return ComponentRule{{std::move(*value), rule.at}, result_order(rule, names.results), is_batched};
  }

  const TargetConfig& config_;
  const CallSite& site_;
  ComponentNames plain_;
  DType type_ = DType::F32;  ///< What `types` is about.
};

}  // namespace

std::optional<AppliedRule> apply_rule(const TargetConfig& config, std::string_view name, DType type,
                                      const RuleArguments& arguments) {
  const auto found = config.rules.find(name);
  if (found == config.rules.end()) return std::nullopt;
  for (const RulePtr& rule : found->second) {
    if (!rule_holds(*rule, type, arguments)) continue;
    std::optional<RuleValue> value = evaluate_rule(
        *rule, arguments, rule->takes_operands ? operands_among(arguments) : std::vector<RuleValue>());
    if (!value) continue;
    refuse_passed_results(*value, *rule);
    return AppliedRule{std::move(*value), rule->at};
  }
  return std::nullopt;
}

std::optional<ComponentRule> apply_component_rule(const TargetConfig& config, const CallSite& site) {
  const std::vector<const Rule*> rules = rules_of_component(config, site.callee);
  if (rules.empty()) return std::nullopt;
  try {
    return ComponentMatcher(config, site).choose(rules);
  } catch (Error& error) {
    error.note(site.callee.signature().at,
               fmt::format("'{}' is defined here", site.callee.signature().component));
    throw;
  }
}

/// A stored graph keeps only the path of a source.
bool is_from_built_in_library(const Graph& callee) {
  const std::shared_ptr<const Source>& source = callee.signature().at.source;
  const std::optional<std::string_view> text = source ? find_resource(source->path) : std::nullopt;
  return text && (source->text.empty() || source->text == *text);
}

bool has_component_rules(const TargetConfig& config, const Graph& callee) {
  return !rules_of_component(config, callee).empty();
}

bool uses_scope(const TargetConfig& config, const Graph& callee) {
  return std::ranges::any_of(rules_of_component(config, callee), [](const Rule* rule) {
    return uses_name(*rule, "scope") || uses_name(*rule, "relative_scope");
  });
}

std::vector<Variable> private_variables_of(const Graph& callee) {
  std::vector<Variable> variables = variables_of(callee);
  std::erase_if(variables, [&](const Variable& variable) {
    return std::ranges::any_of(callee.arguments, [&](const Port& port) { return &port == variable.port; });
  });
  return variables;
}

}  // namespace hdfg
