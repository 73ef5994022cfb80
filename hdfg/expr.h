// Typed scalar expressions: the right-hand sides, subscripts and bounds of equations.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hdfg/dim.h"
#include "hdfg/op.h"
#include "hdfg/scalar.h"

namespace hdfg {

/// An immutable scalar expression. Copies share their node, so they are cheap.
///
/// Every conversion is an explicit Cast: the operands of an operation have one type. Only Const, Read, Pick
/// and Cast may be `f16` or `bf16`. Select, Pick, And, Or and a reduction's filter are lazy: what they skip
/// is never read, so it cannot fail. Make expressions with the functions below, which fold as they build.
class Expr {
 public:
  struct Node {
    Op op;
    DType type;
    /// Read: subscripts. Pick: the position, then the items. Select: condition, then, else.
    /// Reduce: body, filter, then the begin and end of each index. Others: the operands.
    std::vector<Expr> args = {};
    Scalar value = {};                      ///< Const
    Dim poly = {};                          ///< Poly: an `i64` that is never a constant.
    int slot = 0;                           ///< Read: a position among the inputs of the graph node.
    Reduction reduction = Reduction::Sum;   ///< Reduce
    std::vector<std::string> indices = {};  ///< Reduce
    int depth = 1;                          ///< Of the tree; set by the constructor.
  };

  /// The `i64` 0.
  Expr();
  explicit Expr(Node node);
  const Node* operator->() const { return node_.get(); }
  const Node& operator*() const { return *node_; }
  /// Equal ids mean the same node: how a pass says "nothing changed".
  [[nodiscard]] const Node* id() const { return node_.get(); }
  /// Structural.
  friend bool operator==(const Expr& a, const Expr& b);

 private:
  std::shared_ptr<const Node> node_;
};

/// `begin <= index < end`, both `i64`. The bounds may use the indices of earlier ranges.
struct Range {
  std::string index;
  Expr begin;
  Expr end;
  friend bool operator==(const Range&, const Range&) = default;
};

[[nodiscard]] Expr constant(const Scalar& value);
[[nodiscard]] Expr boolean(bool value);
[[nodiscard]] Expr zero(DType type);
/// An `i64`: Const where `dim` is one, else Poly.
[[nodiscard]] Expr poly(const Dim& dim);
[[nodiscard]] Expr index_expr(std::string index);
/// One `i64` subscript for each axis. A subscript outside its axis is a run-time error.
[[nodiscard]] Expr read(int slot, DType type, std::vector<Expr> subscripts);
/// `items[position]`, for items of one type. A position outside the list is a run-time error.
[[nodiscard]] Expr pick(Expr position, std::vector<Expr> items);
[[nodiscard]] Expr cast(DType type, const Expr& operand);
[[nodiscard]] Expr select(Expr condition, Expr then, Expr otherwise);
/// Any operation with an arity. Integer arithmetic on polynomials stays a polynomial.
[[nodiscard]] Expr apply(Op op, std::vector<Expr> operands);
/// Has the type of `body`, except that `argmax` and `argmin`, which take one range, give `i64`.
/// `mean` takes floats or complex numbers; `any` and `all` take bools, and the others no bools.
[[nodiscard]] Expr reduce(Reduction reduction, const std::vector<Range>& ranges, Expr filter, Expr body);

/// The parts of a Reduce.
[[nodiscard]] inline const Expr& body_of(const Expr& reduction) { return reduction->args[0]; }
[[nodiscard]] inline const Expr& filter_of(const Expr& reduction) { return reduction->args[1]; }
[[nodiscard]] std::vector<Range> ranges_of(const Expr& reduction);

/// The polynomial that a Poly or an `i64` Const is.
[[nodiscard]] std::optional<Dim> as_dim(const Expr& expr);
[[nodiscard]] std::optional<bool> as_bool(const Expr& expr);
/// The index that `expr` is and nothing more, or null.
[[nodiscard]] const std::string* as_index(const Expr& expr);

/// `expr` with other arguments, folded again.
[[nodiscard]] Expr with_args(const Expr& expr, std::vector<Expr> args);
/// Rebuilds `root` bottom-up through `rule`. Shared nodes are visited once and stay shared.
[[nodiscard]] Expr rewrite(const Expr& root, const std::function<Expr(const Expr&)>& rule);
/// Visits each distinct node, parents first.
void visit(const Expr& root, const std::function<void(const Expr&)>& visitor);
[[nodiscard]] bool contains(const Expr& root, Op op);

/// Replaces free indices, all at once. A reduction's index is renamed where it would capture a new one.
[[nodiscard]] Expr substitute_indices(const Expr& root, const std::map<std::string, Dim>& indices);
[[nodiscard]] Expr substitute_symbols(const Expr& root, const SymbolValues& symbols);
/// The indices that `root` uses and does not itself bind.
[[nodiscard]] std::set<std::string> free_indices(const Expr& root);
void collect_symbols(const Expr& root, std::set<std::string>& symbols);

}  // namespace hdfg
