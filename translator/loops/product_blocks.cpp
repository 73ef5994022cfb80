#include "translator/loops/product_blocks.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"

namespace hdfg::loops {
namespace {

/// Calls `fill` with a builder for Module::setup if `is_constant`, else with `builder`.
void fill_when_known(Builder& builder, bool is_constant, Sharing sharing,
                     const std::function<void(Builder&, Sharing)>& fill) {
  if (!is_constant) return fill(builder, sharing);
  Builder setup(builder.module, builder.machine, {});
  fill(setup, Sharing::Taken);
  for (Statement& statement : setup.finish()) builder.module.setup.push_back(std::move(statement));
}

BufferId add_table(Builder& builder, std::string name, DType type, Shape shape, bool is_constant) {
  const BufferId table = builder.module.add({std::move(name), type, std::move(shape), Storage::Prepared});
  if (!is_constant) builder.provide(table);
  return table;
}

void independent_loops(Builder& builder, const Ranges& ranges, const Expr& cycles, Sharing sharing,
                       const Builder::Fill& fill) {
  if (sharing == Sharing::Taken) return builder.loops(ranges, fill);
  shared_loops(builder, ranges, cycles, fill);
}

/// Cuts `count` into stretches of `size`, and adds to `ranges` the one that goes through them, if they are
/// several.
Stretch cut(Builder& builder, const Dim& count, std::optional<int64_t> size, std::string_view name,
            Ranges& ranges) {
  if (!size || builder.facts().proves_nonnegative(*size - count)) return {0, count};
  ranges.push_back({builder.module.fresh_index(name), poly(0), poly(ceil_div(count, *size))});
  const Dim first = Dim::index(ranges.back().index) * *size;
  return {first, mod(count, *size) == 0 ? Dim(*size) : min(count - first, *size)};
}

}  // namespace

Dim ceil_div(const Dim& size, int64_t unit) { return floor_div(size + unit - 1, unit); }

Dim rounded_up(const Dim& size, int64_t unit) { return ceil_div(size, unit) * unit; }

std::optional<Contraction> wide_product_of(Builder& builder, const Nest& nest, const Expr& sum,
                                           double fewest_columns) {
  const Expr& term = body_of(sum);
  if (term->op != Op::Mul || as_bool(filter_of(sum)) != true) return std::nullopt;
  std::optional<Contraction> product =
      contraction_of(builder.module, nest, sum, term->args[0], term->args[1]);
  if (!product) return std::nullopt;
  const double columns = nominal_count(builder, product->columns);
  if (columns < fewest_columns && nominal_count(builder, product->rows) > columns) {
    std::swap(product->left, product->right);
    std::swap(product->rows, product->columns);
  }
  return with_mergeable_columns(builder, nest, *product);
}

Contraction with_mergeable_columns(Builder& builder, const Nest& nest, Contraction product) {
  while (!epilogue_of(builder, nest, product)) {
    product.batch.push_back(product.columns.front());
    product.columns.erase(product.columns.begin());
  }
  return product;
}

Expr tabulated(Builder& builder, const Expr& operand, const Ranges& ranges, std::string name,
               Sharing sharing) {
  const bool is_constant = is_known_at_setup(builder.module, operand, ranges);
  const BufferId table = add_table(builder, std::move(name), operand->type, extents_of(ranges), is_constant);
  Expr element = element_at(builder.module, table, ranges);
  fill_when_known(builder, is_constant, sharing, [&](Builder& filler, Sharing allowed) {
    schedule(filler, {ranges, element, operand}, allowed);
  });
  return element;
}

Matrix strided(Builder& builder, const Expr& operand, const Ranges& batch, const Ranges& rows,
               const Ranges& columns, Sharing sharing) {
  if (const std::optional<Matrix> matrix = as_matrix(builder.module, operand, rows, columns)) return *matrix;
  const Ranges all = joined(joined(used_by(operand, batch), rows), columns);
  return *as_matrix(builder.module, tabulated(builder, operand, all, "factors", sharing), rows, columns);
}

Pointer packed_right(Builder& builder, const Contraction& product, const Matrix& right,
                     const PanelFormat& format, Sharing sharing) {
  Module& module = builder.module;
  const Ranges batch = used_by(product.right, product.batch);
  const Ranges all = joined(joined(batch, product.depth), product.columns);
  const bool is_constant = is_known_at_setup(module, product.right, all);
  const Dim columns = count_of(product.columns, builder.facts());
  const Dim room = rounded_up(columns, kColumnUnit) * format.column_room;
  Pointer panels{kNone, 0};
  for (const Range& range : batch)
    panels.offset =
        panels.offset * *extent_of(range) + (Dim::index(range.index) - *as_dim(range.begin)) * room;

  Ranges passes = batch;
  const Stretch part =
      cut(builder, columns, is_constant ? std::nullopt : std::optional(2 * kColumnUnit), "panel", passes);
  const auto call = [&] {
    return Routine{format.file,
                   format.packer,
                   {{Pointer{panels.buffer, panels.offset + part.first * format.column_room, true}},
                    {Pointer{right.buffer, right.offset + part.first * right.column_stride}},
                    {right.row_stride},
                    {right.column_stride},
                    {count_of(product.depth, builder.facts()), "depth"},
                    {part.count, "columns"}}};
  };
  const Buffer source = module.buffer(right.buffer);
  const std::optional<Pointer> earlier = packed_earlier(
      module, format.packer, source.type, std::span<const Argument>(call().arguments).subspan(1));
  if (is_constant && earlier) return *earlier;
  panels.buffer = add_table(builder, source.name + "_panels", source.type,
                            {count_of(batch, builder.facts()) * room}, is_constant);
  constexpr double kCyclesPerElement = 0.5;
  const Expr cycles = builder.planner.work_of(all, {}, kCyclesPerElement).cycles();
  fill_when_known(builder, is_constant, sharing, [&](Builder& packer, Sharing allowed) {
    independent_loops(packer, passes, cycles, allowed, [&] { packer.add({call()}); });
  });
  return panels;
}

Range Stretch::of(const Range& range) const {
  const Dim begin = *as_dim(range.begin) + first;
  return {range.index, poly(begin), poly(begin + count)};
}

void for_each_block(Builder& builder, const Contraction& product, const BlockPlan& plan, Sharing sharing,
                    const std::function<void(const ProductBlock&)>& fill) {
  const Ranges terms = joined(joined(product.batch, product.rows), joined(product.columns, product.depth));
  const Expr cycles = builder.planner.work_of(terms, {}, plan.cycles_per_term).cycles();
  const Dim columns = count_of(product.columns, builder.facts());
  Ranges blocks = product.batch;
  ProductBlock block{cut(builder, count_of(product.rows, builder.facts()), plan.rows, "row_block", blocks),
                     cut(builder, columns, plan.columns, "column_block", blocks),
                     kNone,
                     {}};
  block.stride = block.columns.first == 0 ? rounded_up(columns, kColumnUnit) : *plan.columns;
  independent_loops(builder, blocks, cycles, sharing, [&] {
    block.sums = add_table(builder, "sums", product.sum->type, {plan.rows, block.stride}, false);
    fill(block);
  });
}

void finish_block(Builder& builder, const Nest& nest, const Contraction& product, const ProductBlock& block) {
  const Nest epilogue = *epilogue_of(builder, nest, product);
  const bool has_one_range = product.rows.size() == 1;
  const Range rows =
      block.rows.of(has_one_range ? product.rows[0] : Range{builder.module.fresh_index("row"), poly(0), {}});
  const Range columns = block.columns.of(epilogue.ranges[0]);
  const auto finish = [&](const Ranges& ranges) {
    Expr sum = element_at(builder.module, block.sums, {rows, columns});
    if (product.rows.empty()) sum = substitute_indices(sum, {{rows.index, 0}});
    schedule(builder, {ranges, epilogue.target, replaced(epilogue.value, stand_in_for(product.sum), sum)},
             Sharing::Taken);
  };
  builder.start_nest(nest.target->slot);
  if (product.rows.empty()) return finish({columns});
  if (has_one_range) return finish({rows, columns});
  builder.loops({&rows, 1}, [&] {
    bind_indices(builder, product.rows, Dim::index(rows.index));
    finish({columns});
  });
}

}  // namespace hdfg::loops
