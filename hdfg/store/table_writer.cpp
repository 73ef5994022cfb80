#include "hdfg/store/table_writer.h"

#include <cmath>

#include "hdfg/io/tensor_formats.h"
#include "hdfg/io/utf8.h"

namespace hdfg {
namespace {

constexpr int64_t kMostSpelledElements = 16;

/// Narrow floats are spelled as `f32`, which holds them exactly.
void spell(const Scalar& value, google::protobuf::RepeatedPtrField<std::string>& words) {
  const auto add_real = [&](double real) {
    const bool is_wide = real_type(value.type) == DType::F64;
    words.Add(is_wide ? fmt::format("{}", real) : fmt::format("{}", static_cast<float>(real)));
  };
  if (is_discrete(value.type)) return words.Add(to_string(value));
  add_real(value.real);
  if (is_complex(value.type)) add_real(value.imag);
}

/// Text would lose the payload of a NaN.
bool is_spelled(const Tensor& tensor) {
  if (tensor.size() > kMostSpelledElements) return false;
  for (int64_t offset = 0; offset < tensor.size(); ++offset) {
    if (std::isunordered(tensor.at(offset).real, tensor.at(offset).imag)) return false;
  }
  return true;
}

/// A path is any bytes, and a stored string is UTF-8.
std::string as_text(std::string path) {
  while (!is_utf8(path)) path[find_invalid_utf8(path)] = '?';
  return path;
}

}  // namespace

void TableWriter::write(const Location& at, stored::Location& message) {
  const auto [source, is_new] = sources_.try_emplace(at.source->path, program_.source_size());
  if (is_new) program_.add_source(as_text(at.source->path));
  message.set_source(source->second);
  if (at.line == 0) return;
  message.set_line(at.line);
  message.set_column(at.column);
}

void TableWriter::write(const Dim& dim, stored::Dimension& message) {
  if (dim.is_constant()) return message.set_size(dim.offset());
  if (const Atom* atom = dim.as_atom(); atom != nullptr && atom->is_name()) {
    return atom->kind == Atom::Kind::Symbol ? message.set_symbol(atom->name) : message.set_index(atom->name);
  }
  auto found = compounds_.find(dim);
  if (found == compounds_.end()) {
    stored::CompoundDimension entry = compound(dim);
    found = compounds_.emplace(dim, program_.compound_size()).first;
    *program_.add_compound() = std::move(entry);
  }
  message.set_compound(found->second);
}

stored::CompoundDimension TableWriter::compound(const Dim& dim) {
  stored::CompoundDimension entry;
  const auto add = [&](const Dim& operand) { write(operand, *entry.add_operand()); };
  if (const Atom* atom = dim.as_atom()) {
    entry.set_op(to_stored(kStoredOperators, atom->kind));
    add(atom->left);
    add(atom->right);
  } else if (dim.terms().size() == 1 && dim.offset() == 0) {
    entry.set_op(stored::CompoundDimension::PRODUCT);
    if (dim.terms()[0].coefficient != 1) add(dim.terms()[0].coefficient);
    for (const Atom& factor : dim.terms()[0].factors) add(Dim(factor));
  } else {
    entry.set_op(stored::CompoundDimension::SUM);
    for (const Monomial& term : dim.terms()) add(Dim::sum({term}, 0));
    if (dim.offset() != 0) add(dim.offset());
  }
  return entry;
}

uint32_t TableWriter::tensor_id(const Tensor& tensor) {
  const size_t hash = std::hash<std::string_view>()(bytes_of(tensor));
  for (auto [known, end] = tensors_.equal_range(hash); known != end; ++known) {
    if (known->second.first == tensor) return known->second.second;
  }
  const auto id = static_cast<uint32_t>(program_.tensor_size());
  tensors_.emplace(hash, std::pair(tensor, id));
  stored::Tensor& message = *program_.add_tensor();
  message.set_type(std::string(name_of(tensor.type())));
  for (const int64_t size : tensor.shape()) message.add_dimensions(size);
  if (is_spelled(tensor)) {
    for (int64_t offset = 0; offset < tensor.size(); ++offset)
      spell(tensor.at(offset), *message.mutable_element());
  } else {
    message.set_data(std::string(bytes_of(tensor)));
  }
  return id;
}

uint32_t TableWriter::signature_id(const Signature& signature) {
  const auto [entry, is_new] = signatures_.try_emplace(&signature, program_.signature_size());
  if (!is_new) return entry->second;
  stored::Signature& message = *program_.add_signature();
  message.set_op_type(signature.component);
  if (!signature.doc.empty()) message.set_doc(signature.doc);
  for (const Setting& setting : signature.settings) {
    stored::Setting& item = *message.add_setting();
    item.set_name(setting.name);
    item.set_role(to_stored(kStoredRoles, setting.role));
    for (const Dim& size : setting.sizes) write(size, *item.add_sizes());
    if (setting.is_list) item.set_is_list(true);
    if (!setting.text.empty()) item.set_text(setting.text);
  }
  locate(signature.at, message);
  return entry->second;
}

uint32_t TermWriter::id(const Expr& expr) {
  if (const auto known = by_node_.find(expr.id()); known != by_node_.end()) return known->second;
  stored::Term term;
  term.set_op(std::string(info(expr->op).name));
  term.set_type(std::string(name_of(expr->type)));
  for (const Expr& operand : expr->args) term.add_operand(id(operand));
  if (expr->op == Op::Const) spell(expr->value, *term.mutable_value());
  if (expr->op == Op::Poly) tables_.write(expr->poly, *term.mutable_dimension());
  if (expr->op == Op::Read) term.set_slot(expr->slot);
  if (expr->op == Op::Reduce) term.set_reduction(std::string(info(expr->reduction).name));
  for (const std::string& index : expr->indices) term.add_index(index);
  const auto [entry, is_new] = by_content_.try_emplace(term.SerializeAsString(), terms_.size());
  if (is_new) terms_.Add(std::move(term));
  return by_node_[expr.id()] = entry->second;
}

void TermWriter::write(const Range& range, stored::Range& message) {
  if (!range.index.empty()) message.set_index(range.index);
  message.set_begin(id(range.begin));
  message.set_end(id(range.end));
}

}  // namespace hdfg
