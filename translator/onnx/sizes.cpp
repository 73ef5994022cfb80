#include "translator/onnx/sizes.h"

#include "hdfg/facts.h"

namespace hdfg::onnx {

Dim SizeWriter::measure(EdgeId input, size_t axis) {
  const auto start = static_cast<int64_t>(axis);
  const EdgeId one =
      builder_.apply_early("Shape", {input}, DType::I64, {{"start", start}, {"end", start + 1}});
  const EdgeId size = arithmetic("Squeeze", {one});
  vectors_.emplace(size, one);
  return size_of(size);
}

void SizeWriter::define_symbol(const std::string& symbol, const Dim& size) {
  const EdgeId id = scalar(size);
  builder_.edge(id).name = symbol;
  symbols_[symbol] = id;
  sizes_[id] = Dim::symbol(symbol);
}

Dim SizeWriter::size_of(EdgeId scalar) {
  if (const auto value = builder_.scalar_value(scalar)) return value->integer;
  const auto known = sizes_.find(scalar);
  return known != sizes_.end() ? known->second : Dim::index(std::to_string(scalar));
}

/// ONNX's Div truncates and its Mod rounds down. Both trap on 0.
EdgeId SizeWriter::divide(const Atom& atom) {
  const Facts facts;
  const bool is_positive = facts.proves_nonnegative(atom.right - 1);
  EdgeId left = scalar(atom.left);
  EdgeId right = scalar(atom.right);
  if (!is_positive) {
    const EdgeId is_zero = builder_.apply_early("Equal", {right, builder_.integer(0)}, DType::Bool);
    left = arithmetic("Where", {is_zero, builder_.integer(0), left});
    right = arithmetic("Where", {is_zero, builder_.integer(1), right});
  }
  if (atom.kind == Atom::Kind::Mod) return arithmetic("Mod", {left, right});
  // ONNX Runtime also rewrites `1 / a * b` as `b / a`, which the subtraction keeps it from.
  if (!is_positive || !facts.proves_nonnegative(atom.left) || atom.left == 1) {
    left = arithmetic("Sub", {left, arithmetic("Mod", {left, right})});
  }
  return arithmetic("Div", {left, right});
}

EdgeId SizeWriter::atom(const Atom& atom) {
  switch (atom.kind) {
    case Atom::Kind::Index: return std::stoi(atom.name);
    case Atom::Kind::Symbol: return symbols_.at(atom.name);
    case Atom::Kind::Min: return arithmetic("Min", {scalar(atom.left), scalar(atom.right)});
    case Atom::Kind::Max: return arithmetic("Max", {scalar(atom.left), scalar(atom.right)});
    default: return divide(atom);
  }
}

EdgeId SizeWriter::monomial(const Monomial& term, int64_t coefficient) {
  EdgeId product = atom(term.factors.front());
  for (size_t n = 1; n < term.factors.size(); ++n)
    product = arithmetic("Mul", {product, atom(term.factors[n])});
  return coefficient == 1 ? product : arithmetic("Mul", {product, builder_.integer(coefficient)});
}

EdgeId SizeWriter::scalar(const Dim& size) {
  if (size.is_constant()) return builder_.integer(size.offset());
  std::optional<EdgeId> sum;
  const auto add = [&](EdgeId term) { sum = sum ? arithmetic("Add", {*sum, term}) : term; };
  for (const Monomial& term : size.terms()) {
    if (term.coefficient != -1) add(monomial(term, term.coefficient));
  }
  if (size.offset() != 0 || !sum) add(builder_.integer(size.offset()));
  for (const Monomial& term : size.terms()) {
    if (term.coefficient == -1) sum = arithmetic("Sub", {*sum, monomial(term, 1)});
  }
  sizes_.emplace(*sum, size);
  return *sum;
}

EdgeId SizeWriter::vector(const Shape& sizes) {
  Edges parts;
  std::vector<int64_t> fixed;
  for (const Dim& size : sizes) {
    if (size.is_constant()) {
      fixed.push_back(size.offset());
      continue;
    }
    if (!fixed.empty()) parts.push_back(builder_.integers(fixed));
    fixed.clear();
    const EdgeId id = scalar(size);
    const auto measured = vectors_.find(id);
    parts.push_back(measured != vectors_.end() ? measured->second
                                               : arithmetic("Unsqueeze", {id, builder_.integers({0})}));
  }
  if (!fixed.empty() || parts.empty()) parts.push_back(builder_.integers(fixed));
  if (parts.size() == 1) return parts.front();
  return builder_.apply_early("Concat", parts, DType::I64, {{"axis", int64_t{0}}});
}

}  // namespace hdfg::onnx
