// Finds each RowGroup of group_finder.h.
#include <algorithm>
#include <bit>

#include "hdfg/passes/group_finder.h"

namespace hdfg {
namespace {

/// A size that is known only at run time counts as this.
constexpr int64_t kMiddlingSize = 128;
/// Fewer rows, or blocks of them, would leave workers idle.
constexpr int64_t kFewestSharedRows = 4;
/// Each step waits for the row's last reduction. Other rows fill that wait, which matters only in short ones.
constexpr int64_t kLongRow = 256;
constexpr int64_t kShortBlockElements = 512;
constexpr int64_t kFewestRowsTogether = 4;
constexpr int64_t kFewestShortBlocks = 16;
/// Shorter rows are faster on vectors that run across them, which needs many.
constexpr int64_t kShortestVectorRow = 8;
constexpr int64_t kRowsAcross = 128;
/// Each block of rows reads all of a product's other factor. Shorter blocks would spend their time on that,
/// and so would any where a factor that all rows share outgrows the cache.
constexpr int64_t kFewestProductRows = 32;
constexpr int64_t kMostProductRows = 128;
constexpr int64_t kLargestSharedFactor = 1 << 16;
constexpr int64_t kProductBlockElements = 1 << 16;

int64_t middling(const Dim& size) {
  return std::clamp<int64_t>(size.constant().value_or(kMiddlingSize), 0, 1 << 20);
}

int64_t middling_elements(std::span<const Dim> sizes) {
  int64_t count = 1;
  for (const Dim& size : sizes) count = std::min<int64_t>(count * middling(size), 1 << 30);
  return count;
}

Dim size_of_range(const Range& range) { return extent_of(range).value_or(kMiddlingSize); }

/// What an equation does in one row.
struct RowWork {
  std::vector<size_t> row_ranges = {};
  std::vector<Range> along = {};  ///< Its other ranges, but for those of one value.
  int64_t length = 1;             ///< How many elements it writes or reduces.
  int64_t run = kMiddlingSize;    ///< How many of those lie side by side.
  bool reduces = false;
  bool is_product = false;
  bool is_batched = false;  ///< A product whose other factor is not the same for all rows.
};

class RowFinder : public GroupFinder {
 public:
  RowFinder(const Graph& graph, const Facts& facts, size_t axes, GroupKinds kinds)
      : GroupFinder(graph, facts), axes_(axes), kinds_(kinds) {}

 private:
  bool admit(const Node& node, const Equation& equation) override {
    const bool is_first = members().empty();
    if (!is_first && !follows(node) && !shares_input(node, axes_ + 1)) return false;
    const std::optional<std::vector<size_t>> rows =
        follows(node) ? rows_read_by(node) : leading_axes_of(node);
    if (!rows || !writes_each_once(node)) return false;
    RowWork work{*rows};
    Shape sizes;
    for (const size_t position : *rows) sizes.push_back(size_of_range(equation.ranges[position]));
    if (is_first) rows_ = sizes;
    for (size_t position = 0; position < equation.ranges.size(); ++position) {
      const Range& range = equation.ranges[position];
      if (std::ranges::count(*rows, position) > 0 || extent_of(range) == Dim(1)) continue;
      work.along.push_back(range);
      work.run = middling(size_of_range(range));
      work.length = std::min<int64_t>(work.length * work.run, 1 << 30);
    }
    work.reduces = contains(equation.value, Op::Reduce);
    if (sizes != rows_ || !fits(node, work)) return false;
    work_.push_back(std::move(work));
    return true;
  }

  [[nodiscard]] std::optional<std::vector<size_t>> leading_axes_of(const Node& node) const {
    std::vector<size_t> axes = long_axes_of(shape_of(node));
    if (axes.size() < axes_ || !is_plain(node)) return std::nullopt;
    axes.resize(axes_);
    return axes;
  }

  /// The ranges whose indices choose the row in every read of a member's result.
  [[nodiscard]] std::optional<std::vector<size_t>> rows_read_by(const Node& node) const {
    const std::vector<Range>& ranges = node.as<Equation>()->ranges;
    std::set<std::vector<size_t>> found;
    for_each_read(*node.as<Equation>(), [&](const Expr& access, std::span<const Range> /*reduced*/) {
      const std::optional<size_t> producer = producer_of(node, access);
      if (!producer) return;
      std::vector<size_t> rows;
      for (const size_t axis : work_[*producer].row_ranges) {
        const std::string* index = is_plain(*members()[*producer]) ? as_index(access->args[axis]) : nullptr;
        const auto range = index != nullptr ? std::ranges::find(ranges, *index, &Range::index) : ranges.end();
        const auto position = static_cast<size_t>(range - ranges.begin());
        if (range != ranges.end() && range->begin == poly(0) && std::ranges::count(rows, position) == 0)
          rows.push_back(position);
      }
      found.insert(std::move(rows));
    });
    if (found.size() != 1 || found.begin()->size() != axes_) return std::nullopt;
    return *found.begin();
  }

