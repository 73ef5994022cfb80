#include "hdfg/interpret/accumulator.h"

#include <cmath>

#include "hdfg/arithmetic.h"

namespace hdfg::interpret {
namespace {

DType widest(DType type) {
  if (is_discrete(type)) return type;
  return is_complex(type) ? DType::C128 : DType::F64;
}

Column filled(const Scalar& value, const Mask& lanes) {
  Column column = Column::varying(value.type);
  copy_lanes(Column(value), lanes, column);
  return column;
}

/// Ties go to the earlier term, and the first NaN wins.
bool beats(Reduction reduction, const Scalar& term, const Scalar& best) {
  const Op better = reduction == Reduction::ArgMax ? Op::Greater : Op::Less;
  if (is_discrete(term.type)) return evaluate_integer(better, term.type, term.integer, best.integer) != 0;
  return !std::isnan(best.real) &&
         (std::isnan(term.real) || evaluate_real(better, term.real, best.real) != 0);
}

}  // namespace

Accumulator::Accumulator(Reduction reduction, DType type, const Mask& lanes)
    : reduction_(reduction), type_(type) {
  if (gives_index(reduction)) {
    totals_ = Column::varying(type);
    tallies_ = filled(integer_scalar(-1), lanes);
    has_terms_ = filled({DType::Bool}, lanes);
  } else if (reduction == Reduction::Mean) {
    totals_ = filled({widest(type)}, lanes);
    tallies_ = filled({}, lanes);
  } else {
    totals_ = filled(identity(reduction, widest(type)), lanes);
  }
}

void Accumulator::add(const Column& terms, const Column& index, const Mask& lanes,
                      std::optional<size_t> into) {
  if (into) {
    fold(terms, index, lanes, [lane = *into](size_t) { return lane; });
  } else {
    fold(terms, index, lanes, [](size_t lane) { return lane; });
  }
}

template <class Destination>
void Accumulator::fold(const Column& terms, const Column& index, const Mask& lanes, Destination to) {
  const Op step = info(reduction_).step;
  if (reduction_ == Reduction::Mean) {
    lanes.for_each([=, counts = tallies_.mutable_integers()](size_t lane) { ++counts[to(lane)]; });
  }
  if (gives_index(reduction_)) {
    lanes.for_each([&](size_t lane) {
      if (has_terms_.integers()[to(lane)] != 0 && !beats(reduction_, terms.at(lane), totals_.at(to(lane))))
        return;
      has_terms_.mutable_integers()[to(lane)] = 1;
      totals_.set(to(lane), terms.at(lane));
      tallies_.set(to(lane), index.at(lane));
    });
  } else if (is_discrete(type_)) {
    lanes.for_each(
        [=, type = type_, totals = totals_.mutable_integers(), from = terms.integers()](size_t lane) {
          totals[to(lane)] = evaluate_integer(step, type, totals[to(lane)], from[lane]);
        });
  } else if (is_complex(type_)) {
    lanes.for_each([&](size_t lane) {
      const std::array<Scalar, 2> operands = {totals_.at(to(lane)), convert(terms.at(lane), DType::C128)};
      totals_.set(to(lane), evaluate(step, operands));
    });
  } else if (step == Op::Add) {
    lanes.for_each([=, totals = totals_.mutable_reals(), from = terms.reals()](size_t lane) {
      totals[to(lane)] += from[lane];
    });
  } else {
    lanes.for_each([=, totals = totals_.mutable_reals(), from = terms.reals()](size_t lane) {
      totals[to(lane)] = evaluate_real(step, totals[to(lane)], from[lane]);
    });
  }
}

Column Accumulator::finish(const Mask& lanes) const {
  if (gives_index(reduction_)) return tallies_;
  if (reduction_ != Reduction::Mean) return convert(totals_, type_, lanes);
  Column means = Column::varying(type_);
  lanes.for_each([&](size_t lane) {
    const Scalar total = totals_.at(lane);
    const auto count = static_cast<double>(tallies_.integers()[lane]);
    means.set(lane, count == 0 ? identity(reduction_, type_)
                               : complex_scalar(total.real / count, total.imag / count, type_));
  });
  return means;
}

}  // namespace hdfg::interpret
