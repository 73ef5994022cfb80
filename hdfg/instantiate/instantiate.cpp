#include "hdfg/instantiate/instantiate.h"

#include <algorithm>
#include <array>

#include "hdfg/activity.h"
#include "hdfg/instantiate/bind.h"
#include "hdfg/instantiate/solver.h"
#include "hdfg/io/files.h"
#include "hdfg/syntax/parser.h"

namespace hdfg {
namespace {

using namespace instantiation;
using Form = Syntax::Form;

void collect_mentions(const Syntax& syntax, std::set<std::string>& names) {
  if (syntax.is(Form::Name)) names.insert(syntax.text);
  if (!syntax.is(Form::Attribute))
    for_each_part(syntax, [&](const Syntax& part) { collect_mentions(part, names); });
}

/// The components of the file that no other one calls, or names as a param.
std::vector<std::string> uncalled_components(const Module& design) {
  std::set<std::string> called;
  for (const auto& [name, component] : design.components) {
    std::set<std::string> mentioned;
    WrittenNames tensors;
    collect_writes(component.body, Scope{&design}, tensors);
    for_each_statement(component.body, [&](const Statement& statement) {
      for (const Syntax* expression : expressions_of(statement)) collect_mentions(*expression, mentioned);
    });
    for (const auto* list : {&component.args, &component.locals}) {
      for (const Declaration& declared : *list) {
        if (declared.holds == Declaration::Holds::Component) collect_mentions(declared.initial, mentioned);
        tensors[declared.name];
      }
    }
    for (const auto& [tensor, unused] : tensors) mentioned.erase(tensor);
    for_each_statement(component.body, [&](const Statement& statement) {
      for (const Syntax* expression : expressions_of(statement)) {
        for_each_call(*expression, Scope{&design}, [&](const Syntax& call, const ComponentRef&) {
          mentioned.insert(dotted_name(call.args[0]));
        });
      }
    });
    mentioned.erase(name);
    called.merge(mentioned);
  }
  std::vector<std::string> uncalled;
  for (const auto& [name, unused] : design.components) {
    if (!called.contains(name)) uncalled.push_back(name);
  }
  return uncalled;
}

ComponentRef named_top(const Module& design, const LocatedText& name) {
  if (const auto own = design.components.find(name.text); own != design.components.end())
    return {&own->second, &design};
  try {
    return Scope{&design}.component(parse_expression(name).syntax);
  } catch (const Error& error) {
    throw Error(name.at, "cannot take '{}' as the top: {}", name.text, error.diagnostic().main.message);
  }
}

/// The top that the file itself means, if it is clear.
std::optional<ComponentRef> own_top(const Module& design) {
  if (!design.top.text.empty()) return named_top(design, design.top);
  if (design.components.contains("main")) return named_top(design, {"main"});
  const std::vector<std::string> uncalled = uncalled_components(design);
  return uncalled.size() == 1 ? std::optional<ComponentRef>(named_top(design, {uncalled[0]})) : std::nullopt;
}

ComponentRef choose_top(const Module& design, const std::string& wanted) {
  const Location file = whole_file(design.path);
  if (!wanted.empty()) return named_top(design, {wanted, file});
  if (const std::optional<ComponentRef> top = own_top(design)) return *top;
  if (design.components.empty()) throw Error(file, "this design has no components");
  std::string names;
  for (const std::string& name : uncalled_components(design))
    names += fmt::format("{}'{}'", names.empty() ? ", among " : ", ", name);
  throw Error(file, "no component is named 'main'; choose the top with --top or the key 'top'{}", names);
}

/// Settles the top's types and dimensions from the user's options, and declares its arguments.
class TopBinder {
 public:
  TopBinder(Frame& frame, const ComponentRef& top, const Module& design, const Bindings& bindings)
      : frame_(frame),
        top_(top),
        design_(design),
        bindings_(bindings),
        given_(frame.instantiator().given()),
        survey_(frame.instantiator().survey_of(*top.definition)),
        elaborator_(frame),
        solver_(elaborator_, top, frame.scope()) {}

