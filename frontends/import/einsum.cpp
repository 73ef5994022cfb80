// Einsum, whose equation is nearly one of the design language already.
#include <algorithm>
#include <cctype>

#include "frontends/import/code.h"
#include "frontends/import/planner.h"

namespace hdfg::importing {
namespace {

/// One operand's letters, with `.` for its ellipsis.
std::string labels_of(std::string term, const Unsupported& malformed) {
  if (const size_t dots = term.find("..."); dots != std::string::npos) term.replace(dots, 3, "*");
  const auto is_label = [](unsigned char c) { return (c < 128 && std::isalpha(c) != 0) || c == '*'; };
  if (!std::ranges::all_of(term, is_label) || std::ranges::count(term, '*') > 1) throw Unsupported(malformed);
  std::ranges::replace(term, '*', '.');
  return term;
}

Syntax with_labels(Syntax tensor, const std::string& labels) {
  if (labels.empty() || labels == ".") return tensor;
  Syntax element{.form = Syntax::Form::Subscript, .args = {std::move(tensor)}};
  for (const char label : labels)
    element.args.push_back(label == '.' ? Syntax{.form = Syntax::Form::Ellipsis} : name_code({label}));
  return element;
}

}  // namespace

Step einsum_step(const Operation& operation, const std::vector<Syntax>& operands) {
  const auto found = operation.attributes.find("equation");
  const auto* written =
      found == operation.attributes.end() ? nullptr : std::get_if<std::string>(&found->second);
  if (written == nullptr) throw Unsupported{"it lacks its equation"};
  const Unsupported malformed{fmt::format("the equation \"{}\"", *written)};
  std::string equation = *written;
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow) + ',';
  if (std::ranges::count(left, ',') != std::ssize(operands) || operation.outputs.size() != 1)
    throw Unsupported(malformed);

  Syntax product;
  std::string all;
  for (size_t n = 0, start = 0; n < operands.size(); ++n, start = left.find(',', start) + 1) {
    const std::string labels = labels_of(left.substr(start, left.find(',', start) - start), malformed);
    const Syntax factor = with_labels(operands[n], labels);
    product =
        n == 0 ? factor : Syntax{.form = Syntax::Form::Operator, .op = Op::Mul, .args = {product, factor}};
    all += labels;
  }
  std::string distinct = all;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  std::string result =
      arrow == std::string::npos ? distinct : labels_of(equation.substr(arrow + 2), malformed);
  if (arrow == std::string::npos)
    std::erase_if(result, [&](char c) { return c != '.' && std::ranges::count(all, c) > 1; });
  const auto is_odd = [&](char c) {
    return c != '.' && (all.find(c) == std::string::npos || std::ranges::count(result, c) > 1);
  };
  if (std::ranges::any_of(result, is_odd)) throw Unsupported(malformed);
  if (all.find('.') != std::string::npos && result.find('.') == std::string::npos)
    throw Unsupported{"a sum over '...'"};

  Syntax sum{.form = Syntax::Form::Reduction, .text = "sum", .args = {{}, product}};
  for (const char label : distinct) {
    if (result.find(label) == std::string::npos) sum.ranges.push_back({{label}, {}});
  }
  return {.origin = &operation,
          .targets = {with_labels(tensor_code(operation.outputs[0]), result)},
          .value = sum.ranges.empty() ? product : sum};
}

}  // namespace hdfg::importing
