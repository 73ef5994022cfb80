#include "translator/loops/product_form.h"

#include <algorithm>
#include <array>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"

namespace hdfg::loops {
namespace {

bool is_same_argument(const Argument& a, const Argument& b) {
  if (a.value.index() != b.value.index()) return false;
  if (const auto* size = std::get_if<Dim>(&a.value)) return *size == std::get<Dim>(b.value);
  if (const auto* pointer = std::get_if<Pointer>(&a.value)) {
    const auto& other = std::get<Pointer>(b.value);
    return pointer->buffer == other.buffer && pointer->offset == other.offset;
  }
  const auto* record = std::get_if<Record>(&a.value);
  return record != nullptr &&
         std::ranges::equal(record->fields, std::get<Record>(b.value).fields, is_same_argument);
}

}  // namespace

Ranges joined(Ranges first, const Ranges& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Ranges used_by(const Expr& expr, Ranges ranges) {
  std::erase_if(ranges, [&](const Range& range) { return !uses_index(expr, range.index); });
  return ranges;
}

Shape extents_of(const Ranges& ranges) {
  Shape shape;
  for (const Range& range : ranges) shape.push_back(*extent_of(range));
  return shape;
}

double nominal_count(Builder& builder, const Ranges& ranges) {
  double count = 1;
  for (const Range& range : ranges) count *= builder.planner.nominal_extent(range);
  return count;
}

Expr element_at(const Module& module, BufferId buffer, const Ranges& ranges) {
  std::vector<Expr> subscripts;
  for (const Range& range : ranges)
    subscripts.push_back(poly(Dim::index(range.index) - *as_dim(range.begin)));
  return read(buffer, module.buffer(buffer).type, std::move(subscripts));
}

Expr replaced(const Expr& root, const Expr& old, const Expr& replacement) {
  return rewrite(root, [&](const Expr& expr) { return expr == old ? replacement : expr; });
}

bool has_fixed_extents(const Ranges& ranges) { return std::ranges::none_of(extents_of(ranges), has_indices); }

std::vector<Expr> sums_in(const Nest& nest) {
  std::vector<Expr> sums = sums_in_any_box(nest);
  std::erase_if(sums,
                [&](const Expr& sum) { return !has_fixed_extents(joined(nest.ranges, ranges_of(sum))); });
  return sums;
}

std::vector<Expr> sums_in_any_box(const Nest& nest) {
  std::vector<Expr> sums;
  if (has_checks(nest.target) || has_checks(nest.value)) return sums;
  visit_in_context(nest.value, {}, [&](const Expr& expr, const Context& there) {
    if (expr->op == Op::Reduce && expr->reduction == Reduction::Sum && !there.is_conditional &&
        there.ranges.empty() && std::ranges::find(sums, expr) == sums.end() &&
        is_rectangular(joined(nest.ranges, ranges_of(expr)))) {
      sums.push_back(expr);
    }
  });
  return sums;
}

void schedule_apart(Builder& builder, const Nest& nest, const Expr& sum, Sharing sharing) {
  const Expr element =
      element_at(builder.module, copy_of(builder, sum, nest.ranges, "partial", sharing), nest.ranges);
  builder.start_nest(nest.target->slot);
  schedule(builder, {nest.ranges, nest.target, replaced(nest.value, sum, element)}, sharing);
}

std::optional<Contraction> contraction_of(const Module& module, const Nest& nest, const Expr& sum, Expr first,
                                          Expr second) {
  auto along = std::ranges::find_if(nest.ranges, [&](const Range& range) {
    return stride_along(module, nest.target, range.index) == Dim(1);
  });
  if (along == nest.ranges.end()) --along;
  if (uses_index(first, along->index)) std::swap(first, second);
  if (uses_index(first, along->index) || !uses_index(second, along->index)) return std::nullopt;
  Contraction product{sum, std::move(first), std::move(second), {}, {}, {}, ranges_of(sum)};
  for (const Range& range : nest.ranges) {
    if (range.index == along->index) continue;
    const bool in_left = uses_index(product.left, range.index);
    const bool in_right = uses_index(product.right, range.index);
    (in_left == in_right ? product.batch : in_left ? product.rows : product.columns).push_back(range);
  }
  product.columns.push_back(*along);
  return product;
}

std::optional<Dim> take_stride(Dim& offset, const Ranges& ranges) {
  std::optional<Dim> stride;
  Dim count = 1;
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) {
    const std::optional<Linear> parts = linear_in_index(offset, range->index);
    if (!parts || has_indices(parts->slope) || (stride && parts->slope != *stride * count))
      return std::nullopt;
    stride = stride.value_or(parts->slope);
    offset = parts->rest + parts->slope * *as_dim(range->begin);
    count = count * *extent_of(*range);
  }
  return stride.value_or(0);
}

std::optional<Matrix> as_matrix(const Module& module, const Expr& operand, const Ranges& rows,
                                const Ranges& columns) {
  if (operand->op != Op::Read) return std::nullopt;
  Offset offset = offset_of(module, operand);
  const std::optional<Dim> row_stride = take_stride(offset.fixed, rows);
  const std::optional<Dim> column_stride = take_stride(offset.fixed, columns);
  if (!offset.from_data.empty() || !row_stride || !column_stride) return std::nullopt;
  return Matrix{operand->slot, offset.fixed, *row_stride, *column_stride};
}

BufferId copy_of(Builder& builder, const Expr& operand, const Ranges& ranges, std::string name,
                 Sharing sharing) {
  const BufferId copy =
      builder.module.add({std::move(name), operand->type, extents_of(ranges), Storage::Scratch});
  builder.provide(copy);
  schedule(builder, {ranges, element_at(builder.module, copy, ranges), operand}, sharing);
  return copy;
}

const Expr& without_widening(const Expr& operand) {
  if (operand->op != Op::Cast) return operand;
  const DType from = operand->args[0]->type;
  const DType wide = info(from).computed_in;
  const bool is_exact = wide == from ? family_of(from) <= family_of(operand->type) : wide == operand->type;
  return is_exact ? operand->args[0] : operand;
}

bool is_known_at_setup(const Module& module, const Expr& operand, const Ranges& ranges) {
  std::set<std::string> unknown = free_indices(operand);
  collect_symbols(operand, unknown);
  for (const Range& range : ranges) {
    if (range.begin->op != Op::Const || range.end->op != Op::Const) return false;
    unknown.erase(range.index);
  }
  bool reads_constants = true;
  visit(operand, [&](const Expr& expr) {
    if (expr->op != Op::Read) return;
    const Storage storage = module.buffer(expr->slot).storage;
    reads_constants = reads_constants && (storage == Storage::Constant || storage == Storage::Prepared);
  });
  return reads_constants && unknown.empty() && is_safe(module, operand, Context{}.inside(ranges).facts);
}

std::optional<Pointer> packed_earlier(const Module& module, const RuntimeName& packer, DType type,
                                      std::span<const Argument> arguments) {
  for (const Statement& statement : module.setup) {
    const auto* earlier = statement.as<Routine>();
    if (earlier == nullptr || earlier->callee.name != packer.name ||
        earlier->callee.parameters != packer.parameters ||
        !std::ranges::equal(std::span(earlier->arguments).subspan(1), arguments, is_same_argument)) {
      continue;
    }
    const BufferId panels = std::get<Pointer>(earlier->arguments.front().value).buffer;
    if (module.buffer(panels).type == type) return Pointer{panels};
  }
  return std::nullopt;
}

Expr has_combinations(const Ranges& ranges) {
  Expr holds = boolean(true);
  for (const Range& range : ranges)
    holds = apply(Op::And, {holds, apply(Op::Less, {range.begin, range.end})});
  return holds;
}

Expr stand_in_for(const Expr& sum) {
  return reduce(Reduction::Sum, {{"sums#", poly(0), poly(0)}}, boolean(true), zero(sum->type));
}

std::optional<Nest> epilogue_of(Builder& builder, const Nest& nest, const Contraction& product) {
  Nest epilogue{product.columns, nest.target, replaced(nest.value, product.sum, stand_in_for(product.sum))};
  while (merge_last_two(builder.module, epilogue.ranges, std::array{&epilogue.target, &epilogue.value},
                        builder.facts())) {
  }
  return epilogue.ranges.size() == 1 ? std::optional(std::move(epilogue)) : std::nullopt;
}

}  // namespace hdfg::loops
