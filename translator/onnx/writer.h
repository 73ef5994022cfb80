// From an array program that the config spells to a model. Calls are inlined, since state that is private to
// an instance has to pass through the top graph's ports.
#pragma once

#include <map>
#include <set>
#include <string>

#include "translator/arrays/ir.h"
#include "translator/arrays/spelling.h"
#include "translator/onnx/rule_writer.h"
#include "translator/onnx/scan_rows.h"
#include "translator/onnx/scans.h"

namespace hdfg::onnx {

/// writer.cpp has the ports, operations and calls; control_flow.cpp branches and checks; loops.cpp loops.
class Writer {
 public:
  /// `name` is the graph's.
  Writer(const arrays::Module& module, const TargetConfig& config, const Settings& settings,
         std::string name);

  [[nodiscard]] Model write() &&;

 private:
  /// One call of a function.
  struct Frame {
    const arrays::Function& function;
    std::string scope;
    arrays::Speller speller;
    Edges edges;  ///< By value.

    [[nodiscard]] EdgeId& edge(ValueId id) { return edges[static_cast<size_t>(id)]; }
    [[nodiscard]] Edges edges_of(const std::vector<ValueId>& values);
  };
  /// What a block does beside giving its results. Loop and If carry it as more values.
  struct Effects {
    std::set<std::string> state;  ///< Flat names.
    bool checks = false;
  };

  [[nodiscard]] Frame open(const arrays::Function& function, std::string scope) const;
  void write_inputs(Frame& top);
  void measure_inputs(Frame& top);
  void write_outputs(Frame& top);
  void make_port(EdgeId id, const std::string& name);
  /// What the config's `variables` make of an input or a weight.
  EdgeId declared(const Frame& frame, const arrays::Port& port, EdgeId id);

  /// Runs a function whose arguments are bound.
  void write_body(Frame& frame);
  void write_nodes(Frame& frame, const std::vector<arrays::Node>& nodes);
  [[nodiscard]] static std::string scope_of(const std::string& scope, const arrays::Node& node);
  Edges write_node(Frame& frame, const arrays::Node& node);
  Edges write_operation(Frame& frame, const arrays::Node& node);
  Edges write_external(Frame& frame, const arrays::Node& node);
  Edges write_call(Frame& frame, const arrays::Node& node);
  Edges write_rule(const AppliedRule& rule, const arrays::Node& node, const Edges& inputs,
                   const std::vector<DType>& results);
  void describe(EdgeId id, const arrays::Value& value);
  /// Binds a value, and tells the edge its type, shape and name.
  void define(Frame& frame, ValueId value, EdgeId id);

  void add_effects(const std::vector<arrays::Node>& nodes, const std::string& scope, Effects& effects) const;
  [[nodiscard]] Effects effects_of(const Frame& frame, const arrays::Node& node) const;
  /// `values`, then the current edges of the effects. `restore_effects` takes those back, and gives the rest.
  [[nodiscard]] Edges with_effects(Edges values, const Effects& effects) const;
  Edges restore_effects(Edges values, const Effects& effects);

  Edges write_block(Frame& frame, const arrays::Block& block);
  Edges write_branch(Frame& frame, const arrays::Node& node);
  Edges write_if(EdgeId condition, const Effects& effects, const std::function<Edges()>& then,
                 const std::function<Edges()>& otherwise);
  /// The operator's outputs, which are like `like`.
  Edges append_control(Operator op, const Edges& like);

  struct LoopPlan;
  Edges write_loop(Frame& frame, const arrays::Node& node);
  [[nodiscard]] LoopPlan plan_loop(Frame& frame, const arrays::Node& node);
  ScanRows rows_of(const LoopPlan& plan, size_t position);
  Edges first_carried(const LoopPlan& plan);
  void write_pass(Frame& frame, const LoopPlan& plan, const Edges& first);
  void bind_carried(Frame& frame, const LoopPlan& plan, const Edges& carried);
  void give_carried(Frame& frame, const LoopPlan& plan, const Edges& carried, const Edges& results);
  EdgeId write_test(Frame& frame, const LoopPlan& plan, const Edges& carried);

  void write_check(EdgeId holds, const std::string& message);
  /// The same tensor, which cannot be computed until the checks so far have passed.
  EdgeId after_checks(EdgeId id);

  const arrays::Module& module_;
  const TargetConfig& config_;
  std::string name_;
  ModelBuilder builder_;
  SizeWriter sizes_;
  LoopIndices indices_;
  RuleWriter rules_;
  std::set<std::string> port_names_;
  std::map<std::string, std::string> docs_;  ///< By scope.
  std::map<std::string, EdgeId> variables_;  ///< By flat name; for state, the current value.
  /// The nodes that scans replace, and the value that each then stands for.
  std::map<const arrays::Node*, ValueId> replaced_;
  /// An `i64` 0 that the latest check gives. ONNX orders work only by what it reads, so each subscript and
  /// each loop that follows a check adds it, and no optimiser can drop a check or run them before it.
  EdgeId passed_;
};

}  // namespace hdfg::onnx
