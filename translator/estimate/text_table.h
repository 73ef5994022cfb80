// Columns of text for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hdfg::report {

/// The first row is the heading. `alignments` has `<` or `>` for each column. Control characters are escaped.
[[nodiscard]] std::string text_table(std::vector<std::vector<std::string>> rows, std::string_view alignments);

/// `1.23 ms`
[[nodiscard]] std::string duration_text(double seconds);
/// A whole number in groups of three digits.
[[nodiscard]] std::string count_text(double count);

}  // namespace hdfg::report
