#include "hdfg/instantiate/signature.h"

#include <algorithm>

#include "hdfg/instantiate/solver.h"
#include "hdfg/instantiate/typing.h"

namespace hdfg::instantiation {
namespace {

using Form = Syntax::Form;

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

void match_keyword(const Syntax& keyword, const ComponentRef& callee, const Survey& survey,
                   MatchedArguments& matched) {
  const std::vector<Declaration>& args = callee.definition->args;
  const auto declared = std::ranges::find(args, keyword.text, &Declaration::name);
  if (declared != args.end() && declared->kind == Kind::Output) {
    throw Error(keyword.at, "'{}' is an output of '{}'; outputs go on the left of '='", keyword.text,
                callee.name());
  }
  if (declared != args.end()) {
    if (!matched.declared.emplace(&*declared, std::vector{keyword.args.data()}).second)
      throw Error(keyword.at, "'{}' is given twice", keyword.text);
    return;
  }
  // Type variables have a namespace of their own, so one letter may be both.
  const bool names_type = keyword.args[0].is(Form::Name) && parse_type(keyword.args[0].text);
  const bool is_type =
      has(survey.type_variables, keyword.text) && (names_type || !has(survey.dimensions, keyword.text));
  if (!is_type && !has(survey.dimensions, keyword.text)) {
    std::vector<std::string> names = survey.dimensions;
    for (const Declaration& other : args) names.push_back(other.name);
    throw Error(keyword.at, "'{}' has no argument or dimension '{}'{}", callee.name(), keyword.text,
                did_you_mean(keyword.text, names));
  }
  std::vector<const Syntax*>& keywords = is_type ? matched.types : matched.dimensions;
  if (std::ranges::find(keywords, keyword.text, &Syntax::text) != keywords.end())
    throw Error(keyword.at, "'{}' is given twice", keyword.text);
  keywords.push_back(&keyword);
}

class CallBinder {
 public:
  CallBinder(Elaborator& elaborator, const ComponentRef& callee, Actuals actuals, Location at)
      : elaborator_(elaborator),
        builder_(elaborator.frame().builder()),
        callee_(callee),
        survey_(elaborator.frame().instantiator().survey_of(*callee.definition)),
        tensors_(std::move(actuals.tensors)),
        scope_(std::move(actuals.scope)),
        at_(std::move(at)),
        within_(elaborator, scope_),
        solver_(elaborator, callee, scope_) {}

  BoundCall run() {
    for (const std::string& variable : survey_.type_variables) bind_type(variable);
    for (const std::string& name : survey_.dimensions) {
      if (const auto* given = scope_.find_as<StaticBinding>(name))
        solver_.bind(name, given->list, "its keyword");
    }
    for (const Declaration& declared : callee_.definition->args) take(declared);
    solve();
    for (const auto& [declared, given] : tensors_) {
      if (declared->is_variadic && !declared->is_open)
        solver_.bind_variadic(*declared, given.terms, given.at);
    }
    solve();
    check_solved();
    solver_.verify();
    for (const Declaration* declared : observed_)
      tensors_.at(declared).terms[0].shape = solver_.verified_shape(*declared);
    for (const Declaration* declared : waiting_) fill(*declared);
    return bound_call();
  }

 private:
  void bind_type(const std::string& variable) {
    if (scope_.types.contains(variable)) return;
    std::vector<Term> terms;
    for (const auto& [declared, given] : tensors_) {
      if (declared->type_variable != variable) continue;
      if (declared->kind == Kind::State) scope_.types.emplace(variable, given.terms[0].type);
      terms.insert(terms.end(), given.terms.begin(), given.terms.end());
    }
    if (terms.empty())
      throw Error(at_, "no argument gives '{0}' its type {1}; pass it by keyword, as in {1}=f32",
                  callee_.name(), variable);
    if (!scope_.types.contains(variable)) scope_.types.emplace(variable, meeting_type(std::move(terms)));
  }

