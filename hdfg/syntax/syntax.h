// Expressions and ranges of the design language as they are written, before names and types mean anything.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hdfg/diagnostic.h"
#include "hdfg/op.h"
#include "hdfg/scalar.h"

namespace hdfg {

struct RangeSyntax;

struct Syntax {
  enum class Form : uint8_t {
    Omitted,        ///< A part that is left out, such as a slice's end.
    Number,         ///< `number`: a bool, or a 64-bit integer, float or complex number.
    String,         ///< `text`
    Name,           ///< `text`
    Attribute,      ///< `args[0].text`
    Operator,       ///< `op` on `args`.
    Comparison,     ///< A chain: `args[0]`, then for each link an Operator that holds its right side.
    Conditional,    ///< `args[0] if args[1] else args[2]`
    List,           ///< `[args…]`
    Comprehension,  ///< `[args[0] for ranges if args[1]]`
    Call,           ///< `args[0](args[1]…)`
    Keyword,        ///< `text=args[0]`, in a call.
    Subscript,      ///< `args[0][args[1]…]`
    Slice,          ///< `args[0]:args[1]:args[2]`
    Ellipsis,       ///< `...`
    Spread,         ///< `...args[0]`
    Reduction,      ///< `text[ranges if args[0]](args[1])`
  };

  Form form = Form::Omitted;
  Op op = Op::Const;
  int depth = 1;
  Location at = {};
  std::string text = {};
  Scalar number = {};
  std::vector<Syntax> args;
  std::vector<RangeSyntax> ranges;

  [[nodiscard]] bool is(Form other) const { return form == other; }
};

/// `index`, `index < high`, `low <= index < high`, or downward, `high > index >= low`.
struct RangeSyntax {
  std::string index;
  Location at;
  Syntax low = {};
  Syntax high = {};
  bool includes_low = true;
  bool includes_high = false;
  bool downward = false;
  bool is_pack = false;  ///< `...index`: one index for each element of its bounds.
};

/// Visits the direct parts of `syntax` in the order of the text, bounds included.
void for_each_part(const Syntax& syntax, const std::function<void(const Syntax&)>& visitor);

/// Visits each Name that stands for a value and is not an index of a reduction or comprehension around it.
void for_each_free_name(const Syntax& syntax, const std::function<void(const Syntax&)>& visitor);
[[nodiscard]] std::set<std::string> free_names(const Syntax& syntax);

/// The Name of `x` or of `x[…]`, or null.
[[nodiscard]] const Syntax* tensor_name(const Syntax& syntax);

/// `f` or `nn.f` as it is written; empty for any other form.
[[nodiscard]] std::string dotted_name(const Syntax& syntax);

}  // namespace hdfg
