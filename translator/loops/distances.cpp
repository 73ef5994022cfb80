#include "translator/loops/distances.h"

#include <algorithm>

#include "hdfg/arithmetic.h"
#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"
#include "translator/loops/product_blocks.h"

namespace hdfg::loops {
namespace {

constexpr int64_t kDistanceBlockRows = 24;

/// Its `rows` and `columns` are one range each, and it has no `left` or `right`.
struct Distances {
  Contraction pairs;
  /// The greatest parts of the term that change along the columns and not along the rows.
  std::vector<Expr> across;
  std::optional<Expr> consumer;  ///< The reduction over the columns.
};

/// Those outside any other that are computed whenever `value` is, and have no filter.
std::vector<Expr> outer_reductions(const Expr& value) {
  std::vector<Expr> found;
  visit_in_context(value, {}, [&](const Expr& expr, const Context& there) {
    if (expr->op == Op::Reduce && !there.is_conditional && there.ranges.empty() &&
        as_bool(filter_of(expr)) == true)
      found.push_back(expr);
  });
  return found;
}

void collect_across(const Expr& expr, const Range& row, const Range& column, std::vector<Expr>& parts) {
  if (!uses_index(expr, column.index)) return;
  if (uses_index(expr, row.index) && !expr->args.empty()) {
    for (const Expr& arg : expr->args) collect_across(arg, row, column, parts);
  } else if (std::ranges::find(parts, expr) == parts.end()) {
    parts.push_back(expr);
  }
}

/// The longest range that the term uses, but never in one read with the column.
std::optional<Range> row_range_of(Builder& builder, const Expr& term, Ranges ranges, const Range& column) {
  ranges = used_by(term, ranges);
  visit(term, [&](const Expr& expr) {
    if ((expr->op != Op::Read && expr->op != Op::Poly) || !uses_index(expr, column.index)) return;
    std::erase_if(ranges, [&](const Range& range) { return uses_index(expr, range.index); });
  });
  if (ranges.empty()) return std::nullopt;
  return std::ranges::max(ranges, {},
                          [&](const Range& range) { return builder.planner.nominal_extent(range); });
}

/// `ranges` are those around `reduction`.
std::optional<Distances> distances_of(Builder& builder, const Ranges& ranges, const Range& column,
                                      const Expr& reduction) {
  const Ranges depth = ranges_of(reduction);
  const Ranges all = joined(ranges, depth);
  const Expr& term = body_of(reduction);
  if (gives_index(reduction->reduction) || reduction->type == DType::Bool || contains(term, Op::Reduce) ||
      !is_rectangular(all) || std::ranges::any_of(extents_of(all), has_indices) ||
      !uses_index(term, column.index)) {
    return std::nullopt;
  }
  const std::optional<Range> row = row_range_of(builder, term, ranges, column);
  // Fewer rows do not pay for packing, and fewer columns leave most lanes empty.
  constexpr double kFewestRows = 12;
  constexpr double kFewestColumns = 4;
  constexpr double kFewestTerms = 4096;
  if (!row || builder.planner.nominal_extent(*row) < kFewestRows ||
      builder.planner.nominal_extent(column) < kFewestColumns || nominal_count(builder, all) < kFewestTerms) {
    return std::nullopt;
  }
  Distances form{{reduction, {}, {}, ranges, {*row}, {column}, depth}, {}, {}};
  std::erase_if(form.pairs.batch, [&](const Range& range) { return range == *row || range == column; });
  collect_across(term, *row, column, form.across);
  // Each will be computed whatever conditions are around it.
  const Facts inside = Context{builder.facts()}.inside(all).facts;
  const auto is_packable = [&](const Expr& part) { return is_safe(builder.module, part, inside); };
  if (!is_packable(term) || !std::ranges::all_of(form.across, is_packable)) return std::nullopt;
  return form;
}

class DistanceLowering {
 public:
  DistanceLowering(Builder& builder, const Nest& nest, Distances form)
      : builder_(builder),
        module_(builder.module),
        nest_(nest),
        form_(std::move(form)),
        pairs_(form_.pairs),
        row_(pairs_.rows[0]),
        column_(pairs_.columns[0]),
        columns_(count_of(pairs_.columns, builder.facts())),
        width_(columns_.constant().value_or(kWidePanel) <= kWidePanel / 2 ? kWidePanel / 2 : kWidePanel),
        panel_{module_.fresh_index("panel"), poly(0), poly(ceil_div(columns_, width_))},
        lane_{module_.fresh_index(stem_of(column_.index)), poly(0), poly(width_)} {}

