// Text taken from a source, with the way back to each character's place.
#pragma once

#include <string>
#include <vector>

#include "hdfg/diagnostic.h"

namespace hdfg {

struct LocatedText {
  /// From byte `offset` of the text on, characters follow each other on one line from this place.
  struct Run {
    size_t offset;
    int line;
    int column;
  };

  std::string text;
  Location at = {};            ///< Of the first character, inside any quotes.
  std::vector<Run> runs = {};  ///< One after each fold or escape, by offset.

  /// The place of the character at a byte offset, which may be the text's end.
  [[nodiscard]] Location place(size_t offset) const;
  /// Adds text from elsewhere in the same source.
  void append(const LocatedText& more);
};

}  // namespace hdfg
