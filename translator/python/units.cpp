#include "translator/python/units.h"

#include <algorithm>

#include "translator/python/function.h"
#include "translator/python/sizes.h"

namespace hdfg::python {
namespace {

using arrays::FunctionId;

/// Specialisations that one unit can stand for.
struct Group {
  std::vector<FunctionId> functions;
  std::vector<Draft> drafts;
};

/// Numbers the holes in the order of the text. Gives what must be equal in the drafts of one group.
std::string normalize(Draft& draft) {
  std::vector<Hole> holes;
  std::string key;
  for (std::string* text : {&draft.constructor, &draft.inputs, &draft.body}) {
    key += fill_placeholders(*text, [&](size_t number) {
      const Hole& hole = draft.holes[number];
      holes.push_back(hole);
      return Code{fmt::format("<{}:{}:{}>", hole.is_keyword ? hole.hint : "", static_cast<int>(hole.family),
                              hole.is_list ? hole.sizes.size() : 0)};
    });
    key += '\0';
  }
  draft.holes = std::move(holes);
  for (const std::string& parameter : draft.parameters) key += parameter + ",";
  return key;
}

/// The functions by the length of their longest chain of calls. Equal text means equal callees, so a group
/// lies within one level, and is complete before any caller is written.
std::vector<std::vector<FunctionId>> levels_of(const arrays::Module& module) {
  std::vector<std::vector<FunctionId>> levels;
  std::map<FunctionId, size_t> heights;
  for (const FunctionId id : arrays::callees_first(module)) {
    size_t& height = heights[id];
    arrays::for_each_node(module.function(id).nodes, [&](const arrays::Node& node) {
      if (const auto* callee = node.as<arrays::Call>())
        height = std::max(height, heights[callee->callee] + 1);
    });
    levels.resize(std::max(levels.size(), height + 1));
    levels[height].push_back(id);
  }
  return levels;
}

std::vector<Group> group(Context& context, const std::vector<FunctionId>& level) {
  std::vector<Group> groups;
  std::map<std::string, size_t> positions;
  for (const FunctionId id : level) {
    Draft draft = draft_function(context, id);
    const std::string key = fmt::format("{} {}\n{}", context.outline(id).is_class,
                                        context.module.function(id).signature->component, normalize(draft));
    const auto [entry, is_new] = positions.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].functions.push_back(id);
    groups[entry->second].drafts.push_back(std::move(draft));
  }
  return groups;
}

/// The component's name less its library, with a count if that is taken.
std::string unit_name(const Context& context, FunctionId id, Identifiers& taken) {
  const std::string& component = context.module.function(id).signature->component;
  const std::string own = component.substr(component.rfind('.') + 1);
  const bool is_class = context.outline(id).is_class;
  const std::string stem = variable_name(is_class ? camel_case(own) : own, context.globals);
  const std::string_view separator = stem.ends_with('_') ? "" : (is_class ? "V" : "_v");
  std::string name = stem;
  for (int count = 2; context.globals.contains(name) || !taken.insert(name).second; ++count) {
    name = fmt::format("{}{}{}", stem, separator, count);
  }
  return name;
}

Unit merge(Context& context, const Group& group, const std::string& name) {
  const Draft& draft = group.drafts.front();
  Identifiers taken = context.globals;
  taken.insert(draft.parameters.begin(), draft.parameters.end());
  size_t next = 0;
  for (const std::string* text : {&draft.constructor, &draft.inputs, &draft.body}) {
    collect_variables(fill_placeholders(*text, [](size_t) { return Code{" "}; }), taken);
  }
  SizeNames sizes(context, group.functions, draft, std::move(taken));
  const auto fill = [&](const std::string& text, bool in_constructor) {
    return finish_slices(fill_placeholders(text, [&](size_t) {
      SizeNames::Column column;
      for (const Draft& member : group.drafts) column.push_back(member.holes[next]);
      ++next;
      if (!column[0].is_keyword) return sizes.resolve(column, in_constructor);
      if (std::ranges::all_of(column, &Hole::is_default)) return Code{};
      return Code{fmt::format(", {}={}", column[0].hint, sizes.resolve(column, in_constructor).text)};
    }));
  };
  Unit unit{.function = group.functions.front(), .name = name, .constructor = fill(draft.constructor, true)};
  unit.body = fill(draft.inputs, false);
  const std::string statements = fill(draft.body, false);
  unit.body += sizes.definitions() + statements;

  for (const std::string& parameter : draft.parameters) unit.parameters.push_back({parameter});
  if (draft.takes_device) unit.parameters.push_back({std::string(kDevice)});
  for (const FunctionId id : group.functions)
    context.callees[id] = {.name = name, .takes_device = draft.takes_device};
  for (const SizeNames::Parameter& parameter : sizes.parameters()) {
    (parameter.is_constructed ? unit.construction_parameters : unit.parameters).push_back({parameter.name});
    if (!parameter.attribute.empty()) {
      unit.constructor += fmt::format("self.{} = {}\n", parameter.attribute, parameter.name);
    }
    for (size_t member = 0; member < group.functions.size(); ++member) {
      Callee& callee = context.callees[group.functions[member]];
      std::vector<Hole>& arguments = parameter.is_constructed ? callee.construction : callee.call;
      Hole& argument = arguments.emplace_back(parameter.values[member]);
      argument.hint = parameter.name;
      argument.is_keyword = false;
    }
  }
  return unit;
}

std::string method(std::string_view name, std::vector<Code> parameters, const std::string& lines) {
  parameters.insert(parameters.begin(), {"self"});
  return fmt::format("def {}({}):\n{}", name, listed(parameters), indented(lines.empty() ? "pass" : lines));
}

}  // namespace

std::vector<Unit> write_units(Context& context) {
  Identifiers taken;
  const FunctionId top = context.module.top;
  const std::string top_name = unit_name(context, top, taken);
  std::map<FunctionId, Unit> units;
  for (const std::vector<FunctionId>& level : levels_of(context.module)) {
    for (const Group& alike : group(context, level)) {
      const FunctionId first = alike.functions.front();
      units.emplace(first, merge(context, alike, first == top ? top_name : unit_name(context, first, taken)));
    }
  }
  std::vector<Unit> ordered;
  for (const FunctionId id : arrays::callees_first(context.module)) {
    if (const auto unit = units.find(id); unit != units.end()) ordered.push_back(std::move(unit->second));
  }
  return ordered;
}

std::string to_source(const Unit& unit, const Context& context, const std::string& decorators,
                      const std::string& methods) {
  const Dialect& dialect = context.dialect;
  const std::string doc = docstring(context.module.function(unit.function).signature->doc, 1);
  if (!context.outline(unit.function).is_class) {
    const std::string lines = doc + unit.body;
    return fmt::format("{}def {}({}):\n{}", decorators, unit.name, listed(unit.parameters),
                       indented(lines.empty() ? "pass" : lines));
  }
  std::string inside = doc.empty() ? "" : doc + "\n";
  if (!unit.constructor.empty()) {
    const std::string first = dialect.construct.empty() ? "" : dialect.construct + "\n";
    inside += method("__init__", unit.construction_parameters, first + unit.constructor) + "\n";
  }
  inside += decorators + method(dialect.call, unit.parameters, unit.body);
  if (!methods.empty()) inside += "\n" + methods;
  return fmt::format("class {}{}:\n{}", unit.name, dialect.base.empty() ? "" : "(" + dialect.base + ")",
                     indented(inside));
}

}  // namespace hdfg::python
