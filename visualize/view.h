// How much of a diagram is open.
#pragma once

#include <limits>
#include <vector>

#include "visualize/diagram.h"

namespace hdfg {

struct View {
  int depth = std::numeric_limits<int>::max();  ///< How many levels of instances and kernels are open.
  bool is_folded = false;                       ///< Groups are closed.
  bool hides_params = false;
  bool closes_blocks = false;  ///< Loops and the sides of branches are closed.
};

[[nodiscard]] std::vector<bool> closed_in(const Diagram& diagram, const View& view);

/// How many vertices and clusters it shows, with the params.
[[nodiscard]] size_t visible_count(const Diagram& diagram, const View& view);

/// The deepest view with at most `budget` vertices, as far as there is one. It folds groups, and then hides
/// params, only where the picture would otherwise be too large or nearly empty.
[[nodiscard]] View fitted_view(const Diagram& diagram, size_t budget);

/// Opens clusters from the outside in, while at most `budget` vertices show. Says which stay closed.
[[nodiscard]] std::vector<bool> closed_beyond(const Diagram& diagram, size_t budget);

}  // namespace hdfg
