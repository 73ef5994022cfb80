#include "hdfg/store/table_reader.h"

#include <charconv>

#include "hdfg/io/tensor_formats.h"

namespace hdfg {
namespace {

using Words = google::protobuf::RepeatedPtrField<std::string>;

constexpr size_t kMaxDimensionParts = 100'000;

Error bad_element(const std::string& word, DType type) {
  return damaged(fmt::format("'{}' is no value of {}", word, name_of(type)));
}

template <class T>
T parse(const std::string& word, DType type) {
  T value{};
  const auto parsed = std::from_chars(word.data(), word.data() + word.size(), value);
  if (parsed.ec != std::errc() || parsed.ptr != word.data() + word.size()) throw bad_element(word, type);
  return value;
}

int64_t parse_discrete(const std::string& word, DType type) {
  if (type == DType::Bool && (word == "true" || word == "false")) return word == "true" ? 1 : 0;
  if (type == DType::U64) return static_cast<int64_t>(parse<uint64_t>(word, type));
  const auto value = parse<int64_t>(word, type);
  if (wrap(value, type) != value) throw bad_element(word, type);
  return value;
}

double parse_real(const std::string& word, DType type) {
  return real_type(type) == DType::F64 ? parse<double>(word, type) : round_to(parse<float>(word, type), type);
}

int words_per_element(DType type) { return is_complex(type) ? 2 : 1; }

Scalar parse_element(const Words& words, int position, DType type) {
  const int first = position * words_per_element(type);
  if (is_discrete(type)) return {type, parse_discrete(words[first], type)};
  return {type, 0, parse_real(words[first], type),
          is_complex(type) ? parse_real(words[first + 1], type) : 0.0};
}

Tensor read_tensor(const stored::Tensor& message) {
  const DType type = stored_type(message.type());
  Sizes shape(message.dimensions().begin(), message.dimensions().end());
  if (message.element().empty()) return tensor_from_bytes(type, std::move(shape), message.data());
  if (message.has_data() || message.element_size() % words_per_element(type) != 0) {
    throw damaged("a tensor has the wrong number of elements");
  }
  Tensor elements(type, {message.element_size() / words_per_element(type)});
  for (int n = 0; n < elements.size(); ++n) elements.set(n, parse_element(message.element(), n, type));
  return tensor_from_bytes(type, std::move(shape), bytes_of(elements));
}

bool has_right_operands(const Expr::Node& node) {
  const size_t count = node.args.size();
  if (node.op == Op::Reduce) return !node.indices.empty() && count == 2 + 2 * node.indices.size();
  if (!node.indices.empty()) return false;
  switch (node.op) {
    case Op::Read: return true;
    case Op::Pick: return count >= 2;
    case Op::Cast: return count == 1;
    case Op::Select: return count == 3;
    default: return std::cmp_equal(count, info(node.op).arity);
  }
}

}  // namespace

int nested_in(int depth) {
  if (depth < kMaxStoredDepth) return depth + 1;
  throw Error({}, "calls and blocks are nested past the limit of {} levels", kMaxStoredDepth);
}

DType stored_type(const std::string& name) {
  if (const auto type = parse_type(name)) return *type;
  throw Error({}, "the stored graph uses the type '{}', which this release does not have", name);
}

Op stored_op(const std::string& name) {
  if (const auto op = parse_op(name)) return *op;
  throw Error({}, "the stored graph uses the operation '{}', which this release does not have", name);
}

TableReader::TableReader(const stored::Program& program) {
  for (const std::string& path : program.source())
    sources_.push_back(std::make_shared<const Source>(Source{path}));
  for (const auto& compound : program.compound()) compounds_.push_back(read_compound(compound));
  for (const auto& tensor : program.tensor()) tensors_.push_back(read_tensor(tensor));
  for (const auto& signature : program.signature()) {
    signatures_.push_back(std::make_shared<const Signature>(read_signature(signature)));
  }
}

Dim TableReader::dim(const stored::Dimension& message) const {
  if (message.has_size()) return message.size();
  if (message.has_symbol()) return Dim::symbol(message.symbol());
  if (message.has_index()) return Dim::index(message.index());
  if (message.has_compound()) return entry_of(compounds_, message.compound(), "compound dimension").dim;
  throw damaged("a dimension is empty");
}

Shape TableReader::shape(const google::protobuf::RepeatedPtrField<stored::Dimension>& sizes) const {
  Shape shape;
  for (const stored::Dimension& size : sizes) shape.push_back(dim(size));
  return shape;
}

TableReader::Compound TableReader::read_compound(const stored::CompoundDimension& message) const {
  const Shape operands = shape(message.operand());
  size_t parts = 1;
  for (const auto& operand : message.operand())
    parts += operand.has_compound() ? compounds_[operand.compound()].parts : 1;
  if (parts > kMaxDimensionParts)
    throw Error({}, "a dimension is past the limit of {} parts", kMaxDimensionParts);
  if (!message.has_op()) throw damaged("a compound dimension has no operator");
  if (message.op() == stored::CompoundDimension::SUM) {
    std::vector<Monomial> terms;
    Dim offset;
    for (const Dim& operand : operands) {
      terms.insert(terms.end(), operand.terms().begin(), operand.terms().end());
      offset = offset + operand.offset();
    }
    return {Dim::sum(std::move(terms), offset.offset()), parts};
  }
  if (message.op() == stored::CompoundDimension::PRODUCT) {
    for (const Dim& operand : operands) {
      if (!operand.is_constant() && operand.as_atom() == nullptr)
        throw damaged("a product is not multiplied out");
    }
    return {product(operands), parts};
  }
  if (operands.size() != 2) throw damaged("a compound dimension does not have two operands");
  return {combine(from_stored(kStoredOperators, message.op()), operands[0], operands[1]), parts};
}

Signature TableReader::read_signature(const stored::Signature& message) const {
  Signature signature{message.op_type(), message.doc(), {}, place(message)};
  for (const stored::Setting& setting : message.setting()) {
    signature.settings.push_back({setting.name(), from_stored(kStoredRoles, setting.role()),
                                  shape(setting.sizes()), setting.is_list(), setting.text()});
  }
  return signature;
}

/// Builds the term as it stands: the usual builders would fold it, and take its types on trust.
Expr TableReader::read_term(const stored::Term& term, const std::vector<Expr>& earlier) const {
  Expr::Node node{.op = stored_op(term.op()), .type = stored_type(term.type()), .slot = term.slot()};
  for (const uint32_t operand : term.operand()) node.args.push_back(entry_of(earlier, operand, "term"));
  node.indices.assign(term.index().begin(), term.index().end());
  if (!has_right_operands(node))
    throw damaged(fmt::format("a '{}' has the wrong number of operands", term.op()));
  if (node.op == Op::Poly) return poly(dim(term.dimension()));
  if (node.op == Op::Const) {
    if (term.value_size() != words_per_element(node.type))
      throw damaged("a constant does not have one value");
    node.value = parse_element(term.value(), 0, node.type);
  }
  if (node.op == Op::Reduce) {
    const std::optional<Reduction> reduction = parse_reduction(term.reduction());
    if (!reduction) throw damaged(fmt::format("'{}' is no reduction", term.reduction()));
    node.reduction = *reduction;
  }
  return Expr(std::move(node));
}

std::vector<Expr> TableReader::terms(const google::protobuf::RepeatedPtrField<stored::Term>& list) const {
  std::vector<Expr> terms;
  for (const stored::Term& term : list) {
    terms.push_back(read_term(term, terms));
    if (terms.back()->depth > kMaxStoredDepth) {
      throw Error({}, "an expression is nested past the limit of {} levels", kMaxStoredDepth);
    }
  }
  return terms;
}

}  // namespace hdfg
