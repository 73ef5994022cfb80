#include "hdfg/instantiate/given.h"

#include <algorithm>
#include <filesystem>

#include "hdfg/instantiate/bind.h"
#include "hdfg/instantiate/builder.h"
#include "hdfg/instantiate/typing.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/names.h"
#include "hdfg/syntax/tensor_text.h"

namespace hdfg::instantiation {
namespace {

Tensor as_tensor(const std::variant<Tensor, std::string>& value, const std::string& name) {
  if (const Tensor* tensor = std::get_if<Tensor>(&value)) return *tensor;
  try {
    return parse_tensor_text(std::get<std::string>(value));
  } catch (const Error& error) {
    throw Error({}, "the value given for '{}': {}", name, error.diagnostic().main.message);
  }
}

}  // namespace

GivenValues::GivenValues(const Bindings& bindings) : bindings_(bindings) {
  const auto add = [&](const auto& values) {
    for (const auto& [key, unused] : values) keys_.emplace(key, key);
    for (const auto& [key, unused] : values) keys_.emplace(slashed_name(key), key);
  };
  add(bindings.params);
  add(bindings.param_files);
}

bool GivenValues::has_any_under(const std::string& scope) const {
  const auto next = keys_.lower_bound(scope + '/');
  return next != keys_.end() && next->first.starts_with(scope + '/');
}

GivenValues::Value GivenValues::value(const std::string& name) const {
  const std::string& key = keys_.lower_bound(name)->second;
  const auto single = bindings_.params.find(key);
  return single != bindings_.params.end() ? single->second : bindings_.param_files.at(key);
}

bool GivenValues::is_text(const std::string& name) const {
  return std::holds_alternative<std::string>(value(name));
}

std::optional<Tensor> GivenValues::peek(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  Tensor tensor = as_tensor(value(name), name);
  if (is_text(name) && tensor.rank() == 0) return std::nullopt;
  return tensor;
}

InputSample GivenValues::sample(const std::string& name) const {
  const Tensor tensor = as_tensor(value(name), name);
  return {settled_type(
              {.expr = {}, .type = tensor.type(), .untyped = is_text(name) && tensor.type() != DType::Bool}),
          tensor.shape()};
}

Tensor GivenValues::take(const std::string& name, DType type, const Shape& shape) {
  const std::optional<Sizes> sizes = constant_sizes(shape);
  if (!sizes) {
    std::set<std::string> symbols;
    for (const Dim& size : shape) collect_names(size, Atom::Kind::Symbol, symbols);
    throw needs_symbols(symbols);
  }
  const Tensor given = convert_given(as_tensor(value(name), name), type, fmt::format("param '{}'", name));
  if (given.shape() != *sizes && peek(name)) {
    throw Error({}, "'{}' is {}, but the value given for it is {}", name, describe(type, shape),
                describe(given));
  }
  taken_.insert(name);
  return given.broadcast_to(*sizes);
}

std::string GivenValues::take_text(const std::string& name) {
  if (!is_text(name)) throw Error({}, "'{}' takes a word, but a tensor is given for it", name);
  taken_.insert(name);
  return std::get<std::string>(value(name));
}

Bindings GivenValues::remaining() const {
  Bindings rest{.params = bindings_.params, .param_files = bindings_.param_files};
  for (const auto& [name, key] : keys_) {
    if (!taken_.contains(name)) continue;
    rest.params.erase(key);
    rest.param_files.erase(key);
  }
  return rest;
}

bool DefaultFiles::is_file_call(const Syntax& syntax) {
  return syntax.is(Syntax::Form::Call) && dotted_name(syntax.args[0]) == "file";
}

Tensor DefaultFiles::read(const Declaration& declared, const Module& module) {
  const Syntax& call = declared.initial;
  const auto strings = std::ranges::count(call.args, Syntax::Form::String, &Syntax::form);
  if (strings != std::ssize(call.args) - 1 || strings < 1 || strings > 2) {
    throw Error(call.at, R"(write file("w.npy"), or file("w.safetensors", "key"))");
  }
  const std::string path = (std::filesystem::path(module.path).parent_path() / call.args[1].text).string();
  try {
    auto file = files_.find(path);
    if (strings == 1) return fit_rank(read_tensor(path), path, declared.shape.size());
    if (file == files_.end()) file = files_.emplace(path, read_tensors(path)).first;
    const auto tensor = file->second.find(call.args[2].text);
    return tensor != file->second.end() ? tensor->second : read_tensor(path, call.args[2].text);
  } catch (const Error& error) {
    throw Error(call.at, "cannot read {}: {}", path, error.diagnostic().main.message);
  }
}

}  // namespace hdfg::instantiation
