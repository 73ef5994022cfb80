#include "frontends/import/planner.h"

#include <algorithm>
#include <utility>

#include "frontends/import/code.h"
#include "frontends/import/size_formulas.h"
#include "hdfg/print/notation.h"

namespace hdfg::importing {
namespace {

std::string opsets_of(std::span<const OperatorRule> rules) {
  const int64_t first = std::ranges::min(rules, {}, &OperatorRule::since).since;
  const int64_t last = std::ranges::max(rules, {}, &OperatorRule::until).until;
  return last == INT64_MAX ? fmt::format("from {} on", first) : fmt::format("from {} to {}", first, last);
}

/// A module that is one operation, or only wraps another module, gives that its name.
void add_instance(const ScopePart& scope, std::vector<Step> body, std::vector<Step>& steps) {
  if (body.empty()) return;
  const bool is_single =
      body.size() == 1 && (body[0].form == Step::Form::Assign || body[0].form == Step::Form::Instance);
  Step& step = steps.emplace_back(is_single ? std::move(body[0])
                                            : Step{.form = Step::Form::Instance, .body = std::move(body)});
  step.scope = {scope.name, step.scope.kind.empty() ? scope.kind : step.scope.kind};
}

}  // namespace

void drop_unused(Body& body) {
  std::unordered_set<std::string> needed(body.outputs.begin(), body.outputs.end());
  std::vector<Operation> kept;
  for (auto operation = body.operations.rbegin(); operation != body.operations.rend(); ++operation) {
    if (std::ranges::none_of(operation->outputs,
                             [&](const std::string& name) { return needed.contains(name); }))
      continue;
    for (auto& [name, attribute] : operation->attributes) {
      auto* inner = std::get_if<std::shared_ptr<const Body>>(&attribute);
      if (inner == nullptr) continue;
      const auto pruned = std::make_shared<Body>(**inner);
      drop_unused(*pruned);
      *inner = pruned;
    }
    for (std::string& name : reads_of(*operation)) needed.insert(std::move(name));
    kept.push_back(std::move(*operation));
  }
  body.operations.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

Planner::Planner(const Model& model, OperatorMap& map, bool decides_control_flow)
    : model_(model), map_(map), decides_control_flow_(decides_control_flow) {
  for (std::string& name : reads_of(model.body)) used_.insert(std::move(name));
}

Plan Planner::run() {
  Plan result{plan(recover_hierarchy(model_, model_.body)), {}};
  refuse_unsupported_tensors();
  if (!refusals_.empty()) throw refusal();
  for (const std::string& output : model_.body.outputs) result.results.push_back(source_of(output));
  join_size_formulas(result.steps, model_);
  prune(result.steps, result.results);
  return result;
}

std::vector<Step> Planner::plan(const Body& body) {
  std::vector<Step> steps;
  for (const Operation& operation : body.operations) plan(operation, steps);
  return steps;
}

std::vector<Step> Planner::plan(const Group& group) {
  std::vector<Step> steps;
  for (const auto& item : group.items) {
    if (const auto* inner = std::get_if<Group>(&item)) {
      add_instance(inner->scope, plan(*inner), steps);
    } else {
      plan(*std::get<const Operation*>(item), steps);
    }
  }
  return steps;
}

void Planner::plan(const Operation& operation, std::vector<Step>& steps) {
  const Surroundings around{[this](const std::string& name) { return source_of(name); },
                            [this](const std::string& name) { return model_.constant(name); },
                            [this](const std::string& name) { return used_.contains(name); }};
  const std::span<const OperatorRule> rules = map_.rules_for(operation.type);
  std::string reason =
      rules.empty() ? "" : fmt::format("opset {}; it is known {}", operation.version, opsets_of(rules));
  bool has_met_rule = false;
  for (const OperatorRule& rule : rules) {
    if (operation.version < rule.since || operation.version > rule.until) continue;
    if (!std::exchange(has_met_rule, true)) reason = "these attributes and inputs";
    Expansion expansion(operation, rule, map_, around);
    try {
      if (!expansion.applies()) continue;
      if (rule.refusal.empty()) return apply(operation, rule, expansion, steps);
      reason = rule.refusal;
      break;
    } catch (const Unsupported& unsupported) {
      reason = unsupported.what;
    }
  }
  refuse(operation, reason);
  for (const Body* body : bodies_in(operation)) plan(*body);
}

void Planner::apply(const Operation& operation, const OperatorRule& rule, Expansion& expansion,
                    std::vector<Step>& steps) {
  if (rule.builtin == Builtin::If) return plan_if(operation, steps);
  if (rule.builtin == Builtin::Loop) return plan_loop(operation, steps);
  if (rule.builtin == Builtin::Scan) return plan_scan(operation, steps);
  if (rule.builtin == Builtin::Einsum) {
    std::vector<Syntax> operands;
    for (const std::string& input : operation.inputs) operands.push_back(code_of(input));
    return steps.push_back(einsum_step(operation, operands));
  }
  for (Result& result : expansion.results()) {
    if (is_tensor(result.value)) {
      copies_[result.outputs[0]] = result.value.text;
      continue;
    }
    Step& step = steps.emplace_back(Step{.origin = &operation, .value = std::move(result.value)});
    for (const std::string& output : result.outputs)
      step.targets.push_back(output.empty() ? name_code("_") : tensor_code(output));
    if (rule.sized_by_data) step.decides = Step::Decides::ShapeByData;
  }
}

void Planner::refuse(const Operation& operation, const std::string& reason) {
  Refusal& refusal = refusals_[{operation.type, reason}];
  if (refusal.count++ > 0) return;
  const auto output =
      std::ranges::find_if(operation.outputs, [&](const std::string& name) { return used_.contains(name); });
  refusal.example =
      operation.name.empty() ? fmt::format("the one that gives '{}'", *output) : '\'' + operation.name + '\'';
}

void Planner::refuse_unsupported_tensors() {
  const auto check = [&](const std::string& name, const Unsupported* unsupported) {
    if (unsupported == nullptr) return;
    Refusal& refusal = refusals_[{"", unsupported->what}];
    if (refusal.count++ == 0) refusal.example = '\'' + name + '\'';
  };
  for (const std::string& input : model_.body.inputs)
    check(input, std::get_if<Unsupported>(&model_.declared.at(input).type));
  for (const auto& [name, constant] : model_.constants) {
    if (used_.contains(name)) check(name, std::get_if<Unsupported>(&constant));
  }
}

Error Planner::refusal() const {
  std::vector<std::string> names;
  std::string lines;
  bool lacks_rules = false;
  for (const auto& [key, refusal] : refusals_) {
    const auto& [type, reason] = key;
    const std::string name = print::one_line(type.empty() ? reason : type);
    if (names.empty() || names.back() != name) names.push_back(name);
    const std::string count = fmt::format("{} {}{}", refusal.count, type.empty() ? "tensor" : "node",
                                          refusal.count == 1 ? "" : "s");
    lines += "\n  " + print::one_line(fmt::format(
                          "{}{}: {}, {}{}", name, type.empty() || reason.empty() ? "" : " (" + reason + ')',
                          count, refusal.count == 1 ? "" : "such as ", refusal.example));
    lacks_rules = lacks_rules || reason.empty();
  }
  return {{},
          "this model uses what hdfg does not support: {}{}{}",
          print::comma_list(names),
          lines,
          lacks_rules ? "\n--ops FILE adds operators, as docs/operator-maps.md describes" : ""};
}

std::string Planner::source_of(const std::string& tensor) const {
  const auto found = copies_.find(tensor);
  return found == copies_.end() ? tensor : found->second;
}

Syntax Planner::code_of(const std::string& tensor) const {
  if (tensor.empty()) throw Unsupported{"an input that is left out"};
  return tensor_code(source_of(tensor));
}

/// The model's names are valid UTF-8, which this byte is not.
std::string Planner::new_tensor(const std::string& stem) {
  return fmt::format("{}\xff{}", stem, new_tensors_++);
}

}  // namespace hdfg::importing
