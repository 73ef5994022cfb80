// The axes of tensors that are best split alike, because equations go along them together.
#pragma once

#include <map>
#include <span>

#include "translator/mpi/layout.h"

namespace hdfg::mpi {

/// What an open size counts as, where placements are compared.
inline constexpr int64_t kNominalSize = 1024;
[[nodiscard]] double nominal(const Dim& size);

/// A subscript that reads no data, without the `min` and `max` that keep it inside its axis.
[[nodiscard]] std::optional<Dim> unclamped(const Expr& subscript);
/// The position of the range that moves the subscript furthest, among those in which it rises linearly.
[[nodiscard]] std::optional<size_t> leading_range(const Expr& subscript, std::span<const Range> ranges);

class AxisClasses {
 public:
  using Class = size_t;

  /// Takes a flat graph.
  explicit AxisClasses(const Graph& graph);

  [[nodiscard]] Class of(ValueId value, size_t axis) const {
    return roots_[starts_[static_cast<size_t>(value)] + axis];
  }

 private:
  size_t root(size_t member);
  void unite(size_t a, size_t b) { roots_[root(a)] = root(b); }
  void unite_values(const Graph& graph, std::span<const ValueId> a, std::span<const ValueId> b);
  void add_equation(const Graph& graph, const Node& node);

  std::vector<size_t> starts_;  ///< Of each value's axes in `roots_`.
  std::vector<size_t> roots_;
};

/// The axes of the grid that each class is split over.
using ClassPlacement = std::map<AxisClasses::Class, Axes>;

}  // namespace hdfg::mpi
