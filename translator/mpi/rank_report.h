// What each rank of a grid holds and sends. Nothing is run, so the grid may be of any size.
#pragma once

#include "translator/mpi/mpi.h"

namespace hdfg::mpi {

/// For the user: the placement if `is_chosen`, and the equations that are not split. It may be empty.
[[nodiscard]] std::string placement_notes(const Distributed& distributed, bool is_chosen);

/// In bytes, for one run.
struct RankRow {
  double ports = 0;  ///< Its blocks of the inputs and outputs, which the caller holds.
  double persistent = 0;
  double arena = 0;
  Traffic traffic = {};
};

struct TransferRow {
  const Transfer* transfer;
  int64_t times;
  double most_received;  ///< By one rank, each time.
};

/// It refers to its plan.
struct RankReport {
  const Plan* plan;
  std::vector<RankRow> ranks;
  std::vector<TransferRow> transfers;
};

[[nodiscard]] RankReport report_on_ranks(const Plan& plan, const SymbolValues& sizes, int64_t threads);
[[nodiscard]] std::string to_text(const RankReport& report);
/// `json` is an object, which gains the key `mpi`.
[[nodiscard]] std::string with_json(const std::string& json, const RankReport& report);

}  // namespace hdfg::mpi
