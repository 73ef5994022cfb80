#include "translator/mpi/splits.h"

#include <algorithm>

#include "translator/loops/access.h"
#include "translator/mpi/axis_classes.h"

namespace hdfg::mpi {
namespace {

bool is_split(const Splits& splits, size_t range) {
  return std::ranges::count(splits, range, &Split::range) > 0;
}

/// The `c` of a subscript that is `index + c`.
std::optional<Dim> offset_from(const Expr& subscript, const Range& range) {
  const std::optional<Dim> position = as_dim(subscript);
  if (!position || has_indices(*position - Dim::index(range.index))) return std::nullopt;
  return *position - Dim::index(range.index);
}

void for_each_access(const Node& node, const Facts& facts,
                     const std::function<void(const Expr&, const Context&)>& visitor) {
  const Context inside = Context{facts}.inside(node.as<Equation>()->ranges);
  for_each_expr(node, [&](const Expr& root) {
    visit_in_context(root, inside, [&](const Expr& expr, const Context& there) {
      if (expr->op == Op::Read) visitor(expr, there);
    });
  });
}

constexpr int64_t kNearEnd = 16;

/// The least `c` for which `slack + c` is shown not to be negative, if that is small.
std::optional<int64_t> least_to_add(const Dim& slack, const Facts& facts) {
  for (int64_t c = 0; c <= kNearEnd && facts.proves_nonnegative(slack + kNearEnd); ++c) {
    if (facts.proves_nonnegative(slack + c)) return c;
  }
  return std::nullopt;
}

std::optional<Reach> reach_at_an_end(const Dim& position, const Dim& size, const Facts& facts) {
  if (size.constant().value_or(INT64_MAX) <= 2 * kNearEnd && has_indices(position)) return std::nullopt;
  if (const std::optional<int64_t> last = least_to_add(-position, facts)) return Reach{0, 0, 0, *last};
  const std::optional<int64_t> before = least_to_add(position - (size - 1), facts);
  return before ? std::optional(Reach{1, 0, size - 1 - *before, size - 1}) : std::nullopt;
}

std::optional<Reach> reach_of(const Expr& subscript, const Dim& size, const Context& there,
                              const Splits& splits) {
  // A subscript that may be outside its axis is checked against all of it.
  if (!as_dim(subscript) || !there.facts.proves_within(subscript, size)) return std::nullopt;
  const Dim position = *as_dim(subscript);
  const std::optional<size_t> leading = leading_range(subscript, there.ranges);
  const auto split = leading ? std::ranges::find(splits, *leading, &Split::range) : splits.end();
  if (split == splits.end()) return reach_at_an_end(position, size, there.facts);
  const Linear parts = *linear_in_index(*unclamped(subscript), there.ranges[*leading].index);
  std::vector<Range> others = there.ranges;
  others.erase(others.begin() + static_cast<ptrdiff_t>(*leading));
  std::optional<Dim> low = extreme_of(parts.rest, others, loops::Extreme::Least, there.facts);
  std::optional<Dim> high = extreme_of(parts.rest, others, loops::Extreme::Greatest, there.facts);
  if (!low || !high || has_indices(*low) || has_indices(*high) || has_indices(parts.slope) ||
      !Facts().proves_nonnegative(parts.slope))
    return std::nullopt;
  if (position != *unclamped(subscript)) {
    const Dim rest = position - parts.slope * Dim::index(there.ranges[*leading].index);
    const std::optional<int64_t> lower = least_to_add(rest - *low, there.facts);
    const std::optional<int64_t> higher = least_to_add(*high - rest, there.facts);
    if (!lower || !higher) return std::nullopt;
    low = *low - *lower;
    high = *high + *higher;
  }
  if (std::abs(nominal(*low)) > kNearEnd) {
    if (std::optional<Reach> end = reach_at_an_end(position, size, there.facts)) return end;
  }
  const Dim shift = parts.slope * split->offset;
  return Reach{static_cast<size_t>(split - splits.begin()), parts.slope, *low - shift, *high - shift};
}

/// One axis at a time.
Expr unwrapped(const Expr& access, const Shape& shape, const Context& there) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Atom* wrap = access->args[axis]->op == Op::Poly ? access->args[axis]->poly.as_atom() : nullptr;
    if (wrap == nullptr || wrap->kind != Atom::Kind::Mod || wrap->right != shape[axis]) continue;
    const Dim size = wrap->right;
    const auto at = [&](const Dim& position) {
      std::vector<Expr> subscripts = access->args;
      subscripts[axis] = poly(position);
      return unwrapped(read(access->slot, access->type, std::move(subscripts)), shape, there);
    };
    for (const Dim& position : {wrap->left, wrap->left - size}) {
      const std::optional<int64_t> below = least_to_add(position, there.facts);
      const std::optional<int64_t> above = least_to_add(size - 1 - position, there.facts);
      if (!below || !above || !there.facts.proves_nonnegative(size - std::max(*below, *above))) continue;
      Expr value = at(position);
      if (*below > 0) value = select(apply(Op::Less, {poly(position), poly(0)}), at(position + size), value);
      if (*above > 0)
        value = select(apply(Op::Less, {poly(position), poly(size)}), value, at(position - size));
      return value;
    }
  }
  return access;
}

