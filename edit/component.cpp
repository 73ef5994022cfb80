#include "edit/component.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "edit/rewiring.h"
#include "frontends/load.h"
#include "frontends/yaml/modules.h"
#include "hdfg/instantiate/instantiate.h"
#include "hdfg/print/notation.h"
#include "hdfg/print/statement.h"
#include "hdfg/print/yaml_text.h"
#include "hdfg/syntax/parser.h"

namespace hdfg::edit {
namespace {

constexpr const char* kCaller = "the edit";
constexpr const char* kNewLabel = "new";

void add_names(const Syntax& syntax, std::set<std::string>& names) {
  if (syntax.is(Syntax::Form::Name)) names.insert(syntax.text);
  for (const Syntax& part : syntax.args) add_names(part, names);
}

/// The names in its shapes that no argument's shape binds.
std::set<std::string> unbound_names(const Template& component) {
  std::set<std::string> names;
  std::set<std::string> bound;
  for (const std::vector<Declaration>* list : {&component.args, &component.locals}) {
    for (const Declaration& declaration : *list) {
      bound.insert(declaration.name);
      const bool binds =
          list == &component.args && declaration.kind != Kind::Output && !declaration.has_default();
      for (const Syntax& size : declaration.shape) add_names(size, binds ? bound : names);
    }
  }
  for (const Assignment& let : component.lets) bound.insert(let.targets.front().text);
  std::erase_if(names, [&](const std::string& name) { return bound.contains(name); });
  return names;
}

/// Writes a design that calls the component on arguments like the socket's.
class CallWriter {
 public:
  CallWriter(const Template& component, const std::string& keywords, const Graph& graph, const Socket& socket,
             const std::vector<std::string>& symbols)
      : component_(component), graph_(graph), socket_(socket), is_taken_(socket.arguments.size()) {
    for (const std::string& symbol : symbols) names_.reserve(symbol);
    for (const MapAxis& axis : socket.axes) indices_.push_back(quote_name(names_.unique(axis.index)));
    if (!keywords.empty()) read_keywords(keywords);
    add_arguments();
    add_settings();
    add_results();
    // A symbol can be named only where some shape has it.
    Shape sizes = {0};
    for (const std::string& symbol : symbols) sizes.push_back(Dim::symbol(symbol));
    declare(names_.unique("sizes"), "input " + describe(DType::Bool, sizes));
  }

  [[nodiscard]] std::string design() const {
    std::vector<std::string> ranges;
    for (size_t n = 0; n < indices_.size(); ++n)
      ranges.push_back(indices_[n] + " < " + to_string(socket_.axes[n].size));
    std::vector<std::string> arguments = positional_;
    arguments.insert(arguments.end(), by_keyword_.begin(), by_keyword_.end());
    const std::string call =
        print::call_text({.targets = targets_, .arguments = arguments}, quote_name(component_.name));
    return fmt::format("components:\n  main:\n    args:\n{}    body:\n      - {}: {}\n", declarations_,
                       kNewLabel, print::yaml_scalar(call + print::for_clause(ranges)));
  }

  /// For each argument of the design but the last, the socket's.
  std::vector<size_t> origins;

 private:
  void read_keywords(const std::string& keywords) {
    const Location at{std::make_shared<const Source>(Source{kCaller, "f(" + keywords + ")"}), 1, 1};
    const Syntax call = parse_expression({at.source->text, at}).syntax;
    for (const Syntax& argument : std::span(call.args).subspan(1)) {
      if (!argument.is(Syntax::Form::Keyword))
        throw Error(argument.at,
                    "a component takes its tensors from the graph, and the rest by keyword, as in "
                    "nn.softmax(axis=0)");
      given_.insert(argument.text);
    }
    by_keyword_.push_back(keywords);
  }

  void declare(const std::string& name, const std::string& form) {
    declarations_ +=
        fmt::format("      - {}: {}\n", print::yaml_scalar(quote_name(name)), print::yaml_scalar(form));
  }

