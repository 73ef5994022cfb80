// Exporters spell a shape as a chain of small operators. This writes it as one expression.
#pragma once

#include <vector>

#include "frontends/import/steps.h"

namespace hdfg::importing {

/// `Shape`, `Gather`, `Unsqueeze` and `Concat` become `[shape(x)[0], 12, 32]`, in the place where it is read.
/// Each step still gives its tensor, so `prune` comes next.
void join_size_formulas(std::vector<Step>& steps, const Model& model);

}  // namespace hdfg::importing
