#include "translator/python/dialect.h"

#include <algorithm>
#include <array>

#include "hdfg/io/yaml_fields.h"

namespace hdfg::python {
namespace {

constexpr std::string_view kModuleFields =
    "top inputs input_specs weights_file flat_state renamed params state";
constexpr std::string_view kModuleFlags = "weights state renamed wide";
constexpr std::string_view kLoopFields = "test body carried start stop step range";

struct TemplateKey {
  std::string_view key;
  Template Dialect::*member;
  std::string_view fields;
  std::string_view flags = {};
};

constexpr auto kTemplateKeys = std::to_array<TemplateKey>({
    {"read", &Dialect::read, "x"},
    {"write", &Dialect::write, "place x"},
    {"keep", &Dialect::keep, "x"},
    {"methods", &Dialect::methods, kModuleFields, kModuleFlags},
    {"decorators", &Dialect::decorators, kModuleFields, kModuleFlags},
    {"input_spec", &Dialect::input_spec, "name type shape"},
    {"refuse", &Dialect::refuse, "condition message"},
    {"load", &Dialect::load, kModuleFields, kModuleFlags},
    {"scalar", &Dialect::scalar, "x type device"},
    {"constant", &Dialect::constant, "x type device"},
    {"device", &Dialect::device, "x"},
    {"bind", &Dialect::bind, "x name"},
    {"size", &Dialect::size, "x axis"},
    {"for", &Dialect::for_loop, kLoopFields.substr(kLoopFields.find("body"))},
    {"while", &Dialect::while_loop, kLoopFields},
    {"if", &Dialect::branch, "condition then otherwise"},
    {"number", &Dialect::number, "x"},
    {"copy", &Dialect::copy, "x"},
});

constexpr auto kTextKeys = std::to_array<std::pair<std::string_view, std::string Dialect::*>>({
    {"base", &Dialect::base},
    {"construct", &Dialect::construct},
    {"call", &Dialect::call},
    {"namespace", &Dialect::empty_owner},
    {"min", &Dialect::min},
    {"max", &Dialect::max},
});

void check_word(std::string_view word, std::string_view words, std::string_view what, const Location& at) {
  if (fmt::format(" {} ", words).find(fmt::format(" {} ", word)) != std::string::npos) return;
  if (words.empty()) throw Error(at, "there is no {} '{}': this text takes none", what, word);
  throw Error(at, "there is no {} '{}' here; there are: {}", what, word, words);
}

/// Removes the flags that the line starts with, and gives each with its `?` or `!`.
std::vector<std::string_view> take_conditions(std::string_view& line) {
  std::vector<std::string_view> conditions;
  while (line.starts_with('?') || line.starts_with('!')) {
    conditions.push_back(line.substr(0, line.find(' ')));
    line.remove_prefix(std::min(conditions.back().size() + 1, line.size()));
  }
  return conditions;
}

/// Whether what is put between the two texts needs no parentheses.
bool stands_alone(std::string_view before, std::string_view after) {
  const bool opens = before.empty() || before.ends_with("if ") || before.ends_with("return ") ||
                     before.ends_with(", ") || before.ends_with(" = ") ||
                     std::string_view("([=").find(before.back()) != std::string_view::npos;
  return opens && (after.empty() || std::string_view(",)]:").find(after.front()) != std::string_view::npos);
}

std::string filled(std::string_view line, const Template::Fields& fields) {
  std::string text;
  for (size_t start = 0; (start = line.find("${")) != std::string_view::npos;) {
    const size_t end = line.find('}', start);
    const Code& field = fields.find(line.substr(start + 2, end - start - 2))->second;
    text += line.substr(0, start);
    line.remove_prefix(end + 1);
    text += stands_alone(text, line) ? field.text : operand(field);
  }
  return text.append(line);
}

std::string text_of(const YamlNode& node, std::string_view key) {
  if (node.form == YamlNode::Form::Empty) return {};
  const std::string& text = scalar_of(node, fmt::format("'{}'", key)).text;
  return text.substr(0, text.find_last_not_of(" \n") + 1);
}

size_t choice_of(const YamlNode& node, std::string_view key,
                 std::initializer_list<std::string_view> choices) {
  const std::string text = text_of(node, key);
  size_t position = 0;
  std::string all;
  for (const std::string_view choice : choices) {
    if (choice == text) return position;
    all += fmt::format("{}{}", position++ == 0 ? "" : ", ", choice);
  }
  throw Error(node.at, "'{}' is one of {}, not '{}'", key, all, text);
}

void read_section(const YamlNode& section, Dialect& dialect) {
  const YamlFields fields(section, "the 'python' section",
                          {"requires", "to_tensor",  "to_numpy",   "style",         "base",  "construct",
                           "call",     "namespace",  "attributes", "read",          "write", "keep",
                           "methods",  "decorators", "input_spec", "refuse",        "load",  "scalar",
                           "constant", "bind",       "size",       "takes_numbers", "min",   "max",
                           "for",      "while",      "if",         "number",        "copy",  "saves_operands",
                           "device"});
  for (const TemplateKey& row : kTemplateKeys) {
    if (const YamlNode* node = fields.find(row.key)) {
      dialect.*row.member = Template(text_of(*node, row.key), node->at, row.fields, row.flags);
    }
  }
  for (const auto& [key, member] : kTextKeys) {
    if (const YamlNode* node = fields.find(key)) dialect.*member = text_of(*node, key);
  }
  for (const YamlPtr& item : fields.items("attributes"))
    dialect.attributes.insert(text_of(*item, "attributes"));
  if (fields.find("takes_numbers") != nullptr) dialect.takes_numbers.clear();
  for (const YamlPtr& item : fields.items("takes_numbers")) {
    dialect.takes_numbers.insert(text_of(*item, "takes_numbers"));
  }
  if (const YamlNode* node = fields.find("style")) {
    dialect.style =
        static_cast<Dialect::Style>(choice_of(*node, "style", {"classes", "modules", "functions"}));
  }
  if (const YamlNode* node = fields.find("saves_operands")) {
    dialect.saves_operands = choice_of(*node, "saves_operands", {"false", "true"}) == 1;
  }
}

}  // namespace

Template::Template(std::string text, const Location& at, std::string_view fields, std::string_view flags)
    : text_(std::move(text)) {
  for (std::string_view line : lines_of(text_)) {
    for (const std::string_view condition : take_conditions(line))
      check_word(condition.substr(1), flags, "flag", at);
    for (size_t start = 0; (start = line.find("${", start)) != std::string_view::npos; start += 2) {
      const size_t end = line.find('}', start);
      if (end == std::string_view::npos) throw Error(at, "'${{' has no closing '}}'");
      check_word(line.substr(start + 2, end - start - 2), fields, "place", at);
    }
  }
}

Code Template::expression(const Fields& fields) const {
  // With no space outside its brackets it is a call, an attribute or a subscript.
  int depth = 0;
  bool has_operator = text_.starts_with('-') || text_.starts_with('~');
  for (const char letter : text_) {
    depth +=
        static_cast<int>(letter == '(' || letter == '[') - static_cast<int>(letter == ')' || letter == ']');
    has_operator = has_operator || (letter == ' ' && depth == 0);
  }
  const bool is_one_place = text_.starts_with("${") && text_.find('}') + 1 == text_.size();
  if (is_one_place) return fields.find(text_.substr(2, text_.size() - 3))->second;
  return {filled(text_, fields), has_operator ? Precedence::Conditional : Precedence::Primary};
}

std::string Template::lines(const Fields& fields, const Identifiers& flags) const {
  std::string result;
  for (std::string_view line : lines_of(text_)) {
    const auto holds = [&](std::string_view flag) {
      return flags.contains(flag.substr(1)) == flag.starts_with('?');
    };
    if (std::ranges::all_of(take_conditions(line), holds)) result += filled(line, fields) + "\n";
  }
  return result;
}

Code Dialect::axis_size(const Code& tensor, size_t axis) const {
  if (size) return size.expression({{"x", tensor}, {"axis", {std::to_string(axis)}}});
  return {fmt::format("{}.shape[{}]", operand(tensor), axis)};
}

Dialect read_dialect(const TargetConfig& config) {
  Dialect dialect;
  for (const auto& section : config.writer_sections) read_section(*section, dialect);
  if (!dialect.load || !dialect.constant) {
    throw Error(config.at, "a config for the 'python' writer needs a 'python' section with '{}'",
                dialect.load ? "constant" : "load");
  }
  if (!dialect.scalar) dialect.scalar = dialect.constant;
  if (!dialect.write) dialect.write = Template("${place} = ${x}", {}, "place x");
  if (!dialect.refuse) {
    dialect.refuse = Template("if ${condition}:\n    raise ValueError(${message})", {}, "condition message");
  }
  dialect.attributes.insert(dialect.call);
  return dialect;
}

}  // namespace hdfg::python
