// How tensors lie on a grid of processes, in terms of the design's sizes.
#pragma once

#include <string>
#include <vector>

#include "hdfg/graph.h"
#include "hdfg/names.h"

namespace hdfg::mpi {

/// A set of the grid's axes, as bits.
using Axes = uint32_t;
/// For each axis of a tensor, those of the grid that it is split over. Along the others it is replicated.
using Placement = std::vector<Axes>;

struct Grid {
  std::vector<int> sizes;

  /// How many places there are along these axes.
  [[nodiscard]] int64_t count(Axes axes = ~Axes{0}) const;
  /// Those that have more than one.
  [[nodiscard]] Axes long_axes() const;
};

/// `2x2`
[[nodiscard]] std::string to_string(const Grid& grid);
[[nodiscard]] std::vector<int> list_of(Axes axes);
/// As a placement file has it: `[0, _]`, `[0+1]` or `replicated`.
[[nodiscard]] std::string placement_text(const Placement& placement);

/// The part of one axis that a buffer has; runtime/blocks.h says how.
struct Span {
  enum class Part : uint8_t { Block, Head, Tail };
  Dim size;
  Axes axes = 0;
  Dim length = size;
  Dim scale = 1;
  Dim low = 0;
  Dim high = 0;
  Part part = Part::Block;

  /// Whether each element has one owner along `axes`.
  [[nodiscard]] bool is_plain() const { return *this == Span{size, axes}; }
  [[nodiscard]] bool is_whole() const { return *this == Span{size}; }
  friend auto operator<=>(const Span&, const Span&) = default;
};
using Layout = std::vector<Span>;

[[nodiscard]] Layout layout_of(const Shape& shape, const Placement& placement = {});
[[nodiscard]] Placement placement_of(const Layout& layout);
[[nodiscard]] Axes axes_of(const Layout& layout);

/// The symbols by which one program serves every rank.
class Blocks {
 public:
  struct Symbol {
    enum class Kind : uint8_t { Place, First, Count };
    std::string name;
    Kind kind;
    Axes axes;
    Dim length;
  };

  /// `taken` has the design's own symbols.
  Blocks(Grid grid, const std::vector<std::string>& taken);

  /// Of this rank's block of a range.
  [[nodiscard]] Dim first(const Dim& length, Axes axes);
  [[nodiscard]] Dim count(const Dim& length, Axes axes);
  /// Where a buffer starts on its axis, and how long it is.
  [[nodiscard]] Dim origin(const Span& span);
  [[nodiscard]] Dim extent(const Span& span);
  [[nodiscard]] Shape shape_of(const Layout& layout);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const std::vector<Symbol>& symbols() const { return symbols_; }
  /// `sizes`, and the values that these symbols then have on a rank.
  [[nodiscard]] SymbolValues values_on(int rank, SymbolValues sizes) const;
  /// The greatest counts of the ranges whose lengths are fixed.
  [[nodiscard]] SymbolValues largest_counts() const;

 private:
  Dim symbol(Symbol::Kind kind, Axes axes, const Dim& length);

  Grid grid_;
  NameSet names_;
  std::vector<Symbol> symbols_;
};

/// A tensor's move between processes, or from all of it to a part on each.
struct Transfer {
  std::string name;
  DType type;
  Layout from;
  Layout to;
  /// Joins the parts that the ranks along `reduced` have computed. `max` and `min` serve for bools too.
  Reduction reduction = Reduction::Sum;
  Axes reduced = 0;
  Dim times = 1;  ///< In one run. A loop whose bounds read data counts once.

  enum class Kind : uint8_t { OwnPart, Halo, Broadcast, Redistribution, Reduction };
  [[nodiscard]] Kind kind() const;
};

struct Traffic {
  double sent = 0;
  double received = 0;
};
/// The bytes of one such transfer, for each rank. A reduction counts its tensor once each way, and a
/// broadcast once for each receiver, whatever MPI makes of them.
[[nodiscard]] std::vector<Traffic> traffic_of(const Transfer& transfer, const Grid& grid,
                                              const SymbolValues& sizes);
[[nodiscard]] double bytes_received(const Transfer& transfer, const Grid& grid, const SymbolValues& sizes,
                                    int rank);

}  // namespace hdfg::mpi
