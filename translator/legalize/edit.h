// Replacing nodes of a function, and tidying what that leaves.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "translator/arrays/ir.h"

namespace hdfg::legalization {

/// Takes a node and those before it in its block. Gives the nodes that replace it, with a result for each of
/// its outputs, or nothing to keep it.
using Replacer =
    std::function<std::optional<arrays::Block>(const arrays::Node&, std::span<const arrays::Node>)>;

/// Visits the nodes in order, those of blocks too. A new result takes the name of the one that it replaces.
/// Returns whether anything was replaced.
bool replace_nodes(arrays::Function& function, const Replacer& replacer);

/// The nodes of `body`, for use in `function` in the place of `node`, whose inputs are `body`'s arguments.
[[nodiscard]] arrays::Block inlined(arrays::Function& function, const arrays::Node& node,
                                    const arrays::Function& body);

/// Calls `action` on each function that the top reaches, callees first. It may add functions to the module.
/// An Error gains a note for each call on one path from the top.
void for_each_function(arrays::Module& module,
                       const std::function<void(arrays::FunctionId, arrays::Function&)>& action);

/// Drops conversions that undo or repeat others, such as those between two operations that were widened.
void drop_round_trips(arrays::Function& function);

}  // namespace hdfg::legalization
