// A picture whose every part has its place already.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hdfg {

/// What a page's panel tells of a thing: pairs of a heading and a text.
using PanelRows = std::vector<std::pair<std::string, std::string>>;

/// In points, from the top left.
struct Chart {
  enum class Anchor : uint8_t { Start, Middle, End };
  /// A rectangle, a row of text in one, or both.
  struct Mark {
    double left;
    double top;
    double width;
    double height;
    std::string_view fill = {};
    std::string_view outline = {};
    std::string text = {};
    Anchor anchor = Anchor::Middle;
    bool is_heading = false;
    std::string name = {};  ///< Of what it stands for, if anything.
    PanelRows facts = {};
  };

  std::string title;
  std::vector<Mark> marks;  ///< Later ones cover earlier ones.
};

/// DOT that holds the positions, and names the engine that keeps them.
[[nodiscard]] std::string to_dot(const Chart& chart);
/// `format` is `svg`, `png` or `pdf`.
[[nodiscard]] std::string render_chart(const Chart& chart, const std::string& format);

}  // namespace hdfg
