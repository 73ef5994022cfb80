#include "translator/loops/contraction.h"

#include <algorithm>
#include <array>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"
#include "translator/loops/product_form.h"

namespace hdfg::loops {
namespace {

/// Below these, a tile is mostly waste, and plain vector loops are faster.
constexpr double kFewestRows = 4;
constexpr double kFewestColumns = 6;
constexpr double kLeastDepth = 4;
constexpr double kFewestProducts = 4096;
/// A line of windows this long fills its panels, and is copied alone so that the copy stays in the cache.
constexpr double kLongLine = 48;
constexpr double kProductsPerCycle = 16;

class ContractionLowering {
 public:
  ContractionLowering(Builder& builder, Nest nest)
      : builder_(builder), module_(builder.module), nest_(std::move(nest)) {}

  bool run() {
    const auto is_sized = [](const Range& range) { return !has_indices(*extent_of(range)); };
    if (!is_rectangular(nest_.ranges) || !std::ranges::all_of(nest_.ranges, is_sized) ||
        has_checks(nest_.target) || has_checks(nest_.value)) {
      return false;
    }
    std::vector<Expr> sums = sums_in(nest_);
    std::erase_if(sums, [&](const Expr& sum) { return !recognise(sum); });
    if (sums.empty()) return false;
    if (sums.size() == 1) {
      add(*recognise(sums.front()));
      return true;
    }
    // Only one sum can finish in the cache; the others are stored first.
    const BufferId stored = module_.add_temporary("partial", sums.front()->type, extents_of(nest_.ranges));
    const Expr element = element_at(module_, stored, nest_.ranges);
    schedule(builder_, {nest_.ranges, element, sums.front()}, Sharing::Allowed);
    builder_.start_nest(nest_.target->slot);
    schedule(builder_, {nest_.ranges, nest_.target, replaced(nest_.value, sums.front(), element)},
             Sharing::Allowed);
    return true;
  }

 private:
  [[nodiscard]] double nominal_count(const Ranges& ranges) const {
    double count = 1;
    for (const Range& range : ranges) count *= builder_.planner.nominal_extent(range);
    return count;
  }

  [[nodiscard]] bool has_tile(const Expr& sum) const {
    const DType type = sum->type;
    const Ranges depth = ranges_of(sum);
    return body_of(sum)->op == Op::Mul && (is_float(type) || type == DType::I32 || type == DType::U32) &&
           builder_.machine.has_vectors(Op::Add, type) && builder_.machine.has_vectors(Op::Mul, type) &&
           is_rectangular(joined(nest_.ranges, depth)) &&
           std::ranges::none_of(extents_of(depth), has_indices);
  }

  /// The epilogue, with the columns as one range, if it can run through them so.
  [[nodiscard]] std::optional<Nest> epilogue_of(const Contraction& product) const {
    // A reduction of nothing stands in for the sums: it uses no index, and nothing folds it.
    Nest epilogue{product.columns, nest_.target, replaced(nest_.value, product.sum, stand_in(product))};
    while (merge_last_two(module_, epilogue.ranges, std::array{&epilogue.target, &epilogue.value},
                          builder_.facts())) {
    }
    return epilogue.ranges.size() == 1 ? std::optional(std::move(epilogue)) : std::nullopt;
  }

  static Expr stand_in(const Contraction& product) {
    return reduce(Reduction::Sum, {{"sums#", poly(0), poly(0)}}, boolean(true), zero(product.sum->type));
  }

  [[nodiscard]] bool can_be_column(Contraction product, const Range& range) const {
    const bool is_short = nominal_count(product.columns) < kLongLine;
    product.columns.insert(product.columns.begin(), range);
    return epilogue_of(product) &&
           (is_short || as_matrix(module_, without_widening(product.right), product.depth, product.columns));
  }

