// One running instance of a graph: its values, its loops, and the calls that it makes.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "hdfg/graph.h"
#include "hdfg/interpret/equation_runner.h"
#include "hdfg/lifetimes.h"

namespace hdfg::interpret {

/// What is worked out once for each node, and serves every pass, instance and run.
struct Plans {
  /// A check's condition, or a loop's begin and end.
  struct Scalars {
    Formula formula;
    std::vector<TermId> terms;
  };
  std::unordered_set<const Graph*> analysed;
  Lifetimes lifetimes;
  std::unordered_map<const Node*, EquationRunner> equations;
  std::unordered_map<const Node*, Scalars> scalars;
};

/// What all the frames of one run share.
struct Environment {
  const SymbolValues& symbols;
  Plans& plans;
  NamedTensors& state;
  std::function<Tensor(const std::string& flat_name, const Port& port, const Value& value)> param;
};

class Frame {
 public:
  using Observer = std::function<void(ValueId, const Tensor&)>;

  Frame(const Environment& environment, const Graph& graph, const Observer* observer = nullptr)
      : environment_(environment), graph_(graph), observer_(observer) {}

  /// Takes the arguments that have an incoming value, and gives those that have an outgoing one.
  std::vector<Tensor> run(std::vector<Tensor> arguments);
  /// The outputs of one node, which uses only `values` from outside.
  std::vector<Tensor> run_alone(const Node& node, const std::map<ValueId, Tensor>& values);

 private:
  /// Where a callee's frame stands.
  struct Origin {
    const Frame* caller = nullptr;
    const Node* call = nullptr;
    int64_t position =
        0;  ///< Among the instances that all the enclosing mapped calls make, in row-major order.
    int64_t count = 1;
    bool is_mapped = false;
  };

  void define(ValueId id, Tensor tensor);
  [[nodiscard]] std::vector<Tensor> fetch(const std::vector<ValueId>& ids) const;
  void release(const std::vector<ValueId>& ids);
  [[nodiscard]] std::string path() const;
  void load_variables();
  void store_variables();

  void run_node(const Node& node);
  std::vector<Tensor> run_block(const Block& block);
  std::vector<Tensor> run_op(const Node& node, std::vector<Tensor> inputs);
  Tensor run_equation(const Node& node, std::vector<Tensor> inputs);
  std::vector<Scalar> run_scalars(const Node& node, std::initializer_list<const Expr*> exprs,
                                  const std::vector<Tensor>& inputs);
  std::vector<Tensor> run_loop(const Node& node, std::vector<Tensor> inputs);
  std::vector<Tensor> run_call(const Node& node, std::vector<Tensor> inputs);
  std::vector<Tensor> run_instance(const Node& node, std::vector<Tensor> inputs, const Sizes& point,
                                   Origin origin);
  void explain(Error& error, const Node& node) const;

  const Environment& environment_;
  const Graph& graph_;
  const Observer* observer_;
  Origin origin_;
  std::unordered_map<ValueId, Tensor> values_;
  LoopValues loops_;
  const Node* running_ = nullptr;  ///< After a failure, the innermost node that was running.
};

}  // namespace hdfg::interpret
