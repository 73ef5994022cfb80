// Says which loops can run on vectors, and estimates which way is fastest.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <unordered_map>

#include "hdfg/facts.h"
#include "translator/loops/ir.h"
#include "translator/loops/machine.h"

namespace hdfg::loops {

/// A way to run one innermost loop. Cycles are those of a core with 32-byte vectors, for each value of the
/// index; they only rank the ways, and tell small work from large.
struct LoopPlan {
  double cycles;
  std::optional<Lanes> lanes = {};  ///< Absent for a scalar loop.
};

/// A way to run a reduction: its ranges, maybe merged or in another order, and the plan of the last.
struct ReductionPlan {
  std::vector<Range> ranges;
  Expr body;
  std::optional<Lanes> lanes;
  double cycles;  ///< For the whole.
};

/// An amount of work: `scale` cycles times the sizes that are known only at run time.
struct Work {
  double scale = 1;
  std::vector<Dim> sizes = {};
  double nominal = 1;  ///< The cycles, with a middling value for each size.

  /// Keeps the sizes of the greater.
  void add(const Work& other);
  [[nodiscard]] Expr cycles() const;
};

/// Plans the loops of one kernel. Each `facts` holds just outside the ranges that come with it.
class Planner {
 public:
  Planner(const Module& module, const Machine& machine) : module_(module), machine_(machine) {}

  /// `free_indices`, remembered.
  const std::set<std::string>& indices_of(const Expr& expr);
  bool varies(const Expr& expr, const std::string& index) { return indices_of(expr).contains(index); }

  /// Tells what an index will be like, for the estimates of ranges that depend on it.
  void note(const Range& range);
  void note(const std::string& index, const Dim& typical_value);
  /// The value with a middling size for each symbol, and each index in the middle of its range.
  [[nodiscard]] double nominal(const Dim& dim) const;
  [[nodiscard]] double nominal_extent(const Range& range) const;

  LoopPlan plan_store(const Range& range, const Expr& target, const Expr& value, const Facts& facts);
  /// For a reduction that has one result at a time.
  ReductionPlan plan_reduction(const Expr& reduction, const Facts& facts);
  /// Of computing `value` over `ranges`, at about `cycles` each time.
  Work work_of(std::span<const Range> ranges, const Expr& value, double cycles);
  double scalar_cycles(const Expr& value, const Facts& facts);

 private:
  class Estimate;

  [[nodiscard]] Dim typical(const Dim& dim) const;
  LoopPlan plan_terms(Reduction reduction, const Range& range, const Expr& term, const Facts& facts);

  const Module& module_;
  const Machine& machine_;
  std::map<std::string, Dim> typical_;
  std::unordered_map<const Expr::Node*, std::pair<Expr, std::set<std::string>>> indices_;
};

}  // namespace hdfg::loops
