#include "translator/loops/product_epilogue.h"

#include <array>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"

namespace hdfg::loops {
namespace {

/// A tile of its own takes time to compile. It pays where storing the sums would be a notable part of the
/// work: with little depth, and an epilogue of few cycles for each byte.
constexpr double kDeepestInRegisters = 192;
constexpr double kMostCyclesOfByte = 0.3;
constexpr double kFewestColumnsInRegisters = 16;
constexpr double kFewestSumsInRegisters = 4096;

class EpilogueWriter {
 public:
  EpilogueWriter(Builder& builder, const Nest& nest, const Contraction& product)
      : builder_(builder),
        module_(builder.module),
        product_(product),
        rest_(*epilogue_of(builder, nest, product)),
        column_(rest_.ranges.front()) {
    rest_.ranges = product.rows;
    while (merge_last_two(module_, rest_.ranges, std::array{&rest_.target, &rest_.value}, builder.facts())) {
    }
    column_ = from_zero(column_);
    row_ = rest_.ranges.size() == 1
               ? from_zero(rest_.ranges.front())
               : Range{module_.fresh_index("row"), poly(0), poly(count_of(rest_.ranges, builder.facts()))};
  }

  Routine write() {
    const BufferId sums = module_.add({"sums", type(), {0, Dim::index(kSumsPerRow)}, Storage::Sums});
    return pays_in_registers(sums) ? on_registers() : on_stored_rows(sums);
  }

 private:
  [[nodiscard]] DType type() const { return product_.sum->type; }
  [[nodiscard]] Expr value_with(const Expr& sum) const {
    return replaced(rest_.value, stand_in_for(product_.sum), sum);
  }

  Range from_zero(const Range& range) {
    const Dim begin = *as_dim(range.begin);
    if (begin == 0) return range;
    Range counted{module_.fresh_index(stem_of(range.index)), poly(0), poly(*extent_of(range))};
    for (Expr* expr : {&rest_.target, &rest_.value})
      *expr = substitute_indices(*expr, {{range.index, begin + Dim::index(counted.index)}});
    return counted;
  }

  void bind_rows() {
    if (rest_.ranges.size() > 1) bind_indices(builder_, rest_.ranges, Dim::index(row_.index));
  }

  bool pays_in_registers(BufferId sums) {
    const double columns = nominal_count(builder_, product_.columns);
    if (nominal_count(builder_, product_.depth) > kDeepestInRegisters ||
        columns < kFewestColumnsInRegisters ||
        nominal_count(builder_, joined(product_.batch, product_.rows)) * columns < kFewestSumsInRegisters) {
      return false;
    }
    const Facts inside =
        Context{builder_.facts()}.inside(rest_.ranges.size() == 1 ? Ranges{row_} : rest_.ranges).facts;
    const Expr sum = read(sums, type(), {poly(0), index_expr(column_.index)});
    const LoopPlan plan = builder_.planner.plan_store(column_, rest_.target, value_with(sum), inside);
    return plan.lanes && byte_size(plan.lanes->widest) == byte_size(type()) &&
           plan.cycles <= kMostCyclesOfByte * static_cast<double>(byte_size(type()));
  }

  Routine on_registers() {
    const BufferId sums = module_.add({"sums", type(), {}, Storage::Local, {}, true});
    // A variable has no subscripts, so only this tells the builder that it changes with the column.
    Expr::Node sum = *read(sums, type(), {});
    sum.poly = Dim::index(column_.index);
    Body body = builder_.on_lanes(column_, [&] {
      builder_.enter(row_);
      bind_rows();
      builder_.store(rest_.target, value_with(Expr(sum)));
    });
    return {"multiply.h",   {"multiply_in_registers"}, {}, {row_.index, column_.index}, column_.index, {sums},
            std::move(body)};
  }

  /// The bounds of a part of the range, which the body is given.
  Range part_of(const Range& range, std::string_view begin, std::string_view end, Routine& call) {
    const std::string first = call.indices.emplace_back(module_.fresh_index(begin));
    const std::string last = call.indices.emplace_back(module_.fresh_index(end));
    builder_.enter({first, poly(0), range.end});
    builder_.enter({last, poly(0), poly(*as_dim(range.end) + 1)});
    builder_.planner.note(first, 0);
    builder_.planner.note(last, *as_dim(range.end));
    return {range.index, index_expr(first), index_expr(last)};
  }

  Routine on_stored_rows(BufferId sums) {
    Routine call{"multiply.h", {"multiply"}, {}, {}, {}, {sums}};
    call.body = builder_.repeated([&] {
      const Range rows = part_of(row_, "top", "bottom", call);
      const Range columns = part_of(column_, "first", "last", call);
      const Expr sum = element_at(module_, sums, {rows, columns});
      builder_.loops({&rows, 1}, [&] {
        bind_rows();
        schedule(builder_, {{columns}, rest_.target, value_with(sum)}, Sharing::Taken);
      });
    });
    return call;
  }

  Builder& builder_;
  Module& module_;
  const Contraction& product_;
  Nest rest_;  ///< Its ranges are the rows, as few as they can be merged into.
  Range column_;
  Range row_ = column_;
};

}  // namespace

Routine multiply_with_epilogue(Builder& builder, const Nest& nest, const Contraction& product) {
  return EpilogueWriter(builder, nest, product).write();
}

}  // namespace hdfg::loops
