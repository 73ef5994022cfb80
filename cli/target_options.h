// The options that only some targets have.
#pragma once

#include "cli/design_options.h"
#include "translator/translate.h"

namespace hdfg {

class TargetOptions {
 public:
  /// Those of `mpi` and `cuda`; of `tabla` and `verilog`; and of a simulation, which follow the last.
  void declare_grid(Command& command);
  void declare_hardware(Command& command);
  void declare_simulation(Command& command);
  /// `options`, whose config is loaded unless it is for `ref`, with these. Throws UsageError for a bad value,
  /// or an option of another target.
  [[nodiscard]] TranslateOptions applied_to(TranslateOptions options, const DesignOptions& design) const;

 private:
  std::string grid_;
  std::vector<std::string> shards_;
  std::string placement_;
  bool no_vendor_libraries_ = false;
  std::string fixed_;
  std::optional<int64_t> logic_depth_;
  std::optional<int64_t> most_nodes_;
  std::string waveform_;
  std::optional<int64_t> stall_percent_;
};

}  // namespace hdfg
