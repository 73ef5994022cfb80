#include "hdfg/instantiate/typing.h"

#include <algorithm>
#include <cmath>

#include "hdfg/diagnostic.h"

namespace hdfg::instantiation {
namespace {

bool fits(const Scalar& value, DType type) {
  if (value.integer < 0 && (value.type == DType::U64 || type == DType::U64)) return value.type == type;
  return wrap(value.integer, type) == value.integer;
}

void check_literal_fits(const Expr& literal, DType type) {
  if (literal->op == Op::Const && is_integer(literal->type) && !fits(literal->value, type)) {
    throw Error({}, "{} does not fit in {}; cast the other side to a wider type", to_string(literal->value),
                name_of(type));
  }
  if (literal->op != Op::Pick) return;
  for (size_t n = 1; n < literal->args.size(); ++n) check_literal_fits(literal->args[n], type);
}

/// Gives the term another type without rounding to `f16` or `bf16`, which only assignments and casts do.
Term promoted(const Term& term, DType type, bool untyped) {
  if (term.is_literal && !untyped && is_integer(type)) check_literal_fits(term.expr, type);
  return {cast(info(type).computed_in, term.expr), type, term.shape, untyped, term.is_literal && untyped};
}

Term as_number(const Term& term) {
  return term.type == DType::Bool ? promoted(term, DType::I64, true) : term;
}

Term as_float(const Term& term, DType for_typed) {
  if (!is_discrete(term.type)) return term;
  const bool untyped = term.untyped || term.type == DType::Bool;
  return promoted(term, untyped ? DType::F64 : for_typed, untyped);
}

/// Where the terms meet, and whether all of them are untyped. Takes no bools.
std::pair<DType, bool> common_type(std::span<const Term> terms) {
  std::optional<DType> typed;
  DType untyped = DType::I64;
  // Integers that cannot meet each other may still all meet a float.
  for (const Term& term : terms) {
    if (!term.untyped && (!typed || family_of(term.type) > family_of(*typed))) typed = term.type;
  }
  for (const Term& term : terms) {
    if (term.untyped) {
      untyped = meet(untyped, term.type).value_or(DType::U64);
      continue;
    }
    const std::optional<DType> met = meet(typed.value_or(term.type), term.type);
    if (!met) {
      throw Error({},
                  "{} and {} have no common type, as one is signed and the other is not; cast one of them",
                  name_of(*typed), name_of(term.type));
    }
    typed = met;
  }
  if (!typed) return {untyped, true};
  if (family_of(untyped) <= family_of(*typed)) return {*typed, false};
  return {*meet(*typed, is_float(untyped) ? DType::F32 : DType::C64), false};
}

bool all_bools(std::span<const Term> terms) {
  return std::ranges::all_of(terms, [](const Term& term) { return term.type == DType::Bool; });
}

void unify_numbers(std::span<Term> terms) {
  for (Term& term : terms) term = as_number(term);
  const auto [type, untyped] = common_type(terms);
  for (Term& term : terms) term = promoted(term, type, untyped);
}

Term applied(Op op, const std::vector<Term>& operands) {
  const Term& first = operands.front();
  if (!info(op).takes(family_of(first.type))) {
    throw Error({}, "'{}' does not take {}{}", info(op).symbol.empty() ? info(op).name : info(op).symbol,
                type_words(first), op == Op::BitXor ? "; a power is written '**'" : "");
  }
  std::vector<Expr> exprs;
  exprs.reserve(operands.size());
  for (const Term& operand : operands) exprs.push_back(operand.expr);
  const DType type = result_type(op, first.type);
  return {.expr = apply(op, std::move(exprs)), .type = type, .untyped = first.untyped && type != DType::Bool};
}

/// A `u64` against an `i64`: a negative number is below every unsigned one.
Expr compare_mixed_signs(Op op, const Expr& a, const Expr& b) {
  const bool left_is_signed = a->type != DType::U64;
  const Expr is_negative = apply(Op::Less, {cast(DType::I64, left_is_signed ? a : b), Expr()});
  return select(is_negative, apply(op, {poly(left_is_signed ? -1 : 0), poly(left_is_signed ? 0 : -1)}),
                apply(op, {cast(DType::U64, a), cast(DType::U64, b)}));
}

/// Whether `type`, as it is computed, holds every value of an untyped integer.
bool holds_exactly(DType type, const Term& integer) {
  if (integer.expr->op != Op::Const) return false;
  const Scalar& value = integer.expr->value;
  return is_integer(type) ? fits(value, type)
                          : convert(convert(value, info(type).computed_in), value.type) == value;
}

Term compare(Op op, std::vector<Term> sides) {
  if (all_bools(sides) && info(op).takes(Family::Bool)) return applied(op, sides);
  for (Term& side : sides) side = as_number(side);
  const auto exact =
      std::ranges::find_if(sides, [](const Term& side) { return side.untyped && is_integer(side.type); });
  const DType other = sides[exact == sides.begin() ? 1 : 0].type;
  if (exact == sides.end() || is_complex(other) || holds_exactly(other, *exact)) {
    unify_numbers(sides);
    return applied(op, sides);
  }
  if (is_integer(other) && (other == DType::U64) != (exact->type == DType::U64)) {
    return untyped_term(compare_mixed_signs(op, sides[0].expr, sides[1].expr));
  }
  const DType wide = is_float(other) ? DType::F64 : exact->type;
  return untyped_term(apply(op, {cast(wide, sides[0].expr), cast(wide, sides[1].expr)}));
}

Term negate(const Term& operand) {
  Term term = as_number(operand);
  if (term.untyped && term.type == DType::U64 && term.expr->op == Op::Const) {
    if (term.expr->value.integer != lowest(DType::I64).integer)
      throw Error({}, "-{} does not fit in 64 bits", to_string(term.expr->value));
    term = promoted(term, DType::I64, true);
  }
  Term result = applied(Op::Neg, {term});
  result.is_literal = term.is_literal && term.expr->op == Op::Const;
  return result;
}

/// Whether untyped constants make a number that only `u64` holds, as `2 ** 63` does.
bool reaches_top_bit(Op op, const std::vector<Term>& operands) {
  const auto is_natural = [](const Term& term) {
    return term.untyped && term.type == DType::I64 && term.expr->op == Op::Const &&
           term.expr->value.integer >= 0;
  };
  if ((op != Op::Pow && op != Op::ShiftLeft) || !std::ranges::all_of(operands, is_natural)) return false;
  const auto a = static_cast<double>(operands[0].expr->value.integer);
  const auto b = static_cast<double>(operands[1].expr->value.integer);
  const double estimate = op == Op::Pow ? std::pow(a, b) : a * std::exp2(b);
  return estimate >= 0x1p63 && estimate <= 0x1p64;
}

/// The functions whose answer on an integer or a real number needs no operation.
std::optional<Term> trivially(Op op, const Term& operand) {
  Term term = as_number(operand);
  const bool rounds = op == Op::Floor || op == Op::Ceil || op == Op::Round;
  if (is_integer(term.type) && rounds) return term;
  if (is_integer(term.type) && (op == Op::IsNan || op == Op::IsInf)) return untyped_term(boolean(false));
  if (is_complex(term.type) || (op != Op::Real && op != Op::Imag && op != Op::Conj)) return std::nullopt;
  if (op == Op::Imag) term.expr = zero(term.expr->type);
  return term;
}

}  // namespace

std::string type_words(const Term& term) {
  if (!term.untyped) return std::string(name_of(term.type));
  return is_integer(term.type) ? "an untyped integer"
         : is_float(term.type) ? "a fraction"
                               : "a complex number";
}

void unify(std::span<Term> terms) {
  if (!all_bools(terms)) unify_numbers(terms);
}

DType meeting_type(std::vector<Term> terms) {
  unify(terms);
  return settled_type(terms.front());
}

DType settled_type(const Term& term) {
  if (!term.untyped || is_integer(term.type)) return term.type;
  return is_float(term.type) ? DType::F32 : DType::C64;
}

Term settled_term(const Term& term) { return term.untyped ? cast_term(term, settled_type(term)) : term; }

Term cast_term(const Term& term, DType type) { return stored_term(cast(type, term.expr), term.shape); }

Term convert_term(const Term& term, DType type, std::string_view what) {
  if (family_of(term.type) > family_of(type)) {
    throw Error({}, "{0} is {1}, but the value is {2}; convert it with a cast, {1}(...)", what, name_of(type),
                type_words(term));
  }
  if (term.is_literal && is_integer(type)) check_literal_fits(term.expr, type);
  return cast_term(term, type);
}

Term operate(Op op, std::vector<Term> operands) {
  const OpInfo& row = info(op);
  if (is_comparison(op)) return compare(op, std::move(operands));
  if (op == Op::Neg) return negate(operands[0]);
  if (op == Op::BitNot && all_bools(operands)) return applied(Op::Not, operands);
  if (row.families == "b") std::ranges::for_each(operands, expect_condition);
  if (row.takes(Family::Bool) && all_bools(operands)) return applied(op, operands);
  if (std::optional<Term> result = trivially(op, operands[0])) return *result;
  if (row.takes(Family::Float) && !row.takes(Family::Integer)) {
    // An integer that is about to meet a 64-bit float does not pass through f32 on the way.
    const bool is_wide = std::ranges::any_of(
        operands, [](const Term& term) { return !term.untyped && real_type(term.type) == DType::F64; });
    for (Term& operand : operands) operand = as_float(operand, is_wide ? DType::F64 : DType::F32);
  }
  if (reaches_top_bit(op, operands)) operands[0] = promoted(operands[0], DType::U64, true);
  unify_numbers(operands);
  Term result = applied(op, operands);
  // `2 ** 63 - 1` is an ordinary integer again. 2 ** 64 has wrapped to 0, and stays unsigned for its `- 1`.
  if (result.untyped && result.type == DType::U64 && result.expr->op == Op::Const &&
      result.expr->value.integer > 0) {
    return promoted(result, DType::I64, true);
  }
  return result;
}

Term reducible(Reduction reduction, const Term& body) {
  const OpInfo& step = info(info(reduction).step);
  if (step.families == "b") expect_condition(body);
  if (step.families == "b") return body;
  const Term term = body.type == DType::Bool ? cast_term(body, DType::I64) : body;
  if (!step.takes(family_of(term.type)))
    throw Error({}, "'{}' does not take {}", info(reduction).name, type_words(term));
  return reduction == Reduction::Mean ? as_float(term, DType::F32) : term;
}

void expect_condition(const Term& term) {
  if (term.type != DType::Bool) {
    throw Error({}, "a condition must be bool, but this is {}; compare it, as in 'x != 0'", type_words(term));
  }
}

}  // namespace hdfg::instantiation