  [[nodiscard]] bool is_plain(const Node& node) const {
    return is_plain_definition(*node.as<Equation>(), shape_of(node));
  }

  /// As a plain definition does, but maybe in another order, or with several ranges to an axis.
  [[nodiscard]] bool writes_each_once(const Node& node) const {
    const Equation& equation = *node.as<Equation>();
    if (is_plain(node)) return true;
    if (!is_rectangular(equation.ranges)) return false;
    Dim count = 1;
    for (const Range& range : equation.ranges) {
      if (!facts().proves_nonnegative(*extent_of(range))) return false;
      count = count * *extent_of(range);
    }
    return count == product(shape_of(node)) &&
           std::ranges::all_of(equation.target, [](const Expr& arg) { return as_dim(arg).has_value(); }) &&
           is_injective(equation.target, equation.ranges, facts()) &&
           proves_inside(equation.target, shape_of(node), Context{facts()}.inside(equation.ranges).facts);
  }

  bool fits(const Node& node, RowWork& work) const {
    if (work.along.empty()) return work.reduces ? reduces_along_row(node, work) : follows(node);
    const Equation& equation = *node.as<Equation>();
    if (step_of(equation.target, shape_of(node), work.along.back().index) != Dim(1)) return false;
    if (!work.reduces) return true;
    // The first product makes the rows, and a second may use them up.
    const auto earlier = std::ranges::count_if(work_, &RowWork::is_product);
    work.is_product = true;
    return kinds_.rows_with_products && (work_.empty() || (earlier == 1 && follows(node))) &&
           multiplies_rows(node, work);
  }

  /// How far an element moves in memory for each step of `index`, if that is always the same.
  static std::optional<Dim> step_of(std::span<const Expr> subscripts, const Shape& shape,
                                    const std::string& index) {
    Dim offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const std::optional<Dim> subscript = as_dim(subscripts[axis]);
      if (!subscript && uses_index(subscripts[axis], index)) return std::nullopt;
      offset = offset * shape[axis] + subscript.value_or(0);
    }
    const std::optional<Linear> parts = linear_in_index(offset, index);
    return parts ? std::optional(parts->slope) : std::nullopt;
  }

  [[nodiscard]] const Shape& shape_read_by(const Node& node, const Expr& access) const {
    return graph().value(node.inputs[static_cast<size_t>(access->slot)]).shape;
  }

  /// Others, such as a column sum or a matrix's product with a vector, have better schedules alone.
  bool reduces_along_row(const Node& node, RowWork& work) const {
    const Equation& equation = *node.as<Equation>();
    bool holds = true;
    bool reads_member = false;
    bool reads_common = false;
    for_each_read(equation, [&](const Expr& access, std::span<const Range> reduced) {
      Shape sizes;
      const Range* last = nullptr;
      for (const Range& range : reduced) {
        sizes.push_back(size_of_range(range));
        if (sizes.back() != 1) last = &range;
      }
      if (last == nullptr || !uses_index(access, last->index)) return;
      const auto used = std::ranges::count_if(work.row_ranges, [&](size_t position) {
        return uses_index(access, equation.ranges[position].index);
      });
      holds = holds && (used == 0 || used == std::ssize(rows_)) &&
              step_of(access->args, shape_read_by(node, access), last->index) == Dim(1);
      reads_member = reads_member || producer_of(node, access);
      reads_common = reads_common || used == 0;
      work.length = std::max(work.length, middling_elements(sizes));
      work.run = std::min(work.run, middling(size_of_range(*last)));
    });
    return holds && (reads_member || !reads_common);
  }