  /// Converts what is given for one argument, or puts it on the list of those that wait for their shape.
  void take(const Declaration& declared) {
    if (declared.kind == Kind::Output || scope_.find(declared.name) != nullptr) return;
    const auto given = tensors_.find(&declared);
    if (given == tensors_.end()) return waiting_.push_back(&declared);
    if (declared.is_open) {
      for (Term& term : given->second.terms) term = settled_term(term);
      return;
    }
    const Location& at = given->second.at;
    const DType type = scope_.type_of(declared);
    for (Term& term : given->second.terms) {
      if (declared.kind == Kind::State && term.type != type) {
        throw Error(at, "the state '{}' of '{}' is {}, but is given {}; state is not converted",
                    declared.name, callee_.name(), name_of(type), name_of(term.type));
      }
      try {
        if (term.untyped || term.type != type)
          term = convert_term(term, type, fmt::format("'{}' of '{}'", declared.name, callee_.name()));
      } catch (Error& error) {
        error.locate(at);
        throw;
      }
    }
    if (declared.is_variadic) return;
    const Term& term = given->second.terms[0];
    if (const std::string unknown = is_param(declared.kind) ? builder_.unknown_in(term.expr) : "";
        !unknown.empty()) {
      throw Error(at,
                  "the param '{}' of '{}' must be known at translation, but it depends on '{}'; declare it "
                  "as an input",
                  declared.name, callee_.name(), unknown);
    }
    if (term.shape.empty() && is_repeatable(declared, type)) return waiting_.push_back(&declared);
    solver_.observe(declared, type, term.shape, at);
    observed_.push_back(&declared);
    bind_param(declared, term);
  }

  /// A list of integers with one item for each axis of a pack also takes one integer for them all.
  [[nodiscard]] bool is_repeatable(const Declaration& declared, DType type) const {
    const std::set<std::string>& needs = survey_.shape_needs.at(&declared);
    return is_param(declared.kind) && is_integer(type) && declared.shape.size() == 1 &&
           !declared.shape[0].is(Form::Spread) &&
           std::ranges::any_of(needs, [&](const std::string& name) { return survey_.packs.contains(name); });
  }

  void bind_param(const Declaration& declared, const Term& term) {
    if (!is_param(declared.kind)) return;
    std::optional<StaticBinding> setting;
    try {
      if (may_be_setting(term.type, term.shape)) setting = as_setting(builder_.evaluate(term));
    } catch (const Unavailable&) {
      setting = std::nullopt;  // It stays a tensor, which is an error only if the callee needs its value.
    }
    scope_.names.insert_or_assign(declared.name, setting ? Binding(std::move(*setting)) : Binding(term));
  }

  /// Gives an argument that was waiting its full shape, and if it was omitted its default.
  void fill(const Declaration& declared) {
    if (declared.holds != Declaration::Holds::Numbers) {
      scope_.names.insert_or_assign(declared.name, elaborator_.word(declared, declared.initial));
      return;
    }
    if (declared.is_open) {
      tensors_[&declared] = {{elaborator_.open_default(declared)}, at_};
      return;
    }
    const Shape shape = elaborator_.declared_shape(declared);
    if (!tensors_.contains(&declared)) {
      tensors_[&declared] = {{elaborator_.default_term(declared, scope_.type_of(declared), shape)}, at_};
    }
    Term& term = tensors_.at(&declared).terms[0];
    term.shape = shape;
    bind_param(declared, term);
  }

  [[nodiscard]] bool is_ready(const Declaration& declared) const {
    const bool needs_ellipsis = std::ranges::count(declared.shape, Form::Ellipsis, &Syntax::form) > 0;
    return !needs_ellipsis && solver_.are_bound(survey_.shape_needs.at(&declared)) &&
           (tensors_.contains(&declared) || solver_.are_bound(survey_.default_needs.at(&declared)));
  }