  /// Adds nothing unless the term runs on vectors.
  bool run(Sharing sharing) {
    const std::optional<LoopPlan> plan = plan_tile();
    if (!plan) return false;
    lanes_ = {lane_, plan->lanes->widest, 2};
    const double cycles = plan->cycles / nominal_count(builder_, pairs_.depth);
    // Two vectors of sums for each row leave registers for one operation on the operands, and no more.
    tile_rows_ = pairs_.sum->reduction == Reduction::Sum && operations() <= 2 ? 6 : 4;
    const std::optional<int64_t> block_columns =
        form_.consumer ? std::nullopt : std::optional(8 * kColumnUnit);
    builder_.when(has_combinations(nest_.ranges), [&] {
      const Expr term = with_parts([&](const Expr& part) {
        return tabulated(builder_, at_lane(part), panel_ranges(part), "panels", sharing);
      });
      // The tile loads far less than the plain loop that was estimated.
      for_each_block(builder_, pairs_, {kDistanceBlockRows, block_columns, cycles / 4}, sharing,
                     [&](const ProductBlock& block) {
                       add_tiles(term, block);
                       form_.consumer ? add_consumer(block) : finish_block(builder_, nest_, pairs_, block);
                     });
    });
    return true;
  }

 private:
  static constexpr int64_t kWidePanel = 16;

  /// The term, with something in place of each part that changes along the columns.
  [[nodiscard]] Expr with_parts(const std::function<Expr(const Expr&)>& replacement) const {
    std::vector<Expr> replacements;
    for (const Expr& part : form_.across) replacements.push_back(replacement(part));
    const auto step = [&](const auto& self, const Expr& expr) -> Expr {
      const auto found = std::ranges::find(form_.across, expr);
      if (found != form_.across.end()) return replacements[static_cast<size_t>(found - form_.across.begin())];
      if (!uses_index(expr, column_.index)) return expr;
      std::vector<Expr> args;
      for (const Expr& arg : expr->args) args.push_back(self(self, arg));
      return with_args(expr, std::move(args));
    };
    return step(step, body_of(pairs_.sum));
  }

  [[nodiscard]] Ranges panel_ranges(const Expr& part) const {
    return joined(joined(used_by(part, pairs_.batch), {panel_}),
                  joined(used_by(part, pairs_.depth), {lane_}));
  }

  /// The last panel repeats the last column.
  [[nodiscard]] Expr at_lane(const Expr& part) const {
    const Dim position = Dim::index(panel_.index) * width_ + Dim::index(lane_.index);
    const Dim inside = mod(columns_, width_) == 0 ? position : min(position, columns_ - 1);
    return substitute_indices(part, {{column_.index, *as_dim(column_.begin) + inside}});
  }

  /// Asks the planner about a loop along one panel, with buffers that are never used.
  std::optional<LoopPlan> plan_tile() {
    const auto lanes_of = [&](const Expr& expr) {
      const Ranges axes = joined(used_by(expr, pairs_.depth), {lane_});
      return element_at(module_, module_.add({"lanes", expr->type, extents_of(axes), Storage::Scratch}),
                        axes);
    };
    const Expr sum = reduce(pairs_.sum->reduction, pairs_.depth, boolean(true), with_parts(lanes_of));
    const LoopPlan plan = builder_.planner.plan_store(lane_, lanes_of(sum), sum,
                                                      Context{builder_.facts()}.inside(nest_.ranges).facts);
    return plan.lanes ? std::optional(plan) : std::nullopt;
  }

  [[nodiscard]] size_t operations() const {
    std::vector<Expr> distinct;
    visit(body_of(pairs_.sum), [&](const Expr& expr) {
      if (uses_index(expr, row_.index) && uses_index(expr, column_.index) &&
          std::ranges::find(distinct, expr) == distinct.end())
        distinct.push_back(expr);
    });
    return distinct.size();
  }

  /// Whole tiles, whose rows are at fixed distances and so share one address register, then single rows.
  void add_tiles(const Expr& term, const ProductBlock& block) {
    const Dim first_panel = floor_div(block.columns.first, width_);
    const Range panel{panel_.index, poly(first_panel),
                      poly(first_panel + ceil_div(block.columns.count, width_))};
    const Dim column = (Dim::index(panel_.index) - first_panel) * width_ + Dim::index(lane_.index);
    const auto add_each = [&](const Range& tiles, int64_t height) {
      builder_.loops(Ranges{tiles}, [&] {
        const Dim top = Dim::index(tiles.index) * height;
        std::vector<Expr> terms;
        for (int64_t n = 0; n < height; ++n) {
          terms.push_back(
              substitute_indices(term, {{row_.index, *as_dim(row_.begin) + block.rows.first + top + n}}));
        }
        builder_.vector_loop(lanes_, [&] { add_tile(terms, block.sums, top, column); });
      });
    };
    const Dim whole = floor_div(block.rows.count, tile_rows_);
    builder_.start_nest(nest_.target->slot);
    builder_.loops(Ranges{panel}, [&] {
      add_each({module_.fresh_index("tile"), poly(0), poly(whole)}, tile_rows_);
      if (mod(count_of(pairs_.rows, builder_.facts()), tile_rows_) != 0)
        add_each({module_.fresh_index("row"), poly(whole * tile_rows_), poly(block.rows.count)}, 1);
    });
  }

