#include "translator/loops/planner.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"
#include "translator/loops/bounds.h"

namespace hdfg::loops {
namespace {

constexpr double kNominalSymbol = 128;
constexpr double kNominalVaryingExtent = 16;
constexpr double kVectorBytes = 32;
/// In cycles: of one simple instruction, of waiting for the last sum, of moving one element into or out of a
/// lane, of a loop's partial last vector, and of joining lanes into one number.
constexpr double kSimple = 0.5;
constexpr double kLatency = 3;
constexpr double kPerLane = 0.7;
constexpr double kTail = 4;
constexpr double kJoin = 10;

bool is_curve(Op op) { return op >= Op::Exp && op <= Op::Erf; }

double cycles_of(Op op, DType type) {
  if (is_complex(type)) return op <= Op::Mul ? 2 : 40;
  switch (op) {
    case Op::Const: return 0;
    case Op::Div:
    case Op::Sqrt:
    case Op::Rsqrt: return 4;
    case Op::FloorDiv:
    case Op::Mod: return 8;
    case Op::Pow: return 30;
    default: return is_curve(op) ? 12 : kSimple;
  }
}

bool fits_lanes(DType type) { return !is_complex(type) && info(type).computed_in == type; }

double evaluate_nominal(const Dim& dim) {
  auto total = static_cast<double>(dim.offset());
  for (const Monomial& term : dim.terms()) {
    auto value = static_cast<double>(term.coefficient);
    for (const Atom& atom : term.factors) {
      const double left = evaluate_nominal(atom.left);
      const double right = evaluate_nominal(atom.right);
      switch (atom.kind) {
        case Atom::Kind::Symbol: value *= kNominalSymbol; break;
        case Atom::Kind::Index: value *= kNominalSymbol / 2; break;
        case Atom::Kind::FloorDiv: value *= right == 0 ? 0 : std::floor(left / right); break;
        case Atom::Kind::Mod: value *= right / 2; break;
        case Atom::Kind::Min: value *= std::min(left, right); break;
        case Atom::Kind::Max: value *= std::max(left, right); break;
      }
    }
    total += value;
  }
  return total;
}

/// The most parts, up to `wanted`, that the range fills.
int parts_for(double extent, double lanes, int wanted) {
  while (wanted > 1 && wanted * lanes > extent) wanted /= 2;
  return wanted;
}

}  // namespace

/// The cycles of one pass of a loop, on scalars or on one vector.
class Planner::Estimate {
 public:
  Estimate(Planner& planner, std::string index, bool on_vectors)
      : planner_(planner), index_(std::move(index)), on_vectors_(on_vectors) {}

  double operator()(const Expr& expr, const Facts& facts) {
    if (!seen_.insert(expr.id()).second || !is_possible) return 0;
    const bool varies = planner_.varies(expr, index_);
    if (on_vectors_ && varies) return on_lanes(expr, facts);
    if (expr->op == Op::Reduce) {
      // One that the loop does not change is computed before it.
      return varies || index_.empty() || depth_ > 0 ? planner_.plan_reduction(expr, facts).cycles : 0;
    }
    return cycles_of(expr->op, expr->type) + of_all(expr->args, facts);
  }

  [[nodiscard]] double lanes() const { return kVectorBytes / static_cast<double>(byte_size(widest)); }

  /// For each value of an index that has `extent` of them.
  [[nodiscard]] double spread(double cycles, double extent) const {
    const double tail = std::fmod(extent, lanes()) == 0 ? 0 : kTail;
    return (std::ceil(extent / lanes()) * cycles + tail) / extent;
  }

  bool is_possible = true;
  bool has_reduction = false;
  bool has_curve = false;  ///< Such as `exp`: a long chain of steps that each wait for the last.
  double heaviest_term = 0;
  DType widest = DType::U8;

 private:
  double of_all(std::span<const Expr> exprs, const Facts& facts) {
    double cycles = 0;
    for (const Expr& expr : exprs) cycles += (*this)(expr, facts);
    return cycles;
  }

  double needs(bool condition) {
    is_possible = is_possible && condition;
    return 0;
  }

  double on_lanes(const Expr& expr, const Facts& facts) {
    needs(fits_lanes(expr->type) && !is_check(expr));
    if (!is_possible) return 0;
    if (byte_size(expr->type) > byte_size(widest)) widest = expr->type;
    switch (expr->op) {
      case Op::Poly: return needs(linear_in_index(expr->poly, index_).has_value()) + 2;
      case Op::Read: return of_access(expr, facts);
      case Op::Reduce: return of_reduction(expr, facts);
      case Op::Select:
      case Op::And:
      case Op::Or: return of_choice(expr, facts);
      default: break;
    }
    const DType operand = expr->args[0]->type;
    has_curve = has_curve || is_curve(expr->op);
    needs(expr->op == Op::Cast || planner_.machine_.has_vectors(expr->op, operand));
    const bool is_dear =
        expr->op == Op::Cast && is_float(operand) != is_float(expr->type) && byte_size(widest) == 8;
    return (is_dear ? 2 * lanes() : cycles_of(expr->op, operand)) + of_all(expr->args, facts);
  }

