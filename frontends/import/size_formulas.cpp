#include "frontends/import/size_formulas.h"

#include <algorithm>

#include "frontends/import/code.h"
#include "frontends/import/fold.h"

namespace hdfg::importing {
namespace {

/// A longer formula keeps a statement of its own.
constexpr int kMostFormulaParts = 48;

int count_parts(const Syntax& code) {
  int count = 1;
  for_each_part(code, [&](const Syntax& part) { count += count_parts(part); });
  return count;
}

bool is_shape_of_tensor(const Syntax& code) {
  return code.is(Syntax::Form::Call) && dotted_name(code.args[0]) == "shape" && is_tensor(code.args.back());
}

/// Formulas are `i64` scalars, or lists of them, that read only shapes.
bool is_size_list(const Syntax& formula) {
  return formula.is(Syntax::Form::List) || is_shape_of_tensor(formula);
}

std::optional<Syntax> item_at(const Syntax& list, std::optional<int64_t> index) {
  if (!index || !is_size_list(list)) return std::nullopt;
  const int64_t size = std::ssize(list.args);
  if (list.is(Syntax::Form::List) ? *index < -size || *index >= size : *index < 0) return std::nullopt;
  return code_from("list[index]", {{"list", list}, {"index", number_code(integer_scalar(*index))}});
}

bool is_list(const Syntax& code) { return code.is(Syntax::Form::List); }

bool is_list_of(const Syntax& code, int64_t item) {
  return is_list(code) && code.args.size() == 1 && integer_of(code.args[0]) == item;
}

std::optional<Syntax> joined_lists(const std::vector<Syntax>& lists) {
  if (!std::ranges::all_of(lists, is_list)) return std::nullopt;
  Syntax joined = list_code({});
  for (const Syntax& list : lists) joined.args.insert(joined.args.end(), list.args.begin(), list.args.end());
  return joined;
}

/// Only a slice of one item, since the length of a shape is not known here.
std::optional<Syntax> sliced_list(const Syntax& list, const Syntax& start, const Syntax& stop) {
  const int64_t end = is_list(stop) && stop.args.size() == 1 ? integer_of(stop.args[0]).value_or(0) : 0;
  const std::optional<Syntax> item =
      end > 0 && is_list_of(start, end - 1) ? item_at(list, end - 1) : std::nullopt;
  return item ? std::optional(list_code({*item})) : std::nullopt;
}

std::optional<Syntax> formula_of_call(const std::string& callee, const std::vector<Syntax>& args) {
  if (callee == "i64" && args.size() == 1) return args[0];
  if (callee == "array.concat") return joined_lists(args);
  if (callee == "array.slice" && args.size() == 3) return sliced_list(args[0], args[1], args[2]);
  if (args.size() != 2) return std::nullopt;
  const Syntax& sizes = args[0];
  const Syntax& how = args[1];
  if (callee == "array.take") return item_at(sizes, integer_of(how));
  const bool drops_axis = (callee == "array.squeeze" && is_list_of(how, 0)) ||
                          (callee == "onnx_array.squeeze" && is_list(how) && how.args.empty());
  if (drops_axis && is_list(sizes) && sizes.args.size() == 1) return sizes.args[0];
  const bool adds_axis = (callee == "array.expand_dims" && is_list_of(how, 0)) ||
                         (callee == "array.reshape" && (is_list_of(how, 1) || is_list_of(how, -1)));
  return adds_axis && !is_size_list(sizes) ? std::optional(list_code({sizes})) : std::nullopt;
}

class FormulaJoiner {
 public:
  explicit FormulaJoiner(const Model& model) : model_(model) {}

  /// Within one list of steps, so that no component gains an argument.
  void join(std::vector<Step>& steps) {
    for (Step& step : steps) {
      FormulaJoiner(model_).join(step.body);
      FormulaJoiner(model_).join(step.otherwise);
      if (step.form != Step::Form::Assign || step.is_plumbing) continue;
      const std::optional<Syntax> formula = step.targets.size() == 1 ? formula_of(step.value) : std::nullopt;
      step.value = formula ? *formula : with_formulas(step.value, false);
      if (formula && is_tensor(step.targets[0]) && count_parts(*formula) <= kMostFormulaParts)
        formulas_.emplace(step.targets[0].text, *formula);
    }
  }

 private:
  /// Plain numbers have no type, so they go only where that makes them `i64`: into a component's arguments.
  [[nodiscard]] Syntax with_formulas(Syntax code, bool is_argument) const {
    if (const auto found = is_tensor(code) ? formulas_.find(code.text) : formulas_.end();
        found != formulas_.end())
      return is_argument || !tensors_read({.value = found->second}).empty() ? found->second : code;
    const bool has_arguments = code.is(Syntax::Form::Keyword) ||
                               (code.is(Syntax::Form::Call) && code.args[0].is(Syntax::Form::Attribute));
    for (Syntax& part : code.args) part = with_formulas(std::move(part), has_arguments);
    return code;
  }

  [[nodiscard]] std::optional<Syntax> formula_of_tensor(const std::string& tensor) const {
    if (const auto found = formulas_.find(tensor); found != formulas_.end()) return found->second;
    const Tensor* constant = model_.constant(tensor);
    const bool fits = constant != nullptr && constant->type() == DType::I64 && constant->rank() <= 1 &&
                      can_be_literal(*constant);
    return fits ? std::optional(literal_code(*constant)) : std::nullopt;
  }

  [[nodiscard]] std::optional<Syntax> formula_of(const Syntax& code) const {
    using Form = Syntax::Form;
    if (is_shape_of_tensor(code) || (code.is(Form::Number) && code.number.type == DType::I64)) return code;
    if (is_tensor(code)) return formula_of_tensor(code.text);
    const bool is_arithmetic =
        code.is(Form::Operator) && (code.op == Op::Add || code.op == Op::Sub || code.op == Op::Mul);
    if (!code.is(Form::Call) && !code.is(Form::List) && !code.is(Form::Subscript) && !is_arithmetic)
      return std::nullopt;
    std::vector<Syntax> args;
    for (size_t n = code.is(Form::Call) ? 1 : 0; n < code.args.size(); ++n) {
      std::optional<Syntax> arg = formula_of(code.args[n]);
      if (!arg) return std::nullopt;
      args.push_back(std::move(*arg));
    }
    if (code.is(Form::Call)) return formula_of_call(dotted_name(code.args[0]), args);
    if (code.is(Form::Subscript))
      return args.size() == 2 ? item_at(args[0], integer_of(args[1])) : std::nullopt;
    if (std::ranges::any_of(args, is_size_list)) return std::nullopt;
    return folded({.form = code.form, .op = code.op, .args = std::move(args)});
  }

  const Model& model_;
  std::map<std::string, Syntax> formulas_;
};

}  // namespace

void join_size_formulas(std::vector<Step>& steps, const Model& model) { FormulaJoiner(model).join(steps); }

}  // namespace hdfg::importing
