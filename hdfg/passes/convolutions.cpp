#include "hdfg/passes/convolutions.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"

namespace hdfg {
namespace {

bool uses_any_of(const Expr& expr, std::span<const Range> ranges) {
  return std::ranges::any_of(ranges, [&](const Range& range) { return uses_index(expr, range.index); });
}

/// The read that uses the most indices: a quantised factor also reads its zero point.
std::optional<Expr> main_read_of(const Expr& factor) {
  std::optional<Expr> best;
  visit(factor, [&](const Expr& expr) {
    if (expr->op == Op::Read && (!best || free_indices(expr).size() > free_indices(*best).size()))
      best = expr;
  });
  return best;
}

/// The axis that the sum alone runs through. So it does through a window that has one position, which is
/// shorter.
std::optional<size_t> summed_axis_of(const Expr& image, std::span<const Range> positions,
                                     std::span<const Range> terms) {
  std::optional<size_t> best;
  double longest = 0;
  for (const Range& range : terms) {
    const std::optional<size_t> axis = axis_along(image->args, range.index);
    const double extent = middling_size(*extent_of(range));
    if (!axis || uses_any_of(image->args[*axis], positions) || extent <= longest) continue;
    best = axis;
    longest = extent;
  }
  return best;
}

std::optional<Convolution> as_convolution(const Equation& equation, const Expr& sum, const Expr& image,
                                          const Expr& filter) {
  std::vector<Range> terms = ranges_of(sum);
  std::erase_if(terms, [](const Range& range) { return extent_of(range) == Dim(1); });
  std::vector<Range> positions;
  std::optional<Range> channel;
  for (const Range& range : equation.ranges) {
    if (!uses_index(filter, range.index)) {
      positions.push_back(range);
      continue;
    }
    // Only the axes of a mapped call come before the channel, and the image has those too.
    if (channel && !uses_index(image, channel->index)) return std::nullopt;
    channel = range;
  }
  if (!channel || has_sliding_subscript(filter, equation.ranges, terms)) return std::nullopt;
  const std::optional<size_t> own_axis = axis_along(image->args, channel->index);
  return Convolution{sum,
                     image,
                     filter,
                     *channel,
                     own_axis ? own_axis : summed_axis_of(image, positions, terms),
                     has_sliding_subscript(image, positions, terms),
                     own_axis && !uses_any_of(image->args[*own_axis], terms)};
}

}  // namespace

std::optional<Convolution> find_convolution(const Node& node, const std::set<ValueId>& constants) {
  const Equation* equation = node.as<Equation>();
  if (equation == nullptr || !is_rectangular(equation->ranges)) return std::nullopt;
  std::optional<Convolution> found;
  visit(equation->value, [&](const Expr& sum) {
    if (found || sum->op != Op::Reduce || sum->reduction != Reduction::Sum || body_of(sum)->op != Op::Mul ||
        !is_rectangular(ranges_of(sum))) {
      return;
    }
    const std::optional<Expr> first = main_read_of(body_of(sum)->args[0]);
    const std::optional<Expr> second = main_read_of(body_of(sum)->args[1]);
    if (!first || !second) return;
    found = as_convolution(*equation, sum, *first, *second);
    if (found && (found->has_window || constants.contains(value_read_by(node, *second)))) return;
    const std::optional<Convolution> swapped = as_convolution(*equation, sum, *second, *first);
    if (swapped && (!found || swapped->has_window || constants.contains(value_read_by(node, *first))))
      found = swapped;
  });
  return found;
}

bool has_sliding_subscript(const Expr& access, std::span<const Range> positions,
                           std::span<const Range> window) {
  return std::ranges::any_of(access->args, [&](const Expr& subscript) {
    return uses_any_of(subscript, positions) && uses_any_of(subscript, window);
  });
}

std::optional<size_t> axis_along(std::span<const Expr> subscripts, const std::string& index) {
  for (size_t axis = subscripts.size(); axis-- > 0;) {
    if (uses_index(subscripts[axis], index)) return axis;
  }
  return std::nullopt;
}

double middling_size(const Dim& size) {
  constexpr int64_t kMiddling = 64;
  const Dim fixed = substitute(
      size, [](const Atom& atom) { return atom.is_name() ? std::optional(Dim(kMiddling)) : std::nullopt; });
  return std::max(1.0, static_cast<double>(fixed.offset()));
}

}  // namespace hdfg
