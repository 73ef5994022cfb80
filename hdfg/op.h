// The scalar operations and reductions of the language, as tables.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "hdfg/dtype.h"

namespace hdfg {

// clang-format off
enum class Op : uint8_t {
  Const, Poly, Read, Pick, Cast, Select, Reduce,
  Or, And, Not,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
  BitOr, BitXor, BitAnd, ShiftLeft, ShiftRight, BitNot,
  Add, Sub, Mul, Div, FloorDiv, Mod, Neg, Pow,
  Min, Max, Abs, Sign, Floor, Ceil, Round,
  Sqrt, Rsqrt, Exp, Expm1, Log, Log2, Log1p, Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Erf,
  IsNan, IsInf, Real, Imag, Conj, Complex, Popcount, Clz,
};
// clang-format on

/// Python's order, loosest first.
enum class Precedence : uint8_t {
  Conditional,
  Or,
  And,
  Not,
  Comparison,
  BitOr,
  BitXor,
  BitAnd,
  Shift,
  Sum,
  Product,
  Unary,
  Power,
  Primary
};

struct OpInfo {
  enum class Result : uint8_t { Same, Bool, Real, Complex };

  Op op;
  std::string_view name;    ///< In stored graphs and op configs; a function's name in the language too.
  std::string_view symbol;  ///< An operator's spelling; empty for a function.
  Precedence precedence;
  int arity;                  ///< 0 for the forms from Const to Reduce, which have builders of their own.
  std::string_view families;  ///< Initials of the operand families that it takes: `bifc`.
  Result result = Result::Same;

  [[nodiscard]] bool takes(Family family) const;
};

[[nodiscard]] std::span<const OpInfo> all_ops();
[[nodiscard]] const OpInfo& info(Op op);
[[nodiscard]] std::optional<Op> parse_op(std::string_view name);
/// The type of `op` on operands of type `operand`.
[[nodiscard]] DType result_type(Op op, DType operand);
[[nodiscard]] inline bool is_comparison(Op op) { return op >= Op::Equal && op <= Op::GreaterEqual; }

enum class Reduction : uint8_t { Sum, Prod, Mean, Max, Min, Any, All, ArgMax, ArgMin };

struct ReductionInfo {
  Reduction reduction;
  std::string_view name;
  Op step;  ///< What joins two terms.
};

[[nodiscard]] std::span<const ReductionInfo> all_reductions();
[[nodiscard]] const ReductionInfo& info(Reduction reduction);
[[nodiscard]] std::optional<Reduction> parse_reduction(std::string_view name);
[[nodiscard]] inline bool gives_index(Reduction reduction) { return reduction >= Reduction::ArgMax; }

}  // namespace hdfg