  double of_access(const Expr& access, const Facts& facts) {
    const std::optional<Dim> stride = stride_along(planner_.module_, access, index_);
    double cycles = needs(stride.has_value()) + (stride == Dim(1) ? kSimple : kPerLane * kVectorBytes / 4);
    for (const Expr& subscript : access->args) cycles += as_dim(subscript) ? 0 : (*this)(subscript, facts);
    return cycles;
  }

  double of_choice(const Expr& expr, const Facts& facts) {
    const Expr& condition = expr->args[0];
    double cycles = kSimple + (*this)(condition, facts);
    needs(expr->op == Op::Select || planner_.machine_.has_vectors(expr->op, DType::Bool));
    for (size_t n = 1; n < expr->args.size(); ++n) {
      Facts there = facts;
      if (planner_.varies(condition, index_)) {
        needs(is_safe(planner_.module_, expr->args[n], facts));
      } else {
        there.assume(condition, expr->op != Op::Or && n == 1);
      }
      // A side gets an estimate of its own: what is safe in one place need not be in another.
      std::unordered_set<const Expr::Node*> outside = std::exchange(seen_, {});
      cycles += (*this)(expr->args[n], there);
      seen_ = std::move(outside);
    }
    return cycles;
  }

  double of_reduction(const Expr& expr, const Facts& facts) {
    needs(!gives_index(expr->reduction) && as_bool(filter_of(expr)) == true &&
          planner_.machine_.has_vectors(info(expr->reduction).step, expr->type));
    has_reduction = true;
    double count = 1;
    const std::vector<Range> ranges = ranges_of(expr);
    for (const Range& range : ranges) {
      needs(!planner_.varies(range.begin, index_) && !planner_.varies(range.end, index_));
      planner_.note(range);
      count *= planner_.nominal_extent(range);
    }
    ++depth_;
    const double term = kSimple + (*this)(body_of(expr), Context{facts}.inside(ranges).facts);
    --depth_;
    heaviest_term = std::max(heaviest_term, term);
    return count * term;
  }