  /// Gives the dimensions that stay symbols.
  std::vector<std::string> run() {
    for (const Declaration& declared : top_.definition->args) {
      if (declared.is_variadic)
        throw Error(declared.at(),
                    "the top cannot take any number of inputs; call '{}' from another component",
                    top_.name());
      if (declared.kind != Kind::Output) waiting_.push_back(&declared);
    }
    bind_types();
    for (const auto& [name, size] : bindings_.dims)
      bind_dimension(name, size, whole_file(design_.path), "--dim");
    observe_samples();
    solve();
    bind_file_dimensions();
    observe_values();
    solve();
    bind_from_files();
    solve();
    std::vector<std::string> symbols = bind_symbols();
    solve();
    solver_.verify();
    has_ellipsis_ = true;
    solve();
    for (const Declaration* declared : std::vector(waiting_)) declare(*declared);
    return symbols;
  }

 private:
  [[nodiscard]] const InputSample* sample_of(const Declaration& declared) const {
    const auto sample = bindings_.inputs.find(declared.name);
    return declared.kind == Kind::Input && !given_.has(declared.name) && sample != bindings_.inputs.end()
               ? &sample->second
               : nullptr;
  }

  /// The value that is given for a param, a state or a constant input, else that of its `file(…)`.
  [[nodiscard]] std::optional<Tensor> value_of(const Declaration& declared) const {
    if (declared.holds != Declaration::Holds::Numbers || declared.kind == Kind::Output ||
        declared.kind == Kind::Local || declared.is_open)
      return std::nullopt;
    if (given_.has(declared.name)) return given_.peek(declared.name);
    if (!DefaultFiles::is_file_call(declared.initial) || sample_of(declared) != nullptr) return std::nullopt;
    Tensor tensor = frame_.instantiator().files().read(declared, *top_.module);
    // A file that has to be broadcast says nothing about the sizes.
    const bool is_whole =
        tensor.rank() == declared.shape.size() && std::ranges::count(tensor.shape(), 1) == 0;
    return is_whole ? std::optional<Tensor>(std::move(tensor)) : std::nullopt;
  }

  void bind_types() {
    std::map<std::string, DType>& types = frame_.scope().types;
    for (const auto& [name, type] : bindings_.types) {
      if (std::ranges::count(survey_.type_variables, name) > 0) continue;
      throw Error(whole_file(design_.path), "--type: '{}' has no type variable '{}'", top_.name(), name);
    }
    std::map<std::string, DType> of_state;
    for (const Declaration& declared : top_.definition->args) {
      if (declared.type_variable.empty() || bindings_.types.contains(declared.type_variable)) continue;
      const InputSample* sample = sample_of(declared);
      const std::optional<Tensor> value =
          given_.has(declared.name) && given_.is_text(declared.name) ? std::nullopt : value_of(declared);
      if (sample == nullptr && !value) continue;
      const DType type = sample != nullptr ? sample->type : value->type();
      if (declared.kind == Kind::State) of_state.emplace(declared.type_variable, type);
      DType& met = types.emplace(declared.type_variable, type).first->second;
      if (!meet(met, type))
        throw Error(declared.at(), "the tensors given for {0} are {1} and {2}; choose with --type {0}=TYPE",
                    declared.type_variable, name_of(met), name_of(type));
      met = *meet(met, type);
    }
    for (const auto& [name, type] : of_state) types[name] = type;
    types.insert(bindings_.types.begin(), bindings_.types.end());
    for (const std::string& name : survey_.type_variables) types.emplace(name, DType::F32);
  }

  [[nodiscard]] bool is_size(const std::string& name) const {
    return std::ranges::count(survey_.dimensions, name) > 0 && !survey_.packs.contains(name);
  }

  void bind_dimension(const std::string& name, int64_t size, const Location& at, std::string_view origin) {
    if (!is_size(name))
      throw Error(at, "{}: '{}' has no dimension '{}'{}", origin, top_.name(), name,
                  did_you_mean(name, survey_.dimensions));
    if (size < 0) throw Error(at, "{}: '{}' is {}, and a size cannot be negative", origin, name, size);
    if (frame_.scope().find(name) == nullptr) solver_.bind(name, scalar_list(size), std::string(origin));
  }

