// The shapes, colours and rows of text that pictures and pages share.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "visualize/diagram.h"

namespace hdfg {

/// As Graphviz's `rankdir`.
enum class Direction : uint8_t { Down, Right, Up, Left };
[[nodiscard]] std::string_view name_of(Direction direction);
/// `TB`, `LR`, `BT` or `RL`, in any case.
[[nodiscard]] std::optional<Direction> direction_named(std::string_view name);

enum class Measure : uint8_t { Operations, Bytes };

/// Five colours for amounts of work. Each covers about three times as much as the last.
struct Heat {
  Measure measure;
  std::vector<double> floors;  ///< Of all but the first.
};
/// The last colour is that of the greatest vertex.
[[nodiscard]] Heat heat_for(const Diagram& diagram, Measure measure);

struct Style {
  Direction direction = Direction::Down;
  std::optional<Heat> heat = {};
  bool has_legend = false;
  bool colours_parts = false;
};

/// Its rows are short, and hold no control characters.
struct Look {
  std::string_view kind;   ///< What the legend calls it.
  std::string_view shape;  ///< Graphviz's name for it; `rounded` is a box.
  std::string_view fill;
  std::string_view outline;
  std::string_view ink;
  std::vector<std::string> title = {};
  std::vector<std::string> details = {};
};

/// With no text.
[[nodiscard]] Look plain_look(Diagram::Vertex::Role role);
[[nodiscard]] Look look_of(const Diagram::Vertex& vertex, const Style& style);
/// `level` is how many clusters are around it.
[[nodiscard]] Look look_of(const Diagram::Cluster& cluster, size_t level, const Style& style);
/// One for each kind of vertex in the diagram, titled with its kind.
[[nodiscard]] std::vector<Look> legend_of(const Diagram& diagram, const Style& style);
/// One for each colour, titled with its range.
[[nodiscard]] std::vector<Look> scale_of(const Heat& heat);

/// The ports that a block shows on one side: none where they are too many to read.
[[nodiscard]] std::vector<Diagram::Port> shown_ports(const Diagram::Vertex& block, bool are_outputs);

/// Breaks text at spaces where it can, and cuts it short after `most_rows`.
[[nodiscard]] std::vector<std::string> wrapped(const std::string& text, size_t width, size_t most_rows);
/// `M = 3, N = 128`
[[nodiscard]] std::string sizes_text(const SymbolValues& sizes);
/// `1.23 MB`, `45 k ops`
[[nodiscard]] std::string amount_text(double amount, Measure measure);

/// With plain `Helvetica`, Debian's Graphviz measures in DejaVu, which is wider than what an SVG then shows.
inline constexpr std::string_view kFont = "Helvetica,Arial,sans-serif";
inline constexpr std::string_view kLineColour = "#5b6570";
inline constexpr std::string_view kFeedbackColour = "#b0508a";
inline constexpr std::string_view kInk = "#1b1f24";
inline constexpr std::string_view kFaintInk = "#4d5761";

}  // namespace hdfg
