#include "hdfg/instantiate/survey.h"

#include <algorithm>

namespace hdfg::instantiation {
namespace {

using Form = Syntax::Form;

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::find(names, name) == names.end()) names.push_back(name);
}

void collect_labels(const std::vector<Statement>& body, std::vector<std::string>& labels) {
  for (const Statement& statement : body) {
    if (!statement.label.empty()) labels.push_back(statement.label);
    const auto* loop = std::get_if<ForBlock>(&statement.form);
    if (loop != nullptr && loop->unroll) continue;
    for (const std::vector<Statement>* inner : bodies_of(statement)) collect_labels(*inner, labels);
  }
}

void collect_reads(const Statement& statement, std::set<std::string>& read) {
  const auto* assignment = std::get_if<Assignment>(&statement.form);
  const std::vector<const Syntax*> expressions = expressions_of(statement);
  for (size_t n = 0; n < expressions.size(); ++n) {
    const bool is_target = assignment != nullptr && n < assignment->targets.size();
    const Syntax* written = is_target ? tensor_name(*expressions[n]) : nullptr;
    for_each_free_name(*expressions[n], [&](const Syntax& name) {
      if (&name != written) read.insert(name.text);
    });
  }
}

class Surveyor {
 public:
  explicit Surveyor(const Template& component) : component_(component) {
    for (const auto* list : {&component.args, &component.locals}) {
      for (const Declaration& declared : *list) declared_.emplace(declared.name, &declared);
    }
    for (const Assignment& let : component.lets) lets_.insert(let.targets[0].text);
  }

  Survey run() {
    for (const Declaration& declared : component_.args) add_shape(declared, declared.kind == Kind::Output);
    for (const Declaration& declared : component_.locals) add_shape(declared, true);
    dimensions_.insert(result_.dimensions.begin(), result_.dimensions.end());
    for (const auto& [name, declared] : declared_) add_default(*declared);
    collect_labels(component_.body, result_.taken_scopes);
    for_each_statement(component_.body,
                       [&](const Statement& statement) { collect_reads(statement, result_.names_read); });
    for (const Assignment& let : component_.lets) result_.names_read.merge(free_names(let.value));
    for (const Expression& condition : component_.requirements)
      result_.names_read.merge(free_names(condition.syntax));
    return std::move(result_);
  }

 private:
  /// An argument's shape is matched at the call, before the component's own `let` names and locals exist.
  void add_shape(const Declaration& declared, bool sees_lets) {
    if (const size_t slash = declared.name.find('/'); slash != std::string::npos) {
      result_.taken_scopes.push_back(declared.name.substr(0, slash));
    }
    if (!declared.type_variable.empty()) add_once(result_.type_variables, declared.type_variable);
    std::set<std::string>& needs = result_.shape_needs[&declared];
    for (const Syntax& size : declared.shape) {
      for_each_free_name(size, [&](const Syntax& name) {
        const auto other = declared_.find(name.text);
        const bool is_dimension = other == declared_.end() && !lets_.contains(name.text);
        if (other != declared_.end() && !is_param(other->second->kind)) {
          throw Error(name.at, "'{}' is declared as {}, and a shape can use only dimensions and params",
                      name.text, name_of(other->second->kind));
        }
        if (!sees_lets &&
            (lets_.contains(name.text) || (other != declared_.end() && is_local(*other->second)))) {
          throw Error(name.at,
                      "'{}' is the component's own, so only the shapes of outputs and locals can use it",
                      name.text);
        }
        if (is_dimension) add_once(result_.dimensions, name.text);
        if (is_dimension && size.is(Form::Spread) && &name == size.args.data())
          result_.packs.insert(name.text);
        needs.insert(name.text);
        result_.names_read.insert(name.text);
      });
    }
  }

  void add_default(const Declaration& declared) {
    std::set<std::string>& needs = result_.default_needs[&declared];
    if (declared.holds == Declaration::Holds::Component && declared.initial.text == declared.name) return;
    for_each_free_name(declared.initial, [&](const Syntax& name) {
      const auto other = declared_.find(name.text);
      if (other != declared_.end() && !is_param(other->second->kind)) {
        throw Error(name.at, "'{}' is declared as {}, and a default can use only dimensions and params",
                    name.text, name_of(other->second->kind));
      }
      if (other != declared_.end() || dimensions_.contains(name.text)) needs.insert(name.text);
      result_.names_read.insert(name.text);
    });
  }

  [[nodiscard]] bool is_local(const Declaration& declared) const {
    return std::ranges::find(component_.locals, declared.name, &Declaration::name) != component_.locals.end();
  }

  const Template& component_;
  std::map<std::string, const Declaration*> declared_;
  std::set<std::string> lets_;
  std::set<std::string> dimensions_;
  Survey result_;
};

/// Visits the arguments of a call that land on `state`. A call that does not fit its callee is reported
/// elsewhere.
void for_each_state_argument(const Syntax& call, const Template& callee,
                             const std::function<void(const Syntax&)>& visitor) {
  size_t position = 1;
  for (const Declaration& declared : callee.args) {
    if (declared.kind == Kind::Output) continue;
    if (declared.is_variadic) position = call.args.size();
    const bool is_positional = position < call.args.size() && !call.args[position].is(Form::Keyword);
    if (is_positional && declared.kind == Kind::State) visitor(call.args[position]);
    if (is_positional) ++position;
    for (const Syntax& argument : call.args) {
      if (declared.kind == Kind::State && argument.is(Form::Keyword) && argument.text == declared.name)
        visitor(argument.args[0]);
    }
  }
}

}  // namespace

Survey survey(const Template& component) { return Surveyor(component).run(); }

void collect_writes(const std::vector<Statement>& body, const Scope& scope, WrittenNames& written) {
  const std::function<void(const Syntax&)> add = [&](const Syntax& target) {
    const Syntax* name = tensor_name(target);
    if (name == nullptr) return;
    Writes& writes = written[name->text];
    if (writes.count++ == 0) writes.first = name->at;
  };
  for_each_statement(body, [&](const Statement& statement) {
    if (const auto* assignment = std::get_if<Assignment>(&statement.form))
      std::ranges::for_each(assignment->targets, add);
    for (const Syntax* expression : expressions_of(statement)) {
      for_each_call(*expression, scope, [&](const Syntax& call, const ComponentRef& callee) {
        for_each_state_argument(call, *callee.definition, add);
      });
    }
  });
}

void for_each_call(const Syntax& syntax, const Scope& scope,
                   const std::function<void(const Syntax&, const ComponentRef&)>& visitor) {
  if (syntax.args.empty() || syntax.is(Form::Comprehension)) return;
  for_each_part(syntax, [&](const Syntax& part) { for_each_call(part, scope, visitor); });
  if (!syntax.is(Form::Call)) return;
  if (const std::optional<ComponentRef> callee = scope.find_component(syntax.args[0]))
    visitor(syntax, *callee);
}

}  // namespace hdfg::instantiation
