// Random designs, for comparing a target with the interpreter.
#pragma once

#include <string>

#include "hdfg/bindings.h"
#include "hdfg/graph.h"

namespace hdfg {

struct RandomDesign {
  std::string yaml;
  Bindings bindings;     ///< The fixed dimensions, and the params.
  SymbolValues symbols;  ///< Sizes for the others.
};

/// On inputs that are small whole numbers, only the outputs whose names start with `rough` involve rounding.
[[nodiscard]] RandomDesign random_design(uint64_t seed);

/// `check` says whether the design ran. HDFG_SEEDS="FIRST COUNT" tries other seeds.
void check_random_designs(
    uint64_t count, const std::function<bool(const Program&, const SymbolValues&, uint64_t seed)>& check);

}  // namespace hdfg
