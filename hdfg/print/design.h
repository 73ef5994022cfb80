// A program as a YAML design again.
#pragma once

#include <string>

#include "hdfg/graph.h"

namespace hdfg {

struct WrittenDesign {
  std::string yaml;
  /// What belongs in the safetensors file beside the design. If it is empty, the design names no file.
  NamedTensors tensors;
};

/// A design that reads back with the same results, ports, symbols, and flat names of state and params.
/// `tensor_file` is how it names the file of its large values, relative to itself: `lenet.safetensors`.
[[nodiscard]] WrittenDesign write_design(const Program& program, const std::string& tensor_file);

}  // namespace hdfg
