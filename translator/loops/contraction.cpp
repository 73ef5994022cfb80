#include "translator/loops/contraction.h"

#include <algorithm>
#include <utility>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"
#include "translator/loops/product_epilogue.h"
#include "translator/loops/product_operands.h"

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
  ContractionLowering(Builder& builder, const Nest& nest, Sharing sharing)
      : builder_(builder), module_(builder.module), nest_(nest), sharing_(sharing) {}

  bool run() {
    std::vector<Contraction> products;
    for (const Expr& sum : sums_in_any_box(nest_)) {
      if (std::optional<Contraction> product = recognise(sum)) products.push_back(std::move(*product));
    }
    if (products.empty()) return false;
    if (products.size() > 1 && has_fixed_extents(nest_.ranges)) {
      schedule_apart(builder_, nest_, products.front().sum, sharing_);
    } else {
      add(products.front());
    }
    return true;
  }

 private:
  [[nodiscard]] bool has_tile(const Expr& sum) const {
    const DType type = sum->type;
    return body_of(sum)->op == Op::Mul && (is_float(type) || type == DType::I32 || type == DType::U32) &&
           builder_.machine.has_vectors(Op::Add, type) && builder_.machine.has_vectors(Op::Mul, type);
  }

  [[nodiscard]] bool can_be_column(Contraction product, const Range& range) const {
    const bool is_short = nominal_count(builder_, product.columns) < kLongLine;
    product.columns.insert(product.columns.begin(), range);
    return epilogue_of(builder_, nest_, product) &&
           (is_short ||
            is_addressable(module_, without_widening(product.right), product.depth, product.columns));
  }

  /// Puts each role's ranges in the order of memory, and makes a batch of the columns that cannot join the
  /// last.
  void arrange(Contraction& product) const {
    product.rows =
        in_memory_order(builder_, product.left, in_memory_order(builder_, nest_.target, product.rows));
    product.depth = in_memory_order(builder_, product.left, product.depth);
    Ranges outer = std::exchange(product.columns, {product.columns.back()});
    outer.pop_back();
    outer = in_memory_order(builder_, nest_.target, outer);
    for (auto range = outer.rbegin(); range != outer.rend(); ++range) {
      Ranges& role = can_be_column(product, *range) ? product.columns : product.batch;
      role.insert(role.begin(), *range);
    }
    product.batch = in_memory_order(builder_, nest_.target, product.batch);
  }

  [[nodiscard]] bool pays(const Contraction& product) const {
    const double rows = nominal_count(builder_, product.rows);
    const double columns = nominal_count(builder_, product.columns);
    const double depth = nominal_count(builder_, product.depth);
    return rows >= kFewestRows && columns >= kFewestColumns && depth >= kLeastDepth &&
           rows * columns * depth >= kFewestProducts;
  }

  /// No buffer can have a size that depends on the loops around it.
  [[nodiscard]] bool has_room(const Contraction& product) const {
    return has_fixed_extents(joined(product.depth, product.columns)) &&
           (has_fixed_extents(product.rows) || as_matrix(module_, product.left, product.rows, product.depth));
  }

  [[nodiscard]] std::optional<Contraction> recognise(const Expr& sum) const {
    if (!has_tile(sum)) return std::nullopt;
    std::optional<Contraction> product =
        contraction_of(module_, nest_, sum, body_of(sum)->args[0], body_of(sum)->args[1]);
    if (!product) return std::nullopt;
    arrange(*product);
    return pays(*product) && has_room(*product) ? product : std::nullopt;
  }

  [[nodiscard]] Dim count(const Ranges& ranges) const { return count_of(ranges, builder_.facts()); }

  void add_multiply(const Contraction& product, const Expr& workers) {
    const Sharing sharing = workers->op == Op::Const ? Sharing::Taken : Sharing::Allowed;
    const Record sizes{{}, {{count(product.rows)}, {count(product.columns)}, {count(product.depth)}}};
    std::vector<Argument> arguments = {{workers, sharing == Sharing::Taken ? "workers" : ""},
                                       {sizes},
                                       {left_operand(builder_, product, sharing)},
                                       {right_operand(builder_, product, sharing)}};
    if (const std::optional<Dim> number = as_dim(workers)) arguments.front().value = *number;
    Routine call = multiply_with_epilogue(builder_, nest_, product);
    call.arguments = std::move(arguments);
    builder_.add({std::move(call)});
  }

  void add_batch(const Contraction& product) {
    const Expr all = index_expr(kWorkers);
    if (sharing_ == Sharing::Taken || product.batch.empty()) {
      return builder_.loops(product.batch,
                            [&] { add_multiply(product, sharing_ == Sharing::Taken ? poly(1) : all); });
    }
    const Expr cycles =
        builder_.planner.work_of(joined(nest_.ranges, product.depth), {}, 1 / kProductsPerCycle).cycles();
    if (cycles->op == Op::Const && cycles->value.real < builder_.machine.least_shared_cycles)
      return builder_.loops(product.batch, [&] { add_multiply(product, poly(1)); });
    // Too few products to go round evenly are better shared from within.
    const Dim batch = count(product.batch);
    const Expr goes_round =
        apply(Op::Or, {apply(Op::GreaterEqual, {poly(batch), poly(4 * Dim::index(kWorkers))}),
                       apply(Op::Equal, {poly(mod(batch, Dim::index(kWorkers))), poly(0)})});
    shared_loops(builder_, product.batch, select(goes_round, cycles, zero(DType::F64)),
                 [&] { add_multiply(product, select(goes_round, poly(1), all)); });
  }

  void add(const Contraction& product) {
    builder_.schedules_used.insert(Schedule::Products);
    builder_.when(has_combinations(joined(product.rows, product.columns)), [&] { add_batch(product); });
  }

  Builder& builder_;
  Module& module_;
  const Nest& nest_;
  Sharing sharing_;
};

}  // namespace

bool lower_contraction(Builder& builder, const Nest& nest, Sharing sharing) {
  return builder.machine.allows(Schedule::Products) && ContractionLowering(builder, nest, sharing).run();
}

}  // namespace hdfg::loops
