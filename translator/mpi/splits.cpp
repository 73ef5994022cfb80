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

std::optional<Reach> reach_of(const Expr& subscript, const Dim& size, const Context& there,
                              const Splits& splits) {
  const std::optional<size_t> leading = leading_range(subscript, there.ranges);
  const auto split = leading ? std::ranges::find(splits, *leading, &Split::range) : splits.end();
  // A subscript that may be outside its axis is checked against all of it.
  if (split == splits.end() || !there.facts.proves_within(subscript, size)) return std::nullopt;
  const Linear parts = *linear_in_index(*as_dim(subscript), there.ranges[*leading].index);
  std::vector<Range> others = there.ranges;
  others.erase(others.begin() + static_cast<ptrdiff_t>(*leading));
  const std::optional<Dim> low = extreme_of(parts.rest, others, loops::Extreme::Least, there.facts);
  const std::optional<Dim> high = extreme_of(parts.rest, others, loops::Extreme::Greatest, there.facts);
  if (!low || !high || has_indices(*low) || has_indices(*high) || has_indices(parts.slope) ||
      !Facts().proves_nonnegative(parts.slope))
    return std::nullopt;
  const Dim shift = parts.slope * split->offset;
  return Reach{static_cast<size_t>(split - splits.begin()), parts.slope, *low - shift, *high - shift};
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
    if (split.axis) layout[*split.axis] = split.region;
  }
  return layout;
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
      if (const Span& span = sources[n].layout[axis]; span.axes != 0)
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
    const Dim origin = blocks.origin(split->axis ? result[*split->axis] : split->region);
    range = local_range(range, *split, origin, blocks);
    moved.emplace(range.index, Dim::index(range.index) + origin - split->offset);
  }
  for (Expr& subscript : equation.target) subscript = substitute_indices(subscript, moved);
  equation.value = substitute_indices(equation.value, moved);
  for (const Split& split : splits) {
    if (split.axis) equation.target[*split.axis] = index_expr(equation.ranges[split.range].index);
  }
  return local;
}

}  // namespace hdfg::mpi
