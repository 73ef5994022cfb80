// What the user says about a model that its file does not.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "hdfg/tensor.h"

namespace hdfg {

struct ImportOptions {
  std::vector<std::string> operator_maps = {};     ///< Files, whose rules come before the built-in ones.
  std::vector<std::string> outputs = {};           ///< Tensors to compute instead of the model's own outputs.
  std::map<std::string, std::string> shapes = {};  ///< Of inputs, as typed: `[batch, 3]`.
  /// The inputs of one run. Those that decide a shape become constants.
  NamedTensors run_inputs = {};
  /// So do those whose data decide a size, which leaves a target nothing to compute.
  bool sizes_may_follow_data = false;
};

}  // namespace hdfg
