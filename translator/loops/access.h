// How reads and writes move through memory as their indices change.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hdfg/facts.h"
#include "translator/loops/ir.h"

namespace hdfg::loops {

/// The position of an element: `fixed`, plus each subscript that reads data times its stride.
struct Offset {
  Dim fixed;
  std::vector<std::pair<Expr, Dim>> from_data;
};

/// The `//` and `%` of a reshape cancel in it.
[[nodiscard]] Offset offset_of(const Module& module, const Expr& access);

/// How many elements the access moves for each step of `index`, if that is always the same.
[[nodiscard]] std::optional<Dim> stride_along(const Module& module, const Expr& access,
                                              const std::string& index);

/// Makes one range of the last two, where all of `exprs` go through memory as if they were one already.
/// Says whether it did.
bool merge_last_two(const Module& module, std::vector<Range>& ranges, std::span<Expr* const> exprs,
                    const Facts& facts);

/// Makes two ranges of the last, if the offsets of `exprs` divide its index, as that of a grouped
/// convolution's filters: `f // 8` becomes `g`, for `f = 8 * g + j`. Says whether it did.
bool split_divided_range(Module& module, std::vector<Range>& ranges, std::span<Expr* const> exprs,
                         const Facts& facts);

/// How many combinations rectangular ranges have; never negative.
[[nodiscard]] Dim count_of(std::span<const Range> ranges, const Facts& facts);

/// A bound on `dim` over `ranges`, if it is linear in their indices. Rectangular ranges reach it, unless
/// empty.
enum class Extreme : uint8_t { Least, Greatest };
[[nodiscard]] std::optional<Dim> extreme_of(Dim dim, std::span<const Range> ranges, Extreme which,
                                            const Facts& facts);

/// Whether the range at `position` can be moved inside all that follow it.
[[nodiscard]] bool can_be_innermost(std::span<const Range> ranges, size_t position);
[[nodiscard]] std::vector<Range> with_innermost(std::vector<Range> ranges, size_t position);

}  // namespace hdfg::loops
