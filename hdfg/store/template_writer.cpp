#include <filesystem>

#include "hdfg/io/utf8.h"
#include "hdfg/store/table_writer.h"
#include "hdfg/syntax/template.h"

namespace hdfg {
namespace {

namespace fs = std::filesystem;

class TemplateWriter {
 public:
  TemplateWriter(const std::string& path, stored::Program& program)
      : folder_(fs::absolute(path).parent_path()), program_(program), tables_(program) {}

  /// Adds the module after those that it imports.
  uint32_t module_id(const Module& module) {
    if (const auto known = ids_.find(&module); known != ids_.end()) return known->second;
    stored::Module message;
    for (const auto& [name, imported] : module.imports) {
      stored::Import& item = *message.add_imports();
      item.set_name(name);
      item.set_module(module_id(*imported));
    }
    message.set_language_version(kLanguageVersion);
    if (!module.library.empty()) message.set_library(module.library);
    if (!module.doc.empty()) message.set_doc(module.doc);
    if (!module.top.text.empty()) write(module.top, *message.mutable_top());
    for (const auto& [name, given] : module.dims) {
      stored::GivenSize& item = *message.add_dims();
      item.set_name(name);
      item.set_size(given.size);
      tables_.locate(given.at, item);
    }
    for (const auto& [name, tensor] : module.values) {
      stored::GivenValue& given = *message.add_given();
      given.set_name(name);
      given.set_tensor(tables_.tensor_id(tensor));
    }
    if (module.match_symbols) message.set_match_symbols(true);
    may_read_files_ = false;
    for (const auto& entry : module.components) write(entry.second, *message.add_templates());
    // Other modules go without, so that their bytes do not depend on where they are put.
    if (may_read_files_) message.set_path(path_from_folder(module.path));
    *program_.add_module() = std::move(message);
    return ids_[&module] = static_cast<uint32_t>(program_.module_size() - 1);
  }

 private:
  [[nodiscard]] std::string path_from_folder(const std::string& path) const {
    const fs::path design = fs::absolute(path);
    std::error_code failure;
    const fs::path relative = fs::relative(design.parent_path(), folder_, failure) / design.filename();
    if (failure || !is_utf8(relative.string())) throw Error({}, "cannot store the path of {}", path);
    return relative.lexically_normal();
  }

  void write(const LocatedText& text, stored::Text& message) {
    may_read_files_ = may_read_files_ || text.text.find("file") != std::string::npos;
    message.set_text(text.text);
    tables_.locate(text.at, message);
    for (const LocatedText::Run& run : text.runs) {
      stored::TextRun& item = *message.add_run();
      item.set_offset(static_cast<uint32_t>(run.offset));
      item.set_line(run.line);
      item.set_column(run.column);
    }
  }

  void write(const Declaration& declared, stored::Declaration& message) {
    write(declared.key, *message.mutable_key());
    write(declared.source, *message.mutable_value());
  }

  void write(const Template& component, stored::Template& message) {
    message.set_op_type(component.name);
    if (!component.doc.empty()) message.set_doc(component.doc);
    tables_.locate(component.at, message);
    for (const Declaration& declared : component.args) write(declared, *message.add_ordered_args());
    for (const Declaration& declared : component.locals) write(declared, *message.add_ordered_locals());
    for (const Assignment& let : component.lets) write(let.source, *message.add_let());
    for (const Expression& condition : component.requirements)
      write(condition.source, *message.add_requirement());
    body_id(component.body, message);
  }

  uint32_t body_id(const std::vector<Statement>& statements, stored::Template& owner) {
    stored::Body body;
    for (const Statement& statement : statements) {
      stored::Statement& message = *body.add_statement();
      if (!statement.label.empty()) message.set_label(statement.label);
      tables_.locate(statement.at, message);
      std::visit([&](const auto& form) { write_form(form, message, owner); }, statement.form);
    }
    *owner.add_body() = std::move(body);
    return static_cast<uint32_t>(owner.body_size() - 1);
  }

  void write_form(const Assignment& assignment, stored::Statement& statement, stored::Template& /*owner*/) {
    write(assignment.source, *statement.mutable_assignment());
  }

  void write_form(const ForBlock& block, stored::Statement& statement, stored::Template& owner) {
    stored::Statement::For& message = *statement.mutable_for_block();
    write(block.source, *message.mutable_range());
    if (block.step) write(block.step->source, *message.mutable_step());
    if (block.unroll) message.set_unroll(true);
    message.set_body(body_id(block.body, owner));
  }

  void write_form(const WhileBlock& block, stored::Statement& statement, stored::Template& owner) {
    stored::Statement::While& message = *statement.mutable_while_block();
    write(block.condition.source, *message.mutable_condition());
    write(block.limit.source, *message.mutable_limit());
    message.set_body(body_id(block.body, owner));
  }

  void write_form(const IfBlock& block, stored::Statement& statement, stored::Template& owner) {
    stored::Statement::If& message = *statement.mutable_if_block();
    write(block.condition.source, *message.mutable_condition());
    message.set_then(body_id(block.then, owner));
    message.set_otherwise(body_id(block.otherwise, owner));
  }

  void write_form(const RequireBlock& block, stored::Statement& statement, stored::Template& /*owner*/) {
    stored::Statement::Require& message = *statement.mutable_require_block();
    for (const Expression& condition : block.conditions) write(condition.source, *message.add_condition());
  }

  fs::path folder_;
  stored::Program& program_;
  TableWriter tables_;
  std::unordered_map<const Module*, uint32_t> ids_;
  bool may_read_files_ = false;
};

}  // namespace

void write_templates(const Module& design, const std::string& path, stored::Program& message) {
  message.set_design(TemplateWriter(path, message).module_id(design));
}

}  // namespace hdfg
