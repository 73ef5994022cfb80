// Finds each StencilGroup of group_finder.h, and chooses its tile.
#include <algorithm>
#include <cmath>

#include "hdfg/passes/group_finder.h"

namespace hdfg {
namespace {

using AxisWindows = std::vector<std::optional<TileWindow>>;

/// Results that are smaller together stay in the cache as they are. Tiles should fit in it as well, and
/// gain nothing from being smaller than its first level.
constexpr double kCachedBytes = 192 << 10;
constexpr double kLargestTileBytes = 512 << 10;
constexpr double kSmallestTileBytes = 16 << 10;
/// How much work the halos may multiply: while a tile fits in the cache, and to make it fit.
constexpr double kSlightRepetition = 1.07;
constexpr double kMostRepetition = 1.3;
constexpr double kFewestTiles = 8;
/// A line is cut into whole vectors, and no shorter than what memory streams well.
constexpr int64_t kTileLineUnit = 16;
constexpr int64_t kShortestTileLine = 512;
/// Offsets and strides beyond this make no window, so that nothing overflows.
constexpr int64_t kFarthestReach = 1 << 12;
/// A size that is known only at run time counts as this: in a line that is all of a tensor, and elsewhere.
constexpr int64_t kUnknownLine = 1 << 20;
constexpr int64_t kUnknownSide = 1 << 10;

/// The least and the greatest that the subscript can be, beyond `scale` times one index of the equation.
/// The window's axis is that index's position.
std::optional<TileWindow> reach_of(const Dim& subscript, const Equation& equation,
                                   std::span<const Range> reduced) {
  std::optional<TileWindow> reach;
  int64_t low = subscript.offset();
  int64_t high = low;
  const auto is_near = [](int64_t number) { return number >= -kFarthestReach && number <= kFarthestReach; };
  for (const Monomial& term : subscript.terms()) {
    if (term.factors.size() != 1 || term.factors[0].kind != Atom::Kind::Index || !is_near(term.coefficient))
      return std::nullopt;
    const auto own = std::ranges::find(equation.ranges, term.factors[0].name, &Range::index);
    if (own != equation.ranges.end()) {
      if (reach || term.coefficient < 0) return std::nullopt;
      reach = TileWindow{static_cast<size_t>(own - equation.ranges.begin()), term.coefficient};
      continue;
    }
    if (std::ranges::count(reduced, term.factors[0].name, &Range::index) != 1) return std::nullopt;
    const Range& range = *std::ranges::find(reduced, term.factors[0].name, &Range::index);
    const auto is_small = [&](const Expr& bound) {
      return bound->op == Op::Const && is_near(bound->value.integer);
    };
    if (!is_small(range.begin) || !is_small(range.end) || !is_near(low) || !is_near(high))
      return std::nullopt;
    const int64_t first = term.coefficient * range.begin->value.integer;
    const int64_t last = term.coefficient * (range.end->value.integer - 1);
    low += std::min(first, last);
    high += std::max(first, last);
  }
  if (!reach || !is_near(low) || !is_near(high)) return std::nullopt;
  return TileWindow{reach->axis, reach->scale, low, high};
}

/// Takes off the `max(…, 0)` and `min(…, size - 1)` that repeat the edges of an axis.
Dim without_clamps(const Dim& subscript, const Dim& size) {
  const Atom* atom = subscript.as_atom();
  if (atom == nullptr || (atom->kind != Atom::Kind::Min && atom->kind != Atom::Kind::Max)) return subscript;
  const Dim edge = atom->kind == Atom::Kind::Min ? size - 1 : Dim(0);
  if (atom->left != edge && atom->right != edge) return subscript;
  return without_clamps(atom->left == edge ? atom->right : atom->left, size);
}

/// Chooses how the last member is cut.
class Tiling {
 public:
  Tiling(std::vector<const Value*> results, const std::vector<AxisWindows>& windows)
      : results_(std::move(results)), windows_(windows) {
    for (const Dim& size : results_.back()->shape) whole_.push_back(nominal(size));
  }

  [[nodiscard]] std::optional<Sizes> tile() const {
    if (bytes_of(whole_) <= kCachedBytes) return std::nullopt;
    Sizes tile = whole_;
    while (bytes_of(tile) > kSmallestTileBytes) {
      const std::optional<Sizes> half = best_half_of(tile);
      const bool is_fine = bytes_of(tile) <= kCachedBytes && count_of(tile) >= kFewestTiles;
      if (!half || repetition_of(*half) > (is_fine ? kSlightRepetition : kMostRepetition)) break;
      tile = *half;
    }
    if (bytes_of(tile) > kLargestTileBytes || count_of(tile) < kFewestTiles) return std::nullopt;
    for (size_t axis = 0; axis < tile.size(); ++axis) {
      if (tile[axis] == whole_[axis]) tile[axis] = 0;
    }
    return tile;
  }

