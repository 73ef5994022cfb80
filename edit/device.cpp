#include "edit/device.h"

#include <algorithm>

#include "edit/rewiring.h"
#include "hdfg/io/files.h"
#include "hdfg/io/yaml_fields.h"
#include "hdfg/passes/sums_of_products.h"
#include "hdfg/print/notation.h"
#include "hdfg/syntax/parser.h"
#include "translator/config/component_names.h"
#include "translator/config/evaluate.h"
#include "translator/config/fields.h"
#include "translator/config/idle_rules.h"
#include "translator/config/rule_names.h"
#include "translator/config/sections.h"

namespace hdfg::edit {
namespace {

/// Folding and quantising leave a component what it was.
std::string component_key(const Graph& callee) {
  const Change change = change_in(callee);
  return std::string(kComponentPrefix) +
         (change.kind == Change::Kind::Edited ? callee.signature().component : change.original);
}

std::string full_key(const LocatedText& key) {
  if (const std::optional<Op> op = parse_op(key.text); op && info(*op).arity > 0) return key.text;
  if (!key.text.starts_with(kPrimitivePrefix))
    return key.text.starts_with(kComponentPrefix) ? key.text : std::string(kComponentPrefix) + key.text;
  static_cast<void>(primitive_arguments(key));
  return key.text;
}

/// The rule that the top of an expression needs.
std::string key_of(const Expr& expr) {
  switch (expr->op) {
    case Op::Cast: return "primitive.cast";
    case Op::Select: return "primitive.where";
    case Op::Pick: return "primitive.take";
    case Op::Reduce:
      return is_sum_of_products(expr) ? "primitive.einsum"
                                      : fmt::format("primitive.{}", info(expr->reduction).name);
    default: return std::string(info(expr->op).name);
  }
}

bool reads_data(const std::vector<Expr>& subscripts) {
  return std::ranges::any_of(subscripts, [](const Expr& subscript) { return contains(subscript, Op::Read); });
}

RuleValue tensor_like(const Value& value, DType type) {
  return {.form = RuleValue::Form::Tensor, .input = 0, .type = type, .shape = value.shape};
}

}  // namespace

Device::Device(const std::string& path, const std::vector<std::string>& include_folders) {
  for (const ConfigFile& file : config_files(path, include_folders)) {
    if (!file.is_built_in) read_file(*file.root);
  }
  if (supports_.empty())
    throw Error(whole_file(path),
                "a device needs rules of its own under 'ops', such as 'nn.conv: {{types: f32}}'");
}

void Device::read_file(const YamlNode& root) {
  const YamlFields fields(root, "an op config",
                          {"doc", "extends", "writer", "imports", "definitions", "types", "ops", "reductions",
                           "variables", "python", "onnx"});
  if (const YamlNode* types = fields.find("types")) {
    for (const YamlEntry& entry : types->entries) types_.insert(config_type(entry.key));
    if (types->form != YamlNode::Form::Mapping) {
      for (const DType type : config_types(std::make_shared<const YamlNode>(*types))) types_.insert(type);
    }
  }
  if (const YamlNode* ops = fields.find("ops")) {
    for (const YamlEntry& entry : config_entries(*ops, "'ops'")) read_rules(entry);
  }
}

void Device::read_rules(const YamlEntry& entry) {
  std::vector<Support> own;
  for (const YamlPtr& item :
       entry.value->form == YamlNode::Form::List ? entry.value->items : std::vector{entry.value}) {
    Support& support = own.emplace_back(Support{{entry.key, item->at}});
    support.rule.opens = item->scalar.text == "equations" || item->scalar.text == "false";
    if (item->form != YamlNode::Form::Mapping) continue;
    const YamlFields fields(*item, "a rule",
                            {"doc", "types", "when", "origin", "value", "call", "args", "kwargs", "operator",
                             "defaults", "outputs", "batched", "vectors"});
    if (const YamlNode* types = fields.find("types"))
      support.rule.types = config_types(std::make_shared<const YamlNode>(*types));
    if (const YamlNode* value = fields.find("value")) support.rule.opens = value->scalar.text == "equations";
    if (const YamlNode* when = fields.find("when")) {
      support.rule.when = parse_rule_expression(config_text(*when, "'when'"));
      support.condition = print::one_line(when->scalar.text);
    }
  }
  if (own.empty()) return;
  std::vector<Support>& all = supports_[full_key(entry.key)];
  all.insert(all.begin(), own.begin(), own.end());
}

bool Device::has_rules_for(const Graph& callee) const { return supports_.contains(component_key(callee)); }

std::optional<std::string> Device::objection_to_type(DType type) const {
  if (types_.empty() || types_.contains(type)) return std::nullopt;
  return fmt::format("the device has no {}", name_of(type));
}

std::optional<std::string> Device::objection(const std::string& key, DType type,
                                             const RuleArguments& arguments) const {
  const auto found = supports_.find(key);
  if (found == supports_.end()) return "no rule for " + key;
  std::vector<std::string> names;
  for (const auto& [name, value] : arguments) names.push_back(name);
  std::vector<std::string> conditions;
  for (const Support& support : found->second) check_rule_names(support.rule, names, {});
  for (const Support& support : found->second) {
    if (rule_holds(support.rule, type, arguments))
      return support.rule.opens ? std::optional("the rule for " + support.rule.key.text + " turns it down")
                                : std::nullopt;
    if (support.rule.types.empty() || std::ranges::count(support.rule.types, type) > 0)
      conditions.push_back(support.condition);
  }
  const std::string& name = found->second.front().rule.key.text;
  if (conditions.empty()) return fmt::format("the rule for {} does not take {}", name, name_of(type));
  std::string reason = fmt::format("the rule for {} needs {}", name, conditions.front());
  for (const std::string& condition : std::span(conditions).subspan(1)) reason += ", or " + condition;
  return reason;
}

std::optional<std::string> Device::objection_to_call(const Graph& callee) const {
  const ComponentNames names = component_names({callee}, false);
  if (const Change change = change_in(callee); change.kind == Change::Kind::Quantized) {
    const std::optional<std::string> reason = objection(component_key(callee), change.type, names.arguments);
    return reason ? reason : objection_to_type(change.type);
  }
  const std::vector<RuleValue>& tensors = names.inputs.empty() ? names.results : names.inputs;
  if (auto reason =
          objection(component_key(callee), tensors.empty() ? DType::F32 : tensors[0].type, names.arguments))
    return reason;
  for (const std::vector<RuleValue>* list : {&names.inputs, &names.results}) {
    for (const RuleValue& tensor : *list) {
      if (auto reason = objection_to_type(tensor.type)) return reason;
    }
  }
  return std::nullopt;
}

/// Arithmetic on indices is free, and so is a choice by them.
std::optional<std::string> Device::objection_to_expr(const Graph& graph, const Node& node,
                                                     const Expr& expr) const {
  if (expr->op == Op::Const || (is_discrete(expr->type) && !contains(expr, Op::Read))) return std::nullopt;
  if (auto reason = objection_to_type(expr->type)) return reason;
  const Value& result = graph.value(node.outputs[0]);
  const bool is_free = expr->op == Op::Read ? !reads_data(expr->args)
                                            : expr->op == Op::Select && !contains(expr->args[0], Op::Read);
  if (!is_free) {
    const DType type = expr->op == Op::Read || expr->op == Op::Select || expr->op == Op::Pick
                           ? expr->type
                           : expr->args[0]->type;
    const RuleArguments arguments = {{"x", tensor_like(result, type)},
                                     {"y", tensor_like(result, type)},
                                     {"result", tensor_like(result, expr->type)}};
    if (auto reason = objection(expr->op == Op::Read ? "primitive.gather" : key_of(expr), type, arguments))
      return reason;
  }
  for (const Expr& part : is_sum_of_products(expr) ? body_of(expr)->args : expr->args) {
    if (auto reason = objection_to_expr(graph, node, part)) return reason;
  }
  return std::nullopt;
}

std::optional<std::string> Device::objection_to_equation(const Graph& graph, const Node& node) const {
  const Equation& equation = *node.as<Equation>();
  const Value& result = graph.value(node.outputs[0]);
  if (auto reason = objection_to_type(result.type)) return reason;
  const RuleValue tensor = tensor_like(result, result.type);
  const RuleArguments arguments = {{"x", tensor}, {"y", tensor}, {"result", tensor}};
  std::vector<std::string> keys;
  if (reads_data(equation.target)) keys.emplace_back("primitive.scatter");
  if (equation.update) keys.emplace_back(info(*equation.update).name);
  bool computes = !keys.empty();
  visit(equation.value, [&](const Expr& expr) {
    computes = computes || (expr->op == Op::Read ? reads_data(expr->args)
                                                 : expr->op != Op::Select && contains(expr, Op::Read));
  });
  if (!computes) keys.emplace_back("primitive.reshape");
  for (const std::string& key : keys) {
    if (auto reason = objection(key, result.type, arguments)) return reason;
  }
  return objection_to_expr(graph, node, equation.value);
}

std::vector<Diagnostic> Device::idle_rule_warnings(const Program& program) const {
  std::set<std::string> in_use;
  std::set<const Graph*> seen;
  const auto survey = [&](const auto& self, const Graph& graph) -> void {
    for_each_node(graph.nodes, [&](const Node& node) {
      const Call* call = node.as<Call>();
      if (call == nullptr || !seen.insert(call->callee.get()).second) return;
      in_use.insert(component_key(*call->callee));
      self(self, *call->callee);
    });
  };
  survey(survey, *program.top);
  TargetConfig config{.writer = "python"};
  for (const auto& [key, supports] : supports_) {
    if (!in_use.contains(key))
      config.rules[key].push_back(std::make_shared<const Rule>(supports.front().rule));
  }
  refuse_misspelt_operations(config, program);
  return hdfg::idle_rule_warnings(config, program);
}

}  // namespace hdfg::edit
