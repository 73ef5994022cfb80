#include "translator/loops/winograd_form.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "translator/loops/guards.h"

namespace hdfg::loops {
namespace {

/// Whether a step of the taps moves the input as a step of the results does.
bool slides_along(const Expr& input, const Range& results, const Range& taps) {
  const auto stepped = [&](const Range& range) {
    return substitute_indices(input, {{range.index, Dim::index(range.index) + 1}});
  };
  return extent_of(taps) == Dim(3) && uses_index(input, taps.index) && stepped(results) == stepped(taps);
}

bool is_sliding_tap(const Expr& input, const Ranges& results, const Range& taps) {
  return std::ranges::any_of(results, [&](const Range& range) { return slides_along(input, range, taps); });
}

/// The term, with the taps reversed that slide against the results, as those of a transposed layer do.
Expr with_taps_forward(Expr term, const Ranges& results, const Ranges& depth) {
  for (const Range& taps : depth) {
    const Dim mirror = *as_dim(taps.begin) + *as_dim(taps.end) - 1 - Dim::index(taps.index);
    const Expr reversed = substitute_indices(term, {{taps.index, mirror}});
    const auto slides = [&](const Expr& factor) { return is_sliding_tap(factor, results, taps); };
    if (std::ranges::any_of(reversed->args, slides)) term = reversed;
  }
  return term;
}

/// Narrows the box to where `slack` is not negative, and says whether that is a box.
bool narrow_box_to_slack(std::array<Range, 2>& box, const Dim& slack) {
  for (Range& side : box) {
    const std::optional<Linear> parts = linear_in_index(slack, side.index);
    if (!parts || has_indices(parts->rest) || (parts->slope != 1 && parts->slope != -1)) continue;
    if (parts->slope == 1) side.begin = poly(max(*as_dim(side.begin), -parts->rest));
    if (parts->slope == -1) side.end = poly(min(*as_dim(side.end), parts->rest + 1));
    return true;
  }
  return false;
}

/// Narrows the box to where `condition` has the value `holds`, and says whether that is a box.
bool narrow_box(std::array<Range, 2>& box, const Expr& condition, bool holds) {
  const Op op = condition->op;
  const std::vector<Expr>& args = condition->args;
  if (op == Op::Not) return narrow_box(box, args[0], !holds);
  if (op == (holds ? Op::And : Op::Or))
    return narrow_box(box, args[0], holds) && narrow_box(box, args[1], holds);
  const std::optional<Dim> slack = slack_of(condition);
  return slack && narrow_box_to_slack(box, holds ? *slack : -*slack - 1);
}

}  // namespace

std::optional<Convolution3x3> convolution_3x3_of(const Module& module, const Nest& nest, const Expr& sum) {
  Ranges depth = ranges_of(sum);
  if (body_of(sum)->op != Op::Mul || depth.size() != 3) return std::nullopt;
  const Expr term = with_taps_forward(body_of(sum), nest.ranges, depth);
  Expr input = term->args[0];
  Expr weight = term->args[1];
  const auto slides = [&](const Range& taps) { return is_sliding_tap(input, nest.ranges, taps); };
  if (std::ranges::none_of(depth, slides)) std::swap(input, weight);

  Ranges groups;
  Ranges images;
  Ranges filters;
  std::vector<SlidingAxis> axes;
  for (const Range& range : nest.ranges) {
    const auto taps =
        std::ranges::find_if(depth, [&](const Range& row) { return slides_along(input, range, row); });
    if (uses_index(weight, range.index)) {
      (uses_index(input, range.index) ? groups : filters).push_back(range);
    } else if (taps == depth.end()) {
      images.push_back(range);
    } else {
      axes.push_back({range, *taps});
      depth.erase(taps);
    }
  }
  if (axes.size() != 2 || filters.size() != 1 || weight->op != Op::Read ||
      !is_known_at_setup(module, weight, joined(joined(groups, filters), ranges_of(sum)))) {
    return std::nullopt;
  }
  return Convolution3x3{sum, input, weight, groups, images, {axes[0], axes[1]}, depth[0], filters[0]};
}

std::optional<BoxedRead> as_boxed_read(const Expr& value, const std::array<Range, 2>& whole) {
  if (value->op == Op::Read) return BoxedRead{value, whole};
  if (value->op != Op::Select) return std::nullopt;
  const bool is_read_first = value->args[2] == zero(value->type);
  std::array<Range, 2> box = whole;
  if ((!is_read_first && value->args[1] != zero(value->type)) ||
      !narrow_box(box, value->args[0], is_read_first))
    return std::nullopt;
  return as_boxed_read(value->args[is_read_first ? 1 : 2], box);
}

}  // namespace hdfg::loops
