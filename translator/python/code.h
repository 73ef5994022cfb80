// Pieces of Python source: expressions that know their precedence, and literals that keep text as text.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "hdfg/dim.h"
#include "hdfg/op.h"
#include "hdfg/tensor.h"

namespace hdfg::python {

inline constexpr size_t kLineWidth = 88;
inline constexpr std::string_view kIndent = "    ";

struct Code {
  std::string text = {};
  Precedence precedence = Precedence::Primary;
};

/// The text, in parentheses if it binds less tightly than `least`.
[[nodiscard]] std::string operand(const Code& code, Precedence least = Precedence::Primary);
[[nodiscard]] Code binary(const Code& left, std::string_view symbol, Precedence precedence,
                          const Code& right);
[[nodiscard]] Code call(std::string_view function, const std::vector<Code>& arguments);
/// With commas between them.
[[nodiscard]] std::string listed(const std::vector<Code>& items);
[[nodiscard]] Code tuple(const std::vector<Code>& items);
/// The one item, or else their tuple.
[[nodiscard]] Code packed(const std::vector<Code>& items);
[[nodiscard]] Code slice(const Code& start, const Code& stop, const Code& step);

/// Stands for an expression that is chosen later, and gets its parentheses then.
[[nodiscard]] Code placeholder(size_t number);
/// Replaces each placeholder, in the order of the text.
[[nodiscard]] std::string fill_placeholders(std::string_view text, const std::function<Code(size_t)>& fill);
/// Spaces the colons of slices, whose bounds must have been filled in.
[[nodiscard]] std::string finish_slices(std::string_view text);

[[nodiscard]] Code string_literal(std::string_view text);
[[nodiscard]] Code number_literal(const Scalar& value);
/// Nested lists, or a number for a scalar.
[[nodiscard]] Code tensor_literal(const Tensor& tensor);
/// Lines that hold `prose`, wrapped for `depth` levels of indentation. None for no prose.
[[nodiscard]] std::string docstring(std::string_view prose, size_t depth);

/// A size as an integer expression. `spell` gives each name, and may give an operation too; for the others it
/// gives no text.
[[nodiscard]] Code size_code(const Dim& size, const std::function<Code(const Atom&)>& spell);

/// Each line that is not empty, one level deeper.
[[nodiscard]] std::string indented(std::string_view lines);
[[nodiscard]] std::vector<std::string_view> lines_of(std::string_view text);
[[nodiscard]] size_t width_of(std::string_view text);
/// The offset just after the string literal or the comment that starts at `start`, or `start` if none does.
[[nodiscard]] size_t skip_text(std::string_view source, size_t start);

}  // namespace hdfg::python
