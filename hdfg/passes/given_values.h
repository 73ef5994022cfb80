// The values that translated code starts with, and the errors for those that are not there.
#pragma once

#include <span>

#include "hdfg/graph.h"

namespace hdfg {

/// The symbols of the variable's shape, else those of its default.
[[nodiscard]] std::set<std::string> symbols_of(const Variable& variable);

/// The given value, else the default, else zeros. Throws Error where that depends on a symbol.
[[nodiscard]] Tensor initial_state(const Program& program, const Variable& state);

/// Throws one Error that lists these params, which are used and have no value, if there are any.
void require_none_missing(std::span<const Variable> missing);

}  // namespace hdfg