  [[nodiscard]] std::optional<Contraction> recognise(const Expr& sum) const {
    if (!has_tile(sum)) return std::nullopt;
    // Columns run along the target's elements.
    auto along = std::ranges::find_if(nest_.ranges, [&](const Range& range) {
      return stride_along(module_, nest_.target, range.index) == Dim(1);
    });
    if (along == nest_.ranges.end()) --along;
    Contraction product{sum, body_of(sum)->args[0], body_of(sum)->args[1], {}, {}, {*along}, ranges_of(sum)};
    if (uses_index(product.left, along->index)) std::swap(product.left, product.right);
    if (uses_index(product.left, along->index) || !uses_index(product.right, along->index))
      return std::nullopt;
    for (auto range = nest_.ranges.rbegin(); range != nest_.ranges.rend(); ++range) {
      if (range->index == along->index) continue;
      const bool in_left = uses_index(product.left, range->index);
      const bool in_right = uses_index(product.right, range->index);
      Ranges& role = in_left && !in_right                                     ? product.rows
                     : in_right && !in_left && can_be_column(product, *range) ? product.columns
                                                                              : product.batch;
      role.insert(role.begin(), *range);
    }
    const double rows = nominal_count(product.rows);
    const double columns = nominal_count(product.columns);
    const double depth = nominal_count(product.depth);
    const bool pays = rows >= kFewestRows && columns >= kFewestColumns && depth >= kLeastDepth &&
                      rows * columns * depth >= kFewestProducts;
    return pays ? std::optional(std::move(product)) : std::nullopt;
  }

  [[nodiscard]] Dim count(const Ranges& ranges) const { return count_of(ranges, builder_.facts()); }

  /// The factor as a matrix, copied into one if need be.
  Matrix matrix_of(const Expr& factor, const Ranges& rows, const Ranges& columns, std::string name) {
    if (const std::optional<Matrix> matrix = as_matrix(module_, factor, rows, columns)) return *matrix;
    const Ranges both = joined(rows, columns);
    const BufferId copy = module_.add({std::move(name), factor->type, extents_of(both), Storage::Scratch});
    builder_.provide(copy);
    schedule(builder_, {both, element_at(module_, copy, both), factor}, Sharing::Allowed);
    return {copy, 0, count(columns), 1};
  }

  /// Has the right factor packed when an instance is made, if it is constant.
  std::optional<Matrix> packed(const Contraction& product) {
    const std::optional<Matrix> matrix =
        as_matrix(module_, without_widening(product.right), product.depth, product.columns);
    if (!matrix) return std::nullopt;
    const Buffer source = module_.buffer(matrix->buffer);
    Ranges batch = product.batch;
    std::erase_if(batch, [&](const Range& range) { return !uses_index(product.right, range.index); });
    const Ranges all = joined(joined(batch, product.depth), product.columns);
    std::set<std::string> unknown = free_indices(product.right);
    collect_symbols(product.right, unknown);
    for (const Range& range : all) {
      if (range.begin->op == Op::Const && range.end->op == Op::Const) unknown.erase(range.index);
    }
    if ((source.storage != Storage::Constant && source.storage != Storage::Prepared) || !unknown.empty() ||
        !constant_sizes(extents_of(all)) || !is_safe(module_, product.right, Context{}.inside(all).facts)) {
      return std::nullopt;
    }
    Pack pack{kNone, 0, *matrix, count(product.depth), count(product.columns)};
    const int64_t unit = kPanelBytes / static_cast<int64_t>(byte_size(product.sum->type));
    const Dim room = pack.depth * floor_div(pack.columns + unit - 1, unit) * unit;
    // Windows overlap, so their panels could be far larger than the constant.
    if (hdfg::product(extents_of(all)).offset() > hdfg::product(source.shape).offset()) return std::nullopt;
    for (const Statement& statement : module_.setup) {
      const Pack* earlier = statement.as<Pack>();
      if (earlier != nullptr && earlier->from == pack.from && earlier->depth == pack.depth &&
          earlier->columns == pack.columns && module_.buffer(earlier->panels).type == product.sum->type) {
        return Matrix{earlier->panels, 0};
      }
    }
    pack.panels =
        module_.add({source.name + "_panels", product.sum->type, {count(batch) * room}, Storage::Prepared});
    for (const Range& range : batch)
      pack.offset = pack.offset * *extent_of(range) + (Dim::index(range.index) - *as_dim(range.begin)) * room;
    Statement statement{pack};
    for (auto range = batch.rbegin(); range != batch.rend(); ++range)
      statement = {For{*range, {std::move(statement)}}};
    module_.setup.push_back(std::move(statement));
    return Matrix{pack.panels, pack.offset};
  }