  Planner& planner_;
  std::string index_;
  bool on_vectors_;
  int depth_ = 0;
  std::unordered_set<const Expr::Node*> seen_;
};

void Work::add(const Work& other) {
  const double total = nominal + other.nominal;
  if (other.nominal > nominal) *this = other;
  scale *= total / nominal;
  nominal = total;
}

Expr Work::cycles() const {
  // Two digits are all that it knows.
  Expr cycles = constant(real_scalar(std::stod(fmt::format("{:.1e}", scale))));
  for (const Dim& size : sizes) cycles = apply(Op::Mul, {cycles, cast(DType::F64, poly(size))});
  return cycles;
}

const std::set<std::string>& Planner::indices_of(const Expr& expr) {
  if (const auto found = indices_.find(expr.id()); found != indices_.end()) return found->second.second;
  std::set<std::string> indices;
  collect_names(expr->poly, Atom::Kind::Index, indices);
  for (const Expr& arg : expr->args) indices.insert(indices_of(arg).begin(), indices_of(arg).end());
  for (const std::string& bound : expr->indices) indices.erase(bound);
  return indices_.try_emplace(expr.id(), expr, std::move(indices)).first->second.second;
}

void Planner::note(const Range& range) {
  if (extent_of(range)) note(range.index, floor_div(*as_dim(range.begin) + *as_dim(range.end), 2));
}

void Planner::note(const std::string& index, const Dim& typical_value) {
  typical_.insert_or_assign(index, typical(typical_value));
}

Dim Planner::typical(const Dim& dim) const { return substitute_indices(dim, typical_); }

double Planner::nominal(const Dim& dim) const { return evaluate_nominal(typical(dim)); }

double Planner::nominal_extent(const Range& range) const {
  const std::optional<Dim> extent = extent_of(range);
  if (!extent) return kNominalVaryingExtent;
  const Dim count = typical(*extent);
  if (count.is_constant()) return std::max(1.0, static_cast<double>(count.offset()));
  // `N - 1000` is not small, whatever it comes to for a middling N; nor is a band that a middling row misses.
  const double least = has_indices(*extent) ? kNominalVaryingExtent : 1;
  return std::max(least, evaluate_nominal(count - std::min<int64_t>(count.offset(), 0)));
}

double Planner::scalar_cycles(const Expr& value, const Facts& facts) {
  return Estimate(*this, "", false)(value, facts);
}

LoopPlan Planner::plan_store(const Range& range, const Expr& target, const Expr& value, const Facts& facts) {
  note(range);
  const Facts inner = Context{facts}.inside({&range, 1}).facts;
  LoopPlan scalar{1 + Estimate(*this, range.index, false)(value, inner)};
  if (!machine_.schedules || !varies(target, range.index)) return scalar;
  Estimate estimate(*this, range.index, true);
  const double extent = nominal_extent(range);
  const double pass = kSimple + estimate(target, inner) + estimate(value, inner);
  const double cycles = estimate.spread(pass, extent);
  if (!estimate.is_possible || cycles >= scalar.cycles) return scalar;
  // Independent sums hide the wait for each addition, as long as they and their terms fit in registers.
  const int wanted = !estimate.has_reduction         ? (estimate.has_curve ? 2 : 1)
                     : estimate.heaviest_term <= 2.5 ? 8
                     : estimate.heaviest_term <= 8   ? 4
                                                     : 1;
  return {cycles, Lanes{range, estimate.widest, parts_for(extent, estimate.lanes(), wanted)}};
}

LoopPlan Planner::plan_terms(Reduction reduction, const Range& range, const Expr& term, const Facts& facts) {
  const Facts inner = Context{facts}.inside({&range, 1}).facts;
  const Op step = info(reduction).step;
  LoopPlan scalar{
      std::max(1 + Estimate(*this, range.index, false)(term, inner), is_float(term->type) ? kLatency : 1)};
  if (!machine_.schedules || !machine_.joins_lanes(reduction) || !fits_lanes(term->type) ||
      !machine_.has_vectors(step, term->type) || !varies(term, range.index) || has_checks(term)) {
    return scalar;
  }
  Estimate estimate(*this, range.index, true);
  const double extent = nominal_extent(range);
  const double pass = kSimple + estimate(term, inner);
  const double cycles = estimate.spread(pass, extent) + kJoin / extent;
  if (!estimate.is_possible || cycles >= scalar.cycles) return scalar;
  return {cycles, Lanes{range, estimate.widest,
                        parts_for(extent, estimate.lanes(),
                                  pass <= 2 * kLatency ? 4
                                  : estimate.has_curve ? 2
                                                       : 1)}};
}

ReductionPlan Planner::plan_reduction(const Expr& reduction, const Facts& facts) {
  std::vector<Range> ranges = ranges_of(reduction);
  Expr body = body_of(reduction);
  const bool is_free =
      machine_.schedules && as_bool(filter_of(reduction)) == true && !gives_index(reduction->reduction);
  while (is_free && merge_last_two(module_, ranges, std::array{&body}, facts)) {
  }
  double count = 1;
  for (const Range& range : ranges) {
    note(range);
    count *= nominal_extent(range);
  }
  std::optional<ReductionPlan> best;
  for (size_t position = ranges.size(); position-- > 0;) {
    if (best && !(is_free && can_be_innermost(ranges, position))) continue;
    const std::vector<Range> order = with_innermost(ranges, position);
    const Facts outer = Context{facts}.inside(std::span(order).first(order.size() - 1)).facts;
    const LoopPlan plan = plan_terms(reduction->reduction, order.back(), body, outer);
    if (!best || (plan.lanes && count * plan.cycles < best->cycles)) {
      best = {order, body, is_free ? plan.lanes : std::nullopt, count * plan.cycles};
    }
  }
  return *best;
}

Work Planner::work_of(std::span<const Range> ranges, const Expr& value, double cycles) {
  std::vector<Range> deepest(ranges.begin(), ranges.end());
  visit_in_context(value, {{}, deepest}, [&](const Expr& /*expr*/, const Context& there) {
    if (there.ranges.size() > deepest.size()) deepest = there.ranges;
  });
  Work work{cycles, {}, cycles};
  for (size_t n = 0; n < deepest.size(); ++n) {
    note(deepest[n]);
    const double count = nominal_extent(deepest[n]);
    // `cycles` has counted the ranges of reductions already.
    if (n < ranges.size()) work.scale *= count;
    if (n < ranges.size()) work.nominal *= count;
    const Dim extent = typical(extent_of(deepest[n]).value_or(0));
    const auto is_open = [&](const Range& range) { return mentions_index(extent, range.index); };
    if (extent.is_constant() || std::ranges::any_of(deepest, is_open)) continue;
    work.scale /= count;
    work.sizes.push_back(extent);
  }
  return work;
}

}  // namespace hdfg::loops
