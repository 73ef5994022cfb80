#include "translator/loops/windows.h"

#include <algorithm>

#include "hdfg/arithmetic.h"
#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"
#include "translator/loops/guards.h"
#include "translator/loops/product_form.h"

namespace hdfg::loops {
namespace {

/// Fewer channels leave most lanes empty.
constexpr double kFewestWindowChannels = 4;
/// Columns are counted in `int`, and a window's are unrolled.
constexpr int64_t kWidestWindow = 64;
constexpr int64_t kLongestStep = 1 << 16;
/// This many totals hide the wait for each addition, and leave registers for a row of taps.
constexpr int64_t kMostPositions = 8;
constexpr int64_t kFewestPositions = 4;
/// Where there are too few rows to share, workers take this many sets of positions at a time.
constexpr int64_t kSetsPerBlock = 4;
constexpr double kCyclesPerTap = 0.12;

/// Where a coordinate is inside the image.
struct Interval {
  Dim begin;
  Dim end;
};

/// A reduction as runtime/windows.h takes it. Its coordinates count from the corner of a row's first window.
struct SlidingWindow {
  Expr reduction;
  Expr image;
  Expr padding;
  std::optional<Expr> filter = {};
  std::optional<Range> row_taps = {};
  std::optional<Range> column_taps = {};
  int64_t stride = 1;
  int64_t dilation = 1;
  Dim column_stride = 0;
  Interval rows = {};
  Interval columns = {};

  [[nodiscard]] Dim height() const { return row_taps ? *extent_of(*row_taps) : 1; }
  [[nodiscard]] int64_t width() const { return column_taps ? extent_of(*column_taps)->offset() : 1; }
  /// The columns that the windows at `positions` cover.
  [[nodiscard]] Dim span(const Dim& positions) const {
    return (positions - 1) * stride + (width() - 1) * dilation + 1;
  }
};

/// As `take_stride`, where no range has a stride of 0.
std::optional<Dim> take_step(Dim& dim, const std::optional<Range>& range) {
  return range ? take_stride(dim, {*range}) : 0;
}

std::optional<Expr> only_reduction_in(const Expr& value) {
  std::optional<Expr> found;
  bool is_alone = true;
  bool is_certain = false;
  visit_in_context(value, {}, [&](const Expr& expr, const Context& there) {
    if (expr->op != Op::Reduce) return;
    is_alone = is_alone && (!found || *found == expr);
    is_certain = is_certain || !there.is_conditional;
    found = expr;
  });
  return is_alone && is_certain ? found : std::nullopt;
}

class WindowFinder {
 public:
  WindowFinder(const Builder& builder, const Nest& nest)
      : builder_(builder), positions_(nest.ranges.end()[-2]), channels_(nest.ranges.back()) {}

  std::optional<SlidingWindow> in(const Expr& reduction) {
    const Expr& body = body_of(reduction);
    if (reduction->reduction != Reduction::Sum || body->op != Op::Mul) return with(reduction, body, {});
    std::optional<SlidingWindow> window = with(reduction, body->args[0], body->args[1]);
    return window ? window : with(reduction, body->args[1], body->args[0]);
  }

 private:
  std::optional<SlidingWindow> with(const Expr& reduction, const Expr& element, std::optional<Expr> filter) {
    const bool is_padded = element->op == Op::Select && element->args[2]->op == Op::Const;
    SlidingWindow window{reduction, is_padded ? element->args[1] : element,
                         is_padded ? element->args[2] : zero(element->type), std::move(filter)};
    const auto slacks = is_padded ? slacks_of(element->args[0]) : std::vector<Dim>{};
    if (!slacks || !runs_along_channels(window.image) || !find_axes(window) || !is_even(window.image, window))
      return std::nullopt;
    if (window.filter && (!runs_along_channels(*window.filter) || !is_even(*window.filter, window) ||
                          uses_index(*window.filter, positions_.index))) {
      return std::nullopt;
    }
    window.rows = {0, window.height()};
    window.columns = {0, window.span(*extent_of(positions_))};
    for (const Dim& slack : *slacks) {
      if (!narrow(window, slack)) return std::nullopt;
    }
    return window;
  }

  [[nodiscard]] bool runs_along_channels(const Expr& access) const {
    return access->op == Op::Read && offset_of(builder_.module, access).from_data.empty() &&
           stride_along(builder_.module, access, channels_.index) == Dim(1);
  }

  /// Whether the access has a stride along each axis of the window.
  [[nodiscard]] bool is_even(const Expr& access, const SlidingWindow& window) const {
    Dim offset = offset_of(builder_.module, access).fixed;
    return take_step(offset, window.row_taps) && take_step(offset, window.column_taps);
  }