  bool fill_one() {
    const auto ready =
        std::ranges::find_if(waiting_, [&](const Declaration* declared) { return is_ready(*declared); });
    if (ready == waiting_.end()) return false;
    solver_.verify_settled();  // A wrong argument is reported before the defaults that it spoils.
    fill(**ready);
    waiting_.erase(ready);
    return true;
  }

  void solve() {
    while (solver_.bind_plain() || fill_one() || solver_.solve_linear()) continue;
  }

  void check_solved() const {
    for (const std::string& name : survey_.dimensions) {
      if (scope_.find(name) != nullptr) continue;
      throw Error(at_, "no argument fixes the dimension '{0}' of '{1}'; pass it by keyword, as in {0}={2}",
                  name, callee_.name(), survey_.packs.contains(name) ? "[2, 3]" : "SIZE");
    }
  }

  BoundCall bound_call() {
    std::vector<Request::Argument> arguments;
    std::vector<Term> terms;
    for (const auto& [declared, given] : tensors_) {
      if (scope_.find_as<StaticBinding>(declared->name) != nullptr) continue;
      scope_.names.erase(declared->name);
      for (const Term& term : given.terms) {
        Request::Argument& argument =
            arguments.emplace_back(Request::Argument{declared, term.type, term.shape});
        if (is_param(declared->kind) || (declared->is_open && builder_.unknown_in(term.expr).empty()))
          argument.supplier = [&builder = builder_, term] { return builder.evaluate(term); };
        if (declared->is_open) argument.needs_weights = builder_.needs_weights(term.expr);
        terms.push_back(term);
      }
    }
    return {{callee_, std::move(scope_), std::move(arguments), builder_.options().matches_symbols},
            std::move(terms)};
  }

  Elaborator& elaborator_;
  Builder& builder_;
  ComponentRef callee_;
  const Survey& survey_;
  std::map<const Declaration*, Actuals::Tensors> tensors_;
  Scope scope_;
  Location at_;
  Elaborator::Within within_;
  ShapeSolver solver_;
  std::vector<const Declaration*> observed_;
  std::vector<const Declaration*> waiting_;
};

}  // namespace

MatchedArguments match_arguments(const Syntax& call, const ComponentRef& callee, const Survey& survey) {
  const std::vector<Declaration>& args = callee.definition->args;
  MatchedArguments matched;
  auto next = args.begin();
  bool has_keywords = false;
  for (size_t n = 1; n < call.args.size(); ++n) {
    const Syntax& argument = call.args[n];
    if (argument.is(Form::Keyword)) {
      has_keywords = true;
      match_keyword(argument, callee, survey, matched);
      continue;
    }
    if (has_keywords)
      throw Error(argument.at, "an argument without a keyword cannot follow one with a keyword");
    next = std::find_if(next, args.end(),
                        [](const Declaration& declared) { return declared.kind != Kind::Output; });
    if (next == args.end()) {
      throw Error(argument.at,
                  "'{}' takes {} arguments, and this is one more; its outputs go on the left of '='",
                  callee.name(), n - 1);
    }
    matched.declared[&*next].push_back(&argument);
    if (!next->is_variadic) ++next;
  }
  for (const Declaration& declared : args) {
    const bool is_optional =
        declared.kind == Kind::Output || (declared.has_default() && declared.kind != Kind::State);
    if (is_optional || matched.declared.contains(&declared)) continue;
    throw Error(call.at, "the call of '{}' lacks its {} '{}'", callee.name(), name_of(declared.kind),
                declared.name);
  }
  return matched;
}

BoundCall bind_call(Elaborator& elaborator, const ComponentRef& callee, Actuals actuals, const Location& at) {
  try {
    return CallBinder(elaborator, callee, std::move(actuals), at).run();
  } catch (Error& error) {
    error.locate(at);
    const Location& raised = error.diagnostic().main.at;
    if (raised.source != at.source || raised.line != at.line)
      error.note(at, fmt::format("in this call of '{}'", callee.name()));
    throw;
  }
}

}  // namespace hdfg::instantiation
