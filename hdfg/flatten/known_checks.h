// The checks on symbols that have already passed at some place in a graph.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg {

class KnownChecks {
 public:
  /// Whether the node is a check that cannot fail after those seen so far. If not, it is seen from now on.
  bool repeats(const Node& node);

  /// A block may not run, so what it checks is forgotten where it ends.
  [[nodiscard]] size_t mark() const { return order_.size(); }
  void forget_since(size_t mark);

 private:
  std::unordered_map<size_t, std::vector<Expr>> by_hash_;
  std::vector<size_t> order_;
};

}  // namespace hdfg