  /// The columns are the image's axis along which the positions move.
  bool find_axes(SlidingWindow& window) const {
    const auto moves = [&](const Expr& subscript) { return uses_index(subscript, positions_.index); };
    if (std::ranges::count_if(window.image->args, moves) != 1) return false;
    Dim column = (*std::ranges::find_if(window.image->args, moves))->poly;
    for (const Range& range : ranges_of(window.reduction)) {
      std::optional<Range>& taps = mentions_index(column, range.index) ? window.column_taps : window.row_taps;
      if (taps) return false;
      taps = range;
    }
    const auto small = [](const std::optional<Dim>& number, int64_t most) {
      const int64_t value = number ? number->constant().value_or(0) : 0;
      return value <= most ? std::max<int64_t>(value, 0) : 0;
    };
    window.stride = small(take_step(column, positions_), kLongestStep);
    if (window.column_taps) {
      window.dilation = small(take_step(column, window.column_taps), kLongestStep);
      if (small(extent_of(*window.column_taps), kWidestWindow) == 0) return false;
    }
    if (window.stride == 0 || window.dilation == 0) return false;
    Dim offset = offset_of(builder_.module, window.image).fixed;
    const std::optional<Dim> step = take_step(offset, positions_);
    const std::optional<Dim> column_stride = step ? exact_div(*step, window.stride) : std::nullopt;
    if (!column_stride) return false;
    window.column_stride = *column_stride;
    // A reduction over a whole axis slides nowhere.
    return window.column_taps ? take_step(offset, window.column_taps) == *column_stride * window.dilation
                              : window.row_taps && slides_down(window);
  }

  static bool slides_down(const SlidingWindow& window) {
    return std::ranges::any_of(window.image->args, [&](const Expr& subscript) {
      return uses_index(subscript, window.row_taps->index) && free_indices(subscript).size() > 1;
    });
  }

  /// Takes in one bound of the guard, if it is on the rows or on the columns.
  bool narrow(SlidingWindow& window, Dim slack) const {
    const std::optional<Dim> by_position = take_step(slack, positions_);
    const std::optional<Dim> by_column = take_step(slack, window.column_taps);
    const std::optional<Dim> by_row = take_step(slack, window.row_taps);
    if (!by_position || !by_column || !by_row || !by_position->is_constant() || !by_row->is_constant() ||
        mentions_index(slack, channels_.index)) {
      return false;
    }
    const bool is_on_rows = by_position == Dim(0);
    const int64_t slope = is_on_rows ? by_row->offset() : by_position->offset() / window.stride;
    if (slope == 0 || by_position != Dim(is_on_rows ? 0 : slope * window.stride) ||
        by_column != Dim(is_on_rows || !window.column_taps ? 0 : slope * window.dilation) ||
        by_row != Dim(is_on_rows ? slope : 0)) {
      return false;
    }
    Interval& inside = is_on_rows ? window.rows : window.columns;
    if (slope > 0) inside.begin = max(inside.begin, floor_div(slope - 1 - slack, slope));
    if (slope < 0) inside.end = min(inside.end, floor_div(slack, -slope) + 1);
    return true;
  }

  const Builder& builder_;
  const Range& positions_;
  const Range& channels_;
};

/// As many as make the fewest sets, counting each position that is left over as one.
int64_t positions_at_once(const Dim& count) {
  if (!count.is_constant()) return kMostPositions - 1;
  const auto cost = [&](int64_t size) { return count.offset() / size + count.offset() % size; };
  int64_t best = std::clamp<int64_t>(count.offset(), 1, kMostPositions);
  for (int64_t size = best - 1; size >= kFewestPositions; --size) {
    if (cost(size) < cost(best)) best = size;
  }
  return best;
}

class WindowLowering {
 public:
  WindowLowering(Builder& builder, const Nest& nest, SlidingWindow window)
      : builder_(builder),
        module_(builder.module),
        nest_(nest),
        window_(std::move(window)),
        positions_(nest.ranges.end()[-2]),
        channels_(nest.ranges.back()),
        count_(*extent_of(positions_)),
        at_once_(positions_at_once(count_)) {}

  bool run(Sharing sharing) {
    // The subscript tells the builder that it differs from lane to lane.
    const DType type = window_.reduction->type;
    totals_ = module_.add({"total", type, {*extent_of(channels_)}, Storage::Local, {}, true});
    Ranges outer(nest_.ranges.begin(), nest_.ranges.end() - 2);
    value_ = replaced(nest_.value, window_.reduction, read(totals_, type, {index_expr(channels_.index)}));
    const Facts around = Context{builder_.facts()}.inside(joined(outer, {positions_})).facts;
    const LoopPlan plan = builder_.planner.plan_store(channels_, nest_.target, value_, around);
    if (!plan.lanes || byte_size(plan.lanes->widest) != byte_size(type)) return false;

    builder_.schedules_used.insert(Schedule::Windows);
    const Ranges all = joined(nest_.ranges, ranges_of(window_.reduction));
    const Expr cycles = builder_.planner.work_of(all, {}, kCyclesPerTap).cycles();
    Interval part{0, count_};
    if (sharing == Sharing::Allowed && nominal_count(builder_, outer) < kSetsPerBlock &&
        builder_.planner.nominal(count_) > static_cast<double>(2 * kSetsPerBlock * at_once_)) {
      const int64_t size = kSetsPerBlock * at_once_;
      outer.push_back({module_.fresh_index("block"), poly(0), poly(floor_div(count_ + size - 1, size))});
      part.begin = Dim::index(outer.back().index) * size;
      part.end = min(part.begin + size, count_);
    }
    const auto fill = [&] { add_row(part); };
    builder_.when(has_combinations({positions_, channels_}), [&] {
      if (sharing == Sharing::Taken) return builder_.loops(outer, fill);
      shared_loops(builder_, outer, cycles, fill);
    });
    return true;
  }

