// Finds the equations that are faster in one kernel, because what passes between them stays in the cache.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "hdfg/passes/analysis.h"

namespace hdfg {

/// Equations that run row by row, as those of a softmax can. A member reads the results of others only in its
/// own row.
struct RowGroup {
  /// For each member, the positions of the ranges that say which row it is in.
  std::vector<std::vector<size_t>> row_ranges;
  /// How many values of the last of those are taken together.
  int64_t block = 1;
  bool has_products = false;
};

/// Equations of one shape that read each other's results only at their own element.
struct SiblingGroup {};

/// Where a tile of the last member runs from `first` to `last` along its `axis`, another member is needed
/// from `scale * first + low` to `scale * last + high`.
struct TileWindow {
  size_t axis;
  int64_t scale = 1;
  int64_t low = 0;
  int64_t high = 0;

  [[nodiscard]] int64_t size(int64_t tile) const { return scale * (tile - 1) + high - low + 1; }
};

/// Equations that read each other's results near their own element. Only the last result is used afterwards.
struct StencilGroup {
  /// For each axis of the last member; 0 where it is not cut.
  std::vector<int64_t> tile;
  /// For each axis of each member; absent where a tile needs all of it.
  std::vector<std::vector<std::optional<TileWindow>>> windows;
};

/// The first `count` of some equations. Fewer than two are no group.
struct Group {
  size_t count = 0;
  std::variant<RowGroup, SiblingGroup, StencilGroup> form = {};
};

/// Grows one kind of group, an equation at a time. The graph, the facts and the members must outlive it.
class GroupFinder {
 public:
  /// Whether only the first `count` members use the result of this one.
  using IsInner = std::function<bool(size_t member, size_t count)>;

  GroupFinder(const Graph& graph, const Facts& facts) : graph_(graph), facts_(facts) {}
  virtual ~GroupFinder() = default;

  /// Adds the node if it fits, and says whether it did.
  bool add(const Node& node);
  /// The most members, from the first on, that are worth one kernel.
  [[nodiscard]] Group best(const IsInner& is_inner) const;
  [[nodiscard]] std::span<const Node* const> members() const { return members_; }

 protected:
  /// The node is an equation that assigns without a base. If it fits, it becomes the next member.
  virtual bool admit(const Node& node, const Equation& equation) = 0;
  [[nodiscard]] virtual std::optional<Group> group_of(size_t count, const IsInner& is_inner) const = 0;

  /// The member whose result a Read of the node reads, if any.
  [[nodiscard]] std::optional<size_t> producer_of(const Node& node, const Expr& access) const;
  /// Whether the node reads a member's result.
  [[nodiscard]] bool follows(const Node& node) const;
  /// Whether it and a member both read a tensor that has at least this many axes longer than 1.
  [[nodiscard]] bool shares_input(const Node& node, size_t long_axes) const;
  [[nodiscard]] const Shape& shape_of(const Node& node) const { return graph_.value(node.outputs[0]).shape; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Facts& facts() const { return facts_; }

 private:
  const Graph& graph_;
  const Facts& facts_;
  std::vector<const Node*> members_;
};

struct GroupKinds {
  bool rows = true;
  bool rows_with_products = true;
  bool siblings = true;
  bool stencils = true;
};

/// One for each group that could start at the node, which is its first member. Of groups that are equally
/// long, an earlier one is better. `facts` holds in the node's block.
[[nodiscard]] std::vector<std::unique_ptr<GroupFinder>> finders_at(const Graph& graph, const Node& node,
                                                                   const Facts& facts, GroupKinds kinds = {});

/// The first `axes` long axes of the first member say which row an element is in.
[[nodiscard]] std::unique_ptr<GroupFinder> row_finder(const Graph& graph, const Facts& facts, size_t axes,
                                                      GroupKinds kinds);
[[nodiscard]] std::unique_ptr<GroupFinder> sibling_finder(const Graph& graph, const Facts& facts);
[[nodiscard]] std::unique_ptr<GroupFinder> stencil_finder(const Graph& graph, const Facts& facts);

/// The positions of the sizes that are not 1.
[[nodiscard]] std::vector<size_t> long_axes_of(const Shape& shape);
/// Whether a plain definition of this shape reads an input of the same shape at its own element only.
[[nodiscard]] bool reads_own_element(const Graph& graph, const Node& node, ValueId input);
/// Visits each Read of the equation's value, with the ranges of the reductions around it.
void for_each_read(const Equation& equation,
                   const std::function<void(const Expr& access, std::span<const Range> reduced)>& visitor);

}  // namespace hdfg
