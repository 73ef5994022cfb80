// Turns a model's operations into steps, through the operator map.
//
// Its parts: planner.cpp (rules and scopes), control_flow.cpp and einsum.cpp.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontends/import/expansion.h"
#include "frontends/import/hierarchy.h"
#include "frontends/import/steps.h"

namespace hdfg::importing {

struct Plan {
  std::vector<Step> steps;
  std::vector<std::string> results;  ///< The tensor that holds each of the model's outputs.
};

/// Leaves out the operations that the model's outputs do not need.
void drop_unused(Body& body);

class Planner {
 public:
  /// With `decides_control_flow`, branches are chosen and loops unrolled at translation, so shapes may vary.
  Planner(const Model& model, OperatorMap& map, bool decides_control_flow);

  /// The plan points into the model. Throws one Error, with no place, that lists all that is not supported.
  Plan run();

 private:
  /// A tensor that a loop hands from pass to pass.
  struct Carried {
    std::string variable;
    Syntax initial;
    std::string next;
  };

  struct Refusal {
    int64_t count = 0;
    std::string example;
  };

  // planner.cpp
  std::vector<Step> plan(const Body& body);
  std::vector<Step> plan(const Group& group);
  void plan(const Operation& operation, std::vector<Step>& steps);
  void apply(const Operation& operation, const OperatorRule& rule, Expansion& expansion,
             std::vector<Step>& steps);
  void refuse(const Operation& operation, const std::string& reason);
  void refuse_unsupported_tensors();
  [[nodiscard]] Error refusal() const;
  [[nodiscard]] std::string source_of(const std::string& tensor) const;

  [[nodiscard]] Syntax code_of(const std::string& tensor) const;
  /// A name that no tensor of the model has.
  std::string new_tensor(const std::string& stem);

  // control_flow.cpp
  void plan_if(const Operation& operation, std::vector<Step>& steps);
  void plan_loop(const Operation& operation, std::vector<Step>& steps);
  void plan_scan(const Operation& operation, std::vector<Step>& steps);
  void plan_batched_scan(const Operation& operation, std::vector<Step>& steps);
  std::vector<Step> scan(const Operation& operation, const std::vector<Syntax>& inputs,
                         const std::vector<std::string>& outputs);
  std::vector<Step> repeat_while(const Operation& operation, const Syntax& limit,
                                 std::vector<Carried> carried, std::vector<Step> pass);
  std::string count_passes(const Operation& operation, std::vector<Step> loop, const std::string& counter,
                           std::vector<Step>& steps);
  void hand_on(const Operation& operation, const std::vector<Carried>& carried, std::vector<Step>& before,
               std::vector<Step>& pass);
  [[nodiscard]] bool must_unroll(const std::vector<Step>& pass, const Body& body) const;
  [[nodiscard]] bool is_always_true(const std::string& condition) const;

  const Model& model_;
  OperatorMap& map_;
  bool decides_control_flow_;
  std::unordered_set<std::string> used_;
  std::unordered_map<std::string, std::string> copies_;
  std::map<std::pair<std::string, std::string>, Refusal> refusals_;  ///< By what is refused, and why.
  int new_tensors_ = 0;
};

/// The equation that an Einsum stands for. Throws Unsupported for a malformed one.
[[nodiscard]] Step einsum_step(const Operation& operation, const std::vector<Syntax>& operands);

}  // namespace hdfg::importing