 private:
  [[nodiscard]] Argument simplified(const Dim& dim, std::string label = {}) const {
    return {builder_.facts().simplify(dim), std::move(label)};
  }

  /// Without a proof, any column under a set of windows may be outside.
  [[nodiscard]] int64_t overhang() const {
    const int64_t most = window_.span(at_once_).offset();
    const Dim beyond = window_.span(count_) - window_.columns.end;
    const auto suffices = [&](int64_t columns) {
      return builder_.facts().proves_nonnegative(columns - window_.columns.begin) &&
             builder_.facts().proves_nonnegative(columns - beyond);
    };
    for (int64_t columns = 0; columns < std::min(most, kWidestWindow); ++columns) {
      if (suffices(columns)) return columns;
    }
    return most;
  }

  [[nodiscard]] Record strip() const {
    Dim offset = offset_of(module_, window_.image).fixed;
    const Dim row_stride = *take_step(offset, window_.row_taps);
    for (const std::optional<Range>& range : {window_.column_taps, {positions_}, {channels_}})
      take_step(offset, range);
    return {{"ImageRows", {window_.image->type}},
            {{Pointer{window_.image->slot}},
             {offset},
             {row_stride, "strides"},
             {window_.column_stride},
             simplified(window_.rows.begin, "rows"),
             simplified(window_.rows.end),
             simplified(window_.columns.begin, "columns"),
             simplified(window_.columns.end),
             {window_.padding}}};
  }

  [[nodiscard]] Record step() const {
    const Reduction kind = window_.reduction->reduction;
    if (!window_.filter)
      return {{kind == Reduction::Sum ? "SumPool" : kind == Reduction::Max ? "MaxPool" : "MinPool"}, {}};
    Dim offset = offset_of(module_, *window_.filter).fixed;
    const Dim row_stride = *take_step(offset, window_.row_taps);
    const Dim column_stride = *take_step(offset, window_.column_taps);
    take_step(offset, channels_);
    return {{"Taps", {window_.image->type}},
            {{Pointer{(*window_.filter)->slot, offset}}, {row_stride, "strides"}, {column_stride}}};
  }

  void add_row(const Interval& part) {
    const Record shape{{"Window", {window_.width(), window_.stride, window_.dilation, overhang()}},
                       {{window_.height(), "height"}}};
    Routine routine{"windows.h",
                    {"slide", {at_once_}},
                    {{part.begin},
                     simplified(part.end),
                     {*extent_of(channels_), "channels"},
                     {shape},
                     {strip()},
                     {constant(identity(window_.reduction->reduction, window_.reduction->type))},
                     {step()}},
                    {positions_.index, channels_.index},
                    channels_.index,
                    {totals_}};
    routine.body = builder_.on_lanes(channels_, [&] {
      builder_.enter(positions_);
      builder_.store(nest_.target, value_);
    });
    builder_.add({std::move(routine)});
  }

  Builder& builder_;
  Module& module_;
  const Nest& nest_;
  SlidingWindow window_;
  const Range& positions_;
  const Range& channels_;
  Dim count_;
  int64_t at_once_;
  BufferId totals_ = kNone;
  Expr value_;
};

bool can_slide(const Machine& machine, const Expr& reduction) {
  const Reduction kind = reduction->reduction;
  return (kind == Reduction::Sum || kind == Reduction::Max || kind == Reduction::Min) &&
         machine.has_vectors(info(kind).step, reduction->type) &&
         machine.has_vectors(Op::Mul, reduction->type);
}

}  // namespace

bool lower_windows(Builder& builder, const Nest& given, Sharing sharing) {
  if (!builder.machine.allows(Schedule::Windows) || given.ranges.size() < 2 || has_checks(given.target) ||
      has_checks(given.value) || !is_rectangular(given.ranges) ||
      builder.planner.nominal_extent(given.ranges.back()) < kFewestWindowChannels) {
    return false;
  }
  // The runtime counts positions and channels from 0.
  Nest nest = given;
  for (Range& range : std::span(nest.ranges).last(2)) {
    const std::map<std::string, Dim> moved = {{range.index, Dim::index(range.index) + *as_dim(range.begin)}};
    nest.target = substitute_indices(nest.target, moved);
    nest.value = substitute_indices(nest.value, moved);
    range = {range.index, poly(0), poly(*extent_of(range))};
  }
  const std::optional<Expr> reduction = only_reduction_in(nest.value);
  if (!reduction || !can_slide(builder.machine, *reduction) ||
      !is_rectangular(joined(nest.ranges, ranges_of(*reduction)))) {
    return false;
  }
  std::optional<SlidingWindow> window = WindowFinder(builder, nest).in(*reduction);
  return window && WindowLowering(builder, nest, std::move(*window)).run(sharing);
}

}  // namespace hdfg::loops
