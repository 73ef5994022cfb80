// The operations of the builder that only move elements.
#include <algorithm>

#include "translator/arrays/builder.h"

namespace hdfg::arrays {
namespace {

size_t place_of(int64_t axis) { return static_cast<size_t>(axis); }

Shape shape_of_cuts(const std::vector<Cut>& cuts) {
  Shape shape;
  for (const Cut& cut : cuts) {
    if (cut.count) shape.push_back(*cut.count);
  }
  return shape;
}

bool has_moving_window(const std::vector<Cut>& cuts) {
  return std::ranges::any_of(cuts, [](const Cut& cut) { return cut.count && has_indices(cut.start); });
}

/// Cuts as two in a row: windows of step 1 that keep their axis, then fixed cuts within those.
struct WindowedCuts {
  std::vector<Cut> windows;
  std::vector<Cut> within;
};

WindowedCuts as_windows(const std::vector<Cut>& cuts) {
  WindowedCuts parts;
  for (const Cut& cut : cuts) {
    const Dim count = cut.count.value_or(1);
    parts.windows.push_back({cut.start, cut.step == 1 ? count : max((count - 1) * cut.step + 1, 0)});
    parts.within.push_back({0, cut.count, cut.step});
  }
  return parts;
}

std::vector<Cut> tidied(std::vector<Cut> cuts) {
  for (Cut& cut : cuts) {
    if (!cut.count || *cut.count == 1) cut.step = 1;
  }
  return cuts;
}

/// The one axis that the cuts do not take whole.
std::optional<size_t> only_cut_axis(const std::vector<Cut>& cuts, const Shape& shape) {
  std::optional<size_t> only;
  for (size_t axis = 0; axis < cuts.size(); ++axis) {
    if (cuts[axis] == Cut{0, shape[axis]}) continue;
    if (only || cuts[axis].step != 1) return std::nullopt;
    only = axis;
  }
  return only;
}

/// The new axes that take the shape `from` to `to`, where the slice between them only drops axes of size 1.
std::optional<Axes> axes_to_add(const Operation& slice, const Shape& from, const Shape& to) {
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (slice.cuts[axis] != Cut{0, from[axis]} && (from[axis] != 1 || slice.cuts[axis] != Cut{0}))
      return std::nullopt;
  }
  Axes added;
  size_t next = 0;
  for (const int64_t axis : first_axes(to.size())) {
    if (next < from.size() && from[next] == to[place_of(axis)]) {
      ++next;
    } else {
      added.push_back(axis);
    }
  }
  return next == from.size() ? std::optional(added) : std::nullopt;
}

/// Whether the cuts drop just `axes`, and take all of the others.
bool only_drops(const std::vector<Cut>& cuts, const Axes& axes, const Shape& shape) {
  std::vector<Cut> wanted = whole_cuts(shape);
  for (const int64_t axis : axes) wanted[place_of(axis)] = {0};
  return cuts == wanted;
}

}  // namespace

ValueId Builder::broadcast(ValueId x, const Shape& to) {
  if (shape(x) == to) return x;
  if (uniform(x)) return full(to, *uniform(x));
  const Node* made = definition(x);
  if (made != nullptr && made->is(Primitive::Broadcast) != nullptr) return broadcast(made->inputs[0], to);
  return add({Primitive::Broadcast}, {x}, {type(x), to});
}

ValueId Builder::reshape(ValueId x, const Shape& to) {
  if (shape(x) == to) return x;
  if (uniform(x)) return full(to, *uniform(x));
  const Node* made = definition(x);
  if (made != nullptr && function_.value(x).name.empty() &&
      (made->is(Primitive::Reshape) != nullptr || made->is(Primitive::Unsqueeze) != nullptr)) {
    return reshape(made->inputs[0], to);
  }
  return add({Primitive::Reshape}, {x}, {type(x), to});
}

