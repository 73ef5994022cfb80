#include "cli/given_tensor.h"

#include <filesystem>

#include "hdfg/instantiate/bind.h"
#include "hdfg/io/files.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/io/utf8.h"
#include "hdfg/names.h"
#include "hdfg/syntax/tensor_text.h"

namespace hdfg {
namespace {

/// One row for each step looks like a vector where there is one step, or one number in each.
bool has_row_per_step(const Tensor& table, const Shape& declared, std::optional<int64_t> steps) {
  return table.rank() == 2 && steps == table.shape()[0] && declared == Shape{table.shape()[1]};
}

}  // namespace

bool GivenTensor::is_loose() const { return is_table_file(origin) || !is_tensor_file(origin); }

GivenTensor read_given(const std::string& name, const std::string& value) {
  if (extension_of(value) == ".npz" || extension_of(value) == ".safetensors") {
    const NamedTensors tensors = read_tensors(value);
    if (tensors.size() == 1) return {tensors.begin()->second, value};
    return {tensors.contains(name) ? tensors.at(name) : read_tensor(value, name), value};
  }
  std::error_code ignored;
  if (is_tensor_file(value) || !is_utf8(value) || std::filesystem::exists(value, ignored))
    return {read_tensor(value), value};
  try {
    return {parse_tensor_text(value), value};
  } catch (const Error&) {
    throw Error({}, "'{}' is given '{}', which is neither a tensor file nor numbers such as [1, 2]", name,
                value);
  }
}

void settle(GivenTensors& tensors, const Graph& top, std::optional<int64_t> steps) {
  settle(tensors, std::vector{&top}, steps);
}

void settle(GivenTensors& tensors, const std::vector<const Graph*>& tops, std::optional<int64_t> steps) {
  std::map<std::string, Variable> declared;
  for (const Graph* top : tops) {
    for (const Variable& variable : variables_of(*top)) declared.emplace(variable.name, variable);
  }
  for (const Graph* top : tops) {
    for (const Port& port : top->arguments) {
      const Value& value = top->value(port.value());
      declared.emplace(port.name, Variable{port.name, &port, value.type, value.shape});
    }
  }
  for (auto& [name, given] : tensors) {
    if (!given.is_loose()) continue;
    const auto found = declared.find(declared.contains(name) ? name : slashed_name(name));
    if (found == declared.end()) {
      given.tensor = fit_rank(given.tensor, given.origin, 0);
      continue;
    }
    const Variable& slot = found->second;
    if (!has_row_per_step(given.tensor, slot.shape, steps))
      given.tensor = fit_rank(given.tensor, given.origin, slot.shape.size());
    given.tensor =
        convert_given(given.tensor, slot.type, fmt::format("{} '{}'", name_of(slot.port->kind), name));
  }
}

}  // namespace hdfg
