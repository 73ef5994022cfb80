// Places the classes of axes: as the pinned tensors say, or by trying the likeliest ways.
#include <algorithm>

#include "translator/estimate/work.h"
#include "translator/mpi/distribute.h"

namespace hdfg::mpi {
namespace {

using Class = AxisClasses::Class;

constexpr size_t kMostCandidates = 12;
/// Beside one operation.
constexpr double kCostOfHeldByte = 1;
constexpr double kCostOfSentByte = 8;
constexpr double kClearGain = 0.98;

/// The first pinned tensor to reach a class places it: ports in their order, then the others.
ClassPlacement following(const Graph& graph, const Pins& pins, const AxisClasses& classes) {
  ClassPlacement placement;
  const auto follow = [&](const std::string& name, ValueId value) {
    const auto pin = pins.find(name);
    if (pin == pins.end() || pin->second.size() != graph.value(value).shape.size()) return;
    for (size_t axis = 0; axis < pin->second.size(); ++axis) {
      if (pin->second[axis] != 0) placement.try_emplace(classes.of(value, axis), pin->second[axis]);
    }
  };
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) follow(port.name, port.value());
  }
  for_each_node(graph.nodes, [&](const Node& node) {
    for (const ValueId output : node.outputs) follow(graph.value(output).name, output);
  });
  return placement;
}

/// Those that the most data goes along come first, and of equals the outer axes, whose blocks are contiguous.
std::vector<Class> candidates_in(const Graph& graph, const AxisClasses& classes) {
  std::map<Class, double> weights;
  std::vector<Class> candidates;
  const auto add = [&](ValueId value) {
    const Shape& shape = graph.value(value).shape;
    double elements = 1;
    for (const Dim& size : shape) elements *= nominal(size);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (nominal(shape[axis]) < 2) continue;
      if (!weights.contains(classes.of(value, axis))) candidates.push_back(classes.of(value, axis));
      weights[classes.of(value, axis)] += elements;
    }
  };
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) add(port.value());
  }
  for_each_node(graph.nodes, [&](const Node& node) { std::ranges::for_each(node.outputs, add); });
  std::ranges::stable_sort(candidates, std::greater<>(), [&](Class each) { return weights.at(each); });
  candidates.resize(std::min(candidates.size(), kMostCandidates));
  return candidates;
}

/// Of the last rank, whose blocks are the largest, and of the most traffic that some rank has.
double cost_of(const Distributed& made, const SymbolValues& sizes) {
  const Grid& grid = made.blocks.grid();
  const auto last = static_cast<int>(grid.count() - 1);
  int middle = 0;
  for (const int size : grid.sizes) middle = middle * size + size / 2;
  const report::Work work = report::work_of(*made.local.top, {{kNone}, [](const Node&) { return 0; }},
                                            made.blocks.values_on(last, sizes))
                                .front();
  double most_bytes = 0;
  for (const int rank : {middle, last / 2, last}) {
    double bytes = 0;
    for (const Transfer& transfer : made.transfers)
      bytes += nominal(transfer.times) * bytes_received(transfer, grid, sizes, rank);
    most_bytes = std::max(most_bytes, bytes);
  }
  return work.operations + kCostOfHeldByte * work.bytes + kCostOfSentByte * most_bytes;
}

/// One axis of the grid at a time.
ClassPlacement cheapest(const Program& program, const Grid& grid, const AxisClasses& classes) {
  SymbolValues sizes;
  // Whoever asks for a large grid has large sizes in mind.
  for (const std::string& symbol : program.symbols)
    sizes.emplace(symbol, std::clamp(256 * grid.count(), kNominalSize, 64 * kNominalSize));
  const std::vector<Class> candidates = candidates_in(*program.top, classes);
  ClassPlacement chosen;
  for (const int axis : list_of(grid.long_axes())) {
    std::optional<std::pair<double, ClassPlacement>> best;
    for (const Class candidate : candidates) {
      ClassPlacement tried = chosen;
      tried[candidate] |= Axes{1} << axis;
      const double cost = cost_of(distribute(program, grid, {}, classes, tried), sizes);
      // The first axis goes to an earlier candidate unless a later one is clearly better.
      if (!best || cost < best->first * (chosen.empty() ? kClearGain : 1)) best = {cost, std::move(tried)};
    }
    if (best) chosen = std::move(best->second);
  }
  return chosen;
}

}  // namespace

Distributed distribute(const Program& program, const Grid& grid, const Pins& pins) {
  const AxisClasses classes(*program.top);
  return distribute(program, grid, pins, classes,
                    pins.empty() ? cheapest(program, grid, classes) : following(*program.top, pins, classes));
}

}  // namespace hdfg::mpi
