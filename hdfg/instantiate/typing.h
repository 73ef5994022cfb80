// The language's rules for numbers: how types meet, convert and pass through operations. Shapes are the
// caller's. Errors have no place; the caller gives them one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hdfg/instantiate/term.h"

namespace hdfg::instantiation {

/// `f32`, or `an untyped fraction`.
[[nodiscard]] std::string type_words(const Term& term);

/// Converts the terms, in place, to the type in which they meet. Bools stay bools only among themselves.
void unify(std::span<Term> terms);
/// That type alone; untyped terms settle as a new local does.
[[nodiscard]] DType meeting_type(std::vector<Term> terms);

/// The type of a new local: the term's own, or for an untyped one `i64`, `f32` or `c64`.
[[nodiscard]] DType settled_type(const Term& term);
[[nodiscard]] Term settled_term(const Term& term);

/// An explicit cast, which takes anything.
[[nodiscard]] Term cast_term(const Term& term, DType type);
/// As an assignment converts: within a family or upward. `what` names the destination: "'y'".
[[nodiscard]] Term convert_term(const Term& term, DType type, std::string_view what);

/// An operator or a function on its operands. The result is a scalar term.
[[nodiscard]] Term operate(Op op, std::vector<Term> operands);

/// The terms of a reduction, in the type in which they are reduced.
[[nodiscard]] Term reducible(Reduction reduction, const Term& body);

/// Throws unless the term is `bool`.
void expect_condition(const Term& term);

}  // namespace hdfg::instantiation
