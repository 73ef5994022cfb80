// The part of Elaborator for the functions that ask what translation knows: shapes, types and proofs.
#include "hdfg/instantiate/elaborator.h"
#include "hdfg/instantiate/typing.h"

namespace hdfg::instantiation {
namespace {

/// A term of a small shape, from its element at each position.
Term tabulated(DType type, const Shape& shape, const std::function<Expr(const Shape&)>& element) {
  List list{type, *constant_sizes(shape), {}};
  for (int64_t offset = 0; offset < element_count(list.shape); ++offset)
    list.elements.push_back(element(position_of(offset, list.shape)));
  return list_term(list);
}

}  // namespace

Term Elaborator::query(const Syntax& call) {
  const std::string& name = call.args[0].text;
  const Syntax& first = call.args[1];
  if (name == "shape") return list_term(vector_list(plain_value(first).shape));
  if (name == "proven") return proven(condition(first));
  if (name == "cast_like") {
    const Term operand = value(first);
    return cast_term(operand, type_of(call.args[2]));
  }
  if (name == "exact_div") {
    const Term dividend = value(first);
    return exact_quotient(dividend, value(call.args[2]), call.at);
  }
  const DType type = type_of(first);
  if (name == "bit_width") return untyped_term(poly(info(type).bits));
  return untyped_term(boolean(name == "is_integer" ? is_integer(type)
                              : name == "is_float" ? is_float(type)
                                                   : info(type).is_signed));
}

DType Elaborator::type_of(const Syntax& syntax) {
  const bool may_name_type =
      syntax.is(Syntax::Form::Name) && std::get_if<TensorBinding>(lookup(syntax.text)) == nullptr;
  const std::optional<DType> named = may_name_type ? scope_->find_type(syntax.text) : std::nullopt;
  return named ? *named : settled_type(plain_value(syntax));
}

Term Elaborator::proven(const Term& condition) {
  const Facts facts = builder_.facts();
  const auto verdict = [&](const Expr& holds) {
    return boolean(facts.decide(settle_sizes(holds, facts)) == true);
  };
  if (!is_small(condition.shape)) return stored_term(verdict(condition.expr), condition.shape);
  return tabulated(DType::Bool, condition.shape, [&](const Shape& position) {
    return verdict(settled(untyped_term(element_at(condition.expr, position))));
  });
}

Term Elaborator::exact_quotient(const Term& dividend, const Term& divisor, const Location& at) {
  Term quotient = operation(Op::FloorDiv, {dividend, divisor}, at);
  if (!is_integer(quotient.type) || !is_small(quotient.shape)) return quotient;
  const auto element = [&](const Shape& position) {
    const auto size_in = [&](const Term& term) {
      return as_size(settled(untyped_term(element_at(term.expr, position))));
    };
    const std::optional<Dim> above = size_in(dividend);
    const std::optional<Dim> below = above ? size_in(divisor) : std::nullopt;
    if (!below || below->is_constant()) return element_at(quotient.expr, position);
    return cast(quotient.type, poly(cancelled_div(*above, *below)));
  };
  quotient.expr = tabulated(quotient.type, quotient.shape, element).expr;
  return quotient;
}

}  // namespace hdfg::instantiation
