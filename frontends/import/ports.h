// The inputs of an imported design: their declared sizes as dimensions, and those that become constants.
#pragma once

#include <string>
#include <vector>

#include "frontends/model/model.h"
#include "hdfg/bindings.h"

namespace hdfg::importing {

struct InputPort {
  std::string name;
  std::string form;  ///< `f32[batch, 3]`
};

struct Ports {
  std::vector<InputPort> inputs;
  std::vector<std::string> symbols;
};

/// `samples` give the shapes that the model leaves open altogether.
[[nodiscard]] Ports declare_inputs(const Model& model, const std::map<std::string, InputSample>& samples);

/// Overrides an input's declared shape by one as typed: `[1, 224, 224, 3]`, `batch,3`.
void set_shape(Model& model, const std::string& input, std::string_view shape);

/// Gives an input or a constant this value for good, in its own type and shape. Numbers that were typed, and
/// tables, state neither.
void make_constant(Model& model, const std::string& name, const Tensor& value);

}  // namespace hdfg::importing
