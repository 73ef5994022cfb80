#include "translator/mpi/layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "translator/runtime/blocks.h"

namespace hdfg::mpi {
namespace {

int64_t value_of(const Dim& size, const SymbolValues& sizes) {
  return substitute_symbols(size, sizes).offset();
}

rt::Spans spans_at(const Layout& layout, const SymbolValues& sizes) {
  rt::Spans spans;
  for (const Span& span : layout) {
    spans.push_back({value_of(span.size, sizes), span.axes, value_of(span.length, sizes),
                     value_of(span.scale, sizes), value_of(span.low, sizes), value_of(span.high, sizes),
                     static_cast<rt::Span::Part>(span.part)});
  }
  return spans;
}

double bytes_in(const rt::Box& box, DType type) {
  auto bytes = static_cast<double>(byte_size(type));
  for (const rt::Interval& interval : box) bytes *= static_cast<double>(interval.count());
  return bytes;
}

}  // namespace

int64_t Grid::count(Axes axes) const { return rt::GridShape{sizes}.count(axes); }

Axes Grid::long_axes() const {
  Axes axes = 0;
  for (size_t axis = 0; axis < sizes.size(); ++axis) axes |= sizes[axis] > 1 ? Axes{1} << axis : 0;
  return axes;
}

std::string to_string(const Grid& grid) { return fmt::format("{}", fmt::join(grid.sizes, "x")); }

std::vector<int> list_of(Axes axes) {
  std::vector<int> list;
  for (int axis = 0; axes != 0; ++axis, axes >>= 1) {
    if ((axes & 1) != 0) list.push_back(axis);
  }
  return list;
}

std::string placement_text(const Placement& placement) {
  if (std::ranges::count(placement, Axes{0}) == std::ssize(placement)) return "replicated";
  std::vector<std::string> items;
  for (const Axes axes : placement)
    items.push_back(axes == 0 ? "_" : fmt::format("{}", fmt::join(list_of(axes), "+")));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

Layout layout_of(const Shape& shape, const Placement& placement) {
  Layout layout;
  for (const Dim& size : shape) layout.push_back({size, placement.empty() ? 0 : placement[layout.size()]});
  return layout;
}

Placement placement_of(const Layout& layout) {
  Placement placement;
  for (const Span& span : layout) placement.push_back(span.axes);
  return placement;
}

Axes axes_of(const Layout& layout) {
  Axes axes = 0;
  for (const Span& span : layout) axes |= span.axes;
  return axes;
}

Blocks::Blocks(Grid grid, const std::vector<std::string>& taken) : grid_(std::move(grid)) {
  for (const std::string& name : taken) names_.reserve(name);
}

Dim Blocks::symbol(Symbol::Kind kind, Axes axes, const Dim& length) {
  for (const Symbol& known : symbols_) {
    if (known.kind == kind && known.axes == axes && known.length == length) return Dim::symbol(known.name);
  }
  const std::string role = kind == Symbol::Kind::First ? "first" : "count";
  const Atom* named = length.as_atom();
  const std::string name = kind == Symbol::Kind::Place ? fmt::format("place{}", fmt::join(list_of(axes), ""))
                           : length.is_constant()      ? fmt::format("{}_of_{}", role, length.offset())
                           : named != nullptr && named->is_name() ? named->name + "_" + role
                                                                  : "part_" + role;
  return Dim::symbol(symbols_.emplace_back(Symbol{names_.unique(name), kind, axes, length}).name);
}

Dim Blocks::first(const Dim& length, Axes axes) {
  if (axes == 0) return 0;
  const std::optional<Dim> even = exact_div(length, grid_.count(axes));
  return even ? *even * symbol(Symbol::Kind::Place, axes, 0) : symbol(Symbol::Kind::First, axes, length);
}

Dim Blocks::count(const Dim& length, Axes axes) {
  const std::optional<Dim> even = exact_div(length, grid_.count(axes));
  return even ? *even : symbol(Symbol::Kind::Count, axes, length);
}

Dim Blocks::origin(const Span& span) {
  const Dim start = first(span.length, span.axes);
  return span.scale * (span.part == Span::Part::Tail ? start + count(span.length, span.axes) : start) +
         span.low;
}

Dim Blocks::extent(const Span& span) {
  return (span.part == Span::Part::Block ? span.scale * count(span.length, span.axes) : 0) + span.high -
         span.low;
}

Shape Blocks::shape_of(const Layout& layout) {
  Shape shape;
  for (const Span& span : layout) shape.push_back(extent(span));
  return shape;
}

SymbolValues Blocks::values_on(int rank, SymbolValues sizes) const {
  const rt::GridShape shape{grid_.sizes};
  for (const Symbol& each : symbols_) {
    const rt::Interval block = shape.block(rank, each.axes, value_of(each.length, sizes));
    sizes[each.name] = each.kind == Symbol::Kind::Place   ? shape.place(rank, each.axes)
                       : each.kind == Symbol::Kind::First ? block.first
                                                          : block.count();
  }
  return sizes;
}

SymbolValues Blocks::largest_counts() const {
  SymbolValues counts;
  for (const Symbol& each : symbols_) {
    if (each.kind == Symbol::Kind::Count && each.length.is_constant())
      counts[each.name] = each.length.offset() / grid_.count(each.axes) + 1;
  }
  return counts;
}

Transfer::Kind Transfer::kind() const {
  if (reduced != 0) return Kind::Reduction;
  if (axes_of(from) == 0) return Kind::OwnPart;
  if (placement_of(from) == placement_of(to)) return Kind::Halo;
  const auto stays_or_joins = [](const Span& held, const Span& wanted) {
    return wanted == held || wanted.is_whole();
  };
  return std::ranges::equal(from, to, stays_or_joins) ? Kind::Broadcast : Kind::Redistribution;
}

double bytes_received(const Transfer& transfer, const Grid& grid, const SymbolValues& sizes, int rank) {
  const rt::GridShape shape{grid.sizes};
  const rt::Box needed = shape.contents(rank, spans_at(transfer.to, sizes));
  const rt::Box own = rt::overlap(needed, shape.buffer(rank, spans_at(transfer.from, sizes)));
  return bytes_in(needed, transfer.type) - (transfer.reduced != 0 ? 0 : bytes_in(own, transfer.type));
}

std::vector<Traffic> traffic_of(const Transfer& transfer, const Grid& grid, const SymbolValues& sizes) {
  const rt::GridShape shape{grid.sizes};
  const rt::Spans from = spans_at(transfer.from, sizes);
  const rt::Spans to = spans_at(transfer.to, sizes);
  std::vector<Traffic> ranks(static_cast<size_t>(shape.count()));
  std::vector<rt::Box> held;
  held.reserve(ranks.size());
  for (int rank = 0; rank < shape.count(); ++rank) held.push_back(shape.buffer(rank, from));
  const Axes axes = transfer.reduced != 0 ? 0 : axes_of(transfer.from);
  // Ranks that want the same from the same peers are counted together, which spares a broadcast's square.
  std::map<std::vector<int64_t>, std::pair<int, double>> askers;
  for (int rank = 0; rank < shape.count(); ++rank) {
    Traffic& own = ranks[static_cast<size_t>(rank)];
    const rt::Box needed = shape.contents(rank, to);
    own.received = bytes_received(transfer, grid, sizes, rank);
    own.sent = transfer.reduced != 0 ? own.received : own.received - bytes_in(needed, transfer.type);
    std::vector<int64_t> request = {shape.place(rank, ~axes)};
    for (const rt::Interval& interval : needed) request.insert(request.end(), {interval.first, interval.end});
    if (transfer.reduced == 0) ++askers.try_emplace(request, rank, 0).first->second.second;
  }
  for (const auto& [request, asker] : askers) {
    const rt::Box needed = shape.contents(asker.first, to);
    for (int place = 0; place < shape.count(axes); ++place) {
      const auto peer = static_cast<size_t>(shape.peer(asker.first, axes, place));
      ranks[peer].sent += asker.second * bytes_in(rt::overlap(needed, held[peer]), transfer.type);
    }
  }
  return ranks;
}

}  // namespace hdfg::mpi
