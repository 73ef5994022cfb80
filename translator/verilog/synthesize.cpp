// From the cells of a scalar graph to gates.
#include <algorithm>
#include <cmath>
#include <utility>

#include "translator/verilog/reals.h"
#include "translator/verilog/verilog.h"

namespace hdfg::verilog {
namespace {

using scalars::Cell;
using scalars::CellId;

/// A sum is settled before it could outgrow the widest wire.
constexpr int kWidestTerm = 120;
/// A root or a quotient widens its operand by up to 54 bits.
constexpr int kWidestArgument = 72;
constexpr int64_t kGatesPerNode = 3;

bool is_sum(const Cell& cell) {
  return is_float(cell.type) && (cell.is(Op::Add) || cell.is(Op::Sub) || cell.is(Op::Neg));
}

class Synthesizer {
 public:
  Synthesizer(Circuit& circuit, const TranslateOptions& options)
      : circuit_(circuit),
        graph_(circuit.graph),
        gates_(circuit.gates),
        format_(circuit.fixed.value_or(FixedFormat{})),
        reals_(gates_, format_),
        most_nodes_(options.hardware.most_nodes),
        warn_(options.warn),
        values_(graph_.cells.size()) {}

  void run() {
    for (const scalars::ScalarPort& port : graph_.ports) circuit_.ports.push_back(open(port));
    for (CellId id = 0; id < std::ssize(graph_.cells); ++id) {
      const Cell& cell = graph_.cell(id);
      if (cell.operands.empty()) continue;
      if (!circuit_.fixed && (is_float(cell.type) || is_float(graph_.cell(cell.operands[0]).type)))
        throw error_at(graph_, cell, needs_format("this"));
      gates_.cell = id;
      Real& value = value_of(id) = made(cell);
      // What is only ever an element of a tensor is in the format.
      const bool is_only_element = cell.tensor != kNone && !cell.is_shared;
      if (is_float(cell.type) &&
          (is_only_element || gates_.range(value.net).bits() > kWidestTerm || !keeps_all_bits(cell)))
        value = reals_.settled(value);
      if (cell.tensor != kNone) circuit_.elements.emplace(settled(id, cell).net, id);
      if (std::ssize(gates_.all) / kGatesPerNode > most_nodes_)
        throw error_at(graph_, cell,
                       fmt::format("the first {} of {} scalar nodes make {} gates, which is more than {} for "
                                   "each of --max-nodes; make the design smaller, or raise that",
                                   id + 1, graph_.cells.size(), gates_.all.size(), kGatesPerNode));
    }
    for (size_t n = 0; n < graph_.ports.size(); ++n) {
      for (const CellId part : graph_.ports[n].outgoing)
        circuit_.ports[n].outgoing.push_back(settled(part, graph_.cell(part)).net);
    }
    gates_.cell = kNone;
    for (size_t n = graph_.failures.size(); n-- > 0;) {
      const Net later = circuit_.failure == kNone ? gates_.constant(0) : circuit_.failure;
      const Net code = gates_.constant(static_cast<Wide>(n) + 1);
      circuit_.failure = gates_.mux(value_of(graph_.failures[n].first).net, code, later);
    }
  }

 private:
  Real& value_of(CellId id) { return values_[static_cast<size_t>(id)]; }

  [[nodiscard]] bool is_from_integer(const Cell& cell) const {
    return cell.is(Op::Cast) && is_float(cell.type) && is_discrete(graph_.cell(cell.operands[0]).type);
  }
  /// `a if c else 0`, as in a filtered sum.
  [[nodiscard]] bool is_filter(const Cell& cell) const {
    if (!cell.is(Op::Select) || !is_float(cell.type)) return false;
    const Cell& otherwise = graph_.cell(cell.operands[2]);
    return otherwise.kind == Cell::Kind::Constant && otherwise.value.real == 0 &&
           !graph_.cell(cell.operands[1]).operands.empty();
  }
  [[nodiscard]] bool keeps_all_bits(const Cell& cell) const {
    return is_sum(cell) || cell.is(Op::Mul) || is_from_integer(cell) || is_filter(cell);
  }

