// Runs one equation.
#pragma once

#include <vector>

#include "hdfg/graph.h"
#include "hdfg/interpret/evaluator.h"

namespace hdfg::interpret {

class EquationRunner {
 public:
  EquationRunner(const Equation& equation, const Value& output, const SymbolValues& symbols);

  /// Updates the base in place if `inputs` holds its last copy. Throws OutOfBounds.
  [[nodiscard]] Tensor run(std::vector<Tensor> inputs, const LoopValues& loops) const;

 private:
  struct Write {
    Column offsets;
    Column values;
    Mask lanes;
  };
  void apply(std::vector<Write>& writes, Tensor& output) const;

  const Equation& equation_;
  DType type_;
  Sizes shape_;
  Formula formula_;
  std::vector<TermRange> ranges_;
  std::vector<TermId> target_;
  TermId value_;
};

}  // namespace hdfg::interpret
