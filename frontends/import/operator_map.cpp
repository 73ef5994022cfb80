#include "frontends/import/operator_map.h"

#include <algorithm>
#include <filesystem>

#include "frontends/yaml/components.h"
#include "hdfg/io/yaml_fields.h"
#include "hdfg/resources.h"
#include "hdfg/syntax/parser.h"

namespace hdfg::importing {
namespace {

Builtin builtin_of(const YamlNode& node) {
  const std::string& name = scalar_of(node, "'builtin'").text;
  if (name == "if") return Builtin::If;
  if (name == "loop") return Builtin::Loop;
  if (name == "scan") return Builtin::Scan;
  if (name == "einsum") return Builtin::Einsum;
  throw Error(node.at, "'builtin' is one of if, loop, scan and einsum, not '{}'", name);
}

Syntax rule_code(const YamlNode& node, std::string_view what) {
  return parse_rule_expression(scalar_of(node, what));
}

/// YAML reads the default `[1, 1]` as a list of its own.
Syntax default_code(const YamlNode& node) {
  if (node.form != YamlNode::Form::List) return rule_code(node, "a default");
  Syntax list{.form = Syntax::Form::List, .at = node.at};
  for (const YamlPtr& item : node.items) list.args.push_back(default_code(*item));
  return list;
}

void read_inputs(const YamlFields& fields, OperatorRule& rule) {
  for (const YamlPtr& item : fields.items("inputs")) {
    if (rule.is_variadic) throw Error(item->at, "no input can follow one that takes all that remain");
    const std::string& name = scalar_of(*item, "an input's name").text;
    rule.is_variadic = name.starts_with("...");
    rule.inputs.push_back(name.substr(rule.is_variadic ? 3 : 0));
  }
  for (const YamlPtr& item : fields.items("optional")) {
    const std::string& name = scalar_of(*item, "an input's name").text;
    if (std::ranges::count(rule.inputs, name) == 0)
      throw Error(item->at, "'{}' is not among the rule's inputs{}", name, did_you_mean(name, rule.inputs));
    rule.optional.insert(name);
  }
}

void read_attributes(const YamlFields& fields, OperatorRule& rule) {
  for (const YamlEntry& entry : fields.entries("attributes")) {
    const std::string& text = entry.value->scalar.text;
    if (text == "optional") rule.optional.insert(entry.key.text);
    rule.attributes[entry.key.text] =
        text == "optional" || text == "required" ? Syntax() : default_code(*entry.value);
  }
}

void read_result(const YamlFields& fields, OperatorRule& rule) {
  const YamlNode* value = fields.find("value");
  const YamlNode* builtin = fields.find("builtin");
  rule.refusal = fields.prose("refuse");
  if ((value != nullptr ? 1 : 0) + (builtin != nullptr ? 1 : 0) + (rule.refusal.empty() ? 0 : 1) != 1)
    throw Error(rule.at, "a rule has exactly one of 'value', 'builtin' and 'refuse'");
  if (builtin != nullptr) rule.builtin = builtin_of(*builtin);
  if (value == nullptr) return;
  rule.has_value_per_output = value->form == YamlNode::Form::List;
  if (!rule.has_value_per_output) rule.values.push_back(rule_code(*value, "'value'"));
  for (const YamlPtr& item : value->items) rule.values.push_back(rule_code(*item, "a value"));
}

OperatorRule read_rule(const YamlNode& node, const std::shared_ptr<const MapImports>& imports) {
  const YamlFields fields(node, "a rule",
                          {"since", "until", "inputs", "optional", "attributes", "let", "when", "value",
                           "refuse", "builtin", "sized_by_data"});
  OperatorRule rule{node.at, imports};
  if (const YamlNode* since = fields.find("since"))
    rule.since = count_of(scalar_of(*since, "'since'"), "an opset");
  if (const YamlNode* until = fields.find("until"))
    rule.until = count_of(scalar_of(*until, "'until'"), "an opset");
  read_inputs(fields, rule);
  read_attributes(fields, rule);
  for (const YamlPtr& item : fields.items("let")) {
    const LocatedText& text = scalar_of(*item, "an item of 'let'");
    const size_t equals = text.text.find('=');
    if (equals == std::string::npos) throw Error(item->at, "an item of 'let' has the form NAME = EXPR");
    LocatedText value = text;
    value.text.replace(0, equals + 1, equals + 1, ' ');
    rule.lets.emplace_back(parse_name({text.text.substr(0, equals), text.at}, "a name"),
                           parse_rule_expression(value));
  }
  if (const YamlNode* when = fields.find("when")) rule.when = rule_code(*when, "'when'");
  read_result(fields, rule);
  rule.sized_by_data = flag_of(fields.find("sized_by_data"), "sized_by_data");
  return rule;
}

}  // namespace

OperatorMap::OperatorMap(const std::string& format, const std::vector<std::string>& user_files,
                         DesignReader& reader)
    : reader_(reader) {
  for (const std::string& path : user_files) add_file(read_source(path));
  const std::string folder = fmt::format("configs/import/{}/", format);
  for (const Resource& resource : all_resources()) {
    if (resource.path.starts_with(folder))
      add_file(
          std::make_shared<const Source>(Source{std::string(resource.path), std::string(resource.text)}));
  }
}

void OperatorMap::add_file(const std::shared_ptr<const Source>& source) {
  const YamlPtr root = parse_yaml(source);
  const YamlFields fields(*root, "an operator map",
                          {"doc", "import", "ops", "types", "ignore", "newest_opset"});
  if (const YamlNode* opset = fields.find("newest_opset"))
    newest_opset_ = std::max(newest_opset_, count_of(scalar_of(*opset, "'newest_opset'"), "an opset"));
  const auto imports = std::make_shared<MapImports>();
  for (const YamlPtr& item : fields.items("import")) imports->insert(read_import(*item));
  for (const YamlEntry& entry : fields.entries("types"))
    types_.emplace(count_of(entry.key, "a type's code"), scalar_of(*entry.value, "a type").text);
  for (const YamlPtr& item : fields.items("ignore"))
    ignored_.push_back(scalar_of(*item, "an attribute").text);
  for (const YamlEntry& entry : fields.entries("ops")) {
    if (is_ignored_key(entry.key.text)) continue;
    std::vector<OperatorRule>& rules = rules_[entry.key.text];
    if (entry.value->form != YamlNode::Form::List) rules.push_back(read_rule(*entry.value, imports));
    for (const YamlPtr& item : entry.value->items) rules.push_back(read_rule(*item, imports));
  }
}

std::span<const OperatorRule> OperatorMap::rules_for(const std::string& type) const {
  const auto found = rules_.find(type);
  return found == rules_.end() ? std::span<const OperatorRule>() : found->second;
}

bool OperatorMap::ignores(const std::string& attribute) const {
  return std::ranges::any_of(ignored_, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? attribute.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : attribute == pattern;
  });
}

std::string OperatorMap::type_name(int64_t code) const {
  const auto found = types_.find(code);
  return found == types_.end() ? std::to_string(code) : found->second;
}

const Module& OperatorMap::library(const OperatorRule& rule, const Syntax& name) {
  const auto wanted = rule.imports->find(name.text);
  if (wanted == rule.imports->end()) throw Error(name.at, "'{}' is not in this map's 'import'", name.text);
  const Module*& resolved = resolved_[&wanted->second];
  if (resolved != nullptr) return *resolved;
  const std::shared_ptr<const Module> module = reader_.find_import(wanted->second, rule.at.source->path);
  const std::string& text = wanted->second.text;
  libraries_[module->library] = {
      module, is_import_path(text) ? std::filesystem::absolute(module->path).string() : text};
  return *(resolved = module.get());
}

const Template* OperatorMap::component(const Syntax& callee) const {
  if (!callee.is(Syntax::Form::Attribute)) return nullptr;
  return &libraries_.at(callee.args[0].text).module->components.at(callee.text);
}

const std::string& OperatorMap::import_of(const std::string& library) const {
  return libraries_.at(library).imported_as;
}

}  // namespace hdfg::importing
