// How the printers spell the names that are not tensors.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "hdfg/dim.h"

namespace hdfg::print {

class Notation {
 public:
  /// The text will be read back as a design: every range is written, and nothing is cut short.
  bool is_exact = false;
  /// The name that a symbol has here; by default its own.
  std::function<std::string(const std::string&)> symbol_name = {};
  /// Whether a tensor or a dimension has the name.
  std::function<bool(const std::string&)> is_declared = {};

  /// Makes an index visible, and gives its text. The language lets it hide nothing, so it may be renamed.
  std::string bind(const std::string& index);
  /// Ends the last `count` indices.
  void unbind(size_t count) { indices_.resize(indices_.size() - count); }

  [[nodiscard]] bool is_visible(const std::string& name) const;
  [[nodiscard]] std::string text(const Dim& dim) const;
  /// `f32[N, 3]`
  [[nodiscard]] std::string text(std::string_view type, const Shape& shape) const;

 private:
  std::vector<std::pair<std::string, std::string>> indices_;  ///< Each with the name that it is given.
};

/// The items with `, ` between them.
[[nodiscard]] std::string comma_list(const std::vector<std::string>& items);
/// As the design language writes a string.
[[nodiscard]] std::string string_literal(std::string_view text);
/// Text from the user on one line: control characters become spaces.
[[nodiscard]] std::string one_line(std::string text);

}  // namespace hdfg::print
