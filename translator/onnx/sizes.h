// Symbolic sizes as `i64` tensors of the model.
#pragma once

#include <map>
#include <string>

#include "hdfg/dim.h"
#include "translator/onnx/model_builder.h"

namespace hdfg::onnx {

/// Computes each size once, outside the loops that it does not depend on. The Dims that it takes and gives
/// are over symbols and over edges, which are indices named by their id.
class SizeWriter {
 public:
  explicit SizeWriter(ModelBuilder& builder) : builder_(builder) {}

  /// The size of an input's axis.
  Dim measure(EdgeId input, size_t axis);
  void define_symbol(const std::string& symbol, const Dim& size);
  /// The value of an `i64` scalar.
  Dim size_of(EdgeId scalar);

  EdgeId scalar(const Dim& size);
  EdgeId vector(const Shape& sizes);

 private:
  EdgeId atom(const Atom& atom);
  EdgeId divide(const Atom& atom);
  EdgeId monomial(const Monomial& term, int64_t coefficient);
  EdgeId arithmetic(const char* type, Edges inputs) {
    return builder_.apply_early(type, std::move(inputs), DType::I64);
  }

  ModelBuilder& builder_;
  std::map<std::string, EdgeId> symbols_;
  std::map<EdgeId, Dim> sizes_;       ///< What the scalars that it made stand for.
  std::map<EdgeId, EdgeId> vectors_;  ///< For a measured size, the vector that it was taken from.
};

}  // namespace hdfg::onnx
