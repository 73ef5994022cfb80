// Makes the kernels of equations, once their buffers are chosen.
#pragma once

#include <map>
#include <span>

#include "translator/loops/device.h"
#include "translator/loops/groups.h"
#include "translator/loops/nest.h"
#include "translator/loops/placement.h"

namespace hdfg::loops {

/// Where a node stands: inside which rolled loops, and after which checks.
struct Site {
  Facts graph_facts = {};                   ///< In the graph's names for indices.
  Facts facts = {};                         ///< In the module's.
  std::map<std::string, Dim> indices = {};  ///< From the one to the other.
};

class KernelMaker {
 public:
  KernelMaker(const Graph& graph, Module& module, const Machine& machine, Placement& placement)
      : graph_(graph), module_(module), machine_(machine), placement_(placement) {}

  /// Writes the equation into `output`, which holds its base already. With `staging`, a buffer of the same
  /// shape, all that it writes goes there first.
  [[nodiscard]] Body equation(const Node& node, const Site& site, BufferId output, BufferId staging = kNone);

  /// Chooses the buffers of its results too. Those that are `dying` are not used after it.
  [[nodiscard]] Body group(std::span<const Node* const> nodes, const Group& group,
                           const std::vector<ValueId>& dying, const Site& site);

  /// An expression that the node holds, such as a loop's bound, as `builder` takes it.
  [[nodiscard]] Expr prepared(const Node& node, const Expr& expr, const Site& site);

  /// The node's place and chain of instances.
  [[nodiscard]] Diagnostic diagnostic(const Node& node, std::string message) const;
  /// `block1/dense0 (nn.dense), nn.yaml:12`. The folder is left out, so that it does not matter where a
  /// design lies.
  [[nodiscard]] std::string origin_of(const Node& node) const;

 private:
  /// The node as the design would write it, under flat names.
  [[nodiscard]] std::string text_of(const Node& node) const;
  [[nodiscard]] Expr on_buffers(const Node& node, const Expr& expr,
                                const std::map<std::string, Dim>& indices);
  [[nodiscard]] Nest nest_of(const Node& node, const Site& site, BufferId output);
  [[nodiscard]] FailureFor failures_of(const Node& node);
  [[nodiscard]] KernelSite site_for(std::span<const Node* const> nodes, const Site& site);
  Invoke add(std::span<const Node* const> nodes, Builder& builder);

  const Graph& graph_;
  Module& module_;
  const Machine& machine_;
  Placement& placement_;
};

}  // namespace hdfg::loops
