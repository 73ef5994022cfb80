#include "translator/config/rule_names.h"

#include <algorithm>

#include "hdfg/names.h"
#include "translator/config/evaluate.h"

namespace hdfg {
namespace {

using NameVisitor = std::function<void(const std::string&, const Location&)>;

/// Visits each name that must stand for an argument or a constant. Other dotted names belong to the target.
void visit_names(const Syntax& syntax, const NameVisitor& visitor) {
  if (syntax.is(Syntax::Form::Name)) return visitor(syntax.text, syntax.at);
  const auto is_dotted = [](const Syntax& part) {
    const std::string name = dotted_name(part);
    return !name.empty() && !name.starts_with('.');
  };
  if (is_dotted(syntax)) {
    const Syntax& base = syntax.args[0];
    if (!is_tensor_attribute(syntax.text)) return;
    if (base.is(Syntax::Form::Attribute) && is_tensor_attribute(base.text)) return visit_names(base, visitor);
    return visitor(slashed_name(dotted_name(base)), base.at);
  }
  const NameVisitor unless_bound = [&](const std::string& name, const Location& at) {
    if (std::ranges::find(syntax.ranges, name, &RangeSyntax::index) == syntax.ranges.end()) visitor(name, at);
  };
  for_each_part(syntax, [&](const Syntax& part) {
    const bool is_callee = syntax.is(Syntax::Form::Call) && &part == syntax.args.data() && is_dotted(part);
    if (!is_callee) visit_names(part, unless_bound);
  });
}

void visit_names(const Rule& rule, const NameVisitor& visitor) {
  if (rule.when) visit_names(*rule.when, visitor);
  visit_names(rule.value, visitor);
  for (const Syntax& keyword : rule.defaults) visit_names(keyword, visitor);
  for (const Rule& form : rule.batched) visit_names(form, visitor);
}

}  // namespace

void check_rule_names(const Rule& rule, const std::vector<std::string>& arguments,
                      const TargetConfig& config) {
  visit_names(rule, [&](const std::string& name, const Location& at) {
    const auto has = [&](const std::string& wanted) { return std::ranges::count(arguments, wanted) > 0; };
    if (has(name) || has(name.substr(0, name.find('/')))) return;  // `x.mT.shape` comes as `x/mT`.
    if (rule_constant(name) || config.definitions.contains(name)) return;
    std::string hint = did_you_mean(name, arguments);
    if (hint.empty()) {
      for (const std::string& argument : arguments) hint += (hint.empty() ? "; it has " : ", ") + argument;
      hint += fmt::format(". Other text is written {{literal: {}}}", name);
    }
    throw Error(at, "'{}' has no argument '{}'{}", rule.key.text, name, hint);
  });
}

bool uses_name(const Rule& rule, const std::string& name) {
  bool found = false;
  visit_names(rule, [&](const std::string& used, const Location&) { found = found || used == name; });
  return found;
}

bool is_python_keyword(std::string_view word) {
  constexpr std::string_view kKeywords =
      " False None True and as assert async await break class continue def del elif else except finally for "
      "from global if import in is lambda nonlocal not or pass raise return try while with yield ";
  return kKeywords.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

}  // namespace hdfg
