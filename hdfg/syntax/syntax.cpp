#include "hdfg/syntax/syntax.h"

#include <algorithm>

namespace hdfg {

using Form = Syntax::Form;

void for_each_part(const Syntax& syntax, const std::function<void(const Syntax&)>& visitor) {
  const size_t before_ranges = syntax.is(Form::Comprehension) ? 1 : 0;
  if (before_ranges > 0) visitor(syntax.args[0]);
  for (const RangeSyntax& range : syntax.ranges) {
    visitor(range.downward ? range.high : range.low);
    visitor(range.downward ? range.low : range.high);
  }
  for (size_t n = before_ranges; n < syntax.args.size(); ++n) visitor(syntax.args[n]);
}

void for_each_free_name(const Syntax& syntax, const std::function<void(const Syntax&)>& visitor) {
  if (syntax.is(Form::Name)) return visitor(syntax);
  if (syntax.is(Form::Attribute)) return;
  const std::function<void(const Syntax&)> unless_bound = [&](const Syntax& name) {
    if (std::ranges::find(syntax.ranges, name.text, &RangeSyntax::index) == syntax.ranges.end())
      visitor(name);
  };
  for_each_part(syntax, [&](const Syntax& part) {
    const bool is_callee = syntax.is(Form::Call) && &part == syntax.args.data();
    if (!is_callee) for_each_free_name(part, syntax.ranges.empty() ? visitor : unless_bound);
  });
}

std::set<std::string> free_names(const Syntax& syntax) {
  std::set<std::string> names;
  for_each_free_name(syntax, [&](const Syntax& name) { names.insert(name.text); });
  return names;
}

const Syntax* tensor_name(const Syntax& syntax) {
  const Syntax& base = syntax.is(Form::Subscript) ? syntax.args[0] : syntax;
  return base.is(Form::Name) ? &base : nullptr;
}

std::string dotted_name(const Syntax& syntax) {
  if (syntax.is(Form::Attribute)) return dotted_name(syntax.args[0]) + "." + syntax.text;
  return syntax.is(Form::Name) ? syntax.text : "";
}

}  // namespace hdfg