/// The range's own values that lie in the region, counted from `origin`.
Range local_range(const Range& range, const Split& split, const Dim& origin, Blocks& blocks) {
  const Dim first = *as_dim(range.begin) + split.offset;
  const Dim end = *as_dim(range.end) + split.offset;
  const Dim low = blocks.origin(split.region) - origin;
  const Dim high = low + blocks.extent(split.region);
  const bool is_block = split.region.is_plain();
  return {range.index, poly(is_block && first == 0 ? low : max(first - origin, low)),
          poly(is_block && end == split.region.size ? high : min(end - origin, high))};
}

}  // namespace

Axes axes_of(const Splits& splits) {
  Axes axes = 0;
  for (const Split& split : splits) axes |= split.region.axes;
  return axes;
}

Layout layout_under(const Splits& splits, const Shape& shape) {
  Layout layout = layout_of(shape);
  for (const Split& split : splits) {
    if (!split.axis) continue;
    layout[*split.axis] = split.region;
    layout[*split.axis].size = shape[*split.axis];
    layout[*split.axis].scale = split.scale;
  }
  return layout;
}

Program with_wraps_as_choices(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst,
                        [](Graph& graph, std::vector<Node>& nodes, const auto&, const Facts& outer) {
                          const Facts facts = facts_within(nodes, outer);
                          for (Node& node : nodes) {
                            Equation* equation = node.as<Equation>();
                            if (equation == nullptr) continue;
                            equation->value = rewrite_in_context(
                                equation->value, Context{facts}.inside(equation->ranges),
                                [&](const Expr& expr, const Context& there) {
                                  return expr->op == Op::Read
                                             ? unwrapped(expr, graph.value(value_read_by(node, expr)).shape,
                                                         there)
                                             : expr;
                                });
                          }
                        });
}

Splits splits_of_result(const Equation& equation, const Shape& shape, const Placement& wanted,
                        const Facts& facts) {
  const Facts inside = Context{facts}.inside(equation.ranges).facts;
  Splits splits;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::optional<size_t> range = leading_range(equation.target[axis], equation.ranges);
    if (wanted[axis] == 0 || !range || is_split(splits, *range)) continue;
    const std::optional<Dim> offset = offset_from(equation.target[axis], equation.ranges[*range]);
    if (offset && inside.proves_within(equation.target[axis], shape[axis]))
      splits.push_back({*range, *offset, {shape[axis], wanted[axis]}, axis});
    // A reshape's: `16 * i + j`.
    const Range& outer = equation.ranges[*range];
    const std::optional<Linear> parts = linear_in_index(*as_dim(equation.target[axis]), outer.index);
    if (!offset && parts && outer.begin == poly(0) && parts->slope * *as_dim(outer.end) == shape[axis] &&
        !has_indices(parts->slope) && facts.proves_nonnegative(parts->slope) &&
        inside.proves_within(poly(parts->rest), parts->slope))
      splits.push_back({*range, 0, {*as_dim(outer.end), wanted[axis]}, axis, parts->slope});
  }
  return splits;
}

void add_splits_of_terms(const Node& node, size_t first,
                         const std::function<const Layout&(ValueId)>& layout_of_value, const Facts& facts,
                         Splits& splits) {
  const std::vector<Range>& ranges = node.as<Equation>()->ranges;
  const Facts inside = Context{facts}.inside(ranges).facts;
  for_each_access(node, facts, [&](const Expr& access, const Context& there) {
    const Layout& held = layout_of_value(value_read_by(node, access));
    for (size_t axis = 0; axis < held.size(); ++axis) {
      const size_t range = leading_range(access->args[axis], there.ranges).value_or(ranges.size());
      if (held[axis].axes == 0 || (held[axis].axes & axes_of(splits)) != 0 || range < first ||
          range >= ranges.size() || is_split(splits, range))
        continue;
      const std::optional<Dim> offset = offset_from(access->args[axis], ranges[range]);
      const Dim begin = *as_dim(ranges[range].begin);
      const Dim extent = *extent_of(ranges[range]);
      if (offset && inside.proves_within(access->args[axis], held[axis].size)) {
        splits.push_back({range, *offset, held[axis]});
      } else if (!has_indices(begin) && !has_indices(extent) && facts.proves_nonnegative(extent)) {
        splits.push_back({range, -begin, {extent, held[axis].axes}});
      }
    }
  });
}

