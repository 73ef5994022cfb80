#include "frontends/yaml/components.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "hdfg/io/yaml_fields.h"
#include "hdfg/names.h"
#include "hdfg/syntax/parser.h"

namespace hdfg {
namespace {

using Form = YamlNode::Form;

/// How many more brackets the text opens than it closes, outside names in backquotes.
int unclosed(std::string_view text, char opening, char closing) {
  int count = 0;
  bool in_name = false;
  for (const char c : text) {
    in_name = in_name != (c == '`');
    if (!in_name) count += (c == opening ? 1 : 0) - (c == closing ? 1 : 0);
  }
  return count;
}

/// YAML reads `y = x[i : i + 2]` as a mapping, whose key has an unclosed bracket.
bool is_split_at_slice(const YamlNode& node) {
  return node.entries.size() == 1 && unclosed(node.entries[0].key.text, '[', ']') > 0;
}

LocatedText code_of(const YamlNode& node, std::string_view what) {
  if (!is_split_at_slice(node)) return scalar_of(node, what);
  LocatedText joined = node.entries[0].key;
  joined.text += ':';
  joined.append(code_of(*node.entries[0].value, what));
  return joined;
}

/// In brackets, YAML ends an item at every comma, also at one between a call's arguments.
std::span<const YamlPtr> code_items(const YamlFields& fields, std::string_view key) {
  const std::span<const YamlPtr> items = fields.items(key);
  for (size_t n = 0; n + 1 < items.size() && fields.get(key).is_flow; ++n) {
    const YamlNode& item = items[n]->entries.size() == 1 ? *items[n]->entries[0].value : *items[n];
    const std::string& text = item.scalar.text;
    const bool is_bare_name = item.form == Form::Scalar && key != "require" && key != "args" &&
                              text.find_first_of("=( ") == std::string::npos;
    if (unclosed(text, '(', ')') > 0 || is_bare_name) {
      throw Error(item.at,
                  "YAML has split this at a comma, because the list is in square brackets; quote it");
    }
  }
  return items;
}

Expression expression_of(const YamlNode& node, std::string_view what) {
  return parse_expression(code_of(node, what));
}

std::vector<Expression> conditions_of(const YamlFields& fields) {
  std::vector<Expression> conditions;
  for (const YamlPtr& item : code_items(fields, "require"))
    conditions.push_back(expression_of(*item, "a condition"));
  return conditions;
}

std::vector<Declaration> declarations_of(const YamlFields& fields, std::string_view key) {
  std::vector<Declaration> declarations;
  for (const YamlPtr& item : code_items(fields, key)) {
    if (item->entries.size() > 1)
      throw Error(item->entries[1].key.at, "each item of '{}' starts with its own '- '", key);
    if (const size_t colon = item->scalar.text.find(":\u00a0"); colon != std::string::npos) {
      throw Error(item->scalar.place(colon + 1),
                  "this is a no-break space (U+00A0); retype it as a plain one");
    }
    if (item->scalar.text.find(": ") != std::string::npos)
      throw Error(item->at, "an item of '{}' has its name outside the quotes: NAME: \"KIND TYPE[DIMS]\"",
                  key);
    if (item->entries.empty()) {
      throw Error(item->at,
                  "an item of '{}' has the form 'NAME: KIND TYPE[DIMS]', with a space after the colon", key);
    }
    const YamlEntry& entry = item->entries[0];
    declarations.push_back(parse_declaration(
        entry.key, code_of(*entry.value, fmt::format("the declaration of '{}'", entry.key.text))));
  }
  return declarations;
}

std::vector<Statement> body_of(const YamlFields& fields, std::string_view key);

std::vector<Statement> required_body_of(const YamlFields& fields, std::string_view key) {
  static_cast<void>(fields.get(key));
  return body_of(fields, key);
}

ForBlock for_block(const YamlNode& node) {
  const YamlFields fields(node, "a 'for' block", {"for", "step", "unroll", "do"});
  LocatedText source = code_of(fields.get("for"), "the range");
  RangeSyntax range = parse_loop_range(source);
  std::optional<Expression> step;
  if (const YamlNode* given = fields.find("step")) step = expression_of(*given, "the step");
  return {std::move(source), std::move(range), std::move(step), flag_of(fields.find("unroll"), "unroll"),
          required_body_of(fields, "do")};
}

WhileBlock while_block(const YamlNode& node) {
  const YamlFields fields(node, "a 'while' block", {"while", "limit", "do"});
  if (fields.find("limit") == nullptr) {
    throw Error(node.at, "a 'while' block needs a 'limit': the most passes that it may make");
  }
  return {expression_of(fields.get("while"), "the condition"),
          expression_of(fields.get("limit"), "the limit"), required_body_of(fields, "do")};
}

IfBlock if_block(const YamlNode& node) {
  const YamlFields fields(node, "an 'if' block", {"if", "then", "else"});
  return {expression_of(fields.get("if"), "the condition"), required_body_of(fields, "then"),
          body_of(fields, "else")};
}

Statement labelled_statement(const YamlNode& node) {
  constexpr auto kBlockKeys =
      std::to_array<std::string_view>({"do", "step", "unroll", "limit", "then", "else"});
  const YamlEntry& entry = node.entries[0];
  if (std::ranges::find(kBlockKeys, entry.key.text) != kBlockKeys.end()) {
    throw Error(entry.key.at,
                "'{}' belongs to a block: align it under its 'for', 'while' or 'if', with no dash",
                entry.key.text);
  }
  if (entry.key.text.starts_with("for "))
    throw Error(node.at, "a loop is written 'for: i < N', with 'do:' below it");
  if (node.entries.size() > 1) {
    const std::vector<std::string> blocks = {"for", "while", "if"};
    throw Error(node.at, "a statement with several keys must be a 'for', 'while' or 'if' block{}",
                did_you_mean(entry.key.text, blocks));
  }
  std::string label = parse_name(entry.key, "a label");
  return {parse_assignment(code_of(*entry.value, "a labelled statement")), node.at, std::move(label)};
}

Statement statement_of(const YamlNode& node) {
  if (node.form != Form::Mapping || node.entries.empty() || is_split_at_slice(node)) {
    Assignment assignment = parse_assignment(code_of(node, "a statement"));
    Location at = assignment.source.at;
    return {std::move(assignment), std::move(at)};
  }
  for (const YamlEntry& entry : node.entries) {
    if (entry.key.text == "for") return {for_block(node), node.at};
    if (entry.key.text == "while") return {while_block(node), node.at};
    if (entry.key.text == "if") return {if_block(node), node.at};
    if (entry.key.text == "require" && entry.value->form == Form::List) {
      return {RequireBlock{conditions_of(YamlFields(node, "a 'require' block", {"require"}))}, node.at};
    }
  }
  return labelled_statement(node);
}

std::vector<Statement> body_of(const YamlFields& fields, std::string_view key) {
  const std::span<const YamlPtr> items = code_items(fields, key);
  std::vector<Statement> body;
  body.reserve(items.size());
  for (const YamlPtr& item : items) body.push_back(statement_of(*item));
  return body;
}

}  // namespace

int64_t count_of(const LocatedText& written, std::string_view what) {
  const std::string& text = written.text;
  int64_t count = 0;
  const std::from_chars_result result = std::from_chars(text.data(), text.data() + text.size(), count);
  if (result.ec != std::errc() || result.ptr != text.data() + text.size() || count < 0) {
    throw Error(written.at, "{} must be a whole number that is not negative, not '{}'", what, text);
  }
  return count;
}

bool flag_of(const YamlNode* node, std::string_view key) {
  if (node == nullptr) return false;
  const std::string text = lower_case(scalar_of(*node, key).text);
  if (text == "true" || text == "yes" || text == "on") return true;
  if (text == "false" || text == "no" || text == "off") return false;
  throw Error(node->at, "'{}' is true or false", key);
}

Template read_component(const YamlEntry& entry) {
  Template component{parse_name(entry.key, "a component's name"), entry.key.at};
  const YamlFields fields(*entry.value, fmt::format("the component '{}'", component.name),
                          {"doc", "args", "locals", "let", "require", "body"});
  component.doc = fields.prose("doc");
  component.args = declarations_of(fields, "args");
  component.locals = declarations_of(fields, "locals");
  for (const YamlPtr& item : code_items(fields, "let")) {
    component.lets.push_back(parse_assignment(code_of(*item, "an item of 'let'")));
  }
  component.requirements = conditions_of(fields);
  component.body = body_of(fields, "body");
  check_template(component);
  return component;
}

}  // namespace hdfg