 private:
  [[nodiscard]] int64_t nominal(const Dim& size) const {
    const bool is_line = long_axes_of(results_.back()->shape).size() == 1;
    return std::max<int64_t>(size.constant().value_or(is_line ? kUnknownLine : kUnknownSide), 1);
  }

  /// Of the results that stay inside.
  [[nodiscard]] double bytes_of(const Sizes& tile) const {
    double total = 0;
    for (size_t member = 0; member + 1 < results_.size(); ++member) {
      auto bytes = static_cast<double>(byte_size(results_[member]->type));
      for (size_t axis = 0; axis < windows_[member].size(); ++axis) {
        const std::optional<TileWindow>& window = windows_[member][axis];
        const bool is_cut = window && tile[window->axis] < whole_[window->axis];
        bytes *= static_cast<double>(is_cut ? window->size(tile[window->axis])
                                            : nominal(results_[member]->shape[axis]));
      }
      total += bytes;
    }
    return total;
  }

  [[nodiscard]] double count_of(const Sizes& tile) const {
    double count = 1;
    for (size_t axis = 0; axis < tile.size(); ++axis)
      count *= static_cast<double>(whole_[axis]) / static_cast<double>(tile[axis]);
    return count;
  }

  [[nodiscard]] double repetition_of(const Sizes& tile) const {
    return count_of(tile) * bytes_of(tile) / bytes_of(whole_);
  }

  /// The one that repeats least, and among equals the one that keeps the longest runs of memory.
  [[nodiscard]] std::optional<Sizes> best_half_of(const Sizes& tile) const {
    constexpr double kClearlyLess = 0.98;
    std::optional<Sizes> best;
    const size_t line = long_axes_of(results_.back()->shape).back();
    for (size_t axis = 0; axis < tile.size(); ++axis) {
      if (tile[axis] < (axis == line ? 2 * kShortestTileLine : 2)) continue;
      const int64_t unit = axis == line ? kTileLineUnit : 1;
      Sizes half = tile;
      half[axis] = ((tile[axis] - 1) / (2 * unit) + 1) * unit;
      if (!best || repetition_of(half) < kClearlyLess * repetition_of(*best)) best = half;
    }
    return best;
  }

  std::vector<const Value*> results_;
  const std::vector<AxisWindows>& windows_;
  Sizes whole_;
};

class StencilFinder : public GroupFinder {
 public:
  using GroupFinder::GroupFinder;

 private:
  bool admit(const Node& node, const Equation& equation) override {
    return (members().empty() || follows(node) || shares_input(node, long_axes_of(shape_of(node)).size())) &&
           !long_axes_of(shape_of(node)).empty() && is_plain_definition(equation, shape_of(node)) &&
           reduces_only_windows(node) && !may_fail(graph(), node, facts());
  }

  /// Products, and reductions of whole axes, have schedules of their own.
  [[nodiscard]] bool reduces_only_windows(const Node& node) const {
    const Equation& equation = *node.as<Equation>();
    const std::vector<size_t> axes = long_axes_of(shape_of(node));
    bool slides = false;
    for_each_read(equation, [&](const Expr& access, std::span<const Range> reduced) {
      // A grouped convolution uses its filter's index too, but divided.
      const auto is_used = [&](size_t axis) {
        return std::ranges::any_of(access->args, [&](const Expr& subscript) {
          const std::string& index = equation.ranges[axis].index;
          const std::optional<Dim> dim = as_dim(subscript);
          return dim && mentions_index(*dim, index) && linear_in_index(*dim, index);
        });
      };
      const auto is_window = [&](const Expr& subscript) {
        const std::optional<Dim> dim = as_dim(subscript);
        return dim && as_index(subscript) == nullptr && mentions_index(*dim, reduced.back().index);
      };
      slides = slides || (!reduced.empty() && std::ranges::all_of(axes, is_used) &&
                          std::ranges::any_of(access->args, is_window));
    });
    return slides || !contains(equation.value, Op::Reduce);
  }

