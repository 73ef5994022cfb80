#include <filesystem>

#include "hdfg/store/table_reader.h"
#include "hdfg/syntax/parser.h"

namespace hdfg {
namespace {

class TemplateReader {
 public:
  explicit TemplateReader(const TableReader& tables) : tables_(tables) {}

  [[nodiscard]] LocatedText text(const stored::Text& message) const {
    LocatedText text{message.text(), tables_.place(message)};
    for (const stored::TextRun& run : message.run())
      text.runs.push_back({run.offset(), run.line(), run.column()});
    return text;
  }

  Template read(const stored::Template& message) {
    Template component{message.op_type(), tables_.place(message), message.doc()};
    for (const auto& declared : message.ordered_args()) component.args.push_back(declaration(declared));
    for (const auto& declared : message.ordered_locals()) component.locals.push_back(declaration(declared));
    for (const stored::Text& let : message.let()) component.lets.push_back(parse_assignment(text(let)));
    for (const stored::Text& condition : message.requirement())
      component.requirements.push_back(expression(condition));
    bodies_.clear();
    for (const stored::Body& body : message.body()) {
      depth_ = 0;
      std::vector<Statement> statements;
      for (const stored::Statement& statement : body.statement()) {
        statements.push_back({read_form(statement), tables_.place(statement), statement.label()});
      }
      bodies_.push_back({std::move(statements), depth_});
    }
    if (bodies_.empty()) throw damaged("a template has no body");
    component.body = take_body(static_cast<uint32_t>(bodies_.size() - 1));
    for (const auto& body : bodies_) {
      if (body.content) throw damaged("a body belongs to no statement");
    }
    check_template(component);
    return component;
  }

 private:
  [[nodiscard]] Expression expression(const stored::Text& message) const {
    return parse_expression(text(message));
  }
  [[nodiscard]] Declaration declaration(const stored::Declaration& message) const {
    return parse_declaration(text(message.key()), text(message.value()));
  }

  std::vector<Statement> take_body(uint32_t id) { return take_nested(bodies_, id, "body", depth_); }

  decltype(Statement::form) read_form(const stored::Statement& statement) {
    if (statement.has_assignment()) return parse_assignment(text(statement.assignment()));
    if (statement.has_for_block()) {
      const stored::Statement::For& block = statement.for_block();
      return ForBlock{text(block.range()), parse_loop_range(text(block.range())),
                      block.has_step() ? std::optional(expression(block.step())) : std::nullopt,
                      block.unroll(), take_body(block.body())};
    }
    if (statement.has_while_block()) {
      const stored::Statement::While& block = statement.while_block();
      return WhileBlock{expression(block.condition()), expression(block.limit()), take_body(block.body())};
    }
    if (statement.has_if_block()) {
      const stored::Statement::If& block = statement.if_block();
      return IfBlock{expression(block.condition()), take_body(block.then()), take_body(block.otherwise())};
    }
    if (!statement.has_require_block()) throw damaged("a statement is empty");
    RequireBlock block;
    for (const auto& condition : statement.require_block().condition())
      block.conditions.push_back(expression(condition));
    return block;
  }

  const TableReader& tables_;
  std::vector<Nested<std::optional<std::vector<Statement>>>> bodies_;
  int depth_ = 0;
};

}  // namespace

std::shared_ptr<const Module> read_templates(const stored::Program& message, const std::string& path) {
  const TableReader tables(message);
  TemplateReader reader(tables);
  std::vector<std::shared_ptr<const Module>> modules;
  for (const stored::Module& item : message.module()) {
    if (item.language_version() > kLanguageVersion) {
      throw Error(
          {},
          "these templates are in format {} of the design language, which is newer than this release reads",
          item.language_version());
    }
    const std::string origin =
        item.has_path() ? (std::filesystem::path(path).parent_path() / item.path()).string() : path;
    Module module{origin, item.library(), item.doc(), reader.text(item.top())};
    bool is_new = true;
    for (const stored::GivenSize& given : item.dims()) {
      if (given.size() < 0) throw damaged("a size is negative");
      is_new &= module.dims.emplace(given.name(), GivenSize{given.size(), tables.place(given)}).second;
    }
    for (const stored::GivenValue& given : item.given())
      is_new &= module.values.emplace(given.name(), tables.tensor(given.tensor())).second;
    module.match_symbols = item.match_symbols();
    for (const stored::Import& imported : item.imports()) {
      is_new &=
          module.imports.emplace(imported.name(), entry_of(modules, imported.module(), "module")).second;
    }
    for (const stored::Template& component : item.templates()) {
      is_new &= module.components.emplace(component.op_type(), reader.read(component)).second;
    }
    if (!is_new) throw damaged("a module defines a name twice");
    modules.push_back(std::make_shared<const Module>(std::move(module)));
  }
  return entry_of(modules, message.design(), "module");
}

}  // namespace hdfg
