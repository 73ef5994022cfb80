#include "translator/verilog/gates.h"

#include <algorithm>

namespace hdfg::verilog {

using scalars::exact_interval;
using scalars::WideBits;

std::string_view class_of(Gate::Kind kind) {
  constexpr std::array kClasses = {"",        "",    "",      "",      "",         "add",
                                   "sub",     "mul", "logic", "logic", "logic",    "compare",
                                   "compare", "mux", "shift", "shift", "saturate", "table"};
  return kClasses[static_cast<size_t>(kind)];
}

Wide Gates::result_of(const Gate& gate, const std::array<Wide, 3>& operands) const {
  using enum Gate::Kind;
  const auto [a, b, c] = operands;
  const auto x = static_cast<WideBits>(a);
  const auto y = static_cast<WideBits>(b);
  switch (gate.kind) {
    case Constant: return gate.range.low;
    case Up: return static_cast<Wide>(x << gate.number);
    case Down: return a >> gate.number;
    case Add: return static_cast<Wide>(x + y);
    case Sub: return static_cast<Wide>(x - y);
    case Mul: return static_cast<Wide>(x * y);
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    case Less: return a < b ? 1 : 0;
    case Equal: return a == b ? 1 : 0;
    case Mux: return a != 0 ? b : c;
    case UpBy: return b < 128 ? static_cast<Wide>(x << static_cast<int>(b)) : 0;
    case DownBy: return a >> static_cast<int>(std::min<Wide>(b, 127));
    case Saturate: return std::clamp(a, gate.range.low, gate.range.high);
    case Table: {
      const std::vector<Wide>& entries = tables[static_cast<size_t>(gate.number)];
      return x < entries.size() ? entries[static_cast<size_t>(x)] : 0;
    }
    default: return a;
  }
}

void Gates::evaluate(std::vector<Wide>& values) const {
  for (size_t net = 0; net < all.size(); ++net) {
    if (all[net].kind == Gate::Kind::Source) continue;
    std::array<Wide, 3> operands{};
    for (size_t n = 0; n < operands.size() && all[net].operands[n] != kNone; ++n)
      operands[n] = values[static_cast<size_t>(all[net].operands[n])];
    values[net] = all[net].range.wrapped(result_of(all[net], operands));
  }
}

Net Gates::add_gate(Gate gate) {
  if (gate.kind != Gate::Kind::Constant) {
    if (gate.range.low == gate.range.high) return constant(gate.range.low);
    std::array<Wide, 3> operands{};
    bool is_known = true;
    for (size_t n = 0; n < operands.size() && gate.operands[n] != kNone; ++n) {
      operands[n] = range(gate.operands[n]).low;
      is_known = is_known && is_constant(gate.operands[n]);
    }
    if (is_known) return constant(gate.range.wrapped(result_of(gate, operands)));
  }
  gate.cell = cell;
  const auto [entry, is_new] = known_.try_emplace(
      {gate.kind, gate.operands, gate.number, gate.range.low, gate.range.high}, static_cast<Net>(all.size()));
  if (is_new) all.push_back(gate);
  return entry->second;
}

Net Gates::constant(Wide value) { return add_gate({.kind = Gate::Kind::Constant, .range = {value, value}}); }

Net Gates::source(const Interval& range) {
  all.push_back({.kind = Gate::Kind::Source, .range = range, .cell = cell});
  return static_cast<Net>(all.size() - 1);
}

Net Gates::arithmetic(Gate::Kind kind, Op op, Net a, Net b, const Wrap& wrap) {
  const std::optional<Interval> exact = exact_interval(op, range(a), range(b));
  ensure(exact || wrap, "no wire is wider than 128 bits");
  return add_gate({kind, {a, b, kNone}, exact && (!wrap || wrap->holds(*exact)) ? *exact : *wrap});
}

Net Gates::add(Net a, Net b, const Wrap& wrap) {
  if (is(a, 0) || is(b, 0)) return shifted(is(a, 0) ? b : a, 0, wrap);
  return arithmetic(Gate::Kind::Add, Op::Add, a, b, wrap);
}

Net Gates::sub(Net a, Net b, const Wrap& wrap) {
  if (a == b) return constant(0);
  return is(b, 0) ? shifted(a, 0, wrap) : arithmetic(Gate::Kind::Sub, Op::Sub, a, b, wrap);
}

Net Gates::mul(Net a, Net b, const Wrap& wrap) {
  if (is_constant(a)) std::swap(a, b);
  const Wide factor = is_constant(b) ? range(b).low : 0;
  const Wide size = factor < 0 ? -factor : factor;
  if (size == 0 || (size & (size - 1)) != 0) return arithmetic(Gate::Kind::Mul, Op::Mul, a, b, wrap);
  const Net scaled = shifted(a, Interval{0, size}.bits() - 1, wrap);
  return factor < 0 ? negated(scaled, wrap) : scaled;
}

Net Gates::logic(Op op, Net a, Net b) {
  if (a == b) return op == Op::BitXor ? constant(0) : a;
  if (is_constant(a)) std::swap(a, b);
  const Wide mask = is_constant(b) ? range(b).low : -2;
  if (op == Op::BitAnd && mask >= 0 && (mask & (mask + 1)) == 0) return resized(a, {0, mask});
  if (op != Op::BitAnd && mask == 0) return a;
  return arithmetic(op == Op::BitAnd  ? Gate::Kind::And
                    : op == Op::BitOr ? Gate::Kind::Or
                                      : Gate::Kind::Xor,
                    op, a, b, {});
}

Net Gates::less(Net a, Net b) {
  return is(b, 0) ? is_negative(a) : a == b ? constant(0) : arithmetic(Gate::Kind::Less, Op::Less, a, b, {});
}

Net Gates::equal(Net a, Net b) {
  return a == b ? constant(1) : arithmetic(Gate::Kind::Equal, Op::Equal, a, b, {});
}

Net Gates::is_negative(Net a) { return range(a).is_signed() ? bits(a, range(a).bits() - 1, 1) : constant(0); }

Net Gates::mux(Net condition, Net then, Net otherwise) {
  if (is_constant(condition) || then == otherwise) return is(condition, 0) ? otherwise : then;
  return add_gate({Gate::Kind::Mux, {condition, then, otherwise}, hull(range(then), range(otherwise))});
}

Net Gates::shifted(Net a, int count, const Wrap& wrap) {
  if (count == 0) return wrap ? resized(a, *wrap) : a;
  const int size = std::min(std::abs(count), 127);
  const std::optional<Interval> exact =
      exact_interval(count > 0 ? Op::ShiftLeft : Op::ShiftRight, range(a), {size, size});
  ensure(exact || wrap, "no wire is wider than 128 bits");
  return add_gate({count > 0 ? Gate::Kind::Up : Gate::Kind::Down,
                   {a, kNone, kNone},
                   exact && (!wrap || wrap->holds(*exact)) ? *exact : *wrap,
                   size});
}

Net Gates::up_by(Net a, Net count, const Interval& wrap) {
  return is_constant(count) ? shifted(a, static_cast<int>(range(count).low), wrap)
                            : arithmetic(Gate::Kind::UpBy, Op::ShiftLeft, a, count, wrap);
}

Net Gates::down_by(Net a, Net count) {
  return is_constant(count) ? shifted(a, -static_cast<int>(range(count).low))
                            : arithmetic(Gate::Kind::DownBy, Op::ShiftRight, a, count, {});
}

Net Gates::resized(Net a, const Interval& range) {
  return range.holds(this->range(a)) ? a : add_gate({Gate::Kind::Resize, {a, kNone, kNone}, range});
}

Net Gates::saturated(Net a, const Interval& range) {
  const Interval own = this->range(a);
  if (range.holds(own)) return a;
  return add_gate(
      {Gate::Kind::Saturate,
       {a, kNone, kNone},
       {std::clamp(own.low, range.low, range.high), std::clamp(own.high, range.low, range.high)}});
}

Net Gates::table(Net position, const std::vector<Wide>& entries) {
  const auto [entry, is_new] = table_numbers_.try_emplace(entries, static_cast<int>(tables.size()));
  if (is_new) tables.push_back(entries);
  const int width = Interval{0, std::ssize(entries) - 1}.bits();
  const bool is_full = std::ssize(entries) == scalars::power_of_two(width);
  const Interval values{std::ranges::min(entries), std::ranges::max(entries)};
  return add_gate({Gate::Kind::Table,
                   {bits(position, 0, width), kNone, kNone},
                   is_full ? values : hull(values, {}),
                   entry->second});
}

}  // namespace hdfg::verilog
