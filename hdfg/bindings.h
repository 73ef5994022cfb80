// What the user fixes from outside a design: the options that every command takes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hdfg/dim.h"
#include "hdfg/tensor.h"

namespace hdfg {

/// The type and shape of a tensor that will be given for an input.
struct InputSample {
  DType type;
  Sizes shape;
  bool may_have_step_axis = false;  ///< One more leading axis than is declared counts steps.
};

struct Bindings {
  std::string top = {};                     ///< Empty: the design's own choice.
  SymbolValues dims = {};                   ///< An unknown name is an error.
  std::map<std::string, DType> types = {};  ///< Type variables of the top.
  /// By flat or dotted name: a tensor, or text as typed (`0.5`, `[1, 2]`, `same`). An unknown name is an
  /// error.
  std::map<std::string, std::variant<Tensor, std::string>> params = {};
  /// From a file of many. `params` wins, and an unknown name is a warning.
  NamedTensors param_files = {};
  /// They fix the dimensions and type variables that are still open.
  std::map<std::string, InputSample> inputs = {};
  /// The size of each dimension that nothing else fixes. If absent, those stay symbols.
  std::optional<int64_t> other_dims = {};
};

}  // namespace hdfg
