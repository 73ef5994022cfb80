#include "frontends/import/expansion.h"

#include <algorithm>
#include <utility>

#include "frontends/import/code.h"

namespace hdfg::importing {
namespace {

using Form = Syntax::Form;

/// An attribute is written out as numbers, so it cannot be as large as a weight.
constexpr int64_t kMaxAttributeSize = 1'000'000;

bool is_call_of(const Syntax& code, std::string_view function) {
  return code.is(Form::Call) && code.args.size() == 2 && code.args[0].is(Form::Name) &&
         code.args[0].text == function;
}

bool is_literal(const Syntax& code) {
  return code.is(Form::Number) || code.is(Form::String) ||
         (code.is(Form::List) && std::ranges::all_of(code.args, is_literal));
}

Syntax word_code(const std::string& text) { return {.form = Form::String, .text = text}; }

Syntax keyword_code(const std::string& name, Syntax value) {
  return {.form = Form::Keyword, .text = name, .args = {std::move(value)}};
}

/// Whether the call means the same without this argument, which must then fix no type and no dimension.
bool is_default(const Template& callee, const Declaration& declared, const Syntax& value,
                const std::map<std::string, Syntax>& earlier) {
  const auto binds = [&](const Syntax& size) {
    const auto has_it = [&](const Declaration& other) {
      return !other.has_default() && other.kind != Kind::Output &&
             std::ranges::count(other.shape, size.text, &Syntax::text) > 0;
    };
    return size.is(Form::Spread) || (size.is(Form::Name) && std::ranges::none_of(callee.args, has_it));
  };
  const bool binds_type =
      !declared.type_variable.empty() && declared.type_variable != callee.args[0].type_variable;
  if (!declared.has_default() || &declared == callee.args.data() || binds_type ||
      std::ranges::any_of(declared.shape, binds))
    return false;
  if (value.is(Form::List) && (declared.shape.empty() || value.args.empty())) return false;
  const auto other = declared.initial.is(Form::Name) ? earlier.find(declared.initial.text) : earlier.end();

  return are_all_equal(value, other != earlier.end() ? other->second : folded(declared.initial));
}

}  // namespace

Expansion::Expansion(const Operation& operation, const OperatorRule& rule, OperatorMap& map,
                     const Surroundings& around)
    : operation_(operation), rule_(rule), map_(map), around_(around), visible_lets_(rule.lets.size()) {
  survey(rule.when);
  for (const auto& [name, initial] : rule.attributes) survey(initial);
  for (const auto& [name, value] : rule.lets) survey(value);
  for (const Syntax& value : rule.values) survey(value);
}

void Expansion::survey(const Syntax& code) {
  if (is_call_of(code, "literal")) literals_.insert(code.args[1].text);
  for (const RangeSyntax& range : code.ranges) indices_.insert(range.index);
  for_each_part(code, [this](const Syntax& part) { survey(part); });
}

void Expansion::check_form() const {
  const std::vector<std::string>& inputs = operation_.inputs;
  for (size_t n = rule_.inputs.size(); n < inputs.size() && !rule_.is_variadic; ++n) {
    if (!inputs[n].empty()) throw Unsupported{fmt::format("more than {} inputs", rule_.inputs.size())};
  }
  for (size_t n = 0; n + (rule_.is_variadic ? 1 : 0) < rule_.inputs.size(); ++n) {
    if ((n >= inputs.size() || inputs[n].empty()) && !rule_.optional.contains(rule_.inputs[n]))
      throw Unsupported{fmt::format("it lacks its input '{}'", rule_.inputs[n])};
  }
  for (const auto& [name, unused] : operation_.attributes) {
    if (!rule_.attributes.contains(name) && !map_.ignores(name))
      throw Unsupported{fmt::format("the attribute '{}'", name)};
  }
  for (const auto& [name, initial] : rule_.attributes) {
    if (initial.is(Form::Omitted) && !rule_.optional.contains(name) && !operation_.attributes.contains(name))
      throw Unsupported{fmt::format("it lacks its attribute '{}'", name)};
  }
}

bool Expansion::applies() {
  if (rule_.refusal.empty()) check_form();
  if (rule_.when.is(Form::Omitted)) return true;
  const Syntax condition = fold_given(rule_.when);
  if (const std::optional<bool> holds = truth_of(condition)) return *holds;
  throw Error(rule_.when.at, "'when' must come out as true or false, but it is {}", to_text(condition));
}

std::vector<Result> Expansion::results() {
  std::vector<Result> results;
  const size_t count = operation_.outputs.size();
  for (size_t n = 0; n < count; ++n) {
    if (!is_used(n)) continue;
    if (rule_.has_value_per_output && n >= rule_.values.size())
      throw Unsupported{fmt::format("its output {}", n + 1)};
    output_index_ = n;
    Syntax value = fold_given(rule_.values[rule_.has_value_per_output ? n : 0]);
    if (!rule_.has_value_per_output && !has_read_output_index_)
      return {result_of(std::move(value), 0, count)};
    results.push_back(result_of(std::move(value), n, 1));
  }
  return results;
}

/// `count` outputs from `first` on are the leading results of `value`.
Result Expansion::result_of(Syntax value, size_t first, size_t count) {
  const Template* callee = value.is(Form::Call) ? map_.component(value.args[0]) : nullptr;
  std::vector<std::string> outputs(callee == nullptr ? 1
                                                     : static_cast<size_t>(std::ranges::count(
                                                           callee->args, Kind::Output, &Declaration::kind)));
  for (size_t n = 0; n < count; ++n) {
    if (!is_used(first + n)) continue;
    if (n >= outputs.size()) throw Unsupported{fmt::format("its output {}", first + n + 1)};
    outputs[n] = operation_.outputs[first + n];
  }
  return {std::move(outputs), std::move(value)};
}

bool Expansion::is_used(size_t output) const {
  return output < operation_.outputs.size() && around_.is_used(operation_.outputs[output]);
}

Syntax Expansion::fold_given(const Syntax& code) try {
  return Folder([this](const Syntax& part, const Folder& folder) { return meaning_of(part, folder); })
      .fold(code);
} catch (const NotGiven& absent) {
  throw Unsupported{fmt::format("it lacks '{}'", absent.name)};
}

std::optional<Syntax> Expansion::meaning_of(const Syntax& code, const Folder& folder) {
  if (code.is(Form::Name)) return name_meaning(code, folder);
  if (code.is(Form::Attribute)) return component_name(code);
  if (!code.is(Form::Call)) return std::nullopt;
  return code.args[0].is(Form::Attribute) ? component_call(code, folder) : function_meaning(code, folder);
}

size_t Expansion::position_of(const std::string& input) const {
  return static_cast<size_t>(std::ranges::find(rule_.inputs, input) - rule_.inputs.begin());
}

std::optional<Syntax> Expansion::name_meaning(const Syntax& name, const Folder& folder) {
  for (size_t n = visible_lets_; n-- > 0;) {
    if (rule_.lets[n].first != name.text) continue;
    // Folded at each use, so that it may rest on something that is not given.
    Expansion earlier = *this;
    earlier.visible_lets_ = n;
    Syntax value = Folder([&](const Syntax& part, const Folder& inner) {
                     return earlier.meaning_of(part, inner);
                   }).fold(rule_.lets[n].second);
    has_read_output_index_ = earlier.has_read_output_index_;
    return value;
  }
  if (const size_t position = position_of(name.text); position < rule_.inputs.size()) {
    if (!rule_.is_variadic || position + 1 < rule_.inputs.size()) return input_code(position, name.text);
    Syntax list = list_code({});
    for (size_t n = position; n < operation_.inputs.size(); ++n)
      list.args.push_back(input_code(n, name.text));
    return list;
  }
  if (rule_.attributes.contains(name.text)) return attribute_code(name.text, folder);
  if (name.text == "output_count") return number_code(integer_scalar(std::ssize(operation_.outputs)));
  if (name.text == "output_index" && output_index_) {
    has_read_output_index_ = true;
    return number_code(integer_scalar(*output_index_));
  }
  if (indices_.contains(name.text) || parse_type(name.text) || name.text == "pi" || name.text == "inf" ||
      name.text == "nan")
    return std::nullopt;
  std::vector<std::string> names = rule_.inputs;
  for (const auto& [attribute, unused] : rule_.attributes) names.push_back(attribute);
  throw Error(name.at, "'{}' is no input, attribute or 'let' of this rule{}", name.text,
              did_you_mean(name.text, names));
}

std::optional<Syntax> Expansion::function_meaning(const Syntax& call, const Folder& folder) {
  if (call.args.size() != 2) return std::nullopt;
  const Syntax& argument = call.args[1];
  if (is_call_of(call, "type")) return type_code(folder.fold(argument));
  if (is_call_of(call, "rank")) {
    const Tensor* constant = constant_input(position_of(argument.text));
    if (constant == nullptr) throw Error(argument.at, "'rank' takes an input for which 'constant' holds");
    return number_code(integer_scalar(std::ssize(constant->shape())));
  }
  if (const Tensor* constant =
          argument.is(Form::Name) ? constant_input(position_of(argument.text)) : nullptr) {
    if (is_call_of(call, "is_float")) return truth_code(is_float(constant->type()));
    if (is_call_of(call, "len") && !constant->shape().empty())
      return number_code(integer_scalar(constant->shape()[0]));
  }
  if (is_call_of(call, "constant")) return truth_code(constant_input(position_of(argument.text)) != nullptr);
  if (is_call_of(call, "used"))
    return truth_code(is_used(static_cast<size_t>(integer_of(folder.fold(argument)).value_or(-1))));
  if (is_call_of(call, "given") || is_call_of(call, "literal")) {
    try {
      const Syntax value = folder.fold(argument);
      return truth_code(is_call_of(call, "given") || is_literal(value));
    } catch (const NotGiven&) {
      return truth_code(false);
    }
  }
  if (!is_call_of(call, "sum")) return std::nullopt;
  const Syntax parts = folder.fold(argument);
  if (!parts.is(Form::List) || parts.args.empty() || !std::ranges::all_of(parts.args, is_tensor))
    return std::nullopt;
  Syntax total = parts.args[0];
  for (size_t n = 1; n < parts.args.size(); ++n)
    total = {.form = Form::Operator, .op = Op::Add, .args = {std::move(total), parts.args[n]}};
  return total;
}

/// A narrower integer constant that the callee takes as `i64` anyway needs no cast to keep its type.
Syntax Expansion::as_setting(const Syntax& value, const Declaration& declared) const {
  if (!is_tensor(value) || declared.kind != Kind::Param || !declared.type_variable.empty() ||
      declared.type != DType::I64)
    return value;
  const Tensor* constant = around_.constant_of(value.text);
  return constant != nullptr && constant->type() == DType::I32 && can_be_literal(*constant)
             ? literal_code(*constant)
             : value;
}

const Tensor* Expansion::constant_input(size_t position) const {
  const size_t singles = rule_.inputs.size() - (rule_.is_variadic ? 1 : 0);
  if (position >= std::min(singles, operation_.inputs.size())) return nullptr;
  return around_.constant_of(around_.source_of(operation_.inputs[position]));
}

Syntax Expansion::input_code(size_t position, const std::string& name) const {
  if (position >= operation_.inputs.size() || operation_.inputs[position].empty()) throw NotGiven{name};
  const std::string tensor = around_.source_of(operation_.inputs[position]);
  const Tensor* constant = literals_.contains(name) ? around_.constant_of(tensor) : nullptr;
  return constant != nullptr && can_be_literal(*constant) ? literal_code(*constant) : tensor_code(tensor);
}

Syntax Expansion::attribute_code(const std::string& name, const Folder& folder) const {
  const auto found = operation_.attributes.find(name);
  if (found == operation_.attributes.end()) {
    const Syntax& initial = rule_.attributes.at(name);
    if (initial.is(Form::Omitted)) throw NotGiven{name};
    if (free_names(initial).contains(name)) throw Error(initial.at, "the default of '{}' uses itself", name);
    return folder.fold(initial);
  }
  const Attribute& value = found->second;
  if (const auto* tensor = std::get_if<Tensor>(&value)) {
    if (tensor->size() > kMaxAttributeSize || is_complex(tensor->type()))
      throw Unsupported{fmt::format("the attribute '{}' as {}", name, describe(*tensor))};
    const Syntax numbers = literal_code(*tensor);
    return is_literal_type(tensor->type()) ? numbers
                                           : call_code(std::string(name_of(tensor->type())), numbers);
  }
  if (const auto* text = std::get_if<std::string>(&value)) return word_code(*text);
  if (const auto* type = std::get_if<DType>(&value)) return name_code(std::string(name_of(*type)));
  if (const auto* other = std::get_if<Unsupported>(&value)) throw Unsupported{other->what};
  const auto* words = std::get_if<std::vector<std::string>>(&value);
  if (words == nullptr) throw Unsupported{fmt::format("a graph as the attribute '{}'", name)};
  Syntax list = list_code({});
  for (const std::string& word : *words) list.args.push_back(word_code(word));
  return list;
}

Syntax Expansion::type_code(const Syntax& code) const {
  const std::optional<int64_t> number = integer_of(code);
  const std::string name = number ? map_.type_name(*number) : to_text(code);
  if (!parse_type(name)) throw Unsupported{"the element type " + name};
  return name_code(name);
}

/// Under the library's own name, which no other library of the design has.
Syntax Expansion::component_name(const Syntax& name) {
  const Module& library = map_.library(rule_, name.args[0]);
  if (!library.components.contains(name.text)) {
    std::vector<std::string> names;
    for (const auto& [other, unused] : library.components) names.push_back(other);
    throw Error(name.at, "'{}' has no component '{}'{}", name.args[0].text, name.text,
                did_you_mean(name.text, names));
  }
  return {.form = Form::Attribute, .text = name.text, .args = {name_code(library.library)}};
}

Syntax Expansion::component_call(const Syntax& call, const Folder& folder) {
  Syntax result{.form = Form::Call, .args = {component_name(call.args[0])}};
  const Template& callee = *map_.component(result.args[0]);
  std::vector<const Declaration*> positions;
  for (const Declaration& declared : callee.args) {
    if (declared.kind != Kind::Output) positions.push_back(&declared);
  }
  std::map<std::string, Syntax> earlier;
  size_t position = 0;
  bool has_gap = false;
  const auto add = [&](const Syntax& argument) {
    const bool is_keyword = argument.is(Form::Keyword);
    const Declaration* declared = nullptr;
    if (is_keyword) {
      const auto found = std::ranges::find(callee.args, argument.text, &Declaration::name);
      declared = found == callee.args.end() ? nullptr : &*found;
    } else if (position < positions.size() && !positions[position]->is_variadic) {
      declared = positions[position++];
    }
    if (declared == nullptr) return result.args.push_back(argument);
    const Syntax value = as_setting(is_keyword ? argument.args[0] : argument, *declared);
    const bool is_left_out = is_default(callee, *declared, value, earlier);
    earlier.emplace(declared->name, value);
    has_gap = has_gap || is_left_out;
    if (!is_left_out)
      result.args.push_back(has_gap || is_keyword ? keyword_code(declared->name, value) : value);
  };
  for (size_t n = 1; n < call.args.size(); ++n) {
    try {
      std::ranges::for_each(folder.fold_items({call.args[n]}), add);
    } catch (const NotGiven&) {
      const bool is_positional = !call.args[n].is(Form::Keyword) && position < positions.size();
      if (is_positional && !positions[position++]->has_default()) throw;
      has_gap = has_gap || is_positional;
    }
  }
  return result;
}

}  // namespace hdfg::importing