  /// `dims` is written for the file's own top, so another top takes only the names that it has.
  void bind_file_dimensions() {
    if (design_.dims.empty()) return;
    const std::optional<ComponentRef> own = own_top(design_);
    const bool is_own = own && own->definition == top_.definition;
    for (const auto& [name, given] : design_.dims) {
      if (is_own || is_size(name)) bind_dimension(name, given.size, given.at, "'dims'");
    }
  }

  void observe_samples() {
    for (const Declaration& declared : top_.definition->args) {
      const InputSample* sample = sample_of(declared);
      if (sample == nullptr || declared.is_open) continue;
      const bool has_fixed_rank = std::ranges::none_of(declared.shape, [](const Syntax& item) {
        return item.is(Form::Ellipsis) || item.is(Form::Spread);
      });
      const bool has_steps =
          sample->may_have_step_axis && has_fixed_rank && sample->shape.size() == declared.shape.size() + 1;
      observe(declared, sample->type, {sample->shape.begin() + (has_steps ? 1 : 0), sample->shape.end()});
    }
  }

  void observe_values() {
    for (const auto* list : {&top_.definition->args, &top_.definition->locals}) {
      for (const Declaration& declared : *list) {
        // A local's shape may use names that the component has yet to compute.
        if (list == &top_.definition->locals &&
            !std::ranges::all_of(survey_.shape_needs.at(&declared),
                                 [&](const std::string& name) { return is_size(name); }))
          continue;
        if (const std::optional<Tensor> value = value_of(declared))
          observe(declared, value->type(), value->shape());
      }
    }
  }

  /// A file with an axis of 1 may be meant to broadcast, so it fixes only the dimensions that nothing else
  /// has.
  void bind_from_files() {
    for (const Declaration& declared : top_.definition->args) {
      if (!DefaultFiles::is_file_call(declared.initial) || given_.has(declared.name)) continue;
      const Sizes shape = frame_.instantiator().files().read(declared, *top_.module).shape();
      for (size_t axis = 0; axis < shape.size() && shape.size() == declared.shape.size(); ++axis) {
        const Syntax& item = declared.shape[axis];
        if (item.is(Form::Name) && is_size(item.text))
          bind_dimension(item.text, shape[axis], item.at, "its file");
      }
    }
  }

  void observe(const Declaration& declared, DType type, const Sizes& shape) {
    solver_.observe(declared, type, to_shape(shape), declared.at());
    observed_.insert(&declared);
  }

  std::vector<std::string> bind_symbols() {
    std::vector<std::string> symbols;
    for (const std::string& name : survey_.dimensions) {
      if (frame_.scope().find(name) != nullptr) continue;
      if (survey_.packs.contains(name)) {
        throw Error(
            top_.definition->at,
            "nothing says which axes '...{}' stands for; call '{}' from a component that declares its shapes",
            name, top_.name());
      }
      if (bindings_.other_dims) {
        solver_.bind(name, scalar_list(*bindings_.other_dims), "a made-up size");
        continue;
      }
      solver_.bind(name, scalar_list(Dim::symbol(name)), "the design, as a run-time size");
      symbols.push_back(name);
    }
    return symbols;
  }

  void declare_open(const Declaration& declared) {
    const bool is_given = given_.has(declared.name);
    if (!is_given && sample_of(declared) == nullptr) {
      if (declared.has_default()) {
        const Term initial = elaborator_.open_default(declared);
        return frame_.declare_external(declared, Kind::Input, initial.type, initial.shape);
      }
      throw Error(declared.at(),
                  "nothing gives the open input '{0}' of the top a type and shape; declare them, as in '{0}: "
                  "input f32[N]', or give it a value",
                  declared.name);
    }
    const InputSample sample = is_given ? given_.sample(declared.name) : *sample_of(declared);
    frame_.declare_external(declared, is_given ? Kind::Const : Kind::Input, sample.type,
                            to_shape(sample.shape));
  }

