// Writes block-style YAML in which every scalar reads back as the text that was given.
#pragma once

#include <string>
#include <string_view>

namespace hdfg::print {

/// Bare where any YAML reader takes it as text, else in double quotes.
[[nodiscard]] std::string yaml_scalar(std::string_view text);

/// The lines of one list.
class YamlList {
 public:
  explicit YamlList(size_t indent) : indent_(indent) {}

  void item(std::string_view text);
  void item(std::string_view key, std::string_view value);
  void comment(const std::string& text);
  /// Further keys of the last item.
  void field(std::string_view key, std::string_view value);
  void field(std::string_view key, const YamlList& list);
  void item(std::string_view key, const YamlList& list);

  /// An empty list to give to `field` or `item`.
  [[nodiscard]] YamlList nested() const { return YamlList(indent_ + 4); }
  [[nodiscard]] bool is_empty() const { return lines_.empty(); }
  /// `key:`, indented by two less than the items, and then the items.
  [[nodiscard]] std::string under(std::string_view key) const;

 private:
  void line(std::string_view lead, std::string_view text);

  size_t indent_;
  std::string lines_;
};

}  // namespace hdfg::print
