// The part of Builder that turns reductions into loops.
#include "hdfg/arithmetic.h"
#include "translator/loops/builder.h"

namespace hdfg::loops {
namespace {

std::string name_for(Reduction reduction) {
  switch (reduction) {
    case Reduction::Prod: return "product";
    case Reduction::Max:
    case Reduction::ArgMax: return "greatest";
    case Reduction::Min:
    case Reduction::ArgMin: return "least";
    default: return std::string(info(reduction).name);
  }
}

/// Whether `term` takes the place of `best`. The first NaN wins over everything.
Expr beats(Reduction reduction, const Expr& term, const Expr& best) {
  const bool is_max = reduction == Reduction::ArgMax;
  if (!is_float(term->type)) return apply(is_max ? Op::Greater : Op::Less, {term, best});
  const Expr holds_on = apply(is_max ? Op::LessEqual : Op::GreaterEqual, {term, best});
  return apply(Op::And, {apply(Op::Not, {holds_on}), apply(Op::Not, {apply(Op::IsNan, {best})})});
}

}  // namespace

Expr Builder::lower_reduction(const Expr& reduction) {
  const Reduction kind = reduction->reduction;
  const bool is_vector = varies(reduction);
  const ReductionPlan plan = is_vector ? ReductionPlan{ranges_of(reduction), body_of(reduction), {}, 0}
                                       : planner.plan_reduction(reduction, facts());
  if (plan.lanes && plan.ranges.size() == 1)
    return reduce_lanes(kind, *plan.lanes, plan.body, name_for(kind));

  Expr total = declare(name_for(kind), constant(identity(kind, reduction->type)), is_vector, true);
  loops(std::span(plan.ranges).first(plan.ranges.size() - (plan.lanes ? 1 : 0)), [&] {
    when(filter_of(reduction), [&] {
      const Expr term = plan.lanes ? reduce_lanes(kind, *plan.lanes, plan.body, "part") : value(plan.body);
      add({Store{total, apply(info(kind).step, {total, term})}});
    });
  });
  return total;
}

Expr Builder::reduce_lanes(Reduction reduction, const Lanes& lanes, const Expr& term, std::string name) {
  VectorReduce loop{{bounds(lanes.range), lanes.widest, lanes.parts}, reduction, kNone, {}, {}};
  loop.body = on_lanes(lanes.range, [&] { loop.term = value(term); });
  loop.result = module.add({std::move(name), term->type, {}, Storage::Local});
  Expr result = read(loop.result, term->type, {});
  add({std::move(loop)});
  return result;
}

Expr Builder::lower_search(const Expr& reduction) {
  const std::vector<Range> ranges = ranges_of(reduction);
  const Expr best = declare(name_for(reduction->reduction), zero(body_of(reduction)->type), false, true);
  Expr winner = declare("winner", poly(-1), false, true);
  // Only where the index can be negative does -1 not say that there is no winner yet.
  const std::optional<Dim> begin = as_dim(ranges[0].begin);
  const bool needs_flag = !begin || !facts().proves_nonnegative(*begin);
  const Expr is_first =
      needs_flag ? declare("is_first", boolean(true), false, true) : apply(Op::Less, {winner, poly(0)});
  loops(ranges, [&] {
    when(filter_of(reduction), [&] {
      const Expr term = named("term", value(body_of(reduction)), false);
      Body take = {{Store{best, term}}, {Store{winner, index_expr(ranges[0].index)}}};
      if (needs_flag) take.push_back({Store{is_first, boolean(false)}});
      add({If{apply(Op::Or, {is_first, beats(reduction->reduction, term, best)}), std::move(take), {}}});
    });
  });
  return winner;
}

}  // namespace hdfg::loops