  static std::string needs_format(const std::string& what) {
    return what +
           " has floats, and a circuit has none; choose fixed point with --fixed W.F, such as 32.16 for 32 "
           "bits with 16 of them after the point";
  }

  Words open(const scalars::ScalarPort& port) {
    const bool is_real = !is_discrete(port.type);
    if (is_real && !circuit_.fixed) throw Error(port.at, "{}", needs_format(fmt::format("'{}'", port.name)));
    Words words{is_real ? reals_.range() : Interval::of(port.type)};
    for (const CellId leaf : port.incoming) {
      gates_.cell = leaf;
      value_of(leaf) = {words.incoming.emplace_back(gates_.source(words.range)),
                        is_real ? format_.fraction : 0};
      circuit_.elements.emplace(words.incoming.back(), leaf);
      if (port.kind != Kind::State) continue;
      const Scalar initial = scalars::part_at(port.initial, std::ssize(words.initial));
      const std::optional<Wide> word = word_of(initial, circuit_.fixed);
      if (!word)
        throw Error(port.at, "'{}' starts at {}, which does not fit {}", port.name, to_string(initial),
                    describe(format_));
      words.initial.push_back(*word);
    }
    return words;
  }

  /// With `is_term`, it may lie outside the format.
  Real constant(const Scalar& value, const Cell& reader, bool is_term) {
    // A factor or a table's entry such as cos(pi / 2) is meant to be 0. An epsilon that is added or compared
    // is not.
    const double noise = reader.is(Op::Mul) || reader.kind == Cell::Kind::Mux ? 5e-7 : 0;
    if (is_discrete(value.type)) return {gates_.constant(scalars::wide_value(value))};
    const std::optional<Wide> word = word_of(value, format_);
    if (word == 0 && std::abs(value.real) > noise && warn_ && !std::exchange(has_warned_, true))
      warn_(error_at(
                graph_, reader,
                fmt::format("{} becomes 0 with {} bits after the point", to_string(value), format_.fraction))
                .diagnostic());
    if (word) return {gates_.constant(*word), format_.fraction};
    if (is_term && std::abs(std::ldexp(value.real, format_.fraction)) < 0x1p62)
      return reals_.number(value.real);
    throw error_at(graph_, reader, fmt::format("{} does not fit {}", to_string(value), describe(format_)));
  }

  Real exact(CellId id, const Cell& reader) {
    const Cell& cell = graph_.cell(id);
    return cell.kind == Cell::Kind::Constant ? constant(cell.value, reader, true) : value_of(id);
  }

  Real settled(CellId id, const Cell& reader) {
    const Cell& cell = graph_.cell(id);
    if (cell.kind == Cell::Kind::Constant) return constant(cell.value, reader, false);
    return is_float(cell.type) ? reals_.settled(value_of(id)) : value_of(id);
  }

  /// For a root or a quotient, which may well fit where its sum of products does not.
  Real argument(CellId id, const Cell& reader) {
    const bool is_narrow =
        !graph_.cell(id).operands.empty() && gates_.range(value_of(id).net).bits() <= kWidestArgument;
    return is_narrow ? value_of(id) : settled(id, reader);
  }

  Real cast(const Cell& cell, DType from, Real a) {
    const Net zero = gates_.constant(0);
    if (cell.type == DType::Bool) return {ordering_operation(gates_, Op::NotEqual, a.net, zero)};
    if (is_float(cell.type)) return a;
    if (!is_float(from)) return {gates_.resized(a.net, Interval::of(cell.type))};
    const Real up = reals_.apply(Op::Ceil, a, a);
    const Real down = reals_.apply(Op::Floor, a, a);
    return {
        gates_.saturated(reals_.choice(gates_.is_negative(a.net), up, down).net, Interval::of(cell.type))};
  }

