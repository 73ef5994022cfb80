// The indices of one statement: their ranges, the conditions around each place, and the subscripts to check.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "hdfg/instantiate/builder.h"

namespace hdfg::instantiation {

[[nodiscard]] bool is_polynomial(const Range& range);
/// The indices that its bounds mention.
[[nodiscard]] std::set<std::string> bound_indices(const Range& range);

struct Index {
  /// An axis of a named tensor.
  using Axis = std::pair<std::string, size_t>;
  /// An axis where the index stands alone as the subscript.
  struct Use {
    Axis axis;
    Dim size;
    bool is_target;
  };

  std::string name;  ///< As written.
  Location at;
  Range range;             ///< Under a name that hides no other index.
  bool has_range = false;  ///< Written, or inferred once all its uses are seen.
  bool reduces = false;
  std::vector<Use> uses = {};
  std::set<Axis> offset_axes = {};  ///< Axes that another expression of it subscripts.

  /// Whether its bounds are polynomials that mention no other index of the statement.
  [[nodiscard]] bool is_rectangular(const Builder& builder) const;
};

/// Takes the length of the axes where the index stands alone, unless it has a range.
void infer_range(Index& index, Builder& builder);

/// One link in the chain of what encloses a place in a statement: an index, or a condition that holds there.
struct Enclosure {
  const Enclosure* outer;
  const Index* index;
  Expr condition = {};
};

/// Outermost first.
[[nodiscard]] std::vector<const Enclosure*> chain_of(const Enclosure* innermost);

/// A subscript to be checked once the ranges around it are known.
struct Access {
  Expr subscript;
  Dim size;
  Index::Axis axis;
  Location at;
  const Enclosure* where;
};

/// Throws Error if the subscript is sure to leave its axis. What depends on data or symbols is left to the
/// run.
void check_access(const Access& access, const Builder& builder);

/// How something under indices becomes a tensor with one leading axis for each: a mapped call, or its
/// argument. Ranges that are not rectangular are boxed, and the guard says which positions of the box are
/// real.
class Mapping {
 public:
  /// Over the indices around `where` that are in `wanted`, and those that their bounds mention.
  Mapping(const Enclosure* where, std::set<std::string> wanted, const Builder& builder);

  [[nodiscard]] const std::vector<const Index*>& indices() const { return indices_; }
  [[nodiscard]] bool is_ready() const;
  /// From 0 to each axis's size. Needs `is_ready`.
  [[nodiscard]] std::vector<Range> box() const;
  /// The subscripts that select the current indices' entry.
  [[nodiscard]] std::vector<Expr> position() const;
  /// An expression of the indices as one of the box's.
  [[nodiscard]] Expr localize(Expr expr) const;
  /// Whether the statement reaches this entry, as an expression of the indices.
  [[nodiscard]] Expr guard() const;

 private:
  const Enclosure* where_;
  const Builder* builder_;
  std::vector<const Index*> indices_;
};

/// The indices that the conditions around `where` mention.
[[nodiscard]] std::set<std::string> guard_indices(const Enclosure* where);

}  // namespace hdfg::instantiation