ValueId Builder::transpose(ValueId x, const Axes& axes) {
  ensure(axes.size() == rank(x), "a transposition names every axis");
  if (std::ranges::is_sorted(axes)) return x;
  const Node* made = definition(x);
  if (const Operation* earlier = made != nullptr ? made->is(Primitive::Transpose) : nullptr) {
    Axes both;
    for (const int64_t axis : axes) both.push_back(earlier->axes[place_of(axis)]);
    return transpose(made->inputs[0], both);
  }
  Shape result;
  for (const int64_t axis : axes) result.push_back(shape(x)[place_of(axis)]);
  if (uniform(x)) return full(result, *uniform(x));
  return add({.primitive = Primitive::Transpose, .axes = axes}, {x}, {type(x), std::move(result)});
}

ValueId Builder::unsqueeze(ValueId x, const Axes& axes) {
  if (axes.empty()) return x;
  Shape result = shape(x);
  for (const int64_t axis : axes) result.insert(result.begin() + axis, 1);
  if (uniform(x)) return full(result, *uniform(x));
  const Node* made = definition(x);
  if (const Operation* sliced = made != nullptr ? made->is(Primitive::Slice) : nullptr) {
    if (const std::optional<Axes> added = axes_to_add(*sliced, shape(made->inputs[0]), result))
      return unsqueeze(made->inputs[0], *added);
    // A slice keeps the axes that it would drop only to get them back.
    std::vector<Cut> cuts = sliced->cuts;
    Axes dropped;
    for (const int64_t axis : first_axes(cuts.size())) {
      Cut& cut = cuts[place_of(axis)];
      if (!cut.count) dropped.push_back(axis);
      cut.count = cut.count.value_or(1);
    }
    if (dropped == axes && !has_moving_window(cuts)) return slice(made->inputs[0], cuts);
  }
  return add({.primitive = Primitive::Unsqueeze, .axes = axes}, {x}, {type(x), std::move(result)});
}

ValueId Builder::flip(ValueId x, const Axes& axes) {
  Axes longer = axes;
  std::erase_if(longer, [&](int64_t axis) { return shape(x)[place_of(axis)] == 1; });
  if (longer.empty() || uniform(x)) return x;
  return add({.primitive = Primitive::Flip, .axes = std::move(longer)}, {x}, {type(x), shape(x)});
}

ValueId Builder::slice(ValueId x, const std::vector<Cut>& given) {
  ensure(given.size() == rank(x), "a slice cuts every axis");
  const std::vector<Cut> cuts = tidied(given);
  if (cuts == whole_cuts(shape(x))) return x;
  if (uniform(x)) return full(shape_of_cuts(cuts), *uniform(x));
  const Node* made = definition(x);
  const Operation* added = made != nullptr ? made->is(Primitive::Unsqueeze) : nullptr;
  if (added != nullptr && only_drops(cuts, added->axes, shape(x))) return made->inputs[0];
  if (!has_moving_window(cuts))
    return add({.primitive = Primitive::Slice, .cuts = cuts}, {x}, {type(x), shape_of_cuts(cuts)});
  const WindowedCuts parts = as_windows(cuts);
  return slice(add({.primitive = Primitive::DynamicSlice, .cuts = parts.windows}, {x},
                   {type(x), shape_of_cuts(parts.windows)}),
               parts.within);
}

ValueId Builder::slice(ValueId x, int64_t axis, const Cut& cut) {
  std::vector<Cut> cuts = whole_cuts(shape(x));
  cuts[place_of(axis)] = cut;
  return slice(x, cuts);
}

/// Updates in a row that lay parts end to end along a whole axis are one Concat or Stack.
std::optional<ValueId> Builder::join_updates(ValueId x, const std::vector<Cut>& cuts, ValueId values) {
  const std::optional<size_t> axis = only_cut_axis(cuts, shape(x));
  if (!axis) return std::nullopt;
  const auto end_of = [](const Cut& cut) { return cut.start + cut.count.value_or(1); };
  if (end_of(cuts[*axis]) != shape(x)[*axis]) return std::nullopt;
  Values parts = {values};
  for (Dim start = cuts[*axis].start; start != 0;) {
    const Node* made = definition(x);
    const Operation* earlier = made != nullptr ? made->is(Primitive::UpdateSlice) : nullptr;
    if (earlier == nullptr || only_cut_axis(earlier->cuts, shape(x)) != axis) return std::nullopt;
    if (end_of(earlier->cuts[*axis]) != start) return std::nullopt;
    start = earlier->cuts[*axis].start;
    parts.push_back(made->inputs[1]);
    x = made->inputs[0];
  }
  std::reverse(parts.begin(), parts.end());
  const auto along = static_cast<int64_t>(*axis);
  const auto lacks_axis = [&](ValueId part) { return rank(part) < cuts.size(); };
  if (std::ranges::all_of(parts, lacks_axis)) return stack(parts, along);
  for (ValueId& part : parts) part = lacks_axis(part) ? unsqueeze(part, {along}) : part;
  return concat(parts, along);
}

