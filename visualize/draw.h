// A program as a diagram, through Graphviz.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hdfg/graph.h"
#include "visualize/diagram.h"

namespace hdfg {

enum class DiagramFormat : uint8_t { Dot, Svg, Png, Pdf };

/// The format of a file with this extension: `.svg`.
[[nodiscard]] std::optional<DiagramFormat> diagram_format(std::string_view extension);

struct DrawOptions {
  /// How many levels of calls to open as clusters; all of them if absent. The other calls are one block each,
  /// so 0 draws a program as it stands, after `flatten` has kept what it should.
  std::optional<int> depth = {};
  bool flat = false;  ///< No clusters for instances.
  TensorLabeller labeller = {};
};

/// The bytes of the file. Throws Error where a picture is too large to lay out in seconds; DOT has no such
/// limit.
[[nodiscard]] std::string draw(const Program& program, const DrawOptions& options, DiagramFormat format);

}  // namespace hdfg
