// The design's names as Python identifiers, and the identifiers that a piece of Python uses.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace hdfg::python {

using Identifiers = std::set<std::string, std::less<>>;

/// The nearest identifier that Python reads as it is written, and that is no keyword and none of `taken`.
[[nodiscard]] std::string attribute_name(std::string_view name, const Identifiers& taken);
/// The same for a variable or a function, which must also hide no builtin.
[[nodiscard]] std::string variable_name(std::string_view name, const Identifiers& taken);
/// `basic_block` gives `BasicBlock`.
[[nodiscard]] std::string camel_case(std::string_view name);

/// Adds the variables that the source mentions: no attribute, keyword argument or word of a string.
void collect_variables(std::string_view source, Identifiers& names);
[[nodiscard]] Identifiers variables_in(std::string_view source);

}  // namespace hdfg::python
