#include "translator/mpi/pins.h"

#include <algorithm>
#include <charconv>

#include "hdfg/io/yaml_fields.h"
#include "hdfg/print/notation.h"

namespace hdfg::mpi {
namespace {

Axes axis_of_grid(int axis, const Grid& grid, const Location& at) {
  if (axis < 0 || axis >= std::ssize(grid.sizes)) {
    throw Error(at, "the grid {} has no axis {}; its axes count from 0", to_string(grid), axis);
  }
  return Axes{1} << axis;
}

/// `0`, `0+1`, or `_` for none.
Axes axes_in(const YamlNode& item, const Grid& grid) {
  const LocatedText& text = scalar_of(item, "an axis");
  std::string_view rest = text.text;
  Axes axes = 0;
  while (rest != "_") {
    rest.remove_prefix(std::min(rest.find_first_not_of(axes == 0 ? " " : " +"), rest.size()));
    int axis = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), axis);
    if (error != std::errc())
      throw Error(text.at,
                  "'{}' is no axis of the grid; give 0, several as in 0+1, or _ to keep this axis whole",
                  text.text);
    axes |= axis_of_grid(axis, grid, text.at);
    rest.remove_prefix(static_cast<size_t>(end - rest.data()));
    if (rest.empty()) break;
  }
  return axes;
}

Placement placement_in(const YamlEntry& entry, const Value& tensor, const Grid& grid) {
  const YamlNode& node = *entry.value;
  if (node.form == YamlNode::Form::Scalar && lower_case(node.scalar.text) == "replicated")
    return Placement(tensor.shape.size());
  if (node.form != YamlNode::Form::List || node.items.size() != tensor.shape.size()) {
    throw Error(node.at,
                "'{}' is {}, so it takes 'replicated', or a list of {} with an axis of the grid or _ for "
                "each of its own",
                entry.key.text, describe(tensor), tensor.shape.size());
  }
  Placement placement;
  Axes used = 0;
  for (const YamlPtr& item : node.items) {
    const Axes axes = axes_in(*item, grid);
    if ((used & axes) != 0)
      throw Error(item->at, "two axes of '{}' are split over the same axis of the grid", entry.key.text);
    used |= axes;
    placement.push_back(axes & grid.long_axes());
  }
  return placement;
}

void add_file(const Graph& flat, const std::string& path, const Grid& grid, Pins& pins) {
  const YamlPtr root = parse_yaml(read_source(path));
  if (root->form != YamlNode::Form::Mapping)
    throw Error(root->at, "a placement file has a line for each tensor, such as 'x: [0, _]'");
  std::map<std::string, const Value*> tensors;
  for (const std::vector<Port>* ports : {&flat.arguments, &flat.variables}) {
    for (const Port& port : *ports) tensors.emplace(port.name, &flat.value(port.value()));
  }
  for (const Value& value : flat.values) tensors.emplace(value.name, &value);
  for (const YamlEntry& entry : root->entries) {
    if (is_ignored_key(entry.key.text)) continue;
    auto found = tensors.find(entry.key.text);
    if (found == tensors.end()) found = tensors.find(slashed_name(entry.key.text));
    if (found == tensors.end()) {
      std::vector<std::string> names;
      names.reserve(tensors.size());
      for (const auto& [name, value] : tensors) names.push_back(name);
      throw Error(entry.key.at, "the design has no tensor '{}'{}", entry.key.text,
                  did_you_mean(entry.key.text, names));
    }
    pins.insert_or_assign(found->first, placement_in(entry, *found->second, grid));
  }
}

/// Every argument gets a placement. Where two of its axes have the dimension, the first is split.
void add_shards(const Graph& flat, const GridOptions& options, const Grid& grid, Pins& pins) {
  std::map<std::string, Axes> shards;
  for (const auto& [dimension, axis] : options.shards)
    shards[dimension] |= axis_of_grid(axis, grid, {}) & grid.long_axes();
  std::vector<std::string> known;
  for (const std::vector<Port>* ports : {&flat.arguments, &flat.variables}) {
    for (const Port& port : *ports) {
      if (ports == &flat.variables && port.dimensions.empty()) continue;
      Axes used = 0;
      Placement& placement = pins[port.name];
      for (const std::string& dimension : dimensions_of(flat, port)) {
        const auto shard = shards.find(dimension);
        used |= placement.emplace_back(shard == shards.end() ? 0 : shard->second & ~used);
        if (!dimension.empty() && std::ranges::count(known, dimension) == 0) known.push_back(dimension);
      }
    }
  }
  for (const auto& [dimension, axes] : shards) {
    if (std::ranges::count(known, dimension) > 0) continue;
    throw Error({}, "--shard names '{}', which is no dimension of the top's tensors; {}", dimension,
                known.empty() ? "they have none with a name, so use --placement"
                              : "they have " + print::comma_list(known));
  }
}

}  // namespace

Grid grid_of(const GridOptions& options) {
  Grid grid;
  int64_t ranks = 1;
  for (const int64_t size : options.sizes.empty() ? std::vector<int64_t>{2} : options.sizes) {
    if (size < 1 || size > kMostRanks / ranks || grid.sizes.size() == kMostGridAxes)
      throw Error({}, "a grid has from 1 to {} ranks, on at most {} axes", kMostRanks, kMostGridAxes);
    ranks *= size;
    grid.sizes.push_back(static_cast<int>(size));
  }
  return grid;
}

Pins pins_of(const Graph& flat, const GridOptions& options) {
  const Grid grid = grid_of(options);
  Pins pins;
  if (!options.shards.empty()) add_shards(flat, options, grid, pins);
  if (!options.placement_file.empty()) add_file(flat, options.placement_file, grid, pins);
  return pins;
}

}  // namespace hdfg::mpi
