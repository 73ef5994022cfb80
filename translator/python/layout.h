// Breaks long lines of Python where its usual formatters would.
#pragma once

#include <string>
#include <string_view>

namespace hdfg::python {

/// Breaks each statement that is one line and too wide, at brackets, commas and operators, and sets nested
/// functions apart. Statements of several lines, and those with a comment, stay as they are.
[[nodiscard]] std::string lay_out(std::string_view source);

}  // namespace hdfg::python
