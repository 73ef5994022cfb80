// Cuts a statement or a declaration into tokens.
#pragma once

#include <string>
#include <vector>

#include "hdfg/located_text.h"
#include "hdfg/scalar.h"

namespace hdfg {

struct Token {
  /// A reserved word is a Symbol, unless it is in backquotes.
  enum class Sort : uint8_t { Name, Number, String, Symbol, End };

  Sort sort;
  std::string text;  ///< Without quotes.
  Location at;
  Scalar number = {};
  bool starts_line = false;  ///< In the source: YAML has joined it to the line above.
};

/// The last token is always End. Throws Error at a character that starts no token.
[[nodiscard]] std::vector<Token> tokenize(const LocatedText& source);

}  // namespace hdfg
