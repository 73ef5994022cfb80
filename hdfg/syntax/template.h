// Components as they are written, before any type or size is known. Each piece keeps the text that it came
// from.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "hdfg/kind.h"
#include "hdfg/located_text.h"
#include "hdfg/syntax/syntax.h"
#include "hdfg/tensor.h"

namespace hdfg {

/// The newest version of the design language that this release reads.
inline constexpr int kLanguageVersion = 1;

struct Expression {
  LocatedText source;
  Syntax syntax;
};

/// `NAME: KIND TYPE[DIMS] = DEFAULT`
struct Declaration {
  enum class Holds : uint8_t { Numbers, Text, Component };

  LocatedText key;  ///< As written: with any backquotes or `...`.
  LocatedText source;
  std::string name = {};
  bool is_variadic = false;  ///< `...NAME`: any number of inputs.
  Kind kind = Kind::Local;
  Holds holds = Holds::Numbers;
  DType type = DType::F32;
  std::string type_variable = {};  ///< Stands for `type` where it is not empty.
  std::vector<Syntax> shape = {};
  Syntax initial = {};
  bool is_open = false;  ///< `x: input` or `y: output`: it has the type and shape of what it is given.

  [[nodiscard]] const Location& at() const { return key.at; }
  [[nodiscard]] bool has_default() const { return !initial.is(Syntax::Form::Omitted); }
};

/// `TARGETS = VALUE for RANGES`, an update such as `+=`, or a call with no targets.
struct Assignment {
  LocatedText source;
  std::vector<Syntax> targets = {};
  std::optional<Op> update = {};
  Syntax value = {};
  std::vector<RangeSyntax> ranges = {};
};

struct Statement;

struct ForBlock {
  LocatedText source;
  RangeSyntax range;
  std::optional<Expression> step;
  bool unroll;
  std::vector<Statement> body;
};

struct WhileBlock {
  Expression condition;
  Expression limit;
  std::vector<Statement> body;
};

struct IfBlock {
  Expression condition;
  std::vector<Statement> then;
  std::vector<Statement> otherwise;
};

struct RequireBlock {
  std::vector<Expression> conditions;
};

struct Statement {
  std::variant<Assignment, ForBlock, WhileBlock, IfBlock, RequireBlock> form;
  Location at;
  std::string label = {};
};

struct Template {
  std::string name;
  Location at;
  std::string doc = {};
  std::vector<Declaration> args = {};
  std::vector<Declaration> locals = {};
  std::vector<Assignment> lets = {};  ///< Each gives one plain name a value that is known at translation.
  std::vector<Expression> requirements = {};
  std::vector<Statement> body = {};
};

struct GivenSize {
  int64_t size;
  Location at;
};

/// One design file or library.
struct Module {
  std::string path;          ///< What `file(…)` is relative to.
  std::string library = {};  ///< Stands before its components' names in graphs; empty for the design itself.
  std::string doc = {};
  LocatedText top = {};
  std::map<std::string, GivenSize> dims = {};
  std::map<std::string, std::shared_ptr<const Module>> imports = {};  ///< By the name that calls use.
  std::map<std::string, Template> components = {};
  /// Values of its own top's params and state, by flat name. Those that the user gives override them.
  NamedTensors values = {};
  /// Two different symbols that meet are checked at run time, also in the libraries that it calls.
  bool match_symbols = false;
};

/// Visits each statement, and then those of its blocks.
void for_each_statement(const std::vector<Statement>& body,
                        const std::function<void(const Statement&)>& visitor);
/// The bodies that a statement holds.
[[nodiscard]] std::vector<const std::vector<Statement>*> bodies_of(const Statement& statement);
/// The expressions of the statement itself, targets included, in the order of the text.
[[nodiscard]] std::vector<const Syntax*> expressions_of(const Statement& statement);

/// Throws Error where declarations or labels contradict each other, whatever the component is called with.
void check_template(const Template& component);

}  // namespace hdfg