  /// A sum's terms get one fraction, unless that would make one of them too wide.
  Real sum(const Cell& cell) {
    Real a = exact(cell.operands[0], cell);
    if (cell.is(Op::Neg)) return reals_.negated(a);
    Real b = exact(cell.operands[1], cell);
    const auto width = [&](Real term) {
      return gates_.range(term.net).bits() + std::max(a.fraction, b.fraction) - term.fraction;
    };
    if (std::max(width(a), width(b)) > kWidestTerm) {
      a = reals_.settled(a);
      b = reals_.settled(b);
    }
    return cell.is(Op::Add) ? reals_.add(a, b) : reals_.sub(a, b);
  }

  /// A constant or an integer need not fit the format to be multiplied or compared.
  Real operand_of(const Cell& cell, CellId id) {
    constexpr int kWidestInteger = 56;
    const Cell& operand = graph_.cell(id);
    const bool orders = cell.is(Op::Min) || cell.is(Op::Max) || is_comparison(cell.op);
    if (!orders && !cell.is(Op::Mul)) return settled(id, cell);
    if (operand.kind == Cell::Kind::Constant) return exact(id, cell);
    if (!is_from_integer(operand) || gates_.range(value_of(id).net).bits() > kWidestInteger)
      return settled(id, cell);
    return orders ? reals_.rounded(value_of(id), format_.fraction) : value_of(id);
  }

  Real made(const Cell& cell) {
    if (is_sum(cell)) return sum(cell);
    const Cell& last = graph_.cell(cell.operands.back());
    const DType type = graph_.cell(cell.operands[0]).type;
    if (cell.is(Op::Div) && last.kind == Cell::Kind::Constant && std::isnormal(last.value.real) &&
        std::abs(last.value.real) > 0x1p-20) {
      const int fraction = std::clamp(std::min(format_.bits + 1, 40) + std::ilogb(last.value.real), 0, 62);
      const Real above = argument(cell.operands[0], cell);
      return reals_.mul(above, reals_.number(1 / last.value.real, fraction));
    }
    if (cell.is(Op::Div) || cell.is(Op::Sqrt) || cell.is(Op::Rsqrt)) {
      const Real first = argument(cell.operands.front(), cell);
      return reals_.apply(cell.op, first, argument(cell.operands.back(), cell));
    }
    if (is_filter(cell))
      return reals_.choice(value_of(cell.operands[0]).net, value_of(cell.operands[1]), reals_.number(0, 0));
    std::vector<Real> operands;
    for (const CellId id : cell.operands) operands.push_back(operand_of(cell, id));
    const Real a = operands.front();
    const Real b = operands.back();
    if (cell.kind == Cell::Kind::Sigmoid) return reals_.sigmoid(a);
    if (cell.kind == Cell::Kind::Mux) {
      std::vector<Net> items;
      for (const Real& item : std::span(operands).subspan(1)) items.push_back(item.net);
      return {chosen(gates_, a.net, std::move(items)), b.fraction};
    }
    if (cell.is(Op::Select)) return reals_.choice(a.net, operands[1], b);
    if (cell.is(Op::Cast)) return cast(cell, type, a);
    return is_float(type) ? reals_.apply(cell.op, a, b)
                          : Real{integer_operation(gates_, cell.op, type, a.net, b.net)};
  }

  Circuit& circuit_;
  const scalars::ScalarGraph& graph_;
  Gates& gates_;
  FixedFormat format_;
  Reals reals_;
  int64_t most_nodes_;
  const std::function<void(const Diagnostic&)>& warn_;
  bool has_warned_ = false;
  std::vector<Real> values_;  ///< By CellId. An integer has no fraction.
};

}  // namespace

void synthesize(Circuit& circuit, const TranslateOptions& options) { Synthesizer(circuit, options).run(); }

}  // namespace hdfg::verilog
