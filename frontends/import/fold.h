// Puts a node's inputs and attributes into an expression, and works out what that fixes.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "hdfg/syntax/syntax.h"

namespace hdfg::importing {

/// Thrown for a name that stands for an input or attribute which the node lacks.
struct NotGiven {
  std::string name;
};

class Folder {
 public:
  /// What a name or a call stands for, if it is not to stay as it is. A call's arguments are not yet folded.
  using Meaning = std::function<std::optional<Syntax>(const Syntax&, const Folder&)>;

  explicit Folder(Meaning meaning) : meaning_(std::move(meaning)) {}

  [[nodiscard]] Syntax fold(const Syntax& code) const;
  /// Folds each, and opens those that spread a list.
  [[nodiscard]] std::vector<Syntax> fold_items(const std::vector<Syntax>& items, size_t first = 0) const;

 private:
  [[nodiscard]] Syntax with_folded_parts(const Syntax& code) const;
  [[nodiscard]] Syntax comprehension(const Syntax& code) const;
  [[nodiscard]] Syntax logic(const Syntax& code) const;

  Meaning meaning_;
};

/// With no name replaced.
[[nodiscard]] Syntax folded(const Syntax& code);
/// An expression of ours, with these names replaced.
[[nodiscard]] Syntax code_from(const std::string& text, const std::map<std::string, Syntax>& names);

/// An integer counts too, since ONNX has no other flags.
[[nodiscard]] std::optional<bool> truth_of(const Syntax& code);
[[nodiscard]] std::optional<int64_t> integer_of(const Syntax& code);
/// Whether `a == b` is fixed, and holds for every item.
[[nodiscard]] bool are_all_equal(const Syntax& a, const Syntax& b);

}  // namespace hdfg::importing
