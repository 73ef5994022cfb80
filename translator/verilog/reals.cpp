#include "translator/verilog/reals.h"

#include <algorithm>
#include <cmath>

namespace hdfg::verilog {

Real Reals::number(double value, int fraction) {
  return {gates_.constant(
              static_cast<Wide>(std::floor(std::ldexp(static_cast<long double>(value), fraction) + 0.5L))),
          fraction};
}

Real Reals::rounded(Real a, int fraction) {
  const int dropped = a.fraction - fraction;
  if (dropped <= 0) return {gates_.shifted(a.net, -dropped), fraction};
  // The half is added to one more bit than is kept, which makes the adder narrow.
  const Net halves = gates_.shifted(a.net, 1 - dropped);
  return {gates_.shifted(gates_.add(halves, gates_.constant(1)), -1), fraction};
}

Real Reals::settled(Real a) {
  if (a.fraction < format_.fraction) a.net = gates_.saturated(a.net, range());
  return {gates_.saturated(rounded(a, format_.fraction).net, range()), format_.fraction};
}

Real Reals::add(Real a, Real b) {
  const int fraction = std::max(a.fraction, b.fraction);
  a = rounded(a, fraction);
  return {gates_.add(a.net, rounded(b, fraction).net), fraction};
}

Real Reals::sub(Real a, Real b) {
  const int fraction = std::max(a.fraction, b.fraction);
  a = rounded(a, fraction);
  return {gates_.sub(a.net, rounded(b, fraction).net), fraction};
}

Real Reals::choice(Net condition, Real then, Real otherwise) {
  const int fraction = std::max(then.fraction, otherwise.fraction);
  then = rounded(then, fraction);
  return {gates_.mux(condition, then.net, rounded(otherwise, fraction).net), fraction};
}

Real Reals::to_whole(Op op, Real a) {
  const Net floor = gates_.shifted(a.net, -a.fraction);
  if (op == Op::Floor || a.fraction == 0) return {floor};
  const Wide unit = scalars::power_of_two(a.fraction);
  if (op == Op::Ceil) return {gates_.shifted(gates_.add(a.net, gates_.constant(unit - 1)), -a.fraction)};
  // A half goes to the even neighbour.
  const Net nearly = gates_.add(a.net, gates_.constant(unit / 2 - 1));
  return {gates_.shifted(gates_.add(nearly, gates_.bits(floor, 0, 1)), -a.fraction)};
}

Real Reals::apply(Op op, Real a, Real b) {
  if (is_comparison(op) || op == Op::Sign) return {ordering_operation(gates_, op, a.net, b.net)};
  switch (op) {
    case Op::Mul: return mul(a, b);
    case Op::Min:
    case Op::Max: return {ordering_operation(gates_, op, a.net, b.net), a.fraction};
    case Op::Abs: return size_of(a);
    case Op::Floor:
    case Op::Ceil:
    case Op::Round: return to_whole(op, a);
    case Op::FloorDiv: return {divided(gates_, op, a.net, b.net)};
    case Op::Mod: return {divided(gates_, op, a.net, b.net), a.fraction};
    case Op::IsNan:
    case Op::IsInf: return {gates_.constant(0)};
    default: return function(op, a, b);
  }
}

}  // namespace hdfg::verilog
