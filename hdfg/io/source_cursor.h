// From byte offsets in a source to lines and columns.
#pragma once

#include <memory>
#include <string_view>

#include "hdfg/diagnostic.h"

namespace hdfg {

/// Walks from the last offset that it was asked for, so that a pass over a file takes linear time.
class SourceCursor {
 public:
  explicit SourceCursor(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  [[nodiscard]] std::string_view text() const { return source_->text; }
  /// An offset past the end means the end.
  [[nodiscard]] Location locate(size_t offset);

 private:
  std::shared_ptr<const Source> source_;
  size_t offset_ = 0;
  int line_ = 1;
  int column_ = 1;
};

/// Throws a located Error unless the source is UTF-8 with no control characters but tabs and line ends.
void require_text(const std::shared_ptr<const Source>& source);

}  // namespace hdfg
