#include "hdfg/passes/passes.h"

#include <array>

#include "hdfg/passes/channels_last.h"
#include "hdfg/passes/gather_groups.h"
#include "hdfg/passes/order_for_memory.h"
#include "hdfg/verify.h"

namespace hdfg {

std::span<const Pass> all_passes() {
  static constexpr auto kPasses = std::to_array<Pass>({
      {"params-to-constants", params_to_constants, false},
      {"check-sizes", check_sizes, false},
      {"simplify-indices", simplify_indices, true},
      {"remove-dead-code", remove_dead_code, true},
      {"fold-constants", fold_constants, true},
      {"simplify-updates", simplify_updates, true},
      {"fuse-elementwise", fuse_elementwise, true},
      {"simplify-indices", simplify_indices, true},
      {"remove-dead-code", remove_dead_code, true},
      {"channels-last", put_channels_last, true},
      {"order-for-memory", order_for_memory, true},
      {"gather-groups", gather_groups, true},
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
