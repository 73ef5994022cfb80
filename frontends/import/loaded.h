// What loading a design gives.
#pragma once

#include <string>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg {

struct Loaded {
  Program program;  ///< Hierarchical, unless it was stored flat.
  std::vector<Diagnostic> warnings;
  std::vector<std::string> constant_inputs = {};  ///< Those of a run that have become constants of a model.
};

}  // namespace hdfg
