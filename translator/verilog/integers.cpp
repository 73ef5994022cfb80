// The language's operations on integers, bit for bit, from gates that are each quick enough for a stage.
#include <algorithm>

#include "translator/verilog/gates.h"

namespace hdfg::verilog {
namespace {

Net negated_if(Gates& gates, Net condition, Net a) { return gates.mux(condition, gates.negated(a), a); }

Net is_zero(Gates& gates, Net a) { return gates.equal(a, gates.constant(0)); }

/// Restoring division of numbers that are not negative, with a row of gates for each bit.
std::pair<Net, Net> quotient_and_rest(Gates& gates, Net above, Net below) {
  Net quotient = gates.constant(0);
  Net rest = quotient;
  for (int bit = gates.range(above).bits(); bit-- > 0;) {
    const Net next = gates.bits(above, bit, 1);
    rest = gates.logic(Op::BitOr, gates.shifted(rest, 1), next);
    const Net less = gates.sub(rest, below);
    const Net is_short = gates.is_negative(less);
    const Wide most = std::min(gates.range(rest).high, std::max<Wide>(gates.range(below).high - 1, 0));
    rest = gates.resized(gates.mux(is_short, rest, less), Interval::of_bits(Interval{0, most}.bits(), false));
    const Net fits = gates.opposite(is_short);
    quotient = gates.logic(Op::BitOr, gates.shifted(quotient, 1), fits);
  }
  return {quotient, rest};
}

Net shift(Gates& gates, Op op, DType type, Net a, Net count) {
  const int width = info(type).bits;
  const Interval counts{0, width - 1};
  const Net is_low = gates.less(count, gates.constant(width));
  const Net is_inside = gates.logic(Op::BitAnd, is_low, gates.opposite(gates.is_negative(count)));
  const Net by = gates.resized(count, counts);
  const Net inside = op == Op::ShiftLeft ? gates.up_by(a, by, Interval::of(type)) : gates.down_by(a, by);
  return gates.mux(is_inside, inside, op == Op::ShiftLeft ? gates.constant(0) : gates.shifted(a, -width));
}

Net power(Gates& gates, DType type, Net base, Net exponent) {
  const Net one = gates.constant(1);
  const Net is_unit = gates.equal(magnitude(gates, base), one);
  Net result = one;
  for (int bit = 0; bit < gates.range(exponent).bits();
       ++bit, base = gates.mul(base, base, Interval::of(type)))
    result = gates.mul(result, gates.mux(gates.bits(exponent, bit, 1), base, one), Interval::of(type));
  const Net is_fraction = gates.is_negative(exponent);
  const Net vanishes = gates.logic(Op::BitAnd, is_fraction, gates.opposite(is_unit));
  return gates.mux(vanishes, gates.constant(0), result);
}

Net count_of_ones(Gates& gates, Net word) {
  std::vector<Net> terms;
  for (int bit = 0; bit < gates.range(word).bits(); ++bit) terms.push_back(gates.bits(word, bit, 1));
  for (size_t n = 0; n + 1 < terms.size(); n += 2) terms.push_back(gates.add(terms[n], terms[n + 1]));
  return terms.back();
}

}  // namespace

Net magnitude(Gates& gates, Net a) {
  return gates.resized(negated_if(gates, gates.is_negative(a), a),
                       *scalars::exact_interval(Op::Abs, gates.range(a), {}));
}

Net ordering_operation(Gates& gates, Op op, Net a, Net b) {
  switch (op) {
    case Op::Equal: return gates.equal(a, b);
    case Op::NotEqual: return gates.opposite(gates.equal(a, b));
    case Op::Less: return gates.less(a, b);
    case Op::LessEqual: return gates.opposite(gates.less(b, a));
    case Op::Greater: return gates.less(b, a);
    case Op::GreaterEqual: return gates.opposite(gates.less(a, b));
    case Op::Sign: {
      const Net is_above = gates.less(gates.constant(0), a);
      return gates.sub(is_above, gates.is_negative(a));
    }
    default: {
      const Net winner = gates.mux(gates.less(a, b), op == Op::Min ? a : b, op == Op::Min ? b : a);
      return gates.resized(winner, *scalars::exact_interval(op, gates.range(a), gates.range(b)));
    }
  }
}

Net divided(Gates& gates, Op op, Net a, Net b) {
  if (const Wide divisor = gates.range(b).low;
      gates.is_constant(b) && divisor > 0 && (divisor & (divisor - 1)) == 0)
    return op == Op::Mod ? gates.resized(a, {0, divisor - 1}) : gates.shifted(a, 1 - gates.range(b).bits());
  const Net above = magnitude(gates, a);
  const auto [quotient, rest] = quotient_and_rest(gates, above, magnitude(gates, b));
  const Net a_is_negative = gates.is_negative(a);
  const Net signs_differ = gates.logic(Op::BitXor, a_is_negative, gates.is_negative(b));
  const Net rounds_down = gates.logic(Op::BitAnd, signs_differ, gates.opposite(is_zero(gates, rest)));
  const Net truncated =
      op == Op::Mod ? negated_if(gates, a_is_negative, rest) : negated_if(gates, signs_differ, quotient);
  const Net result = op == Op::Mod ? gates.mux(rounds_down, gates.add(truncated, b), truncated)
                                   : gates.sub(truncated, rounds_down);
  const Net zero = gates.constant(0);
  return gates.mux(is_zero(gates, b), zero, result);
}

Net highest_bit(Gates& gates, Net a) {
  const int width = gates.range(a).bits();
  Net position = gates.constant(0);
  for (int step = 64; step > 0; step /= 2) {
    const Net upper = gates.shifted(a, -step);
    const Net is_low = is_zero(gates, upper);
    a = gates.resized(gates.mux(is_low, a, upper), Interval::of_bits(step, false));
    const Net is_high = gates.opposite(is_low);
    position = gates.logic(Op::BitOr, gates.shifted(position, 1), is_high);
  }
  return gates.resized(position, {0, width - 1});
}

Net chosen(Gates& gates, Net position, std::vector<Net> items) {
  if (std::ranges::all_of(items, [&](Net item) { return gates.is_constant(item); })) {
    std::vector<Wide> entries;
    entries.reserve(items.size());
    for (const Net item : items) entries.push_back(gates.range(item).low);
    return gates.table(position, entries);
  }
  for (int bit = 0; items.size() > 1; ++bit, items.resize((items.size() + 1) / 2)) {
    for (size_t n = 0; n < items.size(); n += 2)
      items[n / 2] =
          gates.mux(gates.bits(position, bit, 1), items[std::min(n + 1, items.size() - 1)], items[n]);
  }
  return items.front();
}

Net integer_operation(Gates& gates, Op op, DType type, Net a, Net b) {
  const Interval all = Interval::of(type);
  const auto as_word = [&] { return gates.bits(a, 0, all.bits()); };
  switch (op) {
    case Op::Add: return gates.add(a, b, all);
    case Op::Sub: return gates.sub(a, b, all);
    case Op::Mul: return gates.mul(a, b, all);
    case Op::Neg: return gates.negated(a, all);
    case Op::And: return gates.logic(Op::BitAnd, a, b);
    case Op::Or: return gates.logic(Op::BitOr, a, b);
    case Op::BitAnd:
    case Op::BitOr:
    case Op::BitXor: return gates.logic(op, a, b);
    case Op::Not:
    case Op::BitNot: return gates.logic(Op::BitXor, a, gates.constant(all.is_signed() ? -1 : all.high));
    case Op::ShiftLeft:
    case Op::ShiftRight: return shift(gates, op, type, a, b);
    case Op::FloorDiv:
    case Op::Mod: return gates.resized(divided(gates, op, a, b), all);
    case Op::Pow: return power(gates, type, a, b);
    case Op::Abs: return gates.resized(magnitude(gates, a), all);
    case Op::Popcount: return count_of_ones(gates, as_word());
    case Op::Clz: {
      const Net highest = highest_bit(gates, as_word());
      const Net below = gates.sub(gates.constant(all.bits() - 1), highest);
      return gates.add(below, is_zero(gates, a));
    }
    default:
      ensure(is_comparison(op) || op == Op::Min || op == Op::Max || op == Op::Sign,
             "an operation that integers have");
      return ordering_operation(gates, op, a, b);
  }
}

}  // namespace hdfg::verilog
