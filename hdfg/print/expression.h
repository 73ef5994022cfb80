// Typed expressions as text to which the language's rules for untyped numbers give the same meaning.
#pragma once

#include <string>
#include <vector>

#include "hdfg/graph.h"
#include "hdfg/print/equation.h"
#include "hdfg/print/notation.h"

namespace hdfg::print {

/// Writes the expressions of one node. A cast is left out only where the language would put it back.
class ExpressionWriter {
 public:
  ExpressionWriter(const Graph& graph, const Node& node, const ValueNames& names, Notation& notation)
      : graph_(graph), node_(node), names_(names), notation_(notation) {}

  /// What is assigned to a tensor of the expression's type, or tested.
  std::string value(const Expr& expr);
  /// What updates a tensor of type `target`.
  std::string update(const Expr& expr, DType target);
  /// `x[i, j + 1]`, or `x` where `omit` has named its subscripts.
  std::string element(ValueId tensor, const std::vector<Expr>& subscripts);
  /// An `i64` beside a comparison sign.
  std::string bound(const Expr& expr);
  /// Binds the index, and gives `1 <= i < N`.
  std::string bind(const Range& range);

  /// Whether a reader would infer the range from the axes at which its index stands alone in `roots`, and
  /// from `target_sizes`, those at which it does in the target.
  [[nodiscard]] bool is_obvious(const Range& range, const std::vector<Expr>& roots,
                                Shape target_sizes = {}) const;
  /// Leaves these indices out wherever they end a list of subscripts.
  void omit(std::vector<Expr> whole_indices) { whole_indices_ = std::move(whole_indices); }

 private:
  /// Text whose own type may differ from the expression's, to which it converts on meeting a tensor of that
  /// type.
  struct Phrase {
    std::string text;
    Precedence precedence;
    DType type;  ///< If it is untyped, the 64-bit type in which it is computed.
    bool is_untyped = false;

    [[nodiscard]] bool has_type(DType wanted) const { return !is_untyped && type == wanted; }
    [[nodiscard]] std::string within(Precedence context) const;
  };

  static Phrase typed(Phrase phrase, DType type);
  Phrase phrase(const Expr& expr);
  Phrase with_own_width(const Expr& expr);
  Phrase dispatch(const Expr& expr);
  Phrase in_subscript(const Expr& expr);
  [[nodiscard]] Phrase literal(const Scalar& value) const;
  [[nodiscard]] Phrase polynomial(const Dim& dim) const;
  Phrase conversion(const Expr& expr);
  Phrase choice(const Expr& expr);
  Phrase operation(const Expr& expr);
  bool settle_operands(const Expr& expr, std::vector<Phrase>& operands) const;
  Phrase reduction(const Expr& expr);

  const Graph& graph_;
  const Node& node_;
  const ValueNames& names_;
  Notation& notation_;
  std::vector<Expr> whole_indices_;
  size_t written_ = 0;
  bool is_in_subscript_ = false;
};

/// The elements as a nested list, or as one literal if they are all equal.
[[nodiscard]] std::string tensor_text(const Tensor& tensor, Notation& notation);
/// Whether the tensor holds one value throughout.
[[nodiscard]] bool is_uniform(const Tensor& tensor);
/// An expression that reads no tensor, as it is assigned to its type.
[[nodiscard]] std::string closed_text(const Expr& expr, Notation& notation);

}  // namespace hdfg::print