  void add_tile(const std::vector<Expr>& terms, BufferId sums, const Dim& top, const Dim& column) {
    const DType type = pairs_.sum->type;
    const Reduction kind = pairs_.sum->reduction;
    std::vector<Expr> totals;
    for (size_t n = 0; n < terms.size(); ++n) {
      const BufferId total = module_.add({std::string(info(kind).name), type, {}, Storage::Local, {}, true});
      builder_.add({Declare{total, constant(identity(kind, type)), true}});
      totals.push_back(read(total, type, {}));
    }
    builder_.loops(pairs_.depth, [&] {
      for (size_t n = 0; n < terms.size(); ++n)
        builder_.add({Store{totals[n], apply(info(kind).step, {totals[n], builder_.value(terms[n])})}});
    });
    for (size_t n = 0; n < terms.size(); ++n)
      builder_.add({Store{read(sums, type, {poly(top + static_cast<int64_t>(n)), poly(column)}), totals[n]}});
  }

  void add_consumer(const ProductBlock& block) {
    const Ranges both = {block.rows.of(row_), column_};
    const Expr& consumer = *form_.consumer;
    const Expr term = replaced(body_of(consumer), pairs_.sum, element_at(module_, block.sums, both));
    builder_.start_nest(nest_.target->slot);
    const bool is_search = gives_index(consumer->reduction) && byte_size(term->type) >= 4 &&
                           builder_.machine.has_vectors(Op::Less, term->type);
    const Expr result = is_search ? add_search(term, both, block)
                                  : reduce(consumer->reduction, {column_}, boolean(true), term);
    builder_.start_nest(nest_.target->slot);
    schedule(builder_, {{both[0]}, nest_.target, replaced(nest_.value, consumer, result)}, Sharing::Taken);
  }

  Expr add_search(const Expr& term, const Ranges& both, const ProductBlock& block) {
    const auto own_buffer = [&](std::string name, DType type, Shape shape) {
      const BufferId buffer = module_.add({std::move(name), type, std::move(shape), Storage::Scratch});
      builder_.provide(buffer);
      return buffer;
    };
    BufferId terms = block.sums;
    if (term != element_at(module_, terms, both)) {
      terms = own_buffer("terms", term->type, {kDistanceBlockRows, block.stride});
      schedule(builder_, {both, element_at(module_, terms, both), term}, Sharing::Taken);
    }
    const BufferId winners = own_buffer("winners", DType::I64, {kDistanceBlockRows});
    builder_.add(
        {Routine{"search.h",
                 {(*form_.consumer)->reduction == Reduction::ArgMin ? "find_least" : "find_greatest"},
                 {{Pointer{winners, 0, true}},
                  {Pointer{terms}},
                  {block.stride},
                  {block.rows.count, "rows"},
                  {columns_, "count"}}}});
    return element_at(module_, winners, {both[0]});
  }

  Builder& builder_;
  Module& module_;
  const Nest& nest_;
  Distances form_;
  const Contraction& pairs_;
  const Range& row_;
  const Range& column_;
  Dim columns_;
  int64_t width_;  ///< Of a panel.
  Range panel_;
  Range lane_;
  Lanes lanes_ = {};
  int64_t tile_rows_ = 0;
};

std::optional<Distances> consumed_distances(Builder& builder, const Nest& nest, const Expr& consumer) {
  const Ranges columns = ranges_of(consumer);
  // A search gives its index, and the routine counts from 0.
  if (columns.size() != 1 || as_dim(columns[0].begin) != Dim(0)) return std::nullopt;
  for (const Expr& reduction : outer_reductions(body_of(consumer))) {
    // Otherwise it is a factor of the consumer, which a product computes once.
    if (consumer->reduction == Reduction::Sum && used_by(reduction, nest.ranges).size() < nest.ranges.size())
      continue;
    if (std::optional<Distances> form =
            distances_of(builder, joined(nest.ranges, columns), columns[0], reduction)) {
      form->consumer = consumer;
      return form;
    }
  }
  return std::nullopt;
}

std::optional<Distances> stored_distances(Builder& builder, const Nest& nest, const Expr& reduction) {
  const auto column = std::ranges::find_if(nest.ranges, [&](const Range& range) {
    return stride_along(builder.module, nest.target, range.index) == Dim(1);
  });
  if (column == nest.ranges.end()) return std::nullopt;
  const Expr& term = body_of(reduction);
  std::optional<Distances> form = distances_of(builder, nest.ranges, *column, reduction);
  if (!form || reduction->reduction != Reduction::Sum || term->op != Op::Mul) return form;
  const auto is_mixed = [&](const Expr& factor) {
    return uses_index(factor, column->index) && uses_index(factor, form->pairs.rows[0].index);
  };
  return std::ranges::any_of(term->args, is_mixed) ? form : std::nullopt;
}

}  // namespace

bool lower_distances(Builder& builder, const Nest& nest, Sharing sharing) {
  if (has_checks(nest.target) || has_checks(nest.value)) return false;
  for (const Expr& reduction : outer_reductions(nest.value)) {
    std::optional<Distances> form = consumed_distances(builder, nest, reduction);
    if (!form) form = stored_distances(builder, nest, reduction);
    if (form && DistanceLowering(builder, nest, std::move(*form)).run(sharing)) return true;
  }
  return false;
}

}  // namespace hdfg::loops
