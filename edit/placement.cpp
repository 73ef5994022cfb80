#include "edit/placement.h"

#include "edit/node_facts.h"
#include "translator/config/apply.h"

namespace hdfg::edit {

Verdict Judge::of(const Graph& graph, const Node& node) {
  using enum Verdict::Place;
  if (is_literal(node) || is_size_check(node)) return {Either};
  if (const Call* call = node.as<Call>()) return of_callee(*call->callee);
  if (node.as<Check>() != nullptr) return {Host, "a check of data"};
  if (node.as<Equation>() == nullptr) return {Host, "the host runs loops and branches"};
  if (uses_outer_index(node)) return {Host, "it uses the variable of a loop"};
  const std::optional<std::string> reason = device_.objection_to_equation(graph, node);
  return reason ? Verdict{Host, *reason} : Verdict{Device};
}

const Verdict& Judge::of_callee(const Graph& callee) {
  if (const auto found = callees_.find(&callee); found != callees_.end()) return found->second;
  if (!device_.has_rules_for(callee)) return callees_[&callee] = by_contents(callee);
  const std::optional<std::string> reason = device_.objection_to_call(callee);
  return callees_[&callee] =
             reason ? Verdict{Verdict::Place::Host, *reason} : Verdict{Verdict::Place::Device, {}, true};
}

Verdict Judge::by_contents(const Graph& callee) {
  using enum Verdict::Place;
  bool has_device = false;
  bool has_host = false;
  Verdict verdict{Either, "no rule for " + callee.signature().component};
  bool has_limit = false;
  for_each_node(callee.nodes, [&](const Node& node) {
    const Verdict inner = of(callee, node);
    has_device = has_device || inner.place == Device || inner.place == Mixed;
    has_host = has_host || inner.place == Host || inner.place == Mixed;
    verdict.has_component = verdict.has_component || inner.has_component;
    // A limit that was not met says more than a missing rule.
    if (inner.place == Host && !has_limit && inner.reason.starts_with("the rule")) {
      verdict.reason = inner.reason;
      has_limit = true;
    }
  });
  const bool opens = has_device && (verdict.has_component || !is_from_built_in_library(callee));
  verdict.place = !has_host ? (has_device ? Device : Either) : opens ? Mixed : Host;
  return verdict;
}

}  // namespace hdfg::edit
