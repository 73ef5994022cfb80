// Word-level gates on integers. A wire is just as wide as its values need.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "translator/scalars/graph.h"

namespace hdfg::verilog {

using scalars::Interval;
using scalars::Wide;

/// A gate's result, by its position in Gates::all.
using Net = int;

/// Its result is exact, and then wrapped to the bits of `range`.
struct Gate {
  enum class Kind : uint8_t {
    Constant,
    Source,
    Resize,
    Up,
    Down,  // Only wires. Up and Down shift by `number`, and Down rounds down.
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Less,
    Equal,
    Mux,  ///< The condition, then, else.
    UpBy,
    DownBy,
    Saturate,
    Table,  ///< Of `Gates::tables[number]`; zero past its end.
  };
  Kind kind;
  std::array<Net, 3> operands = {kNone, kNone, kNone};
  Interval range = {};
  int number = 0;
  scalars::CellId cell = kNone;  ///< That it was made for.

  [[nodiscard]] bool is_wiring() const { return kind <= Kind::Down; }
};

/// As the table of delays calls it; nothing for wiring.
[[nodiscard]] std::string_view class_of(Gate::Kind kind);

/// It folds what ranges decide, and gives equal gates one net. With `wrap`, a result that may leave that
/// range wraps into it.
class Gates {
 public:
  using Wrap = std::optional<Interval>;

  [[nodiscard]] const Gate& operator[](Net net) const { return all[static_cast<size_t>(net)]; }
  [[nodiscard]] Interval range(Net net) const { return (*this)[net].range; }
  [[nodiscard]] bool is_constant(Net net) const { return range(net).low == range(net).high; }

  Net constant(Wide value);
  Net source(const Interval& range);
  Net add(Net a, Net b, const Wrap& wrap = {});
  Net sub(Net a, Net b, const Wrap& wrap = {});
  Net mul(Net a, Net b, const Wrap& wrap = {});
  Net negated(Net a, const Wrap& wrap = {}) { return sub(constant(0), a, wrap); }
  /// `op` is BitAnd, BitOr or BitXor.
  Net logic(Op op, Net a, Net b);
  Net opposite(Net holds) { return logic(Op::BitXor, holds, constant(1)); }
  Net less(Net a, Net b);
  Net equal(Net a, Net b);
  Net is_negative(Net a);
  Net mux(Net condition, Net then, Net otherwise);
  /// Times 2 to the `count`, which may be negative, rounded down.
  Net shifted(Net a, int count, const Wrap& wrap = {});
  /// `count` is not negative.
  Net up_by(Net a, Net count, const Interval& wrap);
  Net down_by(Net a, Net count);
  /// Keeps the bits of `range`, which is either a type's or known to hold the value.
  Net resized(Net a, const Interval& range);
  Net bits(Net a, int first, int count) {
    return resized(shifted(a, -first), Interval::of_bits(count, false));
  }
  Net saturated(Net a, const Interval& range);
  Net table(Net position, const std::vector<Wide>& entries);

  /// Takes a value for each source in `values`, which has a place for each gate, and fills in the others.
  void evaluate(std::vector<Wide>& values) const;

  std::vector<Gate> all;
  std::vector<std::vector<Wide>> tables;
  scalars::CellId cell = kNone;  ///< Of the gates to come.

 private:
  Net add_gate(Gate gate);
  Net arithmetic(Gate::Kind kind, Op op, Net a, Net b, const Wrap& wrap);
  [[nodiscard]] Wide result_of(const Gate& gate, const std::array<Wide, 3>& operands) const;
  [[nodiscard]] bool is(Net net, Wide value) const { return range(net) == Interval{value, value}; }

  std::map<std::tuple<Gate::Kind, std::array<Net, 3>, int, Wide, Wide>, Net> known_;
  std::map<std::vector<Wide>, int> table_numbers_;
};

// In integers.cpp.
/// Of a number of the design language. A unary `op` ignores `b`.
[[nodiscard]] Net integer_operation(Gates& gates, Op op, DType type, Net a, Net b);
[[nodiscard]] Net magnitude(Gates& gates, Net a);
/// These also serve numbers of one fixed format: Min, Max, Sign and the comparisons.
[[nodiscard]] Net ordering_operation(Gates& gates, Op op, Net a, Net b);
/// FloorDiv or Mod. Both give 0 for a divisor of 0.
[[nodiscard]] Net divided(Gates& gates, Op op, Net a, Net b);
/// The position of the highest bit of a number that is not negative; 0 for 0.
[[nodiscard]] Net highest_bit(Gates& gates, Net a);
/// A table where the items are constants, and else a tree of muxes.
[[nodiscard]] Net chosen(Gates& gates, Net position, std::vector<Net> items);

}  // namespace hdfg::verilog
