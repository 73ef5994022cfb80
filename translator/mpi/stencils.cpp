// The part of Distributor that runs stencils. A rank computes its whole block from its own data while the
// halos travel, and then computes again the thin strips that needed them. So no block is copied, and chained
// stencils stay neighbours, which can share tiles and one exchange of deeper halos.
#include <algorithm>

#include "hdfg/passes/editing.h"
#include "translator/loops/access.h"
#include "translator/mpi/distributor.h"

namespace hdfg::mpi {
namespace {

constexpr int kLongestChain = 4;
constexpr int64_t kWidestMargin = 16;
/// With more terms for each element, a copy of the block costs little, and leaves the equation as it is.
constexpr double kMostStencilTerms = 32;

bool has_few_terms(const Expr& value) {
  double terms = 0;
  visit(value, [&](const Expr& expr) {
    if (expr->op != Op::Reduce) return;
    const std::vector<Range> ranges = ranges_of(expr);
    terms += is_rectangular(ranges) ? nominal(loops::count_of(ranges, {})) : 2 * kMostStencilTerms;
  });
  return terms <= kMostStencilTerms;
}

Splits with_strip(Splits splits, size_t split, Span::Part part, int64_t width) {
  Span& region = splits[split].region;
  region.part = part;
  region.low = part == Span::Part::Head ? 0 : -width;
  region.high = region.low + width;
  return splits;
}

void restrict_range(Node& node, size_t position, const Dim& begin, const Dim& end) {
  Range& range = node.as<Equation>()->ranges[position];
  range.begin = poly(max(*as_dim(range.begin), begin));
  range.end = poly(min(*as_dim(range.end), end));
}

}  // namespace

bool Distributor::can_follow(ValueId value, const Node& reader) const {
  const auto found = unfinished_.find(value);
  return found != unfinished_.end() && found->second.depth < kLongestChain &&
         held_.at(value).level + 1 == levels_.size() && uses_.contains(value) &&
         uses_.at(value) == std::ranges::count(reader.inputs, value);
}

std::optional<Distributor::Unfinished> Distributor::as_stencil(const Node& node, const Splits& splits) {
  Unfinished stencil{node, splits, facts(), needs_of(whole_, node, splits, facts()), {splits.size(), {0, 0}}};
  for (const Need& need : stencil.needs) {
    if (need.stays_at_an_end()) finish(need.value);
  }
  for (const Need& need : stencil.needs) {
    if (need.stays_at_an_end()) continue;
    const Layout& held = layout_held(need.value);
    const Unfinished* earlier = can_follow(need.value, node) ? &unfinished_.at(need.value) : nullptr;
    if (earlier != nullptr) stencil.depth = std::max(stencil.depth, earlier->depth + 1);
    if (earlier == nullptr && is_covered(held, need.layout(splits, whole_.value(need.value).shape))) continue;
    for (size_t axis = 0; axis < held.size(); ++axis) {
      if (held[axis].axes == 0) continue;
      const std::optional<Reach>& reach = need.reaches[axis];
      if (!reach || reach->scale != 1 || splits[reach->split].region.axes != held[axis].axes)
        return std::nullopt;
      // The ends of the blocks of two lengths differ by no more than the lengths do.
      const Dim longer = held[axis].size - splits[reach->split].region.size;
      if (!longer.is_constant() || !reach->low.is_constant() || !reach->high.is_constant())
        return std::nullopt;
      std::pair<int64_t, int64_t> wrong;
      for (size_t n = 0; earlier != nullptr && n < earlier->splits.size(); ++n) {
        if (earlier->splits[n].axis == axis) wrong = earlier->margins[n];
      }
      auto& [head, tail] = stencil.margins[reach->split];
      head = std::max(head, std::max<int64_t>(longer.offset(), 0) + wrong.first - reach->low.offset());
      tail = std::max(tail, reach->high.offset() + wrong.second - std::min<int64_t>(longer.offset(), 0));
    }
  }
  int64_t widest = 0;
  for (const auto& [head, tail] : stencil.margins) widest = std::max({widest, head, tail});
  return widest > 0 && widest <= kWidestMargin ? std::optional(std::move(stencil)) : std::nullopt;
}

bool Distributor::add_stencil(const Node& original, const Splits& splits) {
  const Equation& equation = *original.as<Equation>();
  if (splits.empty() || !has_few_terms(equation.value)) return false;
  const std::optional<Node> node = equation.has_base ? as_choice(whole_, original) : original;
  const Shape& shape = whole_.value(original.outputs[0]).shape;
  if (!node || !is_plain_definition(*node->as<Equation>(), shape) || may_fail(whole_, *node, facts()))
    return false;
  std::optional<Unfinished> stencil = as_stencil(*node, splits);
  if (!stencil) return false;
  add_interior(*stencil);
  unfinished_.emplace(original.outputs[0], std::move(*stencil));
  return true;
}

/// The interior and the strips do not overlap here, since each term must count once.
bool Distributor::add_stencil_terms(const Node& opened, const Splits& splits, size_t kept,
                                    Reduction reduction) {
  for (const ValueId input : opened.inputs) finish(input);
  const std::optional<Unfinished> stencil =
      may_fail(whole_, opened, facts()) ? std::nullopt : as_stencil(opened, splits);
  if (!stencil || !has_few_terms(opened.as<Equation>()->value)) return false;
  for (size_t n = 0; n < splits.size(); ++n) {
    if (splits[n].axis && stencil->margins[n] != std::pair<int64_t, int64_t>()) return false;
  }
  const ValueId total = opened.outputs[0];
  const Layout layout = layout_under(splits, whole_.value(total).shape);
  const size_t level = levels_.size() - 1;
  const auto count_of = [&](size_t n) { return result_.blocks.extent(splits[n].region); };
  const auto add_part = [&](Node local, size_t inner_splits) {
    for (size_t n = 0; n < inner_splits; ++n) {
      if (!splits[n].axis)
        restrict_range(local, splits[n].range, stencil->margins[n].first,
                       count_of(n) - stencil->margins[n].second);
    }
    Equation& equation = *local.as<Equation>();
    reduce_last_ranges(equation, kept, reduction);
    if (held_.contains(total)) {
      equation.value =
          apply(info(reduction).step,
                {read(static_cast<int>(local.inputs.size()), equation.value->type, equation.target),
                 equation.value});
      local.inputs.push_back(held_.at(total).source.value);
      local.outputs = {held_.at(total).source.value = add_buffer(total, layout)};
    } else {
      define(total, layout);
    }
    add_local(std::move(local), opened, facts(), level);
  };
  std::vector<Source> own;
  for (const Need& need : stencil->needs)
    own.push_back(need.stays_at_an_end()
                      ? source_for(need.value, need.layout(splits, whole_.value(need.value).shape))
                      : held_.at(need.value).source);
  add_part(localized(whole_, opened, splits, stencil->needs, own, layout, facts(), result_.blocks),
           splits.size());
  for (size_t n = 0; n < splits.size(); ++n) {
    const auto [head, tail] = stencil->margins[n];
    for (const bool is_head : {true, false}) {
      if ((is_head ? head : tail) == 0) continue;
      Node local = on_strip(
          *stencil,
          with_strip(splits, n, is_head ? Span::Part::Head : Span::Part::Tail, is_head ? head : tail), layout,
          level);
      restrict_range(local, splits[n].range, is_head ? 0 : head + tail - count_of(n),
                     is_head ? count_of(n) : tail);
      add_part(std::move(local), n);
    }
  }
  return true;
}

void Distributor::add_interior(const Unfinished& stencil) {
  const Node& node = stencil.node;
  Blocks& blocks = result_.blocks;
  std::vector<Source> sources;
  Expr is_inside = boolean(true);
  std::vector<Dim> slacks;  // The reads are in the rank's blocks where none of these is negative.
  for (const Need& need : stencil.needs) {
    if (!can_follow(need.value, node)) finish(need.value);
    if (need.stays_at_an_end()) {
      sources.push_back(source_for(need.value, need.layout(stencil.splits, whole_.value(need.value).shape)));
      continue;
    }
    const Layout& held = sources.emplace_back(held_.at(need.value).source).layout;
    for (size_t axis = 0; axis < held.size(); ++axis) {
      if (held[axis].axes == 0 ||
          is_covered({held[axis]}, {need.layout(stencil.splits, whole_.value(need.value).shape)[axis]}))
        continue;
      const Reach& reach = *need.reaches[axis];
      const Split& split = stencil.splits[reach.split];
      const Dim at = Dim::index(node.as<Equation>()->ranges[split.range].index) +
                     blocks.origin(split.region) - blocks.origin(held[axis]);
      for (const Dim& slack : {at + reach.low, blocks.extent(held[axis]) - 1 - at - reach.high}) {
        const auto alike =
            std::ranges::find_if(slacks, [&](const Dim& other) { return (other - slack).is_constant(); });
        alike == slacks.end() ? slacks.push_back(slack) : static_cast<void>(*alike = min(*alike, slack));
      }
    }
  }
  for (const Dim& slack : slacks)
    is_inside = apply(Op::And, {is_inside, apply(Op::GreaterEqual, {poly(slack), poly(0)})});
  const Layout result = layout_under(stencil.splits, whole_.value(node.outputs[0]).shape);
  Node local = localized(whole_, node, stencil.splits, stencil.needs, sources, result, facts(), blocks);
  Expr& value = local.as<Equation>()->value;
  value = select(is_inside, value, zero(value->type));
  define(node.outputs[0], result);
  add_local(std::move(local), node, facts(), levels_.size() - 1);
}

Node Distributor::on_strip(const Unfinished& stencil, const Splits& regions, const Layout& result,
                           size_t level) {
  const bool is_in_block = std::ranges::all_of(result, &Span::is_plain);
  std::vector<Source> sources;
  for (const Need& need : stencil.needs) {
    const Shape shape = whole_.value(need.value).shape;
    const Layout wanted = need.layout(regions, shape);
    const auto earlier = unfinished_.find(need.value);
    if (earlier == unfinished_.end()) {
      const Layout& held = layout_held(need.value);
      const bool is_own =
          axes_of(held) == 0 || (is_in_block && is_covered(held, need.layout(stencil.splits, shape)));
      sources.push_back(is_own ? held_.at(need.value).source : Source{fetch(need.value, wanted), wanted});
      continue;
    }
    Splits parts = earlier->second.splits;
    for (Split& split : parts) split.region = wanted[*split.axis];
    const Layout layout = layout_under(parts, shape);
    Node local = on_strip(earlier->second, parts, layout, level);
    local.outputs = {add_buffer(need.value, layout, "_strip")};
    sources.push_back({local.outputs[0], layout});
    add_local(std::move(local), earlier->second.node, earlier->second.facts, level);
  }
  return localized(whole_, stencil.node, regions, stencil.needs, sources, result, stencil.facts,
                   result_.blocks);
}

void Distributor::finish(ValueId value) {
  const auto entry = unfinished_.extract(value);
  if (entry.empty()) return;
  const Unfinished& stencil = entry.mapped();
  const auto [block, level] = held_.at(value);
  for (size_t n = 0; n < stencil.splits.size(); ++n) {
    for (const Span::Part part : {Span::Part::Head, Span::Part::Tail}) {
      const bool is_head = part == Span::Part::Head;
      const int64_t width = is_head ? stencil.margins[n].first : stencil.margins[n].second;
      if (width == 0) continue;
      const Splits regions = with_strip(stencil.splits, n, part, width);
      const Dim count = result_.blocks.extent(stencil.splits[n].region);
      Node local = on_strip(stencil, regions, block.layout, level);
      Equation& equation = *local.as<Equation>();
      Range& range = equation.ranges[regions[n].range];
      range.begin = poly(is_head ? 0 : max(count - width, 0));
      range.end = poly(is_head ? min(count, width) : count);
      equation.has_base = true;
      equation.value = rewrite(equation.value, [](const Expr& expr) {
        return expr->op == Op::Read ? read(expr->slot + 1, expr->type, expr->args) : expr;
      });
      local.inputs.insert(local.inputs.begin(), held_.at(value).source.value);
      local.outputs = {add_buffer(value, block.layout)};
      held_.at(value).source.value = local.outputs[0];
      add_local(std::move(local), stencil.node, stencil.facts, level);
    }
  }
}

}  // namespace hdfg::mpi
