// Which values an integer expression can take, and how few bits hold them.
#pragma once

#include <functional>
#include <optional>

#include "hdfg/expr.h"

namespace hdfg {

struct IntegerBounds {
  int64_t least;
  int64_t greatest;
};

/// Nothing unless `type` is `bool` or an integer of at most 32 bits.
[[nodiscard]] std::optional<IntegerBounds> bounds_of_type(DType type);

/// `bounds_of_read` may know more of a Read than its type tells.
[[nodiscard]] std::optional<IntegerBounds> integer_bounds(
    const Expr& expr, const std::function<std::optional<IntegerBounds>(const Expr&)>& bounds_of_read = {});

/// A value is stored as itself less `offset`, in `type`: `u8`, `i8` or `i16`.
struct NarrowForm {
  DType type;
  int64_t offset;

  /// What is stored for `value`, and the reverse.
  [[nodiscard]] Expr narrowed(const Expr& value) const;
  [[nodiscard]] Expr widened(const Expr& stored, DType wide) const;
};

/// The smallest, with no offset if it can do without.
[[nodiscard]] std::optional<NarrowForm> narrow_form_of(const std::optional<IntegerBounds>& bounds);

}  // namespace hdfg
