// The reference interpreter: the oracle for every pass and target, and what folds constants.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "hdfg/graph.h"

namespace hdfg {

namespace interpret {
struct Plans;
}

/// Runs a program, flat or not, and keeps its state from one run to the next.
/// A bad subscript, a failed check or a missing value is an Error at the node, with its chain of instances.
class Interpreter {
 public:
  /// Sees each value of the top graph as it is defined, those in blocks too.
  using Observer = std::function<void(ValueId, const Tensor&)>;

  /// `symbols` gives a size for each of the program's symbols.
  Interpreter(Program program, SymbolValues symbols);

  /// Takes every input, of its exact type and shape, and gives every output. A failed run resets the state.
  NamedTensors run(const NamedTensors& inputs, const Observer& observer = {});
  /// Every state, by flat name.
  [[nodiscard]] const NamedTensors& state() const { return state_; }

 private:
  void reset();
  std::vector<Tensor> take_arguments(const NamedTensors& inputs);

  Program program_;
  SymbolValues symbols_;
  NamedTensors params_;
  NamedTensors state_;
  std::shared_ptr<interpret::Plans> plans_;
};

/// Gives the value of a private param by its flat name within a graph, or null.
using ParamLookup = std::function<const Tensor*(const std::string&)>;

/// The outputs of one node of `graph` that has no symbols and no state in it. `values` holds each value that
/// the node uses and does not define. A private param in a callee comes from `params`, else from its default.
[[nodiscard]] std::vector<Tensor> evaluate_node(const Graph& graph, const Node& node,
                                                const std::map<ValueId, Tensor>& values,
                                                const ParamLookup& params = {});

/// The port's default at full shape; zeros for a state that has none; nothing for a param that has none.
[[nodiscard]] std::optional<Tensor> default_value(const Port& port, DType type, const Sizes& shape,
                                                  const SymbolValues& symbols = {});

}  // namespace hdfg