  [[nodiscard]] std::string element(const std::string& name, uint32_t mapped) const {
    std::vector<std::string> subscripts;
    for (size_t axis = 0; axis < indices_.size(); ++axis) {
      if ((mapped >> axis & 1U) != 0) subscripts.push_back(indices_[axis]);
    }
    return quote_name(name) + (subscripts.empty() ? "" : "[" + print::comma_list(subscripts) + "]");
  }

  /// The socket's free argument that has the name, or with `by_position` the first whose name the component
  /// lacks.
  std::optional<size_t> take(const Declaration& declaration, bool by_position) {
    std::optional<size_t> found;
    for (size_t n = 0; n < is_taken_.size(); ++n) {
      const Socket::Argument& argument = socket_.arguments[n];
      if (is_taken_[n] || (argument.kind == Kind::Output) != (declaration.kind == Kind::Output) ||
          (declaration.kind == Kind::State && argument.kind != Kind::State))
        continue;
      const bool is_spare = std::ranges::count(component_.args, argument.name, &Declaration::name) == 0;
      if (argument.name == declaration.name || (by_position && is_spare && !found)) found = n;
    }
    if (found) is_taken_[*found] = true;
    return found;
  }

  std::string pass(size_t origin, Kind kind) {
    const Socket::Argument& argument = socket_.arguments[origin];
    const std::string name = names_.unique(argument.name);
    declare(name, fmt::format("{} {}", name_of(kind), describe(graph_.value(argument.incoming))));
    origins.push_back(origin);
    return element(name, argument.mapped);
  }

  void add_arguments() {
    const bool is_variadic = std::ranges::count(component_.args, true, &Declaration::is_variadic) > 0;
    bool is_positional = is_variadic;
    for (const Declaration& declaration : component_.args) {
      if (declaration.kind == Kind::Output || given_.contains(declaration.name) ||
          declaration.holds != Declaration::Holds::Numbers)
        continue;
      const bool by_position = !is_param(declaration.kind) && !declaration.has_default();
      while (const std::optional<size_t> origin = take(declaration, by_position)) {
        const std::string value = pass(*origin, declaration.kind);
        given_.insert(declaration.name);
        (is_positional ? positional_ : by_keyword_)
            .push_back(is_positional ? value : quote_name(declaration.name) + "=" + value);
        if (!declaration.is_variadic) break;
      }
      is_positional = is_positional && !declaration.is_variadic;
    }
  }

  void add_settings() {
    const std::set<std::string> unbound = unbound_names(component_);
    for (const Setting& setting : socket_.settings) {
      const auto param = std::ranges::find(component_.args, setting.name, &Declaration::name);
      const bool is_wanted = param != component_.args.end()
                                 ? is_param(param->kind) && param->holds != Declaration::Holds::Component
                                 : setting.role != Setting::Role::Type && unbound.contains(setting.name);
      if (is_wanted && given_.insert(setting.name).second) {
        const bool is_text = param != component_.args.end() && param->holds == Declaration::Holds::Text;
        by_keyword_.push_back(quote_name(setting.name) + "=" +
                              (is_text ? print::string_literal(setting.text) : to_string(setting)));
      }
    }
  }

  void add_results() {
    for (const Declaration& declaration : component_.args) {
      if (declaration.kind != Kind::Output) continue;
      const std::optional<size_t> origin = take(declaration, true);
      const std::string name = origin ? names_.unique(socket_.arguments[*origin].name) : "_";
      targets_.push_back(origin ? element(name, ~0U) : name);
      if (!origin) continue;
      declare(name, "output");
      origins.push_back(*origin);
    }
  }

