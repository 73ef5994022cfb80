#include "translator/config/component_names.h"

#include <algorithm>

namespace hdfg {
namespace {

RuleValue setting_item(const Setting& setting, const Dim& size) {
  if (setting.text.ends_with("true") || setting.text.ends_with("false") || setting.text.ends_with("true]") ||
      setting.text.ends_with("false]")) {
    return flag_value(size != 0);
  }
  return size_value(size);
}

RuleValue setting_value(const Setting& setting) {
  if (setting.role == Setting::Role::Type)
    return {.form = RuleValue::Form::Type, .type = *parse_type(setting.text)};
  if (!setting.is_list)
    return setting.sizes.empty() ? text_value(setting.text) : setting_item(setting, setting.sizes[0]);
  // The shapes of a variadic argument's inputs are a list of lists, which only the text shows.
  const auto rows = setting.text.starts_with("[[") ? std::ranges::count(setting.text, '[') - 1 : 0;
  RuleValue list = list_value(std::vector(static_cast<size_t>(rows), list_value({})));
  for (size_t n = 0; n < setting.sizes.size(); ++n) {
    RuleValue& row = rows == 0 ? list : list.args[n * list.args.size() / setting.sizes.size()];
    row.args.push_back(setting_item(setting, setting.sizes[n]));
  }
  return list;
}

std::vector<Scalar> items_of(const std::optional<Tensor>& constant) {
  constexpr int64_t kMostItems = 64;
  std::vector<Scalar> items;
  if (!constant || constant->rank() != 1 || constant->size() > kMostItems) return items;
  for (int64_t n = 0; n < constant->size(); ++n) items.push_back(constant->at(n));
  return items;
}

/// The inputs of `...parts` are the ports `parts0`, `parts1` and so on, all declared at one place.
void add_variadic_lists(const std::vector<Port>& ports, RuleArguments& arguments) {
  for (const Port& first : ports) {
    if (first.kind != Kind::Input || !first.name.ends_with('0')) continue;
    const std::string stem = first.name.substr(0, first.name.size() - 1);
    RuleValue list = list_value({});
    bool is_variadic = true;
    for (const Port& port : ports) {
      if (port.name != stem + std::to_string(list.args.size())) continue;
      is_variadic = is_variadic && port.at.line == first.at.line && port.at.column == first.at.column;
      list.args.push_back(arguments.at(port.name));
    }
    if (is_variadic) arguments.emplace(stem, std::move(list));
  }
}

}  // namespace

ComponentNames component_names(const CallSite& site, bool is_batched) {
  ComponentNames names;
  const auto add = [&](const std::string& name, Kind kind, const Value& value, bool is_mapped) {
    RuleValue tensor{.form = RuleValue::Form::Tensor, .text = name, .type = value.type};
    if (is_batched && is_mapped) {
      for (const MapAxis& axis : site.axes) tensor.shape.push_back(axis.size);
    }
    tensor.shape.insert(tensor.shape.end(), value.shape.begin(), value.shape.end());
    if (kind != Kind::Output) {
      tensor.input = static_cast<int>(names.inputs.size());
      if (kind != Kind::State && names.inputs.size() < site.known.size())
        tensor.known = site.known[names.inputs.size()];
      if (kind != Kind::State && names.inputs.size() < site.constants.size() && !is_mapped)
        tensor.items = items_of(site.constants[names.inputs.size()]);
      names.inputs.push_back(tensor);
    }
    if (kind == Kind::Output || kind == Kind::State) names.results.push_back(tensor);
    names.arguments.insert_or_assign(name, std::move(tensor));
  };
  // A name of the component's hides these, and a dimension hides a type variable.
  names.arguments = {{"scope", text_value(site.scope)},
                     {"relative_scope", text_value(site.scope.substr(site.scope.rfind('/') + 1))},
                     {"graph", text_value(site.graph)}};
  Shape batch;
  for (const MapAxis& axis : site.axes) batch.push_back(axis.size);
  names.arguments["batch"] = sizes_value(is_batched ? batch : Shape());
  for (const Setting& setting : site.callee.signature().settings)
    names.arguments.insert_or_assign(setting.name, setting_value(setting));
  for (const Port& port : site.callee.arguments) {
    const size_t input = names.inputs.size();
    const bool is_mapped = port.outgoing != kNone || (input < site.is_mapped.size() && site.is_mapped[input]);
    add(port.name, port.kind, site.callee.value(port.value()), is_mapped);
  }
  for (const Variable& variable : private_variables_of(site.callee)) {
    const Kind kind = variable.port->kind;
    add(variable.name, kind, {variable.name, variable.type, variable.shape}, kind == Kind::State);
  }
  add_variadic_lists(site.callee.arguments, names.arguments);
  return names;
}

}  // namespace hdfg
