// Numbers as spreadsheets write them: with a decimal point or a decimal comma, and maybe thousands set apart.
#pragma once

#include <optional>
#include <string_view>

#include "hdfg/scalar.h"

namespace hdfg {

/// A `bool`, `i64`, `u64` or `f64`, if the whole cell is one where `decimal_mark` is '.' or ','.
/// Thousands may be set apart by the other mark, a space or an apostrophe.
[[nodiscard]] std::optional<Scalar> parse_csv_number(std::string_view cell, char decimal_mark);

}  // namespace hdfg