  const Template& component_;
  const Graph& graph_;
  const Socket& socket_;
  std::vector<bool> is_taken_;
  NameSet names_;
  std::set<std::string> given_;
  std::vector<std::string> indices_;
  std::vector<std::string> targets_;
  std::vector<std::string> positional_;
  std::vector<std::string> by_keyword_;
  std::string declarations_;
};

std::shared_ptr<const Module> home_of(const std::string& file, const std::string& library,
                                      const ComponentSources& sources) {
  std::shared_ptr<const Module> module =
      file.empty() ? sources.design
                   : load_templates(std::filesystem::path(sources.folder) / file, sources.include_folders);
  if (library.empty()) return module;
  if (module != nullptr && module->imports.contains(library)) return module->imports.at(library);
  return DesignReader(sources.include_folders).find_import({library}, "");
}

}  // namespace

Component::Component(const std::string& text, const ComponentSources& sources)
    : matches_symbols_(sources.design == nullptr || sources.design->match_symbols) {
  const size_t bracket =
      text.ends_with(')') ? text.find('(', text.substr(0, text.find('=')).rfind(':') + 1) : std::string::npos;
  if (bracket != std::string::npos) keywords_ = text.substr(bracket + 1, text.size() - bracket - 2);
  const std::string head = text.substr(0, bracket);
  const size_t colon = head.rfind(':');
  const std::string dotted = head.substr(colon + 1);
  const size_t dot = dotted.rfind('.');
  name_ = dotted.substr(dot + 1);
  if (name_ == "yaml" || name_ == "yml") throw Error({}, "name a component of that file too: {}:NAME", head);
  module_ = home_of(colon == std::string::npos ? "" : head.substr(0, colon),
                    dot == std::string::npos ? "" : dotted.substr(0, dot), sources);
  if (module_ != nullptr && module_->components.contains(name_)) return;
  std::vector<std::string> names;
  for (const auto& [name, component] :
       module_ != nullptr ? module_->components : std::map<std::string, Template>())
    names.push_back(name);
  const std::string hint = did_you_mean(name_, names);
  throw Error({}, "there is no component '{}'{}", head,
              hint.empty() ? "; one of a library is written nn.relu, and one of another file blocks.yaml:NAME"
                           : hint);
}

const Graph& Component::instantiated(const std::string& design) const {
  GraphPtr& top = instantiated_[design];
  if (top != nullptr) return *top;
  Module module = *module_;
  module.dims.clear();
  module.values.clear();
  module.match_symbols = matches_symbols_;
  Template caller =
      read_design(std::make_shared<const Source>(Source{kCaller, design}), {})->components.at("main");
  caller.name = kCaller;
  module.components.emplace(kCaller, std::move(caller));
  std::vector<Diagnostic> warnings;
  top = instantiate(module, {.top = kCaller}, warnings).top;
  return *top;
}

NewCall Component::call_in(Graph& graph, const Socket& socket,
                           const std::vector<std::string>& symbols) const {
  const CallWriter writer(module_->components.at(name_), keywords_, graph, socket, symbols);
  const Graph& caller = instantiated(writer.design());
  ensure(caller.arguments.size() == writer.origins.size() + 1, "each tensor of a new call is a port");
  std::map<ValueId, ValueId> ids;
  for (size_t n = 0; n < writer.origins.size(); ++n)
    ids.emplace(caller.arguments[n].incoming, socket.arguments[writer.origins[n]].incoming);
  const std::string scope = join_scope(scope_path(graph, socket.instance), socket.label);
  const auto id_of = [&](ValueId id) {
    if (ids.contains(id)) return ids.at(id);
    const Value& value = caller.value(id);
    return ids[id] = graph.add({join_scope(scope, value.name.substr(value.name.rfind('/') + 1)), value.type,
                                value.shape, socket.instance});
  };
  NewCall made{caller.nodes, std::vector<ValueId>(socket.arguments.size(), kNone)};
  renumber(made.nodes, id_of, [&](InstanceId) { return socket.instance; });
  NameSet labels = labels_in(graph);
  for (Node& node : made.nodes) {
    if (node.as<Call>() != nullptr)
      node.name = node.name == kNewLabel ? socket.label : labels.unique(node.name);
  }
  for (size_t n = 0; n < writer.origins.size(); ++n) {
    if (caller.arguments[n].outgoing != kNone)
      made.results[writer.origins[n]] = id_of(caller.arguments[n].outgoing);
  }
  return made;
}

}  // namespace hdfg::edit
