#include "hdfg/instantiate/scope.h"

#include "hdfg/instantiate/habits.h"
#include "hdfg/instantiate/sizes.h"

namespace hdfg::instantiation {
namespace {

std::optional<ComponentRef> component_of(const Module& module, const std::string& name) {
  const auto found = module.components.find(name);
  if (found == module.components.end()) return std::nullopt;
  return ComponentRef{&found->second, &module};
}

}  // namespace

std::string ComponentRef::name() const {
  return module->library.empty() ? definition->name : module->library + "." + definition->name;
}

const Binding* Scope::find(const std::string& name) const {
  const auto found = names.find(name);
  return found == names.end() ? nullptr : &found->second;
}

void Scope::bind_dimension(const std::string& name, List sizes) {
  names.insert_or_assign(name, StaticBinding{std::move(sizes), true, kDimensionRole});
}

std::optional<ComponentRef> Scope::find_component(const Syntax& name) const {
  if (name.is(Syntax::Form::Name)) {
    if (const auto* param = find_as<ComponentRef>(name.text)) return *param;
    return component_of(*module, name.text);
  }
  if (!name.is(Syntax::Form::Attribute) || !name.args[0].is(Syntax::Form::Name)) return std::nullopt;
  const auto library = module->imports.find(name.args[0].text);
  return library == module->imports.end() ? std::nullopt : component_of(*library->second, name.text);
}

ComponentRef Scope::component(const Syntax& name, std::vector<std::string> others) const {
  if (const std::optional<ComponentRef> found = find_component(name)) return *found;
  const std::string written = dotted_name(name);
  if (written.empty()) throw Error(name.at, "expected the name of a component");
  for (const auto& [own, unused] : module->components) others.push_back(own);
  for (const auto& [alias, library] : module->imports) {
    if (library->components.contains(written))
      throw Error(name.at, "unknown component '{0}'; did you mean '{1}.{0}'?", written, alias);
    for (const auto& [imported, unused] : library->components)
      others.push_back(fmt::format("{}.{}", alias, imported));
  }
  const std::string owner = name.is(Syntax::Form::Attribute) ? dotted_name(name.args[0]) : "";
  const std::string equivalent = equivalent_of(name.text);
  if (!module->imports.contains(owner) && (names.contains(owner) || is_python_module(owner))) {
    throw Error(name.at, "a design has no '{}', and its functions stand alone, as in exp(x){}", written,
                equivalent);
  }
  const std::string guess = owner.empty() && !equivalent.empty() ? equivalent : did_you_mean(written, others);
  if (guess.empty() && !owner.empty() && !module->imports.contains(owner)) {
    throw Error(name.at, "'{}' is not imported; add it to the file's 'import' list", owner);
  }
  throw Error(name.at, "unknown component or function '{}'{}", written, guess);
}

std::optional<DType> Scope::find_type(const std::string& name) const {
  const auto variable = types.find(name);
  return variable != types.end() ? variable->second : parse_type(name);
}

DType Scope::type_of(const Declaration& declared) const {
  return declared.type_variable.empty() ? declared.type : types.at(declared.type_variable);
}

std::string role_of(const Binding& binding) {
  std::string_view role = "param";
  if (const auto* tensor = std::get_if<TensorBinding>(&binding)) role = name_of(tensor->kind);
  if (const auto* numbers = std::get_if<StaticBinding>(&binding)) role = numbers->role;
  if (std::holds_alternative<TextBinding>(binding)) role = "string";
  if (std::holds_alternative<ComponentRef>(binding)) role = "component";
  if (std::holds_alternative<VariadicBinding>(binding)) role = "list of inputs";
  return fmt::format("{} {}", role.find_first_of("io") == 0 ? "an" : "a", role);
}

bool may_be_setting(DType type, const Shape& shape) {
  const std::optional<Sizes> sizes = constant_sizes(shape);
  return is_discrete(type) && sizes && sizes->size() <= 1 && element_count(*sizes) <= kMaxSettingSize;
}

std::optional<StaticBinding> as_setting(const Contents& contents) {
  List list = to_list(contents);
  for (Expr& element : list.elements) {
    if (element->op == Op::Const) continue;
    const std::optional<Dim> size = as_size(element);
    if (!size) return std::nullopt;
    element = cast(list.type, poly(*size));
  }
  return StaticBinding{std::move(list), false, "param"};
}

}  // namespace hdfg::instantiation
