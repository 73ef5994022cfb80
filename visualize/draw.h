// A program as a picture or a page.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hdfg/flatten/flatten.h"
#include "translator/report/report.h"
#include "visualize/diagram.h"
#include "visualize/look.h"

namespace hdfg {

enum class DiagramFormat : uint8_t { Dot, Svg, Png, Pdf, Html };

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

struct PictureOptions {
  /// Its depth counts from the focus, and also closes kernels and the instances of a flat graph. A page holds
  /// deeper ones too, and starts with them closed.
  FlattenOptions opening = {};
  bool fits = false;  ///< Chooses the depth, and folds long bodies and hides params if it must.
  bool flat = false;
  std::string focus = {};                          ///< The scope of the one instance to draw.
  std::optional<TranslateOptions> optimized = {};  ///< Draws the kernels of this target.
  Direction direction = Direction::Down;
  std::optional<Measure> colour = {};
  bool has_legend = false;
  bool hides_params = false;
  bool hides_state = false;
  /// At which work is counted, for `colour` and for a page. It has each of the program's symbols.
  std::optional<SymbolValues> sizes = {};
  TensorLabeller labeller = {};
  std::string title = {};      ///< In the place of the top's name.
  bool colours_parts = false;  ///< Tells the device's parts of a partition from the host's.
};

struct Picture {
  std::string bytes;
  std::vector<std::string> notes = {};  ///< What it leaves out without being asked to.
};

/// As `draw`, with all of hdfg-draw's options.
[[nodiscard]] Picture make_picture(const Program& program, const PictureOptions& options,
                                   DiagramFormat format);

/// The arena of the target's kernel, as a chart of offset against time.
[[nodiscard]] std::string draw_memory(const Program& program, const TranslateOptions& target,
                                      const report::Setting& setting, const std::string& title,
                                      DiagramFormat format);

}  // namespace hdfg