  /// What one subscript of a read needs of an axis of that size, if the reader is needed in `windows`.
  [[nodiscard]] std::optional<TileWindow> window_of(const Expr& subscript, const Dim& size,
                                                    const Node& reader, std::span<const Range> reduced,
                                                    const AxisWindows& windows) const {
    const std::optional<Dim> dim = as_dim(subscript);
    if (!dim) return std::nullopt;
    const Dim linear = without_clamps(*dim, size);
    std::optional<TileWindow> reach = reach_of(linear, *reader.as<Equation>(), reduced);
    if (!reach || !windows[reach->axis]) return std::nullopt;
    if (linear != *dim) {
      // A clamp moves the subscript toward the reader's own position, if that is inside the axis.
      if (!facts().proves_nonnegative(size - 1 - reach->scale * (shape_of(reader)[reach->axis] - 1)))
        return std::nullopt;
      reach = {reach->axis, reach->scale, std::min<int64_t>(reach->low, 0),
               std::max<int64_t>(reach->high, 0)};
    }
    const TileWindow& outer = *windows[reach->axis];
    const TileWindow window{outer.axis, reach->scale * outer.scale, reach->scale * outer.low + reach->low,
                            reach->scale * outer.high + reach->high};
    const bool is_near =
        std::max({window.scale, std::abs(window.low), std::abs(window.high)}) <= kFarthestReach;
    return is_near ? std::optional(window) : std::nullopt;
  }

  static std::optional<TileWindow> covering(const std::optional<TileWindow>& a,
                                            const std::optional<TileWindow>& b) {
    if (!a || !b || a->axis != b->axis || a->scale != b->scale) return std::nullopt;
    return TileWindow{a->axis, a->scale, std::min(a->low, b->low), std::max(a->high, b->high)};
  }

  /// From the last member back. One that none of the others reads has none.
  [[nodiscard]] std::vector<AxisWindows> windows_of(size_t count) const {
    std::vector<AxisWindows> windows(count);
    for (size_t axis = 0; axis < shape_of(*members()[count - 1]).size(); ++axis)
      windows.back().emplace_back(TileWindow{axis});
    for (size_t member = count; member-- > 1 && !windows[member].empty();) {
      const Node& reader = *members()[member];
      for_each_read(*reader.as<Equation>(), [&](const Expr& access, std::span<const Range> reduced) {
        const std::optional<size_t> producer = producer_of(reader, access);
        if (!producer) return;
        const Shape& shape = shape_of(*members()[*producer]);
        AxisWindows& needed = windows[*producer];
        const bool is_first = needed.empty();
        needed.resize(shape.size());
        for (size_t axis = 0; axis < shape.size(); ++axis) {
          const auto window = window_of(access->args[axis], shape[axis], reader, reduced, windows[member]);
          needed[axis] = is_first ? window : covering(needed[axis], window);
        }
      });
    }
    return windows;
  }

  /// Whether the last result is the next version of a tensor that the members read. Apart, they can update
  /// that in place; in tiles, they would need a copy.
  [[nodiscard]] bool replaces_input(size_t count) const {
    const ValueId result = members()[count - 1]->outputs[0];
    std::set<ValueId> earlier;
    for (const std::vector<Port>* ports : {&graph().arguments, &graph().variables}) {
      for (const Port& port : *ports) {
        if (port.outgoing == result) earlier.insert(port.incoming);
      }
    }
    for_each_node(graph().nodes, [&](const Node& node) {
      const Loop* loop = node.as<Loop>();
      for (size_t n = 0; loop != nullptr && n < loop->carried.size(); ++n) {
        if (loop->body.results[n] == result) earlier.insert(loop->carried[n]);
      }
    });
    return std::ranges::any_of(members().first(count), [&](const Node* member) {
      return std::ranges::any_of(member->inputs, [&](ValueId input) { return earlier.contains(input); });
    });
  }

  [[nodiscard]] std::optional<Group> group_of(size_t count, const IsInner& is_inner) const override {
    std::vector<const Value*> results;
    for (size_t member = 0; member < count; ++member) {
      if (member + 1 < count && !is_inner(member, count)) return std::nullopt;
      results.push_back(&graph().value(members()[member]->outputs[0]));
    }
    StencilGroup group{{}, windows_of(count)};
    if (std::ranges::any_of(group.windows, &AxisWindows::empty)) return std::nullopt;
    const std::optional<Sizes> tile = Tiling(results, group.windows).tile();
    if (!tile || replaces_input(count)) return std::nullopt;
    group.tile = *tile;
    for (AxisWindows& windows : group.windows) {
      for (std::optional<TileWindow>& window : windows) {
        if (window && group.tile[window->axis] == 0) window.reset();
      }
    }
    return Group{count, std::move(group)};
  }
};

}  // namespace

std::unique_ptr<GroupFinder> stencil_finder(const Graph& graph, const Facts& facts) {
  return std::make_unique<StencilFinder>(graph, facts);
}

}  // namespace hdfg
