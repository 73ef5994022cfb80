#include "translator/scalars/evaluator.h"

#include <algorithm>

#include "hdfg/arithmetic.h"
#include "hdfg/passes/analysis.h"

namespace hdfg::scalars {

int64_t Evaluator::value_of(const Dim& dim) const {
  int64_t sum = dim.offset();
  for (const Monomial& term : dim.terms()) {
    int64_t product = term.coefficient;
    for (const Atom& atom : term.factors) {
      const auto is_it = [&](const auto& index) { return *index.first == atom.name; };
      const int64_t factor = atom.is_name() ? std::find_if(indices_.rbegin(), indices_.rend(), is_it)->second
                                            : evaluate_integer(op_of(atom.kind), DType::I64,
                                                               value_of(atom.left), value_of(atom.right));
      product = evaluate_integer(Op::Mul, DType::I64, product, factor);
    }
    sum = evaluate_integer(Op::Add, DType::I64, sum, product);
  }
  return sum;
}

void Evaluator::when(CellId condition, const std::function<void()>& fill) {
  if (cells_.equals(condition, 0)) return;
  const CellId outer = std::exchange(guard_, cells_.apply(Op::And, guard_, condition));
  fill();
  guard_ = outer;
}

void Evaluator::fail_unless(CellId holds, const std::string& message) {
  const CellId fails = cells_.apply(Op::And, guard_, cells_.apply(Op::Not, holds));
  if (cells_.equals(fails, 0)) return;
  if (cells_.equals(fails, 1)) throw Error({}, "{}", message);
  const auto [known, is_new] = failures_.try_emplace({cells_.origin, message}, result_.failures.size());
  if (is_new)
    result_.failures.emplace_back(
        fails, error_at(result_, {.kind = {}, .type = {}, .origin = cells_.origin}, message).diagnostic());
  CellId& any = result_.failures[known->second].first;
  any = cells_.apply(Op::Or, any, fails);
}

void Evaluator::for_each_value(const Range& range, int64_t step, bool is_downward,
                               const std::function<void(CellId)>& pass) {
  const CellId begin = evaluate_part(range.begin).real;
  const CellId end = evaluate_part(range.end).real;
  const Interval values{cells_[begin].range.low, cells_[end].range.high - 1};
  const CellId start = is_downward ? cells_.apply(Op::Sub, end, cells_.index(1)) : begin;
  const int64_t stride = cells_.is_constant(start) ? step : 1;
  for (Wide turn = 0; turn <= values.high - values.low; turn += stride) {
    const CellId index =
        cells_.index(static_cast<int64_t>(is_downward ? values.high - turn : values.low + turn));
    CellId holds = cells_.apply(Op::LessEqual, begin, index);
    holds = cells_.apply(Op::And, holds, cells_.apply(Op::Less, index, end));
    if (stride != step) {
      const CellId rest = cells_.apply(Op::Mod, cells_.apply(Op::Sub, index, start), cells_.index(step));
      holds = cells_.apply(Op::And, holds, cells_.apply(Op::Not, cells_.cast(DType::Bool, rest)));
    }
    indices_.emplace_back(&range.index, cells_[index].value.integer);
    auto outer = std::exchange(evaluated_, {});
    pass(holds);
    evaluated_ = std::move(outer);
    indices_.pop_back();
  }
}

void Evaluator::for_each_point(std::span<const Range> ranges, CellId holds,
                               const std::function<void(CellId)>& visitor) {
  if (ranges.empty()) return visitor(holds);
  for_each_value(ranges.front(), 1, false, [&](CellId here) {
    when(here, [&] { for_each_point(ranges.subspan(1), cells_.apply(Op::And, holds, here), visitor); });
  });
}

Interval Evaluator::checked(CellId subscript, int64_t size, const std::string& message) {
  const Interval range = cells_[subscript].range;
  if (!Interval{0, size - 1}.holds(range)) {
    const CellId is_above = cells_.apply(Op::GreaterEqual, subscript, cells_.index(0));
    fail_unless(cells_.apply(Op::And, is_above, cells_.apply(Op::Less, subscript, cells_.index(size))),
                message);
  }
  return {std::max<Wide>(range.low, 0), std::min<Wide>(range.high, size - 1)};
}

std::vector<Evaluator::Subscript> Evaluator::subscripts_of(ValueId value, std::span<const Expr> subscripts) {
  std::vector<Subscript> all;
  for (const Dim& size : graph_.value(value).shape) {
    const CellId cell = evaluate_part(subscripts[all.size()]).real;
    const bool is_inside = Interval{0, size.offset() - 1}.holds(cells_[cell].range);
    all.push_back({cell,
                   checked(cell, size.offset(),
                           is_inside ? ""
                                     : fmt::format("a subscript of '{}' is outside its axis",
                                                   graph_.value(value).name)),
                   size.offset()});
  }
  return all;
}

Number Evaluator::choose(CellId subscript, const Interval& positions, DType type,
                         const std::function<Number(int64_t)>& item) {
  if (positions.low > positions.high) return zero_of(type);
  if (positions.low == positions.high) return item(static_cast<int64_t>(positions.low));
  std::vector<CellId> real;
  std::vector<CellId> imag;
  for (Wide n = positions.low; n <= positions.high; ++n) {
    const Number each = item(static_cast<int64_t>(n));
    real.push_back(each.real);
    imag.push_back(each.imag);
  }
  const CellId position = cells_.apply(Op::Sub, subscript, cells_.index(static_cast<int64_t>(positions.low)));
  return {cells_.mux(position, real), cells_.mux(position, imag)};
}

Number Evaluator::read_at(ValueId value, std::span<const Subscript> subscripts, int64_t offset) {
  if (subscripts.empty()) return tensor(value)[static_cast<size_t>(offset)];
  const Subscript& first = subscripts.front();
  return choose(first.cell, first.positions, graph_.value(value).type,
                [&](int64_t n) { return read_at(value, subscripts.subspan(1), offset * first.size + n); });
}

Number Evaluator::evaluate_under(CellId condition, const Expr& expr) {
  Number value{kNone};
  when(condition, [&] { value = evaluate_part(expr); });
  return value.real == kNone ? zero_of(expr->type) : value;
}

CellId Evaluator::search(bool is_max, std::vector<std::array<CellId, 3>> entries) {
  if (entries.empty()) return cells_.index(-1);
  for (; entries.size() > 1; entries.resize((entries.size() + 1) / 2)) {
    for (size_t n = 0; n < entries.size(); n += 2) {
      const auto first = entries[n];
      const auto second = entries[std::min(n + 1, entries.size() - 1)];
      CellId wins = first == second ? cells_.number(0, DType::Bool)
                                    : cells_.apply(is_max ? Op::Greater : Op::Less, second[1], first[1]);
      wins = cells_.apply(Op::And, second[0], cells_.apply(Op::Or, cells_.apply(Op::Not, first[0]), wins));
      entries[n / 2] = {cells_.apply(Op::Or, first[0], second[0]), cells_.select(wins, second[1], first[1]),
                        cells_.select(wins, second[2], first[2])};
    }
  }
  return cells_.select(entries[0][0], entries[0][2], cells_.index(-1));
}

Number Evaluator::evaluate_reduction(const Expr& expr) {
  const Reduction kind = expr->reduction;
  const DType type = body_of(expr)->type;
  const Number neutral =
      gives_index(kind)
          ? Number{kNone}
          : constant_number(cells_, identity(kind == Reduction::Mean ? Reduction::Sum : kind, type));
  std::vector<Number> terms;
  std::vector<CellId> counted = {cells_.index(0)};
  std::vector<std::array<CellId, 3>> entries;
  for_each_point(ranges_of(expr), cells_.number(1, DType::Bool), [&](CellId holds) {
    const CellId passes = evaluate_part(filter_of(expr)).real;
    when(passes, [&] {
      const Number term = evaluate_part(body_of(expr));
      holds = cells_.apply(Op::And, holds, passes);
      if (kind == Reduction::Mean) counted.push_back(cells_.cast(DType::I64, holds));
      gives_index(kind) ? entries.push_back({holds, term.real, cells_.index(indices_.back().second)})
                        : terms.push_back(select_number(cells_, holds, term, neutral));
    });
  });
  if (gives_index(kind)) return {search(kind == Reduction::ArgMax, std::move(entries))};
  const Number total =
      terms.empty() ? neutral : tree_of_numbers(cells_, info(kind).step, type, std::move(terms));
  if (kind != Reduction::Mean) return total;
  return apply_to_numbers(cells_, Op::Div, type, total,
                          cast_number(cells_, type, {cells_.tree(Op::Add, counted)}));
}

std::optional<Number> Evaluator::evaluate_long_sum(const Expr& expr) {
  constexpr size_t kFewestTerms = 4;
  std::vector<const Expr*> terms;
  const Expr* rest = &expr;
  for (; (*rest)->op == Op::Add; rest = (*rest)->args.data()) terms.push_back(&(*rest)->args[1]);
  if (terms.size() + 1 < kFewestTerms) return std::nullopt;
  std::vector<Number> values = {evaluate_part(*rest)};
  for (; !terms.empty(); terms.pop_back()) values.push_back(evaluate_part(*terms.back()));
  return tree_of_numbers(cells_, Op::Add, expr->type, std::move(values));
}

Number Evaluator::evaluate_anew(const Expr& expr) {
  const std::vector<Expr>& args = expr->args;
  if (expr->op == Op::Const) return constant_number(cells_, expr->value);
  if (expr->op == Op::Poly) return {cells_.index(value_of(expr->poly))};
  if (expr->op == Op::Reduce) return evaluate_reduction(expr);
  if (expr->op == Op::Read)
    return read_at(value_read_by(*cells_.origin, expr),
                   subscripts_of(value_read_by(*cells_.origin, expr), args), 0);
  if (const std::optional<Number> sum = evaluate_long_sum(expr)) return *sum;
  const Number first = evaluate_part(args[0]);
  switch (expr->op) {
    case Op::Cast: return cast_number(cells_, expr->type, first);
    case Op::And: return {cells_.apply(Op::And, first.real, evaluate_under(first.real, args[1]).real)};
    case Op::Or:
      return {
          cells_.apply(Op::Or, first.real, evaluate_under(cells_.apply(Op::Not, first.real), args[1]).real)};
    case Op::Select: {
      const Number then = evaluate_under(first.real, args[1]);
      return select_number(cells_, first.real, then,
                           evaluate_under(cells_.apply(Op::Not, first.real), args[2]));
    }
    case Op::Pick:
      return choose(first.real, checked(first.real, std::ssize(args) - 1, "a position is outside its list"),
                    expr->type, [&](int64_t n) {
                      return evaluate_under(cells_.apply(Op::Equal, first.real, cells_.index(n)),
                                            args[static_cast<size_t>(n) + 1]);
                    });
    default:
      return apply_to_numbers(cells_, expr->op, args[0]->type, first,
                              args.size() > 1 ? evaluate_part(args[1]) : first);
  }
}

Number Evaluator::evaluate_part(const Expr& expr) {
  constexpr int kShallow = 4;
  if (expr->depth <= kShallow) return evaluate_anew(expr);
  const auto known = evaluated_.find({expr.id(), guard_});
  return known != evaluated_.end() ? known->second : evaluated_[{expr.id(), guard_}] = evaluate_anew(expr);
}

}  // namespace hdfg::scalars