  void declare(const Declaration& declared) {
    std::erase(waiting_, &declared);
    if (declared.is_open) return declare_open(declared);
    std::optional<Shape>& ellipsis = frame_.scope().ellipsis;
    const std::optional<Shape> result = ellipsis;
    const auto item = std::ranges::find(declared.shape, Form::Ellipsis, &Syntax::form);
    if (item != declared.shape.end() && observed_.contains(&declared)) {
      const Shape& own = solver_.verified_shape(declared);
      ellipsis =
          Shape(own.begin() + (item - declared.shape.begin()), own.end() - (declared.shape.end() - item - 1));
    }
    const bool is_made_constant = declared.kind == Kind::Input && given_.has(declared.name);
    frame_.declare_external(declared, is_made_constant ? Kind::Const : declared.kind);
    ellipsis = result;
  }

  bool declare_one() {
    const auto ready = std::ranges::find_if(waiting_, [&](const Declaration* declared) {
      return solver_.are_bound(survey_.shape_needs.at(declared)) &&
             solver_.are_bound(survey_.default_needs.at(declared)) &&
             (has_ellipsis_ || std::ranges::count(declared->shape, Form::Ellipsis, &Syntax::form) == 0);
    });
    if (ready == waiting_.end()) return false;
    declare(**ready);
    return true;
  }

  void solve() {
    while (solver_.bind_plain() || declare_one() || solver_.solve_linear()) continue;
  }

