#include "hdfg/instantiate/frame.h"

#include <algorithm>
#include <utility>

#include "hdfg/facts.h"
#include "hdfg/instantiate/bind.h"
#include "hdfg/instantiate/elaborator.h"
#include "hdfg/instantiate/typing.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/syntax/parser.h"

namespace hdfg::instantiation {
namespace {

std::string first_name_in(const Syntax& size) {
  if (size.is(Syntax::Form::Name)) return size.text;
  for (const Syntax& part :
       size.is(Syntax::Form::Operator) ? std::span(size.args) : std::span<const Syntax>()) {
    if (std::string name = first_name_in(part); !name.empty()) return name;
  }
  return "";
}

/// None if an item stands for several axes.
std::vector<std::string> declared_dimensions(const Declaration& declared) {
  std::vector<std::string> names;
  for (const Syntax& size : declared.shape) {
    if (size.is(Syntax::Form::Ellipsis) || size.is(Syntax::Form::Spread)) return {};
    names.push_back(first_name_in(size));
  }
  return names;
}

constexpr int64_t kMaxLetSize = 4096;

Setting setting_of(const std::string& name, Setting::Role role, const Binding& binding) {
  Setting setting{name, role};
  if (const auto* text = std::get_if<TextBinding>(&binding)) setting.text = text->text;
  if (const auto* component = std::get_if<ComponentRef>(&binding)) setting.text = component->name();
  if (const auto* numbers = std::get_if<StaticBinding>(&binding)) {
    const List& list = numbers->list;
    setting.is_list = !list.shape.empty();
    for (const Expr& element : list.elements) setting.sizes.push_back(*as_size(element));
    if (list.type == DType::Bool || list.type == DType::U64 || list.shape.size() > 1)
      setting.text = to_string(list);
  }
  return setting;
}

bool is_setting(const Binding* binding) {
  return binding != nullptr &&
         (std::holds_alternative<StaticBinding>(*binding) || std::holds_alternative<TextBinding>(*binding) ||
          std::holds_alternative<ComponentRef>(*binding));
}

/// `, with N = 3, K = 5`, for the names of a condition that stand for something else.
std::string values_in(const Syntax& condition, const Scope& scope) {
  std::string text;
  for (const std::string& name : free_names(condition)) {
    const auto* numbers = scope.find_as<StaticBinding>(name);
    const auto* word = scope.find_as<TextBinding>(name);
    const std::string value = numbers != nullptr ? to_string(numbers->list)
                              : word != nullptr  ? '"' + word->text + '"'
                                                 : name;
    if (value != name) text += fmt::format(", {}{} = {}", text.empty() ? "with " : "", name, value);
  }
  return text;
}

/// Leaves out each private param with no elements that nothing reads: a weight that an option turns off.
void drop_absent_params(Graph& graph) {
  std::erase_if(graph.variables, [&](const Port& port) {
    if (!is_param(port.kind) || product(graph.value(port.incoming).shape) != Dim(0)) return false;
    bool is_read = false;
    const auto note = [&](ValueId used) { is_read = is_read || used == port.incoming; };
    for (const Node& node : graph.nodes) for_each_use(node, note);
    for (const auto* ports : {&graph.arguments, &graph.variables}) {
      for (const Port& other : *ports) note(other.outgoing);
    }
    return !is_read && !port.is_fixed;
  });
}

}  // namespace

std::vector<Setting> settings_of(const Template& component, const Survey& survey, const Scope& scope) {
  std::vector<Setting> settings;
  for (const auto& [name, type] : scope.types)
    settings.push_back({.name = name, .role = Setting::Role::Type, .text = std::string(name_of(type))});
  for (const std::string& name : survey.dimensions)
    settings.push_back(setting_of(name, Setting::Role::Dimension, *scope.find(name)));
  for (const auto* list : {&component.args, &component.locals}) {
    for (const Declaration& declared : *list) {
      const Binding* binding = scope.find(declared.name);
      if (is_setting(binding)) settings.push_back(setting_of(declared.name, Setting::Role::Param, *binding));
    }
  }
  return settings;
}

Frame::Frame(Instantiator& instantiator, const ComponentRef& component, Scope scope, std::string path,
             bool matches_symbols)
    : instantiator_(instantiator),
      component_(component),
      survey_(instantiator.survey_of(*component.definition)),
      scope_(std::move(scope)),
      path_(std::move(path)),
      builder_({.matches_symbols = matches_symbols || component.module->match_symbols,
                .folds = std::ranges::any_of(component.definition->args, &Declaration::is_open)}) {}

void Frame::add_port(const Declaration& declared, Port port) {
  port.at = declared.at();
  if (path_.empty()) port.dimensions = declared_dimensions(declared);
  if (port.incoming != kNone && !declared.is_variadic) {
    const Value& value = builder_.value(port.incoming);
    scope_.names.insert_or_assign(declared.name,
                                  TensorBinding{port.incoming, value.type, value.shape, port.kind});
  }
  traits_.has_state = traits_.has_state || port.kind == Kind::State;
  ports_[&declared].push_back(std::move(port));
}

void Frame::accept(const std::vector<Request::Argument>& arguments) {
  NameSet names;
  for (const Declaration& declared : definition().args) names.reserve(declared.name);
  VariadicBinding variadic;
  for (const Request::Argument& argument : arguments) {
    const Declaration& declared = *argument.declared;
    const std::string name = declared.is_variadic ? names.counted(declared.name) : declared.name;
    const ValueId value = builder_.add_value(name, argument.type, argument.shape);
    for (const Dim& size : argument.shape) builder_.assume_size(size);
    if (argument.supplier) builder_.supply(value, argument.supplier, argument.needs_weights);
    add_port(declared, {name, declared.kind, value});
    if (!declared.is_variadic) continue;
    variadic.values.push_back(value);
    scope_.names.insert_or_assign(declared.name, variadic);
  }
}

void Frame::declare_word(const Declaration& declared) {
  const std::string flat = join_scope(path_, declared.name);
  const bool is_text = declared.holds == Declaration::Holds::Text;
  traits_.reads_given = true;
  if (!instantiator_.given().has(flat)) {
    if (!declared.has_default())
      throw Error(declared.at(), "the param '{0}' needs a value; give it with --param {0}=VALUE", flat);
    scope_.names.insert_or_assign(declared.name, Elaborator(*this).word(declared, declared.initial));
    return;
  }
  const std::string given = instantiator_.given().take_text(flat);
  const Binding word =
      is_text ? Binding(TextBinding{given}) : scope_.component(parse_expression({given}).syntax);
  scope_.names.insert_or_assign(declared.name, word);
}

Default Frame::default_of(const Declaration& declared, DType type, const Shape& shape) {
  if (!declared.has_default()) return {};
  Elaborator elaborator(*this);
  if (DefaultFiles::is_file_call(declared.initial)) return elaborator.file_default(declared, type, shape);
  const Term term = elaborator.default_term(declared, type, shape);
  elaborator.finish();
  try {
    const Contents contents = builder_.evaluate(term);
    if (const Tensor* tensor = std::get_if<Tensor>(&contents)) return *tensor;
    const List& list = std::get<List>(contents);
    if (list.shape.empty()) return list.elements[0];
    std::set<std::string> symbols;
    for (const Expr& element : list.elements) collect_symbols(element, symbols);
    throw needs_symbols(symbols);
  } catch (const Unavailable& reason) {
    // A param whose default cannot be had is one without a value, which is an error only where it is needed.
    if (is_param(declared.kind)) return {};
    throw Error(declared.initial.at, "the default of '{}' must be known at translation, but {}",
                declared.name, reason.diagnostic().main.message);
  }
}

Contents Frame::external_contents(const Declaration& declared) {
  Port& port = ports_.at(&declared).front();
  const Value value = builder_.value(port.incoming);
  const std::string flat = join_scope(path_, declared.name);
  traits_.reads_given = true;
  std::optional<Contents> contents;
  if (instantiator_.given().has(flat)) {
    contents = instantiator_.used_values()[flat] = instantiator_.given().take(flat, value.type, value.shape);
  } else if (const Expr* fill = std::get_if<Expr>(&port.initial)) {
    contents = builder_.evaluate(stored_term(*fill, value.shape));
  } else if (const Tensor* tensor = std::get_if<Tensor>(&port.initial)) {
    const std::optional<Sizes> sizes = constant_sizes(value.shape);
    if (sizes) contents = tensor->broadcast_to(*sizes);
  }
  if (!contents) throw Unavailable({}, "the param '{0}' has no value; give it with --param {0}=VALUE", flat);
  port.is_fixed = true;
  return *contents;
}

void Frame::declare_external(const Declaration& declared, Kind kind) try {
  if (declared.holds != Declaration::Holds::Numbers) return declare_word(declared);
  declare_external(declared, kind, scope_.type_of(declared), Elaborator(*this).declared_shape(declared));
} catch (Error& error) {
  error.locate(declared.at());
  throw;
}

void Frame::declare_external(const Declaration& declared, Kind kind, DType type, const Shape& shape) {
  const std::string flat = join_scope(path_, declared.name);
  Default initial = default_of(declared, type, shape);
  const ValueId value = builder_.add_value(declared.name, type, shape);
  add_port(declared, {.name = declared.name, .kind = kind, .incoming = value, .initial = std::move(initial)});
  if (!is_param(kind)) return;
  builder_.supply(
      value, [this, &declared] { return external_contents(declared); }, !may_be_setting(type, shape));
  if (!is_param(declared.kind) || !may_be_setting(type, shape)) return;
  traits_.reads_given = true;
  if (!instantiator_.given().has(flat) &&
      std::holds_alternative<std::monostate>(ports_.at(&declared).front().initial))
    return;
  if (std::optional<StaticBinding> setting = as_setting(builder_.contents(value))) {
    scope_.names.insert_or_assign(declared.name, std::move(*setting));
    ports_.erase(&declared);
    instantiator_.used_values().erase(flat);
  }
}

void Frame::declare_local(const Declaration& declared) {
  if (declared.kind == Kind::State || is_param(declared.kind))
    return declare_external(declared, declared.kind);
  if (declared.is_open) return add_port(declared, {declared.name, Kind::Output});
  Elaborator elaborator(*this);
  TensorBinding tensor{kNone, scope_.type_of(declared), elaborator.declared_shape(declared), declared.kind};
  if (declared.has_default()) {
    Term term = elaborator.default_term(declared, tensor.type, tensor.shape);
    elaborator.finish();
    term.shape = tensor.shape;
    tensor.value = builder_.add_value(declared.name, tensor.type, tensor.shape);
    builder_.define(tensor.value, term, {}, declared.at());
  }
  if (declared.kind == Kind::Output) add_port(declared, {declared.name, Kind::Output});
  scope_.names.insert_or_assign(declared.name, std::move(tensor));
}

/// In declared order, except that each waits for the params that its shape and default mention.
void Frame::declare_locals() {
  const auto is_bound = [&](const std::string& name) { return scope_.find(name) != nullptr; };
  std::vector<const Declaration*> waiting;
  for (const Declaration& declared : definition().locals) waiting.push_back(&declared);
  while (!waiting.empty()) {
    const size_t count = waiting.size();
    for (const Declaration* declared : std::exchange(waiting, {})) {
      if (std::ranges::all_of(survey_.shape_needs.at(declared), is_bound) &&
          std::ranges::all_of(survey_.default_needs.at(declared), is_bound)) {
        declare_local(*declared);
      } else {
        waiting.push_back(declared);
      }
    }
    if (waiting.size() == count)
      throw Error(waiting[0]->at(), "the declaration of '{}' depends on itself, or on others that do",
                  waiting[0]->name);
  }
}

void Frame::declare_let(const Assignment& let) {
  const std::string& name = let.targets[0].text;
  Elaborator elaborator(*this);
  const Term term = elaborator.index_value(let.value);
  elaborator.finish();
  const Dim size = product(term.shape);
  if (size.is_constant() && size.offset() > kMaxLetSize) {
    throw Error(let.source.at, "'{}' has more than {} elements; compute it in the body", name, kMaxLetSize);
  }
  List list = to_list(elaborator.contents(term, let.value.at, fmt::format("'{}'", name)));
  const Facts facts = builder_.facts();
  for (Expr& element : list.elements) {
    const std::optional<Dim> polynomial = list.type == DType::I64 ? as_size(element) : std::nullopt;
    if (!polynomial) continue;
    const Dim simple = facts.simplify(*polynomial);
    // The shorter form matches the longer one only by a check, which such a design allows for.
    element = poly(builder_.options().matches_symbols ? cancel_remainders(simple) : simple);
  }
  scope_.names.insert_or_assign(
      name, StaticBinding{std::move(list), term.untyped || is_integer(term.type), "'let' name"});
}

void Frame::require(const Expression& condition) {
  Elaborator elaborator(*this);
  const Expr holds =
      elaborator.settled(elaborator.whole_reduction(Reduction::All, elaborator.condition(condition.syntax)));
  elaborator.finish();
  builder_.require(holds, condition.source.at, [&] {
    const std::string& text = condition.source.text;
    return fmt::format("'{}' requires {}, which does not hold{}", component_.name(),
                       text.substr(0, text.find_last_not_of(" \n") + 1), values_in(condition.syntax, scope_));
  });
}

/// Each as early as its names allow, so that it speaks before the errors that it is there to explain.
void Frame::check_requirements(bool all) {
  for (const Expression& condition : definition().requirements) {
    if (checked_.contains(&condition)) continue;
    const auto is_bound = [&](const std::string& name) { return scope_.find(name) != nullptr; };
    if (!all && !std::ranges::all_of(free_names(condition.syntax), is_bound)) continue;
    checked_.insert(&condition);
    require(condition);
  }
}

void Frame::check_outputs_written() const {
  for (const Declaration& declared : definition().args) {
    if (declared.kind != Kind::Output || written_.contains(declared.name)) continue;
    throw Error(declared.at(), "the output '{}' of '{}' is never written", declared.name, component_.name());
  }
}

const TensorBinding& Frame::final_tensor(const Declaration& declared) const {
  if (const auto* tensor = scope_.find_as<TensorBinding>(declared.name)) return *tensor;
  const Remark* reason = why_ended(declared.name);
  Error error(declared.at(), "the output '{}' of '{}' has no value: {}", declared.name, component_.name(),
              reason != nullptr ? reason->message : "only a dropped branch assigns it");
  if (reason != nullptr) error.note(reason->at, "the block is here");
  throw std::move(error);
}

void Frame::note_outputs(Specialisation& made) {
  for (const Declaration& declared : definition().args) {
    if (declared.kind != Kind::Output) continue;
    const bool can_tell = declared.is_open && !path_.empty();  // The top has no caller to tell.
    made.outputs.push_back(
        {declared.name, can_tell ? builder_.plain_contents(final_tensor(declared).value) : std::nullopt});
  }
}

void Frame::drop_known_ports(Specialisation& made) {
  const std::unordered_set<ValueId> used = builder_.used_values();
  size_t position = 0;
  std::vector<Port>& ports = builder_.graph().arguments;
  for (Port& port : std::exchange(ports, {})) {
    const auto output = std::ranges::find(made.outputs, port.name, &KnownOutput::name);
    const bool is_told = port.kind == Kind::Output && output->elements;
    const bool is_spent =
        port.kind == Kind::Input && !used.contains(port.incoming) && builder_.is_plain(port.incoming);
    if (is_spent) made.spent_inputs.insert(position);
    if (port.incoming != kNone) ++position;
    if (!is_told && !is_spent) ports.push_back(std::move(port));
  }
}

std::vector<Port> Frame::finish_ports(const std::vector<Declaration>& declarations) {
  std::vector<Port> ports;
  for (const Declaration& declared : declarations) {
    for (Port& port : ports_[&declared]) {
      if (port.kind == Kind::Output || port.kind == Kind::State) {
        port.outgoing = current(declared.name, final_tensor(declared), declared.at());
      }
      ports.push_back(std::move(port));
    }
  }
  return ports;
}

void Frame::warn_about_names() {
  std::map<std::string, Location> locals;
  for (const auto& [name, writes] : written_) locals.emplace(name, writes.first);
  for (const Declaration& declared : definition().args) locals.erase(declared.name);
  for (const Declaration& declared : definition().locals) {
    locals.insert_or_assign(declared.name, declared.at());
    // State is there to be read from outside too, and a component param is called, not read.
    if (declared.kind == Kind::State || declared.holds == Declaration::Holds::Component)
      locals.erase(declared.name);
  }
  for (const auto& [name, at] : locals) {
    if (!survey_.names_read.contains(name) && !name.starts_with('_')) {
      instantiator_.warn(at, fmt::format("the local '{}' is never read", name));
    }
    if (const auto index = index_names_.find(name); index != index_names_.end()) {
      instantiator_.warn(index->second,
                         fmt::format("'{}' is an index here, and a local elsewhere in this component", name));
    }
  }
}

Specialisation Frame::build() {
  check_requirements(false);
  for (const Assignment& let : definition().lets) {
    declare_let(let);
    check_requirements(false);
  }
  declare_locals();
  check_requirements(true);
  for (const Declaration& declared : definition().args) {
    if (declared.kind == Kind::Output) declare_local(declared);
  }
  auto signature = std::make_shared<const Signature>(Signature{
      component_.name(), definition().doc, settings_of(definition(), survey_, scope_), definition().at});
  builder_.graph().instances.push_back({.signature = std::move(signature), .at = definition().at});

  collect_writes(definition().body, scope_, written_);
  for (const std::string& label : survey_.taken_scopes) scopes_.reserve(label);
  run(definition().body);

  check_outputs_written();
  Specialisation made{.graph = {}, .traits = {}};
  note_outputs(made);
  builder_.graph().arguments = finish_ports(definition().args);
  builder_.graph().variables = finish_ports(definition().locals);
  // An op config relies on the ports of a library's components.
  if (builder_.options().folds && !path_.empty() && component_.module->library.empty())
    drop_known_ports(made);
  warn_about_names();
  Graph graph = builder_.finish();
  drop_absent_params(graph);
  made.graph = std::make_shared<const Graph>(std::move(graph));
  made.traits = traits_;
  return made;
}

const std::string* Frame::scope_of(const Syntax& call) const {
  const auto found = call_scopes_.find(&call);
  return found == call_scopes_.end() ? nullptr : &found->second;
}

bool Frame::is_assigned_once(const std::string& name) const {
  const auto found = written_.find(name);
  return found != written_.end() && found->second.count == 1 &&
         std::ranges::count(definition().args, name, &Declaration::name) == 0;
}

const Remark* Frame::why_ended(const std::string& name) const {
  const auto found = ended_.find(name);
  return found == ended_.end() ? nullptr : &found->second;
}

ValueId Frame::current(const std::string& name, const TensorBinding& tensor, const Location& at) {
  return tensor.value != kNone ? tensor.value : builder_.zeros(name, tensor.type, tensor.shape, at);
}

}  // namespace hdfg::instantiation