  /// Whether all its reductions are sums of a row's elements times those of a matrix.
  bool multiplies_rows(const Node& node, RowWork& work) const {
    const Equation& equation = *node.as<Equation>();
    const std::string& row = equation.ranges[work.row_ranges.back()].index;
    const std::string& column = work.along.back().index;
    bool holds = work.along.size() == 1;
    visit(equation.value, [&](const Expr& sum) {
      if (sum->op != Op::Reduce || !holds) return;
      holds = sum->reduction == Reduction::Sum && is_float(sum->type) && sum->indices.size() == 1 &&
              body_of(sum)->op == Op::Mul;
      if (!holds) return;
      Expr left = body_of(sum)->args[0];
      Expr right = body_of(sum)->args[1];
      if (uses_index(left, column)) std::swap(left, right);
      work.is_batched = std::ranges::any_of(work.row_ranges, [&](size_t position) {
        return uses_index(right, equation.ranges[position].index);
      });
      const Shape factor{size_of_range(ranges_of(sum)[0]), size_of_range(work.along.back())};
      holds = left->op == Op::Read && right->op == Op::Read && uses_index(left, row) &&
              !uses_index(left, column) && uses_index(right, column) && !uses_index(right, row) &&
              (work.is_batched || middling_elements(factor) <= kLargestSharedFactor);
    });
    return holds;
  }

  [[nodiscard]] std::optional<Group> group_of(size_t count, const IsInner& is_inner) const override {
    const std::span<const RowWork> all = std::span(work_).first(count);
    const auto reductions =
        std::ranges::count_if(all, [](const RowWork& work) { return work.reduces && !work.is_product; });
    const bool writes_rows =
        std::ranges::any_of(all, [](const RowWork& work) { return !work.along.empty(); });
    if (reductions < (writes_rows ? 1 : 2)) return std::nullopt;
    RowGroup group{{}, 1, all.front().is_product};
    if (group.has_products ? !is_inner(0, count) : !kinds_.rows) return std::nullopt;
    group.block = group.has_products ? block_for_products(all) : block_for(all);
    for (const RowWork& work : all) group.row_ranges.push_back(work.row_ranges);
    return group.block == 0 ? std::nullopt : std::optional(Group{count, std::move(group)});
  }

  /// 0 where the group does not pay.
  [[nodiscard]] int64_t block_for(std::span<const RowWork> all) const {
    const int64_t length = std::ranges::max(all, {}, &RowWork::length).length;
    const int64_t rows = middling_elements(rows_);
    if (std::ranges::min(all, {}, &RowWork::run).run < kShortestVectorRow)
      return middling(rows_.back()) >= kRowsAcross && length <= kLongRow &&
                     rows >= kFewestSharedRows * kRowsAcross
                 ? kRowsAcross
                 : 0;
    if (length > kLongRow || rows < kFewestShortBlocks * kFewestRowsTogether)
      return rows >= kFewestSharedRows ? 1 : 0;
    const auto fitting =
        static_cast<uint64_t>(std::min(kShortBlockElements / length, rows / kFewestShortBlocks));
    return std::max(kFewestRowsTogether, static_cast<int64_t>(std::bit_floor(fitting)));
  }

  [[nodiscard]] int64_t block_for_products(std::span<const RowWork> all) const {
    const RowWork& first = all.front();
    const int64_t rows = middling(rows_.back());
    const int64_t batches = middling_elements(std::span(rows_).first(rows_.size() - 1));
    // A lone product of unknown size may be far larger than the rest.
    const bool is_sized = size_of_range(first.along.back()).is_constant();
    if (rows == 0 ||
        (!first.is_batched && (rows < kFewestProductRows ||
                               (!is_sized && std::ranges::count_if(all, &RowWork::is_product) < 2)))) {
      return 0;
    }
    const auto blocks_of = [&](int64_t block) { return (rows + block - 1) / block; };
    const int64_t fewest = rows_.back().is_constant() ? kFewestSharedRows : kFewestSharedRows / 2;
    int64_t block = kMostProductRows;
    while (block > kFewestProductRows &&
           (batches * blocks_of(block) < fewest || block * first.length > kProductBlockElements)) {
      block /= 2;
    }
    if (batches * blocks_of(block) < fewest) return 0;
    // Blocks of a fixed number of rows are made equal.
    return rows_.back().is_constant() ? blocks_of(blocks_of(block)) : block;
  }

  size_t axes_;
  GroupKinds kinds_;
  Shape rows_;
  std::vector<RowWork> work_;  ///< Of each member.
};

}  // namespace

std::unique_ptr<GroupFinder> row_finder(const Graph& graph, const Facts& facts, size_t axes,
                                        GroupKinds kinds) {
  return std::make_unique<RowFinder>(graph, facts, axes, kinds);
}

}  // namespace hdfg
