#include "translator/config/rules.h"

#include <algorithm>
#include <array>

namespace hdfg {
namespace {

using Names = std::vector<std::string>;

constexpr std::array<std::string_view, 4> kFamilyNames = {"bool", "integer", "float", "complex"};

/// The entries of a mapping, less those whose keys start with `x-`.
std::vector<YamlEntry> entries_of(const YamlNode& node, std::string_view what) {
  if (node.form != YamlNode::Form::Mapping && node.form != YamlNode::Form::Empty)
    throw Error(node.at, "{} must be a mapping", what);
  std::vector<YamlEntry> entries = node.entries;
  std::erase_if(entries, [](const YamlEntry& entry) { return entry.key.text.starts_with("x-"); });
  return entries;
}

/// The items of a list; anything else stands for a list of one.
std::vector<YamlPtr> items_of(const YamlPtr& node) {
  return node->form == YamlNode::Form::List ? node->items : std::vector{node};
}

[[noreturn]] void refuse_key(const LocatedText& key, std::string_view where, const Names& known,
                             const Names& unsupported = {}) {
  if (std::ranges::find(unsupported, key.text) != unsupported.end()) {
    throw Error(key.at, "'{}' is not supported in {}", key.text, where);
  }
  throw Error(key.at, "unknown key '{}' in {}{}", key.text, where, did_you_mean(key.text, known));
}

DType read_type(const LocatedText& name) {
  if (const std::optional<DType> type = parse_type(name.text)) return *type;
  Names known;
  for (const DTypeInfo& row : all_types()) known.emplace_back(row.name);
  throw Error(name.at, "unknown type '{}'{}", name.text, did_you_mean(name.text, known));
}

std::vector<DType> read_types(const YamlPtr& node) {
  std::vector<DType> types;
  for (const YamlPtr& item : items_of(node)) {
    const LocatedText& name = config_text(*item, "a type");
    const size_t before = types.size();
    for (const DTypeInfo& row : all_types()) {
      if (kFamilyNames[static_cast<size_t>(row.family)] == name.text) types.push_back(row.type);
    }
    if (types.size() == before) types.push_back(read_type(name));
  }
  if (types.empty()) throw Error(node->at, "'types' names no type; leave it out to mean all of them");
  return types;
}

RuleArgument read_argument(const YamlNode& node, const OpInfo& op) {
  if (node.entries.size() == 1 && node.entries[0].key.text == "literal") {
    return {.literal = config_text(*node.entries[0].value, "a literal").text};
  }
  if (node.form != YamlNode::Form::Scalar)
    throw Error(node.at, "only operands and {{literal: TEXT}} are supported as arguments");
  if (node.scalar.text == "x") return {0};
  if (node.scalar.text == "y" && op.arity == 2) return {1};
  throw Error(node.scalar.at, "'{}' has no argument '{}'; it has {}", op.name, node.scalar.text,
              op.arity == 2 ? "'x' and 'y'" : "'x'");
}

bool read_flag(const YamlNode& node, std::string_view what) {
  const LocatedText& flag = config_text(node, what);
  if (flag.text != "true" && flag.text != "false") throw Error(flag.at, "{} must be true or false", what);
  return flag.text == "true";
}

OpRule read_rule(const YamlNode& node, const OpInfo& op) {
  OpRule rule;
  rule.at = node.at;
  for (int operand = 0; operand < op.arity; ++operand) rule.args.push_back({operand});
  bool has_args = false;
  for (const auto& [key, value] : entries_of(node, "a rule")) {
    if (key.text == "call") {
      rule.call = config_text(*value, "'call'").text;
    } else if (key.text == "operator") {
      rule.symbol = config_text(*value, "'operator'").text;
    } else if (key.text == "types") {
      rule.types = read_types(value);
    } else if (key.text == "vectors") {
      rule.takes_vectors = read_flag(*value, "'vectors'");
    } else if (key.text == "args") {
      has_args = true;
      rule.args.clear();
      for (const YamlPtr& item : items_of(value)) rule.args.push_back(read_argument(*item, op));
    } else {
      refuse_key(key, "a rule", {"call", "operator", "types", "vectors", "args"},
                 {"when", "kwargs", "outputs", "batched"});
    }
  }
  if (rule.call.empty() == rule.symbol.empty())
    throw Error(node.at, "a rule needs either 'call' or 'operator'");
  if (has_args && rule.call.empty()) throw Error(node.at, "'args' goes with 'call', not with 'operator'");
  return rule;
}

void read_ops(const YamlNode& node, TargetConfig& config) {
  Names known;
  for (const OpInfo& row : all_ops()) {
    if (row.arity > 0) known.emplace_back(row.name);
  }
  for (const auto& [key, value] : entries_of(node, "'ops'")) {
    if (std::ranges::find(known, key.text) == known.end()) {
      throw Error(key.at, "'{}' is not a scalar operation, and rules for components are not supported{}",
                  key.text, did_you_mean(key.text, known));
    }
    const OpInfo& op = info(*parse_op(key.text));
    std::vector<OpRule> rules;
    for (const YamlPtr& item : items_of(value)) rules.push_back(read_rule(*item, op));
    config.ops[op.op].insert(config.ops[op.op].begin(), rules.begin(), rules.end());
  }
}

void read_type_rules(const YamlNode& node, TargetConfig& config) {
  for (const auto& [type_name, value] : entries_of(node, "'types'")) {
    TypeRule& rule = config.types[read_type(type_name)];
    if (value->form != YamlNode::Form::Mapping) rule.name = config_text(*value, "a type's spelling").text;
    for (const auto& [key, part] : value->entries) {
      if (key.text != "name" && key.text != "interface") refuse_key(key, "a type", {"name", "interface"});
      (key.text == "name" ? rule.name : rule.interface) = config_text(*part, "a type's spelling").text;
    }
    if (rule.name.empty()) throw Error(value->at, "a type needs a 'name'");
    if (rule.interface.empty()) rule.interface = rule.name;
  }
}

void read_reductions(const YamlNode& node, TargetConfig& config) {
  const Names known = {"sum", "prod", "max", "min"};
  for (const auto& [name, value] : entries_of(node, "'reductions'")) {
    if (std::ranges::find(known, name.text) == known.end())
      refuse_key(name, "'reductions'", known, {"mean", "any", "all", "argmax", "argmin"});
    const std::vector<YamlEntry> entries = entries_of(*value, "a reduction's rule");
    if (entries.empty()) throw Error(value->at, "a reduction's rule needs 'call'");
    for (const auto& [key, call] : entries) {
      if (key.text != "call") refuse_key(key, "a reduction's rule", {"call"});
      config.reductions[*parse_reduction(name.text)] = config_text(*call, "'call'").text;
    }
  }
}

}  // namespace

const LocatedText& config_text(const YamlNode& node, std::string_view what) {
  if (node.form != YamlNode::Form::Scalar || node.scalar.text.empty()) {
    throw Error(node.at, "{} must be text; quote it if it starts with '#' or holds punctuation", what);
  }
  return node.scalar;
}

void read_sections(const YamlNode& root, TargetConfig& config) {
  for (const auto& [key, value] : entries_of(root, "an op config")) {
    if (key.text == "writer") {
      config.writer = config_text(*value, "'writer'").text;
    } else if (key.text == "imports") {
      for (const YamlPtr& item : items_of(value))
        config.imports.push_back(config_text(*item, "an import").text);
    } else if (key.text == "types") {
      read_type_rules(*value, config);
    } else if (key.text == "ops") {
      read_ops(*value, config);
    } else if (key.text == "reductions") {
      read_reductions(*value, config);
    } else if (key.text != "extends" && key.text != "doc") {
      refuse_key(key, "an op config", {"doc", "extends", "writer", "imports", "types", "ops", "reductions"},
                 {"variables"});
    }
  }
}

}  // namespace hdfg
