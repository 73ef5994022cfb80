// Finds where a sequence says the same thing again and again.
#pragma once

#include <span>
#include <vector>

namespace hdfg {

struct Repeat {
  size_t first;
  size_t period;
  size_t count;

  [[nodiscard]] size_t length() const { return period * count; }
  friend bool operator==(const Repeat&, const Repeat&) = default;
};

/// In order, and apart from each other. Those that save the most items are preferred.
/// `cut_costs` has the cost of a cut before each item and after the last, for a repeat that has room to
/// slide.
[[nodiscard]] std::vector<Repeat> find_repeats(std::span<const size_t> items, std::span<const int> cut_costs);

}  // namespace hdfg
