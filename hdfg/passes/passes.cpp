#include "hdfg/passes/passes.h"

#include <array>

#include "hdfg/passes/channels_last.h"
#include "hdfg/passes/gather_groups.h"
#include "hdfg/passes/inline_padding.h"
#include "hdfg/passes/narrow_factors.h"
#include "hdfg/passes/order_for_memory.h"
#include "hdfg/verify.h"

namespace hdfg {

std::span<const Pass> all_passes() {
  // These run several times, as other passes make work for them.
  constexpr Pass kSimplifyIndices{"simplify-indices", simplify_indices, true,
                                  "Settles the index arithmetic and comparisons that ranges decide"};
  constexpr Pass kSimplifyArithmetic{"simplify-arithmetic", simplify_arithmetic, true,
                                     "Drops operations that change nothing, and exact divisions"};
  constexpr Pass kRemoveDeadCode{"remove-dead-code", remove_dead_code, true, "Drops what nothing uses"};
  constexpr Pass kForwardViews{"forward-views", forward_views, true,
                               "Reads through reshapes, transposes and slices"};
  static constexpr auto kPasses = std::to_array<Pass>({
      {"params-to-constants", params_to_constants, false, "Turns each param into a constant"},
      {"check-sizes", check_sizes, false, "Checks the sizes before any work is done"},
      {"simplify-sizes", simplify_sizes, true, "Rewrites the sizes that the checks settle"},
      {"open-single-loops", open_single_loops, true, "Replaces a loop of one pass by its body"},
      kSimplifyIndices,
      kRemoveDeadCode,
      {"fold-constants", fold_constants, true, "Computes what depends only on constants"},
      {"simplify-updates", simplify_updates, true, "Writes updates as reductions and plain definitions"},
      kForwardViews,
      kSimplifyIndices,
      kSimplifyArithmetic,
      kRemoveDeadCode,
      {"share-constants", share_constants, true, "Stores equal constants and tied weights once"},
      {"share-equations", share_equations, true, "Computes equal equations once"},
      {"hoist-scales", hoist_scales, true, "Scales a product's result instead of its factors"},
      kForwardViews,
      {"fuse-elementwise", fuse_elementwise, true, "Computes elements where they are read"},
      kSimplifyArithmetic,
      kSimplifyIndices,
      {"gather-one-hots", gather_one_hots, true, "Turns a product with a one-hot tensor into a gather"},
      {"fold-scales", fold_scales, true, "Folds batch norm and other constant scales into weights"},
      kRemoveDeadCode,
      {"channels-last", put_channels_last, true, "Stores images with their channels innermost"},
      {"inline-padding", inline_padding, true, "Lets windows read through the guard of their padding"},
      {"narrow-factors", narrow_factors, true, "Stores the factors of integer products in 8 or 16 bits"},
      {"order-for-memory", order_for_memory, true, "Orders the nodes so that few bytes are live at once"},
      {"gather-groups", gather_groups, true, "Puts equations that can share loops next to each other"},
  });
  return kPasses;
}

Program run_passes(Program program, bool optimize) {
  for (const Pass& pass : all_passes()) {
    if (pass.is_optional && !optimize) continue;
    program = pass.run(program);
    try {
      verify(program);
    } catch (const InternalError& error) {
      throw InternalError(fmt::format("after the pass {}: {}", pass.name, error.what()));
    }
  }
  return program;
}

}  // namespace hdfg
