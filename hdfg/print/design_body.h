// The nodes of a graph as the statements of a component.
#pragma once

#include <functional>

#include "hdfg/print/design_tensors.h"
#include "hdfg/print/notation.h"
#include "hdfg/print/yaml_text.h"

namespace hdfg::print {

/// How a kept call reaches the component that was written for it.
struct Callee {
  std::string name;
  std::vector<std::pair<std::string, std::string>> sizes;  ///< Each keyword, with the symbol that it takes.
};
using CalleeWriter = std::function<Callee(const Node& call)>;

/// Whether a value is short enough to stand in the text.
[[nodiscard]] bool is_written_inline(const Tensor& tensor);

/// Adds the locals that it needs to `tensors`.
void write_body(const Graph& graph, DesignTensors& tensors, Notation& notation,
                const CalleeWriter& callee_writer, YamlList& body);

}  // namespace hdfg::print
