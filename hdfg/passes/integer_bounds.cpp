#include "hdfg/passes/integer_bounds.h"

#include <algorithm>
#include <unordered_map>

namespace hdfg {
namespace {

bool bounds_hold(const IntegerBounds& outer, const IntegerBounds& inner) {
  return outer.least <= inner.least && inner.greatest <= outer.greatest;
}

/// Of `a op b`, were there no wrapping.
std::optional<IntegerBounds> joined_bounds(Op op, const IntegerBounds& a, const IntegerBounds& b) {
  switch (op) {
    case Op::Add: return IntegerBounds{a.least + b.least, a.greatest + b.greatest};
    case Op::Sub: return IntegerBounds{a.least - b.greatest, a.greatest - b.least};
    case Op::Min: return IntegerBounds{std::min(a.least, b.least), std::min(a.greatest, b.greatest)};
    case Op::Max: return IntegerBounds{std::max(a.least, b.least), std::max(a.greatest, b.greatest)};
    case Op::Select: return IntegerBounds{std::min(a.least, b.least), std::max(a.greatest, b.greatest)};
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<IntegerBounds> bounds_of_type(DType type) {
  if (type == DType::Bool) return IntegerBounds{0, 1};
  if (!is_integer(type) || byte_size(type) > 4) return std::nullopt;
  return IntegerBounds{lowest(type).integer, highest(type).integer};
}

std::optional<IntegerBounds> integer_bounds(
    const Expr& expr, const std::function<std::optional<IntegerBounds>(const Expr&)>& bounds_of_read) {
  std::unordered_map<const Expr::Node*, IntegerBounds> done;
  const auto step = [&](const auto& self, const Expr& part) -> std::optional<IntegerBounds> {
    const std::optional<IntegerBounds> any = bounds_of_type(part->type);
    if (!any) return any;
    if (const auto found = done.find(part.id()); found != done.end()) return found->second;
    std::optional<IntegerBounds> bounds;
    if (part->op == Op::Const) {
      bounds = {part->value.integer, part->value.integer};
    } else if (part->op == Op::Read) {
      if (bounds_of_read) bounds = bounds_of_read(part);
    } else if (part->op == Op::Cast) {
      bounds = self(self, part->args[0]);
    } else if (part->op != Op::Reduce && part->args.size() >= 2) {
      const std::optional<IntegerBounds> a = self(self, part->args[part->args.size() - 2]);
      const std::optional<IntegerBounds> b = self(self, part->args.back());
      if (a && b) bounds = joined_bounds(part->op, *a, *b);
    }
    return done[part.id()] = bounds && bounds_hold(*any, *bounds) ? *bounds : *any;
  };
  return step(step, expr);
}

Expr NarrowForm::narrowed(const Expr& value) const {
  if (offset != 0) return cast(type, apply(Op::Sub, {value, constant(integer_scalar(offset, value->type))}));
  return value->op == Op::Cast && value->args[0]->type == type ? value->args[0] : cast(type, value);
}

Expr NarrowForm::widened(const Expr& stored, DType wide) const {
  const Expr value = cast(wide, stored);
  return offset == 0 ? value : apply(Op::Add, {value, constant(integer_scalar(offset, wide))});
}

std::optional<NarrowForm> narrow_form_of(const std::optional<IntegerBounds>& bounds) {
  if (!bounds) return std::nullopt;
  if (bounds_hold(*bounds_of_type(DType::U8), *bounds)) return NarrowForm{DType::U8, 0};
  for (const DType type : {DType::I8, DType::I16}) {
    const IntegerBounds room = *bounds_of_type(type);
    if (bounds_hold(room, *bounds)) return NarrowForm{type, 0};
    if (bounds->greatest - bounds->least <= room.greatest - room.least)
      return NarrowForm{type, bounds->least - room.least};
  }
  return std::nullopt;
}

}  // namespace hdfg
