// Gives sizes to a program's symbols, and finds those sizes from the shapes of tensors.
#pragma once

#include <string>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg {

/// A tensor that the user gave, against what the design declares for it.
struct GivenShape {
  std::string what;  ///< "input 'x'"
  Shape declared;
  Sizes actual;
  Location at = {};  ///< Of the declaration.
};

/// `known`, and each symbol that the shapes fix: first those that stand alone, then sizes that are linear in
/// one unknown. Throws Error for a shape that does not fit, and names the tensors that disagree.
[[nodiscard]] SymbolValues solve_symbols(const std::vector<GivenShape>& shapes, SymbolValues known);

/// The program with those symbols replaced at every depth. Checks that then hold are dropped.
/// Throws Error for a size that turns negative, and for a check that would fail every run.
[[nodiscard]] Program fix_symbols(const Program& program, const SymbolValues& sizes);

}  // namespace hdfg
