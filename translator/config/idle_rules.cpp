#include "translator/config/idle_rules.h"

#include <algorithm>
#include <set>

#include "translator/config/primitive.h"
#include "translator/config/rule.h"

namespace hdfg {
namespace {

struct ComponentSurvey {
  std::set<const Graph*> seen;
  std::set<std::string> called;
  std::set<std::string> opened;  ///< In a graph that was stored flat.
  std::set<std::string> tops;

  explicit ComponentSurvey(std::span<const Program> programs) {
    for (const Program& program : programs) {
      tops.insert(program.top->signature().component);
      add(*program.top);
    }
  }

  void add(const Graph& graph) {
    if (!seen.insert(&graph).second) return;

    for (const Instance& instance : std::span(graph.instances).subspan(1))
      opened.insert(instance.signature->component);
    for_each_node(graph.nodes, [&](const Node& node) {
      const Call* call = node.as<Call>();
      if (call == nullptr) return;
      called.insert(call->callee->signature().component);
      add(*call->callee);
    });
  }
};

/// Those written as `component.NAME` are meant as they are.
std::vector<LocatedText> users_component_keys(const TargetConfig& config) {
  std::vector<LocatedText> keys;
  for (const auto& [name, rules] : config.rules) {
    if (!name.starts_with(kComponentPrefix) || rules.empty() || rules[0]->is_built_in) continue;
    if (rules[0]->key.text != name) keys.push_back(rules[0]->key);
  }
  return keys;
}

std::string operation_like(const std::string& key, const TargetConfig& config) {
  std::vector<std::string> names;
  for (const OpInfo& row : all_ops()) {
    if (row.arity > 0) names.emplace_back(row.name);
  }
  for (const arrays::PrimitiveInfo& row : arrays::all_primitives().subspan(1)) {
    std::string name = std::string(kPrimitivePrefix).append(row.name);
    if (!config.writes_loops() && key == row.name) return name;
    names.push_back(name);
  }
  return closest_name(key, names);
}

}  // namespace

void refuse_misspelt_operations(const TargetConfig& config, std::span<const Program> programs) {
  const std::vector<LocatedText> keys = users_component_keys(config);
  if (keys.empty()) return;
  const ComponentSurvey survey(programs);
  for (const LocatedText& key : keys) {
    const auto is_meant = [&](const std::string& name) {
      return name == key.text || name.ends_with("." + key.text);
    };
    const std::string meant = operation_like(key.text, config);
    if (meant.empty() || std::ranges::any_of(survey.called, is_meant) || survey.opened.contains(key.text) ||
        survey.tops.contains(key.text))
      continue;
    throw Error(key.at,
                "'{0}' is no operation, and no component of this design; did you mean '{1}'? A component of "
                "other designs is written 'component.{0}'",
                key.text, meant);
  }
}

std::vector<Diagnostic> idle_rule_warnings(const TargetConfig& config, std::span<const Program> programs) {
  const std::vector<LocatedText> keys = users_component_keys(config);
  if (keys.empty()) return {};
  const ComponentSurvey survey(programs);
  std::vector<Diagnostic> warnings;
  for (const LocatedText& key : keys) {
    if (survey.opened.contains(key.text)) {
      warnings.push_back(
          {{key.at, fmt::format("'{0}' was opened when this graph was stored, so its rule cannot "
                                "apply; store the graph with --keep {0}",
                                key.text)}});
    }
    if (survey.called.contains(key.text) || survey.opened.contains(key.text)) continue;
    if (survey.tops.contains(key.text)) {
      warnings.push_back(
          {{key.at, fmt::format("'{}' is the top, and a rule applies only to a call; add a top that calls it",
                                key.text)}});
      continue;
    }
    const bool has_library = key.text.find('.') != std::string::npos;
    std::vector<std::string> unmapped;
    std::string hint;
    for (const std::string& name : survey.called) {
      if (name.ends_with("." + key.text)) hint = fmt::format("; did you mean '{}'?", name);
      const auto rules = config.rules.find(std::string(kComponentPrefix) + name);
      if (rules == config.rules.end() || rules->second.empty() || rules->second[0]->is_built_in)
        unmapped.push_back(name);
    }
    if (hint.empty()) hint = did_you_mean(key.text, unmapped);
    if (hint.empty() && has_library) continue;
    warnings.push_back({{key.at, fmt::format("this design has no component '{}'{}", key.text, hint)}});
  }
  return warnings;
}

void refuse_misspelt_operations(const TargetConfig& config, const Program& program) {
  refuse_misspelt_operations(config, std::span(&program, 1));
}

std::vector<Diagnostic> idle_rule_warnings(const TargetConfig& config, const Program& program) {
  return idle_rule_warnings(config, std::span(&program, 1));
}

}  // namespace hdfg
