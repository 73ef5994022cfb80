#include "translator/config/rules.h"

#include <algorithm>
#include <array>

#include "hdfg/syntax/parser.h"
#include "translator/config/fields.h"
#include "translator/config/rule_names.h"

namespace hdfg {
namespace {

RuleArgument read_scalar_argument(const YamlNode& node, const OpInfo& op) {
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

/// A dotted name, which may turn out to be a method of an argument; anything else is written as it is.
Syntax callee_syntax(const LocatedText& name) {
  Syntax callee;
  for (size_t start = 0; start <= name.text.size();) {
    const size_t end = std::min(name.text.find('.', start), name.text.size());
    Syntax part{.form = start == 0 ? Syntax::Form::Name : Syntax::Form::Attribute,
                .at = name.at,
                .text = name.text.substr(start, end - start)};
    if (!is_plain_word(part.text)) return {.at = name.at, .text = name.text};
    if (start > 0) part.args.push_back(std::move(callee));
    callee = std::move(part);
    start = end + 1;
  }
  return callee;
}

Syntax expression_of(const LocatedText& source) {
  try {
    return parse_rule_expression(source);
  } catch (Error& error) {
    const Remark slip = error.diagnostic().main;
    if (slip.message.starts_with("'@'"))
      throw Error(slip.at, "'@' is no operator here; write {{operator: \"@\"}}");
    if (slip.message.ends_with("never closed")) error.note({}, std::string(kCommaAdvice));
    throw;
  }
}

bool may_be_condition(const Syntax& syntax) {
  switch (syntax.form) {
    case Syntax::Form::Number: return syntax.number.type == DType::Bool;
    case Syntax::Form::String: return false;
    case Syntax::Form::Operator: return info(syntax.op).takes(Family::Bool);
    default: return true;
  }
}

const YamlNode* find_value(const YamlNode& node, std::string_view key) {
  const auto found =
      std::ranges::find_if(node.entries, [&](const YamlEntry& entry) { return entry.key.text == key; });
  return found == node.entries.end() ? nullptr : found->value.get();
}

class RuleReader {
 public:
  RuleReader(const TargetConfig& config, bool is_for_component)
      : config_(config), is_for_component_(is_for_component) {}

  /// `rule` holds what the node may leave unsaid: for a batched form, all that the plain one does.
  [[nodiscard]] Rule read(const YamlNode& node, Rule rule, bool is_batched) const {
    rule.at = node.at;
    if (node.form == YamlNode::Form::Scalar) {
      rule.opens = is_for_component_ && node.scalar.text == "equations";
      if (rule.opens || (is_batched && node.scalar.text == "same")) return rule;
      rule.value = value(node);
      rule.takes_operands = false;
      return rule;
    }
    check_keys(node, is_batched);
    if (!read_value(node, rule) && !is_batched)
      throw Error(node.at, "a rule needs 'value', 'call' or 'operator'");
    for (const auto& [key, part] : node.entries) {
      if (key.text == "types") rule.types = config_types(part);
      if (key.text == "origin") rule.origin = config_text(*part, "'origin'").text;
      if (key.text == "when") rule.when = condition(*part);
      if (key.text == "defaults") rule.defaults = keywords(*part, "'defaults'");
      if (key.text == "outputs") rule.outputs = output_names(part);
    }
    for (const auto& [key, part] : node.entries) {
      if (key.text == "batched") rule.batched = batched_forms(part, rule);
    }
    return rule;
  }

 private:
  void check_keys(const YamlNode& node, bool is_batched) const {
    std::vector<std::string> known = {"doc",  "types",  "when",     "value",   "call",
                                      "args", "kwargs", "operator", "defaults"};
    if (!is_batched) known.emplace_back("origin");
    if (is_for_component_) known.emplace_back("outputs");
    if (is_for_component_ && !is_batched) known.emplace_back("batched");
    const std::string_view where = is_batched          ? "a batched form"
                                   : is_for_component_ ? "a component's rule"
                                                       : "this rule";
    for (const YamlEntry& entry : config_entries(node, "a rule")) {
      if (std::ranges::find(known, entry.key.text) == known.end())
        refuse_config_key(entry.key, where, known, {"outputs", "batched", "vectors"});
    }
  }

  /// Says whether the node gives one.
  bool read_value(const YamlNode& node, Rule& rule) const {
    const YamlNode* written = find_value(node, "value");
    const YamlNode* symbol = find_value(node, "operator");
    const YamlNode* callee = find_value(node, "call");
    const auto given = 3 - std::ranges::count(std::array{written, symbol, callee}, nullptr);
    if (given > 1) throw Error(node.at, "a rule takes only one of 'value', 'call' and 'operator'");
    for (const char* key : {"args", "kwargs"}) {
      const YamlNode* part = find_value(node, key);
      if (part != nullptr && callee == nullptr) throw Error(part->at, "'{}' goes with 'call'", key);
    }
    if (given == 0) return false;
    rule.opens = is_for_component_ && written != nullptr && written->scalar.text == "equations";
    rule.takes_operands = written == nullptr && find_value(node, "args") == nullptr;
    if (written != nullptr && !rule.opens) rule.value = value(*written);
    if (callee != nullptr) rule.value = call(node);
    if (symbol != nullptr) {
      rule.value = {
          .form = Syntax::Form::Operator, .at = symbol->at, .text = config_text(*symbol, "'operator'").text};
    }
    return true;
  }

  [[nodiscard]] std::vector<Rule> batched_forms(const YamlPtr& node, Rule plain) const {
    plain.when.reset();
    std::vector<Rule> forms;
    for (const YamlPtr& item : config_items(node)) forms.push_back(read(*item, plain, true));
    return forms;
  }

  static std::vector<LocatedText> output_names(const YamlPtr& node) {
    std::vector<LocatedText> names;
    for (const YamlPtr& item : config_items(node)) names.push_back(config_text(*item, "an output's name"));
    return names;
  }

  static Syntax condition(const YamlNode& node) {
    Syntax syntax = expression_of(config_text(node, "'when'"));
    if (!may_be_condition(syntax)) throw Error(node.at, "'when' must be a condition, such as 'N <= 64'");
    return syntax;
  }

  [[nodiscard]] Syntax value(const YamlNode& node) const {
    if (node.form == YamlNode::Form::List) {
      Syntax list{.form = Syntax::Form::List, .at = node.at};
      for (const YamlPtr& item : node.items) list.args.push_back(item_value(*item));
      return list;
    }
    if (node.form != YamlNode::Form::Mapping) return expression_of(config_text(node, "a value"));
    if (const YamlNode* text = find_value(node, "literal"); text != nullptr && node.entries.size() == 1)
      return literal(config_text(*text, "a literal"));
    const std::vector<std::string> known = {"call", "args", "kwargs"};
    for (const YamlEntry& entry : config_entries(node, "a value")) {
      if (std::ranges::find(known, entry.key.text) == known.end())
        refuse_config_key(entry.key, "a nested call", {"call", "args", "kwargs", "literal"}, {"literal"});
    }
    if (find_value(node, "call") == nullptr) throw Error(node.at, "a nested call needs 'call'");
    return call(node);
  }

  /// An item of a YAML list, which may be a spread.
  [[nodiscard]] Syntax item_value(const YamlNode& node) const {
    if (!node.scalar.text.starts_with("...")) return value(node);
    LocatedText rest{node.scalar.text.substr(3), node.scalar.place(3)};
    return {.form = Syntax::Form::Spread, .at = node.at, .args = {expression_of(rest)}};
  }

  /// Outside C++, where a header may define any name, a word that nothing defines can only mean a string.
  [[nodiscard]] Syntax literal(const LocatedText& text) const {
    const auto imports_it = [&](const std::string& line) { return holds_word(line, text.text); };
    const bool is_string =
        !config_.writes_loops() && is_plain_word(text.text) && !config_.definitions.contains(text.text) &&
        !holds_word("None True False Ellipsis bool int float complex str list tuple slice", text.text) &&
        std::ranges::none_of(config_.imports, imports_it);
    return {
        .form = is_string ? Syntax::Form::String : Syntax::Form::Omitted, .at = text.at, .text = text.text};
  }

  [[nodiscard]] Syntax call(const YamlNode& node) const {
    Syntax result{.form = Syntax::Form::Call, .at = node.at};
    result.args.push_back(callee_syntax(config_text(*find_value(node, "call"), "'call'")));
    if (const YamlNode* args = find_value(node, "args")) {
      if (args->form != YamlNode::Form::List) result.args.push_back(item_value(*args));
      for (const YamlPtr& item : args->items) result.args.push_back(item_value(*item));
    }
    if (const YamlNode* kwargs = find_value(node, "kwargs")) {
      for (Syntax& keyword : keywords(*kwargs, "'kwargs'")) result.args.push_back(std::move(keyword));
    }
    return result;
  }

  [[nodiscard]] std::vector<Syntax> keywords(const YamlNode& node, std::string_view what) const {
    std::vector<Syntax> all;
    for (const auto& [key, part] : config_entries(node, what)) {
      const bool is_reserved = config_.writer == "python" && is_python_keyword(key.text);
      if (!is_plain_word(key.text) || is_reserved)
        throw Error(key.at, "'{}' cannot be the name of a keyword", key.text);
      all.push_back({.form = Syntax::Form::Keyword, .at = key.at, .text = key.text, .args = {value(*part)}});
    }
    return all;
  }

  const TargetConfig& config_;
  bool is_for_component_;
};

}  // namespace

OpRule read_scalar_rule(const YamlNode& node, const OpInfo& op) {
  OpRule rule;
  rule.at = node.at;
  for (int operand = 0; operand < op.arity; ++operand) rule.args.push_back({operand});
  bool has_args = false;
  for (const auto& [key, value] : config_entries(node, "a rule")) {
    if (key.text == "call") {
      rule.call = config_text(*value, "'call'").text;
    } else if (key.text == "operator") {
      rule.symbol = config_text(*value, "'operator'").text;
    } else if (key.text == "types") {
      rule.types = config_types(value);
    } else if (key.text == "vectors") {
      rule.takes_vectors = read_flag(*value, "'vectors'");
    } else if (key.text == "args") {
      has_args = true;
      rule.args.clear();
      for (const YamlPtr& item : config_items(value)) rule.args.push_back(read_scalar_argument(*item, op));
    } else if (key.text != "doc") {
      refuse_config_key(key, "a scalar operation's rule for C++",
                        {"doc", "call", "operator", "types", "vectors", "args"},
                        {"when", "value", "kwargs", "defaults", "outputs", "batched"});
    }
  }
  if (rule.call.empty() == rule.symbol.empty())
    throw Error(node.at, "a rule needs either 'call' or 'operator'");
  if (has_args && rule.call.empty()) throw Error(node.at, "'args' goes with 'call', not with 'operator'");
  return rule;
}

Rule read_rule(const YamlNode& node, const Rule& blank, const TargetConfig& config, bool is_for_component) {
  return RuleReader(config, is_for_component).read(node, blank, false);
}

}  // namespace hdfg
