// Finds the polynomials in expressions that compute sizes by way of casts, floats and conditions.
#pragma once

#include <optional>

#include "hdfg/expr.h"
#include "hdfg/facts.h"

namespace hdfg::instantiation {

/// An integer expression as a polynomial, if it is one. Sizes are taken to fit in `i32`, and in `f32`
/// exactly.
[[nodiscard]] std::optional<Dim> as_size(const Expr& expr);

/// `expr` with each size as a plain polynomial, and each condition on sizes that the facts settle as a
/// constant.
[[nodiscard]] Expr settle_sizes(const Expr& expr, const Facts& facts);

/// The size with each remainder written by its quotient, if that is shorter. Padding to a multiple gives
/// sizes such as `(N + -N % 2) // 2`, which would else double in length with each layer.
[[nodiscard]] Dim cancel_remainders(const Dim& size);

/// `a // b` with their common factors cancelled, which differs only where `b` is 0.
[[nodiscard]] Dim cancelled_div(Dim a, Dim b);

}  // namespace hdfg::instantiation
