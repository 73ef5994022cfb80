// The parts of a node's text that the listing, the design and single equations share.
#pragma once

#include <string>
#include <vector>

#include "hdfg/graph.h"
#include "hdfg/print/equation.h"
#include "hdfg/print/notation.h"

namespace hdfg::print {

/// As equation_text. A loop's index is not left bound.
[[nodiscard]] std::string node_text(const Graph& graph, const Node& node, const ValueNames& names,
                                    Notation& notation);

/// `1 <= t < T`, or `T > t >= 0` for a loop that goes down. Binds the index.
[[nodiscard]] std::string loop_range(const Graph& graph, const Node& node, const ValueNames& names,
                                     Notation& notation);

/// The condition of a `while`, where its test is no more than one expression.
[[nodiscard]] std::optional<std::string> while_condition(const Graph& graph, const Loop& loop,
                                                         const ValueNames& names, Notation& notation);

/// A call's pieces, each with the subscripts of one instance.
struct CallParts {
  std::vector<std::string> ranges;   ///< `c < C`
  std::vector<std::string> targets;  ///< The callee's outputs.
  std::vector<std::string>
      arguments;      ///< Its other arguments. State is named by what comes in, or else by what goes out.
  std::string guard;  ///< Empty if it has none.
};
[[nodiscard]] CallParts call_parts(const Node& node, const ValueNames& names, Notation& notation,
                                   bool names_state_by_result);
/// `u, v = split(x)`
[[nodiscard]] std::string call_text(const CallParts& parts, const std::string& component);
/// ` for i < N, j < M`, or nothing.
[[nodiscard]] std::string for_clause(const std::vector<std::string>& ranges);

/// The elements of a small tensor, and the first few of a large one.
[[nodiscard]] std::string tensor_summary(const Tensor& tensor);
/// `N = M, T = f32`: what instantiation fixed. The top's symbols stand for themselves, and are left out.
[[nodiscard]] std::vector<std::string> settings_text(const Signature& signature, bool is_top = false);
/// `c < C` for each axis.
[[nodiscard]] std::vector<std::string> axes_text(const std::vector<MapAxis>& axes);

}  // namespace hdfg::print
