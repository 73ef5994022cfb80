#include "translator/loops/product_operands.h"

#include <algorithm>
#include <cmath>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"

namespace hdfg::loops {
namespace {

/// The width of a panel with the widest vectors.
constexpr int64_t kWidestPanelBytes = 128;
/// The most that a worker packs at a time, unless one panel is larger.
constexpr int64_t kMostPackedBytes = 64 << 10;
/// A left operand that takes a new cache line at each step is transposed first, if it has this much depth and
/// serves this many columns.
constexpr double kFarStride = 16;
constexpr double kWorthTransposing = 64;

/// A read as `start + down + across`, where the last two are zero for the first row and column.
struct SplitOffset {
  Dim start;
  Dim down;
  Dim across;
};

/// Takes out of `offset` the terms that use these ranges, unless one also uses another index.
std::optional<Dim> take_terms(Dim& offset, const Ranges& ranges) {
  std::map<std::string, Dim> firsts;
  for (const Range& range : ranges) firsts.emplace(range.index, *as_dim(range.begin));
  Dim taken;
  for (const Monomial& monomial : offset.terms()) {
    const Dim term = Dim::sum({monomial}, 0);
    std::set<std::string> indices;
    collect_names(term, Atom::Kind::Index, indices);
    const auto own =
        std::ranges::count_if(indices, [&](const std::string& name) { return firsts.contains(name); });
    if (own > 0 && own < std::ssize(indices)) return std::nullopt;
    if (own > 0) taken = taken + term;
  }
  taken = taken - substitute_indices(taken, firsts);
  offset = offset - taken;
  return taken;
}

std::optional<SplitOffset> split_offset(const Module& module, const Expr& operand, const Ranges& rows,
                                        const Ranges& columns) {
  if (operand->op != Op::Read) return std::nullopt;
  Offset offset = offset_of(module, operand);
  const std::optional<Dim> down = take_terms(offset.fixed, rows);
  const std::optional<Dim> across = take_terms(offset.fixed, columns);
  if (!offset.from_data.empty() || !down || !across || !has_fixed_extents(joined(rows, columns)))
    return std::nullopt;
  return SplitOffset{offset.fixed, *down, *across};
}

void add_to_setup(Module& module, const Ranges& ranges, Statement statement) {
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range)
    statement = {For{*range, {std::move(statement)}}};
  module.setup.push_back(std::move(statement));
}

/// As `copy_of`, made once for all runs.
BufferId prepared_copy(Module& module, const Expr& value, const Ranges& ranges, std::string name) {
  const BufferId copy = module.add({std::move(name), value->type, extents_of(ranges), Storage::Prepared});
  add_to_setup(module, ranges, {Store{element_at(module, copy, ranges), value}});
  return copy;
}

Pointer offset_table(Builder& builder, const Dim& offset, const Ranges& ranges, std::string name) {
  return {is_known_at_setup(builder.module, poly(offset), ranges)
              ? prepared_copy(builder.module, poly(offset), ranges, std::move(name))
              : copy_of(builder, poly(offset), ranges, std::move(name), Sharing::Taken)};
}

/// An addressable operand as a Matrix, or as Gathered.
Record addressed(Builder& builder, const Expr& operand, const Ranges& rows, const Ranges& columns) {
  if (const std::optional<Matrix> matrix = as_matrix(builder.module, operand, rows, columns)) {
    return {{"Matrix", {operand->type}},
            {{Pointer{matrix->buffer, matrix->offset}}, {matrix->row_stride}, {matrix->column_stride}}};
  }
  const SplitOffset offset = *split_offset(builder.module, operand, rows, columns);
  return {{"Gathered", {operand->type}},
          {{Pointer{operand->slot, offset.start}},
           {offset_table(builder, offset.down, rows, "row_offsets")},
           {offset_table(builder, offset.across, columns, "column_offsets")}}};
}

Expr copied(Builder& builder, const Contraction& product, const Expr& operand, const Ranges& ranges,
            std::string name, Sharing sharing) {
  // A product within the operand would number its workers anew, and take the temporaries of the batch's.
  visit(operand, [&](const Expr& expr) {
    if (expr->op == Op::Reduce && !product.batch.empty()) sharing = Sharing::Taken;
  });
  return element_at(builder.module, copy_of(builder, operand, ranges, std::move(name), sharing), ranges);
}

/// Whether setup can rearrange the read. Windows overlap, so a copy could be far larger than their constant.
bool is_worth_preparing(const Module& module, const Expr& access, const Ranges& ranges) {
  return is_known_at_setup(module, access, ranges) &&
         product(extents_of(ranges)).offset() <= product(module.buffer(access->slot).shape).offset();
}

double nominal_stride(Builder& builder, const Expr& access, const Range& range) {
  const std::optional<Dim> stride = stride_along(builder.module, access, range.index);
  return stride ? std::abs(builder.planner.nominal(*stride)) : HUGE_VAL;
}

int64_t widest_panel(const Contraction& product) {
  return kWidestPanelBytes / static_cast<int64_t>(byte_size(product.sum->type));
}

/// How many elements the panels of all columns take.
Dim panels_size(const Builder& builder, const Contraction& product) {
  const int64_t unit = widest_panel(product);
  return count_of(product.depth, builder.facts()) *
         floor_div(count_of(product.columns, builder.facts()) + unit - 1, unit) * unit;
}

Pointer packed_at_setup(Builder& builder, const Contraction& product, const Expr& source,
                        const Ranges& batch) {
  Module& module = builder.module;
  const DType type = product.sum->type;
  std::vector<Argument> arguments = {{addressed(builder, source, product.depth, product.columns)},
                                     {count_of(product.depth, {}), "depth"},
                                     {Dim(0), "first"},
                                     {count_of(product.columns, {}), "last"}};
  if (const std::optional<Pointer> earlier = packed_earlier(module, {"pack"}, type, arguments))
    return *earlier;
  const Dim size = panels_size(builder, product);
  const BufferId panels = module.add(
      {module.buffer(source->slot).name + "_panels", type, {count_of(batch, {}) * size}, Storage::Prepared});
  Dim offset;
  for (const Range& range : batch)
    offset = offset * *extent_of(range) + (Dim::index(range.index) - *as_dim(range.begin)) * size;
  arguments.insert(arguments.begin(), {Pointer{panels, offset, true}});
  add_to_setup(module, batch, {Routine{"panels.h", {"pack"}, std::move(arguments)}});
  return {panels, offset};
}

Record packed_by_workers(Builder& builder, const Contraction& product, Record source, Sharing sharing) {
  const DType type = product.sum->type;
  const Dim most = kMostPackedBytes / static_cast<int64_t>(byte_size(type));
  const Dim room =
      builder.facts().simplify(max(count_of(product.depth, builder.facts()) * widest_panel(product),
                                   min(panels_size(builder, product), most)));
  const BufferId spare = builder.module.add({"panels", type, {room}, Storage::Scratch});
  builder.provide(spare);
  // Inside a loop that may be shared it is a slice. Several workers come only if the first runs that loop
  // alone, and then the others' slices follow its own.
  if (sharing == Sharing::Allowed && builder.module.buffer(spare).storage == Storage::Scratch)
    builder.module.buffer(spare).shape = {Dim::index(kWorkers), room};
  return {{"Unpacked"}, {{std::move(source)}, {Pointer{spare, 0, true}}, {room, "room"}}};
}

}  // namespace