bool Need::stays_at_an_end() const {
  return std::ranges::any_of(reaches,
                             [](const std::optional<Reach>& reach) { return reach && reach->scale == 0; });
}

bool Need::moves_as(const Need& other) const {
  return value == other.value && std::ranges::equal(reaches, other.reaches, [](const auto& a, const auto& b) {
           return a && b ? a->split == b->split && a->scale == b->scale : !a && !b;
         });
}

Layout Need::layout(const Splits& splits, const Shape& shape) const {
  Layout layout = layout_of(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reaches[axis]) continue;
    const auto& [split, scale, low, high] = *reaches[axis];
    if (scale == 0) {
      layout[axis] = {shape[axis], 0, shape[axis], 0, low, high + 1};
      continue;
    }
    const Span& region = splits[split].region;
    const Dim start = scale * region.low + low;
    layout[axis] = {shape[axis], region.axes, region.length,
                    scale,       start,       max(scale * (region.high - 1) + high + 1, start),
                    region.part};
  }
  return layout;
}

Need need_of(const Graph& graph, const Node& node, const Expr& access, const Context& there,
             const Splits& splits) {
  Need need{value_read_by(node, access), {}};
  for (const Dim& size : graph.value(need.value).shape)
    need.reaches.push_back(reach_of(access->args[need.reaches.size()], size, there, splits));
  return need;
}

std::vector<Need> needs_of(const Graph& graph, const Node& node, const Splits& splits, const Facts& facts) {
  std::vector<Need> needs;
  for_each_access(node, facts, [&](const Expr& access, const Context& there) {
    const Need need = need_of(graph, node, access, there, splits);
    const auto alike = std::ranges::find_if(needs, [&](const Need& other) { return other.moves_as(need); });
    if (alike == needs.end()) return needs.push_back(need);
    for (size_t axis = 0; axis < need.reaches.size(); ++axis) {
      if (!need.reaches[axis]) continue;
      Reach& both = *alike->reaches[axis];
      both.low = min(both.low, need.reaches[axis]->low);
      both.high = max(both.high, need.reaches[axis]->high);
    }
  });
  return needs;
}

void reduce_last_ranges(Equation& equation, size_t kept, Reduction reduction) {
  equation.value =
      reduce(reduction, {equation.ranges.begin() + static_cast<ptrdiff_t>(kept), equation.ranges.end()},
             boolean(true), equation.value);
  equation.ranges.resize(kept);
}

Node localized(const Graph& graph, const Node& node, const Splits& splits, std::span<const Need> needs,
               std::span<const Source> sources, const Layout& result, const Facts& facts, Blocks& blocks) {
  Node local = node;
  Equation& equation = *local.as<Equation>();
  local.inputs.resize(equation.has_base ? 1 : 0);
  const size_t first_slot = local.inputs.size();
  for (const Source& source : sources) local.inputs.push_back(source.value);
  const auto from_source = [&](const Expr& expr, const Context& there) {
    if (expr->op != Op::Read) return expr;
    const Need need = need_of(graph, node, expr, there, splits);
    const auto n = static_cast<size_t>(
        std::ranges::find_if(needs, [&](const Need& each) { return each.moves_as(need); }) - needs.begin());
    ensure(n < needs.size(), "each read has its need");
    std::vector<Expr> subscripts = expr->args;
    for (size_t axis = 0; axis < subscripts.size(); ++axis) {
      if (const Span& span = sources[n].layout[axis]; !span.is_whole())
        subscripts[axis] = poly(*as_dim(subscripts[axis]) - blocks.origin(span));
    }
    return read(static_cast<int>(first_slot + n), expr->type, std::move(subscripts));
  };
  const Context inside = Context{facts}.inside(equation.ranges);
  for (Expr& subscript : equation.target) subscript = rewrite_in_context(subscript, inside, from_source);
  equation.value = rewrite_in_context(equation.value, inside, from_source);

  std::map<std::string, Dim> moved;
  for (size_t n = 0; n < equation.ranges.size(); ++n) {
    Range& range = equation.ranges[n];
    range = {range.index, substitute_indices(range.begin, moved), substitute_indices(range.end, moved)};
    const auto split = std::ranges::find(splits, n, &Split::range);
    if (split == splits.end()) continue;
    const Dim origin = blocks.origin(split->axis && split->scale == 1 ? result[*split->axis] : split->region);
    range = local_range(range, *split, origin, blocks);
    moved.emplace(range.index, Dim::index(range.index) + origin - split->offset);
  }
  for (Expr& subscript : equation.target) subscript = substitute_indices(subscript, moved);
  equation.value = substitute_indices(equation.value, moved);
  for (const Split& split : splits) {
    if (split.axis)
      equation.target[*split.axis] =
          poly(*as_dim(equation.target[*split.axis]) - blocks.origin(result[*split.axis]));
  }
  return local;
}

}  // namespace hdfg::mpi
