#include "tests/translator/cpp/random_expressions.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace hdfg {
namespace {

/// No dimension is larger.
constexpr double kLongestAxis = 100;

}  // namespace

std::string bracketed(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "[" : ", ") + item;
  return text.empty() ? text : text + "]";
}

RandomTerm RandomExpressions::limited(DType type, const RandomTerm& term, double bound) {
  if (term.bound <= bound || !is_float(type)) return term;
  return {fmt::format("clip({0}, -{1}, {1})", term.text, bound), bound};
}

RandomIndex RandomExpressions::new_index(const std::string& dim) {
  return {fmt::format("i{}x", indices_made_++), dim};
}

const RandomTensor& RandomExpressions::any_tensor() {
  // Recent ones make long chains.
  const size_t choices = dice_.one_in(2) ? std::min<size_t>(tensors_.size(), 3) : tensors_.size();
  return tensors_[tensors_.size() - 1 - static_cast<size_t>(dice_.below(choices))];
}

std::string RandomExpressions::position(const std::string& dim, const RandomIndices& indices) {
  return fmt::format("{} % {}",
                     element(DType::I64, tensors_[static_cast<size_t>(dice_.below(3))], indices).text, dim);
}

std::string RandomExpressions::subscript(const std::string& dim, const RandomIndices& indices,
                                         std::string& guard) {
  RandomIndices fitting = indices;
  std::erase_if(fitting, [&](const RandomIndex& index) { return index.dim != dim; });
  if (!fitting.empty() && !dice_.one_in(5)) {
    const std::string name = dice_.one_in(2) ? fitting.back().name : dice_.any_of(fitting).name;
    return dice_.one_in(12) ? fmt::format("{} - 1 - {}", dim, name) : name;
  }
  std::string text = std::to_string(dice_.below(3));
  if (!indices.empty()) {
    const std::string index = dice_.any_of(indices).name;
    if (dice_.one_in(12)) return position(dim, indices);
    if (dice_.one_in(12)) return fmt::format("(3 * {} + 1) % {}", index, dim);
    const std::string scale = dice_.word({"", "", "", "2 * ", "9 - "});
    const std::string other = dice_.one_in(3) ? " + " + indices.back().name : "";
    text = fmt::format("{}{}{} - {}", scale, index, other, text);
  }
  guard += fmt::format("{}0 <= {} < {}", guard.empty() ? "" : " and ", text, dim);
  return text;
}

RandomTerm RandomExpressions::element(DType type, const RandomTensor& tensor, const RandomIndices& indices) {
  std::string guard;
  std::vector<std::string> subscripts;
  for (const std::string& dim : tensor.dims) subscripts.push_back(subscript(dim, indices, guard));
  std::string text = tensor.name + bracketed(subscripts);
  if (tensor.type != type) text = fmt::format("{}({})", name_of(type), text);
  if (!guard.empty())
    text = fmt::format("({} if {} else {}({}))", text, guard, name_of(type), dice_.below(2));
  return limited(type, {text, tensor.bound}, 50);
}

RandomTerm RandomExpressions::leaf(DType type, const RandomIndices& indices) {
  if (dice_.one_in(10)) return {fmt::format("{}({})", name_of(type), dice_.below(4)), 4};
  if (dice_.one_in(12) && !indices.empty())
    return {fmt::format("{}({})", name_of(type), dice_.any_of(indices).name), kLongestAxis};
  return element(type, any_tensor(), indices);
}

std::string RandomExpressions::condition(const RandomIndices& indices, int depth) {
  if (depth > 0 && dice_.one_in(4)) {
    const std::string left = condition(indices, depth - 1);
    const std::string joint = dice_.word({"and", "or", "and not"});
    return fmt::format("({} {} {})", left, joint, condition(indices, depth - 1));
  }
  const std::string comparison = dice_.word({"<", "<=", ">", ">=", "==", "!="});
  if (!indices.empty() && dice_.one_in(3)) {
    const std::string left = dice_.any_of(indices).name;
    return fmt::format("({} {} {})", left, comparison,
                       dice_.word({"1", "11", indices.front().name + " + 1", dims_[0] + " - 2"}));
  }
  const auto type = dice_.any_of<DType>({DType::F32, DType::F32, DType::I32, DType::F64});
  const std::string left = value(type, indices, depth - 1).text;
  return fmt::format("({} {} {})", left, comparison, leaf(type, indices).text);
}

