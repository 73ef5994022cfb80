// Tensors that are named on the command line.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "hdfg/graph.h"

namespace hdfg {

struct GivenTensor {
  Tensor tensor;
  std::string origin;  ///< The file, or the text as typed.

  /// Typed numbers state no type, and a table states no rank either. The design settles both.
  [[nodiscard]] bool is_loose() const;
};

using GivenTensors = std::map<std::string, GivenTensor>;

/// `value` is a tensor file, or numbers: `0.5`, `[1, 2]`. A file of many gives the tensor called `name`.
[[nodiscard]] GivenTensor read_given(const std::string& name, const std::string& value);

/// Gives each loose tensor the type and rank that `top` declares for it. One that `top` lacks gets its least
/// rank.
void settle(GivenTensors& tensors, const Graph& top, std::optional<int64_t> steps);
/// The same for several tops, by the first that declares each.
void settle(GivenTensors& tensors, const std::vector<const Graph*>& tops, std::optional<int64_t> steps);

}  // namespace hdfg
