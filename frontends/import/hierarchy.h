// Recovers the tree of modules from the scopes of a model's operations.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "frontends/model/model.h"

namespace hdfg::importing {

/// One call of a module. A module whose work is interleaved with that of others becomes several.
struct Group {
  ScopePart scope;
  std::vector<std::variant<const Operation*, Group>> items;  ///< In an order in which they can run.
};

/// The result points into `body`. A scope that all operations share is left out, and an operation with none
/// goes where its neighbours are. One that an exporter kept in the first of several blocks, for all of them,
/// moves out of it.
[[nodiscard]] Group recover_hierarchy(const Model& model, const Body& body);

}  // namespace hdfg::importing
