// The part of Elaborator for the functions that ask what translation knows: shapes, types and proofs.
#include "hdfg/instantiate/elaborator.h"
#include "hdfg/instantiate/typing.h"

namespace hdfg::instantiation {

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
    const Dim whole = size(first, "an operand of 'exact_div'");
    const Dim part = size(call.args[2], "an operand of 'exact_div'");
    return untyped_term(poly(exact_div(whole, part).value_or(floor_div(whole, part))));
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
  const auto verdict = [&](const Expr& element) {
    return boolean(facts.decide(settled(untyped_term(element))) == true);
  };
  if (!is_small(condition.shape))
    return stored_term(boolean(facts.decide(condition.expr) == true), condition.shape);
  List verdicts{DType::Bool, *constant_sizes(condition.shape), {}};
  for (int64_t offset = 0; offset < element_count(verdicts.shape); ++offset)
    verdicts.elements.push_back(verdict(element_at(condition.expr, position_of(offset, verdicts.shape))));
  return list_term(verdicts);
}

}  // namespace hdfg::instantiation
