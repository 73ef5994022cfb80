// What hdfg-report tells of a design: its tensors, its work, and the plan of its C++ kernel.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "translator/estimate/work.h"
#include "translator/translate.h"

namespace hdfg::report {

struct TensorRow {
  std::string name;  ///< Flat name.
  Kind kind;
  DType type;
  Shape shape;
  double bytes;
};

struct InstanceRow {
  std::string scope;  ///< Empty for the top.
  std::string component;
  Work work;  ///< Of the equations as they are written, with the instances inside it.
};

/// A statement of the run.
struct StepRow {
  std::string kind;  ///< `kernel`, `copy`, `clear`, `call`, `loop` or `branch`.
  int depth;         ///< How many loops and branches hold it.
  std::string name = {};
  std::string scope = {};
  std::vector<std::string> schedules = {};
  Work work = {};
};

struct BufferRow {
  std::string name;
  DType type;
  int64_t offset;
  int64_t bytes;
  int first_step;
  int last_step;
};

struct KernelPlan {
  std::vector<StepRow> steps;
  std::vector<BufferRow> buffers;  ///< In the arena, by first step.
  int64_t arena_bytes;
  int64_t peak_bytes;
  int64_t no_reuse_bytes;
  int64_t state_bytes;
  int64_t constant_bytes;
  int64_t prepared_bytes;

  [[nodiscard]] int64_t persistent_bytes() const { return state_bytes + constant_bytes + prepared_bytes; }
  /// 1 where the arena is no larger than it must be for this order of steps.
  [[nodiscard]] double efficiency() const {
    return arena_bytes == 0 ? 1 : static_cast<double>(peak_bytes) / static_cast<double>(arena_bytes);
  }
};

struct Setting {
  SymbolValues sizes;  ///< At which the open dimensions are counted.
  int64_t threads;
};

struct Report {
  Setting setting;
  std::vector<TensorRow> tensors;
  std::vector<InstanceRow> instances;
  std::optional<KernelPlan> plan;  ///< Absent if the target refuses the design.
};

/// Needs no weights. Throws Error where the target refuses the design.
[[nodiscard]] KernelPlan plan_kernel(const Program& program, const TranslateOptions& target,
                                     const Setting& setting);

/// With no plan.
[[nodiscard]] Report make_report(const Program& program, const Setting& setting);
/// Needs no weights. Where the target refuses the design, adds its reason to `warnings`.
[[nodiscard]] Report make_report(const Program& program, const TranslateOptions& target,
                                 const Setting& setting, std::vector<Diagnostic>& warnings);

[[nodiscard]] std::string to_text(const Report& report);
[[nodiscard]] std::string to_json(const Report& report);

}  // namespace hdfg::report
