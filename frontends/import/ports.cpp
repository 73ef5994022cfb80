#include "frontends/import/ports.h"

#include <algorithm>
#include <charconv>

#include "frontends/import/code.h"
#include "frontends/import/naming.h"
#include "hdfg/instantiate/bind.h"
#include "hdfg/names.h"
#include "hdfg/print/notation.h"
#include "hdfg/syntax/parser.h"

namespace hdfg::importing {
namespace {

/// Exporters write these for a size that they do not know, and mean no two of them to be equal.
bool is_unnamed(const std::string& size) {
  return size.empty() || size == "?" || size == "*" || size == "-1" || lower_case(size) == "none" ||
         lower_case(size) == "unknown";
}

bool is_linear(const Syntax& size) {
  if (size.is(Syntax::Form::Number)) return size.number.type == DType::I64;
  if (size.is(Syntax::Form::Name)) return true;
  if (!size.is(Syntax::Form::Operator) || !std::ranges::all_of(size.args, is_linear)) return false;
  const auto is_number = [](const Syntax& part) { return part.is(Syntax::Form::Number); };
  return size.op == Op::Add || size.op == Op::Sub ||
         (size.op == Op::Mul && std::ranges::any_of(size.args, is_number));
}

/// A size as a sum such as `2*N + 1`, or as one name where it is anything else.
Syntax size_code(const std::string& size) {
  try {
    Syntax code = parse_expression({size}).syntax;
    if (is_linear(code)) return code;
  } catch (const Error&) {
    // Any text can name a size.
  }
  return name_code(print::one_line(size));
}

std::vector<DeclaredSize> sizes_of(const Model& model, const std::string& input,
                                   const std::map<std::string, InputSample>& samples) {
  if (const auto& declared = model.declared.at(input).shape) return *declared;
  if (const auto sample = samples.find(input); sample != samples.end())
    return {sample->second.shape.begin(), sample->second.shape.end()};
  throw Error({},
              "the model does not say how many axes its input '{0}' has; give its shape, as in --shape "
              "'{0}=[batch,3]'",
              input);
}

/// Sizes that stand alone come first. A sum then holds where it has at most one other name, which it fixes.
class SymbolNamer {
 public:
  explicit SymbolNamer(const Model& model) {
    for (const auto* ports : {&model.body.inputs, &model.body.outputs}) {
      for (const std::string& port : *ports) taken_.reserve(port);
    }
  }

  void note(const DeclaredSize& size) {
    const auto* text = std::get_if<std::string>(&size);
    if (text == nullptr || is_unnamed(*text)) return;
    if (const Syntax code = size_code(*text); code.is(Syntax::Form::Name)) symbol(code.text);
  }

  std::string text(const DeclaredSize& size, const std::string& input, size_t axis) {
    if (const auto* fixed = std::get_if<int64_t>(&size)) return std::to_string(*fixed);
    const auto& written = std::get<std::string>(size);
    if (is_unnamed(written)) {
      const std::string stem = identifier_from(input);
      return quote_name(
          symbols.emplace_back(taken_.unique(fmt::format("{}{}dim{}", stem, stem.empty() ? "" : "_", axis))));
    }
    const Syntax code = size_code(written);
    const auto is_new = [&](const std::string& name) { return !named_.contains(name); };
    if (std::ranges::count_if(free_names(code), is_new) > 1)
      return quote_name(symbol(print::one_line(written)));
    return to_text(code, [&](const Syntax& name) { return quote_name(symbol(name.text)); });
  }

  std::vector<std::string> symbols;

 private:
  const std::string& symbol(const std::string& name) {
    const auto [entry, is_new] = named_.try_emplace(name);
    if (is_new)
      entry->second = symbols.emplace_back(taken_.unique(taken_.contains(name) ? name + "_size" : name));
    return entry->second;
  }

  NameSet taken_;
  std::map<std::string, std::string> named_;
};

Tensor fitted(const Tensor& value, DType type, const std::vector<DeclaredSize>& declared,
              const std::string& name) {
  const Tensor converted = convert_given(value, type, fmt::format("'{}'", name));
  Sizes shape = converted.shape();
  if (shape.size() != declared.size()) {
    std::erase(shape, 1);
    if (shape.size() < declared.size()) shape.insert(shape.begin(), declared.size() - shape.size(), 1);
  }
  const auto fits = [](int64_t size, const DeclaredSize& wanted) {
    return !std::holds_alternative<int64_t>(wanted) || std::get<int64_t>(wanted) == size;
  };
  if (std::ranges::equal(shape, declared, fits)) return converted.reshaped(shape);
  std::vector<std::string> sizes;
  for (const DeclaredSize& size : declared)
    sizes.push_back(std::holds_alternative<int64_t>(size) ? std::to_string(std::get<int64_t>(size)) : "?");
  throw Error({}, "'{}' is {}[{}], but the value given for it is {}", name, name_of(type),
              print::comma_list(sizes), describe(value));
}

}  // namespace

Ports declare_inputs(const Model& model, const std::map<std::string, InputSample>& samples) {
  SymbolNamer namer(model);
  for (const std::string& input : model.body.inputs) {
    for (const DeclaredSize& size : sizes_of(model, input, samples)) namer.note(size);
  }
  Ports ports;
  for (const std::string& input : model.body.inputs) {
    std::vector<std::string> sizes;
    for (const DeclaredSize& size : sizes_of(model, input, samples))
      sizes.push_back(namer.text(size, input, sizes.size()));
    const std::string type(name_of(std::get<DType>(model.declared.at(input).type)));
    ports.inputs.push_back(
        {input, sizes.empty() ? type : fmt::format("{}[{}]", type, print::comma_list(sizes))});
  }
  ports.symbols = std::move(namer.symbols);
  return ports;
}

void set_shape(Model& model, const std::string& input, std::string_view shape) {
  if (std::ranges::count(model.body.inputs, input) == 0)
    throw Error({}, "--shape: the model has no input '{}'{}", input, did_you_mean(input, model.body.inputs));
  std::string text(shape);
  std::erase_if(text, [](char c) { return c == ' ' || c == '[' || c == ']' || c == '(' || c == ')'; });
  std::vector<DeclaredSize> sizes;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    int64_t size = -1;
    const bool is_number = std::from_chars(&text[start], &text[end], size).ptr == &text[end] && size >= 0;
    const std::string item = text.substr(start, end - start);
    if (!is_number && !is_unnamed(item) &&
        (item[0] == '-' || (size >= 0 && size_code(item).is(Syntax::Form::Name))))
      throw Error({}, "--shape {}: '{}' is no size; write a shape as [batch,3,224,224]", input, item);
    sizes.push_back(is_number ? DeclaredSize(size) : item);
  }
  model.declared.at(input).shape = std::move(sizes);
}

void make_constant(Model& model, const std::string& name, const Tensor& value) {
  Declared declared;
  if (std::erase(model.body.inputs, name) > 0) {
    declared = model.declared.at(name);
  } else if (const auto* old = std::get_if<Tensor>(&model.constants.at(name))) {
    declared = {old->type(), std::vector<DeclaredSize>(old->shape().begin(), old->shape().end())};
  } else {
    return;
  }
  if (const auto* unsupported = std::get_if<Unsupported>(&declared.type)) {
    model.constants[name] = *unsupported;
    return;
  }
  model.constants[name] = fitted(value, std::get<DType>(declared.type),
                                 declared.shape.value_or(std::vector<DeclaredSize>(value.rank(), "")), name);
}

}  // namespace hdfg::importing
