// The statements of transfers, and where in a run they go.
#pragma once

#include "translator/loops/ir.h"
#include "translator/mpi/layout.h"

namespace hdfg::mpi {

/// The spans, as the run-time support takes them.
[[nodiscard]] loops::Argument layout_argument(const Layout& layout);

/// Its start and its wait, or one statement where nothing travels.
[[nodiscard]] loops::Body statements_of(const Transfer& transfer, size_t number, loops::BufferId from,
                                        loops::BufferId to, const loops::Module& module);

/// Moves each start up and each wait down, past the statements that touch neither of its buffers.
void overlap_transfers(loops::Module& module, std::span<const Transfer> transfers);

/// Has the ranks agree before each start that one of them might have failed to reach.
void agree_on_failures(loops::Module& module, bool may_fail_at_once);

}  // namespace hdfg::mpi
