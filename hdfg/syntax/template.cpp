#include "hdfg/syntax/template.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace hdfg {
namespace {

using Form = Syntax::Form;

class UniqueNames {
 public:
  explicit UniqueNames(std::string_view what) : what_(what) {}

  void add(const std::string& name, const Location& at) {
    const auto [first, is_new] = seen_.emplace(name, at);
    if (is_new) return;
    Error error(at, "the {} '{}' is used twice in this component", what_, name);
    error.note(first->second, "first here");
    throw std::move(error);
  }

 private:
  std::string_view what_;
  std::unordered_map<std::string, Location> seen_;
};

void check_declaration(const Declaration& declared, bool is_argument) {
  const Location& at = declared.source.at;
  const std::string& name = declared.name;
  if (is_argument && declared.kind == Kind::Local) {
    throw Error(at, "the argument '{}' needs a kind before its type: input, output, state, param or const",
                name);
  }
  if (!is_argument && (declared.kind == Kind::Input || declared.kind == Kind::Output)) {
    throw Error(at, "the local '{}' cannot be an {}; declare it under 'args'", name, name_of(declared.kind));
  }
  if (declared.kind == Kind::Output && declared.has_default()) {
    throw Error(declared.initial.at, "the output '{}' cannot have a default; it starts as zeros", name);
  }
  if (declared.holds != Declaration::Holds::Numbers &&
      (!is_param(declared.kind) || !declared.shape.empty())) {
    throw Error(at, "'{}' cannot hold a string or a component; only a scalar param can", name);
  }
  if (declared.is_variadic && (declared.kind != Kind::Input || declared.has_default())) {
    throw Error(declared.at(), "'...{}' must be an input with no default", name);
  }
  if (std::ranges::count(declared.shape, Form::Ellipsis, &Syntax::form) > 1) {
    throw Error(at, "the shape of '{}' has more than one '...'", name);
  }
}

}  // namespace

std::vector<const std::vector<Statement>*> bodies_of(const Statement& statement) {
  if (const auto* block = std::get_if<ForBlock>(&statement.form)) return {&block->body};
  if (const auto* block = std::get_if<WhileBlock>(&statement.form)) return {&block->body};
  if (const auto* block = std::get_if<IfBlock>(&statement.form)) return {&block->then, &block->otherwise};
  return {};
}

void for_each_statement(const std::vector<Statement>& body,
                        const std::function<void(const Statement&)>& visitor) {
  for (const Statement& statement : body) {
    visitor(statement);
    for (const std::vector<Statement>* inner : bodies_of(statement)) for_each_statement(*inner, visitor);
  }
}

std::vector<const Syntax*> expressions_of(const Statement& statement) {
  std::vector<const Syntax*> found;
  const auto add_range = [&](const RangeSyntax& range) {
    found.push_back(range.downward ? &range.high : &range.low);
    found.push_back(range.downward ? &range.low : &range.high);
  };
  if (const auto* assignment = std::get_if<Assignment>(&statement.form)) {
    for (const Syntax& target : assignment->targets) found.push_back(&target);
    found.push_back(&assignment->value);
    std::ranges::for_each(assignment->ranges, add_range);
  } else if (const auto* counted = std::get_if<ForBlock>(&statement.form)) {
    add_range(counted->range);
    if (counted->step) found.push_back(&counted->step->syntax);
  } else if (const auto* loop = std::get_if<WhileBlock>(&statement.form)) {
    found = {&loop->condition.syntax, &loop->limit.syntax};
  } else if (const auto* branch = std::get_if<IfBlock>(&statement.form)) {
    found = {&branch->condition.syntax};
  } else {
    for (const Expression& condition : std::get<RequireBlock>(statement.form).conditions) {
      found.push_back(&condition.syntax);
    }
  }
  return found;
}

void check_template(const Template& component) {
  UniqueNames names("name");
  bool has_variadic = false;
  for (const Declaration& declared : component.args) {
    check_declaration(declared, true);
    names.add(declared.name, declared.at());
    if (declared.is_variadic && std::exchange(has_variadic, true)) {
      throw Error(declared.at(), "'{}' has more than one argument that takes any number of inputs",
                  component.name);
    }
  }
  for (const Declaration& declared : component.locals) {
    check_declaration(declared, false);
    names.add(declared.name, declared.at());
  }
  for (const Assignment& let : component.lets) {
    if (let.targets.size() != 1 || !let.targets[0].is(Form::Name) || let.update || !let.ranges.empty()) {
      throw Error(let.source.at, "an item of 'let' has the form NAME = EXPRESSION");
    }
    names.add(let.targets[0].text, let.source.at);
  }
  UniqueNames labels("label");
  for_each_statement(component.body, [&](const Statement& statement) {
    if (!statement.label.empty()) labels.add(statement.label, statement.at);
  });
}

}  // namespace hdfg
