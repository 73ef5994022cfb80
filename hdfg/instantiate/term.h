// What an expression of the language means while it is being elaborated.
#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "hdfg/expr.h"
#include "hdfg/tensor.h"

namespace hdfg::instantiation {

/// An array of `shape`, as one scalar expression of its axes. The slot of a Read is here a ValueId.
///
/// Axes are counted from the right, and one of size 1 is never mentioned, so broadcasting rewrites nothing.
struct Term {
  Expr expr;                ///< Of the type that `type` is computed in.
  DType type = DType::I64;  ///< For an untyped term, the 64-bit type of its family.
  Shape shape = {};
  bool untyped = false;
  bool is_literal = false;  ///< Written as a number, so it must fit the integer type that it meets.
};

/// A small tensor whose elements read nothing: constants, or expressions of symbols.
struct List {
  DType type;
  Sizes shape;
  std::vector<Expr> elements;  ///< Row-major, each of `type`.
  friend bool operator==(const List&, const List&) = default;
};

/// The elements of a tensor that is known at translation.
using Contents = std::variant<Tensor, List>;

/// Integer and bool params up to this size are settings, and longer lists are never unrolled.
inline constexpr int64_t kMaxSettingSize = 64;

/// The index that stands for an axis in a Term. No name of the user's can equal it.
[[nodiscard]] std::string axis_index(size_t from_right);
[[nodiscard]] bool is_axis_index(const std::string& index);
/// The subscripts that select the whole of a tensor of this shape.
[[nodiscard]] std::vector<Expr> whole_axes(const Shape& shape);
/// The term's expression at a position, given for its axes and for any that it is broadcast along.
[[nodiscard]] Expr element_at(const Expr& expr, std::span<const Dim> position);

[[nodiscard]] Term untyped_term(Expr expr);
/// An element as it is read from a tensor, widened to the type that it is computed in.
[[nodiscard]] Term stored_term(const Expr& element, Shape shape = {});
/// The term's expression, rounded to its type for storing.
[[nodiscard]] Expr stored_expr(const Term& term);

[[nodiscard]] Shape to_shape(const Sizes& sizes);
[[nodiscard]] int64_t element_count(const Sizes& sizes);
/// Whether the shape is fixed, and has at most kMaxSettingSize elements.
[[nodiscard]] bool is_small(const Shape& shape);
/// The position of a row-major offset.
[[nodiscard]] Shape position_of(int64_t offset, const Sizes& sizes);

[[nodiscard]] List scalar_list(const Dim& value);
[[nodiscard]] List vector_list(const Shape& values);
[[nodiscard]] List to_list(const Contents& contents);
/// `list[subscripts]`, as a constant where the subscripts are, else as a Pick.
[[nodiscard]] Expr read_list(const List& list, std::span<const Expr> subscripts);
/// The whole of a list, written out.
[[nodiscard]] Term list_term(const List& list);
/// A tensor where every element is a constant.
[[nodiscard]] Contents simplest(List list);
/// The element that a Read names, if its subscripts are constants inside their axes.
[[nodiscard]] std::optional<Expr> element_of(const Contents& contents, const std::vector<Expr>& subscripts);
/// `3`, `[N, 2]`: for messages.
[[nodiscard]] std::string to_string(const List& list);

}  // namespace hdfg::instantiation