ValueId Builder::update_slice(ValueId x, const std::vector<Cut>& given, ValueId values) {
  ensure(given.size() == rank(x) && type(x) == type(values), "an update cuts every axis, and keeps the type");
  const std::vector<Cut> cuts = tidied(given);
  values = broadcast(values, shape_of_cuts(cuts));
  if (cuts == whole_cuts(shape(x))) return values;
  if (has_moving_window(cuts)) {
    const WindowedCuts parts = as_windows(cuts);
    const ValueId window = update_slice(slice(x, parts.windows), parts.within, values);
    return add({.primitive = Primitive::DynamicUpdateSlice, .cuts = parts.windows}, {x, window},
               {type(x), shape(x)});
  }
  if (const std::optional<ValueId> joined = join_updates(x, cuts, values)) return *joined;
  return add({.primitive = Primitive::UpdateSlice, .cuts = cuts}, {x, values}, {type(x), shape(x)});
}

ValueId Builder::pad(ValueId x, const Shape& before, const Shape& after, const Scalar& value) {
  Shape result = shape(x);
  for (size_t axis = 0; axis < result.size(); ++axis)
    result[axis] = before[axis] + result[axis] + after[axis];
  if (result == shape(x)) return x;
  if (uniform(x) == value || product(shape(x)) == 0) return full(result, value);
  return add({.primitive = Primitive::Pad, .before = before, .after = after, .value = value}, {x},
             {type(x), std::move(result)});
}

ValueId Builder::concat(const Values& parts, int64_t axis) {
  Values filled = parts;
  std::erase_if(filled, [&](ValueId part) { return shape(part)[place_of(axis)] == 0; });
  if (filled.size() < 2) return filled.empty() ? parts[0] : filled[0];
  Shape result = shape(parts[0]);
  result[place_of(axis)] = 0;
  for (const ValueId part : filled)
    result[place_of(axis)] = result[place_of(axis)] + shape(part)[place_of(axis)];
  return add({.primitive = Primitive::Concat, .axes = {axis}}, filled, {type(parts[0]), std::move(result)});
}

ValueId Builder::stack(const Values& parts, int64_t axis) {
  if (parts.size() == 1) return unsqueeze(parts[0], {axis});
  Shape result = shape(parts[0]);
  result.insert(result.begin() + axis, std::ssize(parts));
  return add({.primitive = Primitive::Stack, .axes = {axis}}, parts, {type(parts[0]), std::move(result)});
}

ValueId Builder::take(ValueId x, ValueId index, int64_t axis) {
  Shape result = shape(x);
  const Shape positions = shape(index);
  result.insert(result.erase(result.begin() + axis), positions.begin(), positions.end());
  return add({.primitive = Primitive::Take, .axes = {axis}}, {x, index}, {type(x), std::move(result)});
}

ValueId Builder::gather(ValueId x, const Values& indices) {
  if (indices.size() == 1) return take(x, indices[0], 0);
  Shape result;
  for (const ValueId index : indices) result = broadcast_shapes(result, shape(index));
  const Shape all = shape(x);
  result.insert(result.end(), all.begin() + std::ssize(indices), all.end());
  Values inputs = indices;
  inputs.insert(inputs.begin(), x);
  return add({Primitive::Gather}, std::move(inputs), {type(x), std::move(result)});
}

ValueId Builder::scatter(Primitive kind, ValueId x, ValueId index, ValueId values) {
  Shape rows = shape(x);
  rows[0] = shape(index)[0];
  return add({kind}, {x, index, broadcast(values, rows)}, {type(x), shape(x)});
}

}  // namespace hdfg::arrays
