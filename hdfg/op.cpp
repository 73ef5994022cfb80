#include "hdfg/op.h"

#include <array>

namespace hdfg {
namespace {

using P = Precedence;
using R = OpInfo::Result;

constexpr OpInfo form(Op op, std::string_view name) { return {op, name, "", P::Primary, 0, "bifc"}; }

constexpr OpInfo function(Op op, std::string_view name, std::string_view families, int arity = 1,
                          R result = R::Same) {
  return {op, name, "", P::Primary, arity, families, result};
}

constexpr auto kOps = std::to_array<OpInfo>({
    form(Op::Const, "const"),
    form(Op::Poly, "poly"),
    form(Op::Read, "read"),
    form(Op::Pick, "pick"),
    form(Op::Cast, "cast"),
    form(Op::Select, "select"),
    form(Op::Reduce, "reduce"),
    {Op::Or, "or", "or", P::Or, 2, "b"},
    {Op::And, "and", "and", P::And, 2, "b"},
    {Op::Not, "not", "not", P::Not, 1, "b"},
    {Op::Equal, "equal", "==", P::Comparison, 2, "bifc", R::Bool},
    {Op::NotEqual, "not_equal", "!=", P::Comparison, 2, "bifc", R::Bool},
    {Op::Less, "less", "<", P::Comparison, 2, "if", R::Bool},
    {Op::LessEqual, "less_equal", "<=", P::Comparison, 2, "if", R::Bool},
    {Op::Greater, "greater", ">", P::Comparison, 2, "if", R::Bool},
    {Op::GreaterEqual, "greater_equal", ">=", P::Comparison, 2, "if", R::Bool},
    {Op::BitOr, "bit_or", "|", P::BitOr, 2, "bi"},
    {Op::BitXor, "bit_xor", "^", P::BitXor, 2, "bi"},
    {Op::BitAnd, "bit_and", "&", P::BitAnd, 2, "bi"},
    {Op::ShiftLeft, "shift_left", "<<", P::Shift, 2, "i"},
    {Op::ShiftRight, "shift_right", ">>", P::Shift, 2, "i"},
    {Op::BitNot, "bit_not", "~", P::Unary, 1, "i"},
    {Op::Add, "add", "+", P::Sum, 2, "ifc"},
    {Op::Sub, "sub", "-", P::Sum, 2, "ifc"},
    {Op::Mul, "mul", "*", P::Product, 2, "ifc"},
    {Op::Div, "div", "/", P::Product, 2, "fc"},
    {Op::FloorDiv, "floor_div", "//", P::Product, 2, "if"},
    {Op::Mod, "mod", "%", P::Product, 2, "if"},
    {Op::Neg, "neg", "-", P::Unary, 1, "ifc"},
    {Op::Pow, "pow", "**", P::Power, 2, "ifc"},
    function(Op::Min, "min", "if", 2),
    function(Op::Max, "max", "if", 2),
    function(Op::Abs, "abs", "ifc", 1, R::Real),
    function(Op::Sign, "sign", "if"),
    function(Op::Floor, "floor", "f"),
    function(Op::Ceil, "ceil", "f"),
    function(Op::Round, "round", "f"),
    function(Op::Sqrt, "sqrt", "fc"),
    function(Op::Rsqrt, "rsqrt", "fc"),
    function(Op::Exp, "exp", "fc"),
    function(Op::Expm1, "expm1", "f"),
    function(Op::Log, "log", "fc"),
    function(Op::Log2, "log2", "f"),
    function(Op::Log1p, "log1p", "f"),
    function(Op::Sin, "sin", "fc"),
    function(Op::Cos, "cos", "fc"),
    function(Op::Tan, "tan", "fc"),
    function(Op::Asin, "asin", "f"),
    function(Op::Acos, "acos", "f"),
    function(Op::Atan, "atan", "f"),
    function(Op::Atan2, "atan2", "f", 2),
    function(Op::Sinh, "sinh", "fc"),
    function(Op::Cosh, "cosh", "fc"),
    function(Op::Tanh, "tanh", "fc"),
    function(Op::Erf, "erf", "f"),
    function(Op::IsNan, "isnan", "fc", 1, R::Bool),
    function(Op::IsInf, "isinf", "fc", 1, R::Bool),
    function(Op::Real, "real", "c", 1, R::Real),
    function(Op::Imag, "imag", "c", 1, R::Real),
    function(Op::Conj, "conj", "c"),
    function(Op::Complex, "complex", "f", 2, R::Complex),
    function(Op::Popcount, "popcount", "i"),
    function(Op::Clz, "clz", "i"),
});
static_assert(kOps.back().op == Op::Clz && kOps.size() == static_cast<size_t>(Op::Clz) + 1);

constexpr auto kReductions = std::to_array<ReductionInfo>({
    {Reduction::Sum, "sum", Op::Add},
    {Reduction::Prod, "prod", Op::Mul},
    {Reduction::Mean, "mean", Op::Add},
    {Reduction::Max, "max", Op::Max},
    {Reduction::Min, "min", Op::Min},
    {Reduction::Any, "any", Op::Or},
    {Reduction::All, "all", Op::And},
    {Reduction::ArgMax, "argmax", Op::Max},
    {Reduction::ArgMin, "argmin", Op::Min},
});

}  // namespace

bool OpInfo::takes(Family family) const {
  return families.find("bifc"[static_cast<size_t>(family)]) != std::string_view::npos;
}

std::span<const OpInfo> all_ops() { return kOps; }

const OpInfo& info(Op op) { return kOps[static_cast<size_t>(op)]; }

std::optional<Op> parse_op(std::string_view name) {
  for (const OpInfo& row : kOps) {
    if (row.name == name) return row.op;
  }
  return std::nullopt;
}

DType result_type(Op op, DType operand) {
  switch (info(op).result) {
    case R::Bool: return DType::Bool;
    case R::Real: return real_type(operand);
    case R::Complex: return operand == DType::F64 ? DType::C128 : DType::C64;
    default: return operand;
  }
}

std::span<const ReductionInfo> all_reductions() { return kReductions; }

const ReductionInfo& info(Reduction reduction) { return kReductions[static_cast<size_t>(reduction)]; }

std::optional<Reduction> parse_reduction(std::string_view name) {
  for (const ReductionInfo& row : kReductions) {
    if (row.name == name) return row.reduction;
  }
  return std::nullopt;
}

}  // namespace hdfg
