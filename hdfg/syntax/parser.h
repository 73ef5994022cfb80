// The grammar of the design language. Each function takes all of its text, or throws a located Error.
#pragma once

#include "hdfg/syntax/template.h"

namespace hdfg {

[[nodiscard]] Expression parse_expression(LocatedText source);
/// A value of an op config, where `.name` and a call may follow anything: `x.at[i].set(y)`.
[[nodiscard]] Syntax parse_rule_expression(const LocatedText& source);
[[nodiscard]] Assignment parse_assignment(LocatedText source);
/// The range of a `for` block, which may go downward.
[[nodiscard]] RangeSyntax parse_loop_range(const LocatedText& source);
[[nodiscard]] Declaration parse_declaration(LocatedText key, LocatedText source);
/// One name, bare or in backquotes. `what` says what it names: "a label".
[[nodiscard]] std::string parse_name(const LocatedText& source, std::string_view what);

/// A single capital with an optional digit.
[[nodiscard]] bool is_type_variable(std::string_view name);

}  // namespace hdfg
