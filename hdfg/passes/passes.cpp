#include "hdfg/passes/passes.h"

#include <array>

#include "hdfg/passes/channels_last.h"
#include "hdfg/passes/gather_groups.h"
#include "hdfg/passes/inline_padding.h"
#include "hdfg/passes/order_for_memory.h"
#include "hdfg/verify.h"

namespace hdfg {

std::span<const Pass> all_passes() {
  static constexpr auto kPasses = std::to_array<Pass>({
      {"params-to-constants", params_to_constants, false, "Turns each param into a constant"},
      {"check-sizes", check_sizes, false, "Checks the sizes before any work is done"},
      {"simplify-indices", simplify_indices, true,
       "Settles the index arithmetic and comparisons that ranges decide"},
      {"remove-dead-code", remove_dead_code, true, "Drops what nothing uses"},
      {"fold-constants", fold_constants, true, "Computes what depends only on constants"},
      {"simplify-updates", simplify_updates, true, "Writes updates as reductions and plain definitions"},
      {"fuse-elementwise", fuse_elementwise, true, "Computes elements where they are read"},
      {"simplify-indices", simplify_indices, true,
       "Settles the index arithmetic and comparisons that ranges decide"},
      {"remove-dead-code", remove_dead_code, true, "Drops what nothing uses"},
      {"channels-last", put_channels_last, true, "Stores images with their channels innermost"},
      {"inline-padding", inline_padding, true, "Lets windows read through the guard of their padding"},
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
