// The options that say which C++ kernel to study, and at which sizes.
#pragma once

#include "cli/design_options.h"
#include "cli/pass_options.h"
#include "translator/report/report.h"

namespace hdfg {

/// A size for each of the program's symbols: that of `--at`, or a usual one.
[[nodiscard]] SymbolValues sizes_to_count_at(const Program& program, const std::vector<std::string>& given);

class PlanOptions {
 public:
  void declare(Command& command);
  /// Throws Error for a target that does not extend cpp.
  [[nodiscard]] TranslateOptions target(const DesignOptions& design) const;
  /// The same for any target.
  [[nodiscard]] TranslateOptions any_target(const DesignOptions& design) const;
  [[nodiscard]] report::Setting setting(const Program& program) const;

 private:
  PassOptions passes_;
  std::string target_ = "cpp";
  std::vector<std::string> sizes_;
  std::optional<int64_t> threads_;
};

}  // namespace hdfg
