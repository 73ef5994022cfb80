// What hdfg-report tells of a design as hardware.
#pragma once

#include <map>

#include "hdfg/graph.h"
#include "translator/scalars/list_schedule.h"
#include "translator/target/options.h"

namespace hdfg::report {

struct HardwareReport {
  /// The gates of `verilog` by stage, or else the operations of `tabla` or of the scalar graph by cycle.
  scalars::Dataflow dataflow;
  std::map<std::string, int64_t> operators = {};
  int64_t critical_path = 0;  ///< In operations; for `verilog`, in the units of its delays.
  std::optional<int64_t> elements = {};
  int64_t cycles = 0;  ///< On that many processing elements, or on any number.
  struct Pipeline {
    int64_t latency;
    int64_t interval;
    int64_t logic_depth;
    int64_t register_bits;
  };
  std::optional<Pipeline> pipeline = {};
};

/// `target` has its config. With one that is no hardware's, it is of the scalar graph itself.
[[nodiscard]] HardwareReport report_on_hardware(const Program& program, const TranslateOptions& target,
                                                std::optional<int64_t> elements);
[[nodiscard]] std::string to_text(const HardwareReport& report);
/// `json` is an object, which gains the key `hardware`.
[[nodiscard]] std::string with_json(const std::string& json, const HardwareReport& report);

}  // namespace hdfg::report