RandomTerm RandomExpressions::operation(DType type, const RandomIndices& indices, int depth) {
  const RandomTerm a = limited(type, value(type, indices, depth - 1), 2000);
  if (dice_.one_in(6)) {
    const std::string name = is_float(type) ? dice_.word({"-", "abs", "sign", "floor"})
                                            : dice_.word({"-", "~", "abs", "popcount", "clz"});
    return {fmt::format("({}({}))", name, a.text), a.bound + 64};
  }
  if (dice_.one_in(12)) return {fmt::format("({} ** 2)", a.text), a.bound * a.bound};
  const RandomTerm b = limited(type, value(type, indices, depth - 1), 2000);
  if (dice_.one_in(5))
    return {fmt::format("{}({}, {})", dice_.word({"min", "max"}), a.text, b.text), a.bound + b.bound};
  if (dice_.one_in(5))
    return {fmt::format("({} if {} else {})", a.text, condition(indices, depth - 1), b.text),
            a.bound + b.bound};
  if (is_integer(type) && dice_.one_in(3)) {
    return {fmt::format("({} {} {})", a.text, dice_.word({"//", "%", "&", "|", "^", "<<", ">>"}), b.text),
            kUnbounded};
  }
  const std::string symbol = dice_.word({"+", "-", "*"});
  return {fmt::format("({} {} {})", a.text, symbol, b.text),
          symbol == "*" ? a.bound * b.bound : a.bound + b.bound};
}

RandomTerm RandomExpressions::reduction(DType type, const RandomIndices& indices, int depth) {
  RandomIndices inner = indices;
  const RandomTensor& tensor = any_tensor();
  inner.push_back(new_index(dice_.any_of(tensor.dims.empty() ? dims_ : tensor.dims)));
  const RandomIndex own = inner.back();
  std::string range = fmt::format("{} < {}", own.name, own.dim);
  if (dice_.one_in(6) && !indices.empty()) range = fmt::format("{} <= {}", dice_.any_of(indices).name, range);
  if (dice_.one_in(14)) range = fmt::format("{} < {}", own.name, position(own.dim, indices));
  if (dice_.one_in(6)) range += " if " + condition(inner, 0);
  const std::string first = element(type, tensor, inner).text;
  const std::string term =
      fmt::format("{} * {}", first, limited(type, value(type, inner, depth - 2), 50).text);
  const std::string name = dice_.word(
      {"sum", "sum", "sum", "max", "min", "argmax", "argmin", "any", is_float(type) ? "all" : "prod"});
  const std::string text =
      fmt::format("{}[{}]({}{})", name, range, term, name == "any" || name == "all" ? " > 1" : "");
  return {fmt::format("{}({})", name_of(type), text), name == "sum" ? 2500 * kLongestAxis : kUnbounded};
}

RandomTerm RandomExpressions::value(DType type, const RandomIndices& indices, int depth) {
  if (type == DType::Bool) return {condition(indices, depth), 1};
  if (depth <= 0 || dice_.one_in(6)) return leaf(type, indices);
  if (indices.size() < 4 && dice_.one_in(4)) return reduction(type, indices, depth);
  if (dice_.one_in(25) && !indices.empty()) {
    const RandomTerm a = leaf(type, indices);
    const RandomTerm b = leaf(type, indices);
    return {fmt::format("({0} if {2} % 3 == 0 else {1})", a.text, b.text, indices.back().name),
            a.bound + b.bound};
  }
  const RandomTerm term = operation(type, indices, depth);
  // Integers wrap, and so may be anything.
  return {term.text, is_float(type) ? term.bound : kUnbounded};
}

}  // namespace hdfg
