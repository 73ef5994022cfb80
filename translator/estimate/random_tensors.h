// Made-up values for a program's inputs and params.
#pragma once

#include <map>
#include <string>

#include "hdfg/graph.h"

namespace hdfg {

/// A tensor depends only on the seed and on its own name, type and shape, on any machine.
/// Integers are small and never negative, and stay inside the axes that they subscript.
class RandomTensors {
 public:
  /// `program` has no symbols.
  RandomTensors(const Program& program, uint64_t seed);

  /// Floats are between 0 and 1 for a scalar, which is often a rate, and else between -1 and 1.
  [[nodiscard]] Tensor input(const std::string& name, DType type, const Sizes& shape) const;
  /// Matrices are scaled so that signals keep their size from layer to layer. The rest are between 0 and 1,
  /// as a variance must be.
  [[nodiscard]] Tensor param(const std::string& name, DType type, const Sizes& shape) const;

 private:
  [[nodiscard]] Tensor make(const std::string& name, Tensor tensor, double low, double high) const;

  uint64_t seed_;
  std::map<std::string, int64_t> limits_;  ///< What each port's integers must stay below.
};

}  // namespace hdfg
