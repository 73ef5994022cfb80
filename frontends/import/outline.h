// A model as a graph of opaque operations, so that one which cannot be imported can still be drawn.
#pragma once

#include <string>
#include <vector>

#include "frontends/model/model.h"
#include "hdfg/graph.h"

namespace hdfg::importing {

/// Each recovered scope, and each graph that an operation holds, is a call. So is each operation, whose
/// callee is opaque, with its attributes as settings. The program cannot run, and the types and shapes of its
/// values mean nothing: `outline_label` says what the file knows of them.
[[nodiscard]] Program outline(const Model& model);

/// Whether flattening an outline must keep this callee.
[[nodiscard]] inline bool is_opaque(const Graph& callee) { return callee.nodes.empty(); }

/// For a value of the model's outline, flattened or not: its name in the file, then its type and shape as far
/// as the file gives them.
[[nodiscard]] std::vector<std::string> outline_label(const Model& model, const Value& value);

}  // namespace hdfg::importing