  Frame& frame_;
  ComponentRef top_;
  const Module& design_;
  const Bindings& bindings_;
  const GivenValues& given_;
  const Survey& survey_;
  Elaborator elaborator_;
  ShapeSolver solver_;
  std::vector<const Declaration*> waiting_;
  std::set<const Declaration*> observed_;
  bool has_ellipsis_ = false;
};

/// A name in backquotes can spell the flat name of an instance's variable.
void check_flat_names(const Graph& top) {
  NameSet names;
  for (const Port& port : top.arguments) {
    if (port.kind == Kind::Input || port.kind == Kind::Output) names.reserve(port.name);
  }
  for (const Variable& variable : variables_of(top)) {
    if (!names.reserve(variable.name))
      throw Error(variable.port->at, "two tensors have the flat name '{}'; rename one, or its instance",
                  variable.name);
  }
}

/// The design's own values that the user does not override. Their names mean nothing under another top.
NamedTensors own_values(const Module& design, const ComponentRef& top, const Bindings& bindings) {
  if (design.values.empty()) return {};
  const std::optional<ComponentRef> own = bindings.top.empty() ? top : own_top(design);
  if (own && own->definition != top.definition) return {};
  const GivenValues given(bindings);
  NamedTensors values = design.values;
  std::erase_if(values, [&](const auto& entry) {
    return given.has(entry.first) || given.has(slashed_name(entry.first));
  });
  return values;
}

/// A design's file may hold values that it has no use for, as those of a dropped branch are.
void drop_spare_values(const Graph& top, const NamedTensors& own, NamedTensors& values) {
  if (own.empty()) return;
  std::set<std::string> wanted;
  for (const Port& port : top.arguments) wanted.insert(port.name);
  for (const Variable& variable : variables_of(top)) wanted.insert(variable.name);
  for (const auto& [name, unused] : own) {
    if (!wanted.contains(name) && !wanted.contains(slashed_name(name))) values.erase(name);
  }
}

/// Moves the entries that `is_known` refuses to `spare`.
template <class Map>
void set_aside(Map& given, Map& spare, const std::function<bool(const std::string&)>& is_known) {
  for (const auto& entry : given) {
    if (!is_known(entry.first)) spare.insert(entry);
  }
  for (const auto& entry : spare) given.erase(entry.first);
}

void set_aside_sizes(const Survey& survey, Bindings& given, Bindings& spare) {
  set_aside(given.dims, spare.dims,
            [&](const std::string& name) { return std::ranges::count(survey.dimensions, name) > 0; });
  set_aside(given.types, spare.types,
            [&](const std::string& name) { return std::ranges::count(survey.type_variables, name) > 0; });
}

void set_aside_values(const Graph& top, Bindings& given, Bindings& spare) {
  std::set<std::string> names;
  for (const Variable& variable : variables_of(top)) names.insert(variable.name);
  for (const Port& port : top.arguments) {
    if (port.kind == Kind::Input) names.insert(port.name);
  }
  const auto is_known = [&](const std::string& name) {
    return names.contains(name) || names.contains(slashed_name(name));
  };
  set_aside(given.params, spare.params, is_known);
  set_aside(given.param_files, spare.param_files, is_known);
}

/// With `spare`, the bindings that this top has no use for go there, and are no mistake.
Program instantiate_top(const Module& design, const Bindings& bindings, std::vector<Diagnostic>& warnings,
                        Bindings* spare) {
  const Activity activity("instantiating");
  const ComponentRef top = choose_top(design, bindings.top);
  const NamedTensors own = own_values(design, top, bindings);
  Bindings all = bindings;
  all.param_files.insert(own.begin(), own.end());
  Instantiator instantiator(all, warnings);
  if (spare != nullptr) set_aside_sizes(instantiator.survey_of(*top.definition), all, *spare);
  Frame frame(instantiator, top, Scope{top.module}, {}, design.match_symbols);
  Program program;
  program.symbols = TopBinder(frame, top, design, all).run();
  program.top = frame.build().graph;
  check_flat_names(*program.top);
  program.values = std::move(instantiator.used_values());
  Bindings rest = instantiator.given().remaining();
  drop_spare_values(*program.top, own, rest.param_files);
  if (spare != nullptr) set_aside_values(*program.top, rest, *spare);
  return rest.params.empty() && rest.param_files.empty() ? program : hdfg::bind(program, rest, warnings);
}

/// Erases from `given` what the first top has no use for, unless no other has either. Says whether such a
/// name is left.
template <class Map>
bool keep_unclaimed(Bindings& given, std::span<const Bindings> spares, Map Bindings::*kind) {
  bool found = false;
  for (const auto& entry : spares.front().*kind) {
    const bool is_unclaimed = std::ranges::all_of(
        spares, [&](const Bindings& spare) { return (spare.*kind).contains(entry.first); });
    if (!is_unclaimed) (given.*kind).erase(entry.first);
    found = found || is_unclaimed;
  }
  return found;
}

}  // namespace

Program instantiate(const Module& design, const Bindings& bindings, std::vector<Diagnostic>& warnings) {
  return instantiate_top(design, bindings, warnings, nullptr);
}

std::vector<Program> instantiate_each(const Module& design, std::span<const std::string> tops,
                                      Bindings bindings, std::vector<Diagnostic>& warnings) {
  std::vector<Program> programs;
  std::vector<Bindings> spares(tops.size());
  std::vector<Diagnostic> found;
  for (size_t n = 0; n < tops.size(); ++n) {
    bindings.top = tops[n];
    programs.push_back(instantiate_top(design, bindings, found, &spares[n]));
  }
  // A name that no top has is reported as it would be for the first alone.
  bindings.top = tops.front();
  const std::array unclaimed = {keep_unclaimed(bindings, spares, &Bindings::dims),
                                keep_unclaimed(bindings, spares, &Bindings::types),
                                keep_unclaimed(bindings, spares, &Bindings::params),
                                keep_unclaimed(bindings, spares, &Bindings::param_files)};
  try {
    if (std::ranges::count(unclaimed, true) > 0) programs.front() = instantiate(design, bindings, found);
  } catch (Error& error) {
    error.note({}, "no other top has that name either");
    throw;
  }
  std::set<std::string> said;
  for (Diagnostic& warning : found) {
    if (said.insert(render(warning, "warning")).second) warnings.push_back(std::move(warning));
  }
  return programs;
}

}  // namespace hdfg
