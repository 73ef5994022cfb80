// C++ as text: lines and their indents, and the user's words made safe to put there.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace hdfg::cpp {

/// An ASCII identifier like `name`, which is no keyword and no macro of the C library.
[[nodiscard]] std::string safe_identifier(std::string_view name);
/// Text that cannot end a comment of either kind, or continue one onto the next line.
[[nodiscard]] std::string comment_text(std::string_view text);
[[nodiscard]] std::string string_literal(std::string_view text);
[[nodiscard]] std::string joined(const std::vector<std::string>& items, std::string_view separator = ", ");

class Code {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add(fmt::format(format, std::forward<Args>(args)...));
  }
  void add(std::string text = {}) { lines_.push_back({std::move(text), 0}); }
  /// A line that is never wrapped.
  void verbatim(std::string text) { lines_.push_back({std::move(text), 0, false}); }
  void comment(std::string_view text);
  void append(const Code& more, int indent = 0);
  /// `head {`, the body, and `}` with `tail`.
  void block(const std::string& head, const Code& body, std::string_view tail = {});
  /// Continues the block that has just ended.
  void otherwise(const Code& body);

  [[nodiscard]] bool empty() const { return lines_.empty(); }
  [[nodiscard]] size_t size() const { return lines_.size(); }
  void prepend_to(size_t line, std::string_view text) { lines_[line].text.insert(0, text); }
  /// Long lines are wrapped.
  [[nodiscard]] std::string str() const;

 private:
  struct Line {
    std::string text;
    int depth;
    bool wraps = true;
  };
  std::vector<Line> lines_;
};

}  // namespace hdfg::cpp