bool is_addressable(const Module& module, const Expr& operand, const Ranges& rows, const Ranges& columns) {
  return as_matrix(module, operand, rows, columns) || split_offset(module, operand, rows, columns);
}

Ranges in_memory_order(Builder& builder, const Expr& access, Ranges ranges) {
  if (access->op != Op::Read) return ranges;
  std::ranges::stable_sort(ranges, std::greater<>(),
                           [&](const Range& range) { return nominal_stride(builder, access, range); });
  return ranges;
}

Record left_operand(Builder& builder, const Contraction& product, Sharing sharing) {
  Module& module = builder.module;
  const Ranges both = joined(product.rows, product.depth);
  const Ranges all = joined(used_by(product.left, product.batch), both);
  Expr left = product.left;
  if (!is_addressable(module, left, product.rows, product.depth)) {
    left = copied(builder, product, left, both, "left", sharing);
  } else if (has_fixed_extents(both) && nominal_stride(builder, left, product.depth.back()) >= kFarStride) {
    if (is_worth_preparing(module, left, all)) {
      left =
          element_at(module, prepared_copy(module, left, all, module.buffer(left->slot).name + "_rows"), all);
    } else if (std::min(nominal_count(builder, product.depth), nominal_count(builder, product.columns)) >=
               kWorthTransposing) {
      left = copied(builder, product, left, both, "left", sharing);
    }
  }
  return addressed(builder, left, product.rows, product.depth);
}

Record right_operand(Builder& builder, const Contraction& product, Sharing sharing) {
  const Ranges both = joined(product.depth, product.columns);
  const Ranges batch = used_by(product.right, product.batch);
  Expr source = without_widening(product.right);
  if (!is_addressable(builder.module, source, product.depth, product.columns)) {
    source = copied(builder, product, product.right, both, "right", sharing);
  } else if (is_worth_preparing(builder.module, source, joined(batch, both))) {
    return {{"Panels", {product.sum->type}}, {{packed_at_setup(builder, product, source, batch)}}};
  }
  return packed_by_workers(builder, product, addressed(builder, source, product.depth, product.columns),
                           sharing);
}

}  // namespace hdfg::loops