  void add_epilogue(const Contraction& product, const Nest& epilogue, const Multiply& multiply) {
    const Range& columns = epilogue.ranges.front();
    const Dim top = Dim::index(multiply.top);
    const Dim first = *as_dim(columns.begin) + Dim::index(multiply.first);
    builder_.enter({multiply.top, poly(0), poly(multiply.rows)});
    builder_.enter({multiply.bottom, poly(0), poly(multiply.rows + 1)});
    builder_.enter({multiply.first, poly(0), poly(multiply.columns)});
    builder_.enter({multiply.last, poly(0), poly(multiply.columns + 1)});
    builder_.planner.note(multiply.first, 0);
    builder_.planner.note(multiply.last, multiply.columns);

    const bool is_plain = product.rows.size() == 1 && as_dim(product.rows[0].begin) == Dim(0);
    const Range rows{is_plain ? product.rows[0].index : module_.fresh_index("row"), poly(top),
                     index_expr(multiply.bottom)};
    const Dim row = Dim::index(rows.index);
    const Expr sum =
        read(multiply.sums, product.sum->type, {poly(row - top), poly(Dim::index(columns.index) - first)});
    const Range part{columns.index, poly(first), poly(*as_dim(columns.begin) + Dim::index(multiply.last))};
    builder_.loops({&rows, 1}, [&] {
      if (!is_plain) bind_indices(builder_, product.rows, row);
      schedule(builder_, {{part}, epilogue.target, replaced(epilogue.value, stand_in(product), sum)},
               Sharing::Taken);
    });
  }

  void add_multiply(const Contraction& product, const std::optional<Matrix>& panels) {
    const Nest epilogue = *epilogue_of(product);
    const Expr& narrow = without_widening(product.right);
    const Expr& right = as_matrix(module_, narrow, product.depth, product.columns) ? narrow : product.right;
    Multiply multiply{count(product.rows),
                      count(product.columns),
                      count(product.depth),
                      matrix_of(product.left, product.rows, product.depth, "left"),
                      panels ? *panels : matrix_of(right, product.depth, product.columns, "right"),
                      panels.has_value(),
                      module_.fresh_index("top"),
                      module_.fresh_index("bottom"),
                      module_.fresh_index("first"),
                      module_.fresh_index("last"),
                      module_.add({"sums", product.sum->type, {0, Dim::index(kSumsPerRow)}, Storage::Sums}),
                      {}};
    multiply.body = builder_.repeated([&] { add_epilogue(product, epilogue, multiply); });
    builder_.add({std::move(multiply)});
  }

  void add(const Contraction& product) {
    builder_.schedules_used.insert(Schedule::Products);
    const std::optional<Matrix> panels = packed(product);
    Expr cycles =
        builder_.planner.work_of(joined(nest_.ranges, product.depth), {}, 1 / kProductsPerCycle).cycles();
    if (cycles->op != Op::Const || cycles->value.real >= builder_.machine.least_shared_cycles) {
      // Too few products to go round are better shared from within.
      const Expr is_many = apply(Op::GreaterEqual, {poly(count(product.batch)), index_expr(kWorkers)});
      cycles = select(is_many, cycles, zero(DType::F64));
    }
    // A factor's reads are known to be safe only where the design makes them.
    Expr has_results = boolean(true);
    for (const Range& range : joined(product.rows, product.columns)) {
      has_results = apply(Op::And, {has_results, apply(Op::Less, {range.begin, range.end})});
    }
    builder_.when(has_results, [&] {
      shared_loops(builder_, product.batch, cycles, [&] { add_multiply(product, panels); });
    });
  }

  Builder& builder_;
  Module& module_;
  Nest nest_;
};

}  // namespace

bool lower_contraction(Builder& builder, const Nest& nest, Sharing sharing) {
  return sharing == Sharing::Allowed && builder.machine.allows(Schedule::Products) &&
         ContractionLowering(builder, nest).run();
}

}  // namespace hdfg::loops
