// Subscripts as numbers with several digits, which is what a reshape makes of them: `y[s, 32 * h + d]`.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "hdfg/passes/analysis.h"

namespace hdfg {

/// The ranges that count through one axis, slowest first. Each starts at 0.
using Digits = std::vector<Range>;

/// The digits of each axis, if the equation assigns each element of `shape` exactly once. A range of one pass
/// may be in no axis.
[[nodiscard]] std::optional<std::vector<Digits>> digits_of(const Equation& equation, const Shape& shape,
                                                           const Facts& facts);

/// Makes two ranges of one: `index` becomes `inner * index + rest` for `rest < inner`.
struct RangeSplit {
  std::string index;
  Dim inner;
};

using IndexValues = std::map<std::string, Dim>;

/// The values of the digits at the element `subscripts`, which are polynomials inside their axes. Where those
/// would need `//` or `%`, gives a split of one of the context's ranges that helps, or nothing.
[[nodiscard]] std::variant<std::monostate, RangeSplit, IndexValues> digits_at(
    std::span<const Digits> axes, std::span<const Expr> subscripts, const Context& context);

/// Keeps the order of the combinations. The equation's ranges must be rectangular.
void split_range(Equation& equation, const RangeSplit& split);
/// Undoes the splits of the target's axes that nothing in the value needs.
void merge_digits(Equation& equation, const Shape& shape, const Facts& facts);

/// The row-major position of an element, if its subscripts are polynomials.
[[nodiscard]] std::optional<Dim> position_of(std::span<const Expr> subscripts, const Shape& shape);
/// Whether `ranges`, in some order, move `position` in equal steps.
[[nodiscard]] bool has_one_stride(const Dim& position, std::span<const Range> ranges);

}  // namespace hdfg
