// The options that only some targets have.
#pragma once

#include "cli/command.h"
#include "translator/translate.h"

namespace hdfg {

class TargetOptions {
 public:
  void declare(Command& command);
  /// `options`, whose config is loaded unless it is for `ref`, with these. Throws UsageError for a bad value,
  /// or an option of another target.
  [[nodiscard]] TranslateOptions applied_to(TranslateOptions options) const;

 private:
  std::string grid_;
  std::vector<std::string> shards_;
  std::string placement_;
  bool no_vendor_libraries_ = false;
};

}  // namespace hdfg
