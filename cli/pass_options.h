// The options that choose the passes of the cpp target.
#pragma once

#include "cli/command.h"
#include "translator/translate.h"

namespace hdfg {

class PassOptions {
 public:
  void declare(Command& command);
  /// `options` with these passes. Throws UsageError for a name that is no pass, or one that must run.
  [[nodiscard]] TranslateOptions applied_to(TranslateOptions options) const;

 private:
  std::optional<int64_t> level_;
  std::vector<std::string> disabled_;
  bool no_winograd_ = false;
};

}  // namespace hdfg
