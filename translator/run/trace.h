// Makes inner tensors into outputs, which is how any target can show them.
#pragma once

#include <string>
#include <vector>

#include "hdfg/graph.h"
#include "translator/translate.h"

namespace hdfg {

struct Exposed {
  Program program;
  std::vector<std::string> ports;  ///< The new output for each value.
};

enum class KeptCalls : uint8_t { AllMapped, MappedByUser };

/// Flattens all but the calls that the target's config has rules for, which opening them would skip.
[[nodiscard]] Program flatten_for(const TranslateOptions& target, const Program& program, KeptCalls kept);

/// Adds an output for each of `values`, which the top graph defines outside its blocks.
[[nodiscard]] Exposed expose(const Program& program, const std::vector<ValueId>& values);

/// The last version of the tensor that has this flat or dotted name in a flat graph. `scope/argument` names
/// what that argument of the instance became. Throws Error if there is none, or if it lives only inside a
/// block.
[[nodiscard]] ValueId find_traced(const Graph& flat, const std::string& name);

}  // namespace hdfg
