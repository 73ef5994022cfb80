// Expressions on cells in the place of numbers.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <utility>

#include "translator/scalars/cells.h"

namespace hdfg::scalars {

using Elements = std::vector<Number>;

/// The part of unrolling that makes an expression's cells. What data decides is computed both ways, and
/// chosen.
class Evaluator {
 protected:
  struct Subscript {
    CellId cell;
    Interval positions;
    int64_t size;
  };

  explicit Evaluator(Program program)
      : result_{std::move(program), {}, {}, {}},
        graph_(*result_.program.top),
        tensors_(graph_.values.size()),
        guard_(cells_.number(1, DType::Bool)) {}

  Elements& tensor(ValueId value) { return tensors_[static_cast<size_t>(value)]; }
  [[nodiscard]] Sizes sizes_of(ValueId value) const { return *constant_sizes(graph_.value(value).shape); }
  [[nodiscard]] size_t count_of(ValueId value) const {
    return static_cast<size_t>(std::max<int64_t>(product(graph_.value(value).shape).offset(), 0));
  }
  Number zero_of(DType type) { return constant_number(cells_, convert(integer_scalar(0), type)); }

  /// Calls `fill`, unless the condition never holds. What fails in it does so only where it does.
  void when(CellId condition, const std::function<void()>& fill);
  void fail_unless(CellId holds, const std::string& message);
  /// Calls `pass` for each value that the index may have, with the condition that it does.
  void for_each_value(const Range& range, int64_t step, bool is_downward,
                      const std::function<void(CellId)>& pass);
  void for_each_point(std::span<const Range> ranges, CellId holds,
                      const std::function<void(CellId)>& visitor);
  std::vector<Subscript> subscripts_of(ValueId value, std::span<const Expr> subscripts);
  /// Remembers deep parts, since one that is shared could otherwise take exponential time.
  Number evaluate_part(const Expr& expr);
  /// Comes before each node, since equal expressions then read other tensors.
  void forget_parts() { evaluated_.clear(); }

  ScalarGraph result_;
  const Graph& graph_;
  Cells cells_;

 private:
  [[nodiscard]] int64_t value_of(const Dim& dim) const;
  /// The positions along an axis that a subscript may have.
  Interval checked(CellId subscript, int64_t size, const std::string& message);
  Number choose(CellId subscript, const Interval& positions, DType type,
                const std::function<Number(int64_t)>& item);
  Number read_at(ValueId value, std::span<const Subscript> subscripts, int64_t offset);
  Number evaluate_under(CellId condition, const Expr& expr);
  /// A tournament, in which the earlier of equals wins.
  CellId search(bool is_max, std::vector<std::array<CellId, 3>> entries);
  Number evaluate_reduction(const Expr& expr);
  /// `a + b + c + d`, as a tree like that of a reduction.
  std::optional<Number> evaluate_long_sum(const Expr& expr);
  Number evaluate_anew(const Expr& expr);

  std::vector<Elements> tensors_;  ///< By ValueId.
  CellId guard_;                   ///< Holds where the design would compute what is being unrolled.
  std::vector<std::pair<const std::string*, int64_t>> indices_;
  std::map<std::pair<const Expr::Node*, CellId>, Number> evaluated_;
  std::map<std::pair<const Node*, std::string>, size_t> failures_;
};

}  // namespace hdfg::scalars
