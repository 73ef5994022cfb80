#include "translator/loops/placement.h"

#include <algorithm>
#include <map>

namespace hdfg::loops {

Placement::Placement(const Graph& graph, Module& module)
    : graph_(graph),
      module_(module),
      buffers_(graph.values.size(), kNone),
      aims_(graph.values.size(), kNone),
      next_versions_(graph.values.size(), kNone) {
  const auto link = [&](std::span<const ValueId> earlier, std::span<const ValueId> later) {
    for (size_t n = 0; n < later.size(); ++n) next_versions_[static_cast<size_t>(earlier[n])] = later[n];
  };
  for_each_node(graph.nodes, [&](const Node& node) {
    const Equation* equation = node.as<Equation>();
    if (node.as<Loop>() != nullptr || (equation != nullptr && equation->has_base))
      link(node.inputs, node.outputs);
    if (const Branch* branch = node.as<Branch>()) {
      link(branch->then.results, node.outputs);
      link(branch->otherwise.results, node.outputs);
    }
  });
}

bool Placement::is_writable(BufferId buffer) const {
  const Storage storage = module_.buffer(buffer).storage;
  return storage != Storage::Input && storage != Storage::Constant && storage != Storage::Prepared;
}

ValueId Placement::occupant_of(BufferId buffer) const {
  const auto found = occupants.find(buffer);
  return found == occupants.end() ? kNone : found->second;
}

void Placement::aim(ValueId value, BufferId buffer) {
  if (aims_[static_cast<size_t>(value)] == kNone) aims_[static_cast<size_t>(value)] = buffer;
  aimed_at_.insert(buffer);
}

BufferId Placement::aim_of(ValueId value) const {
  for (ValueId version = value; version != kNone; version = next_versions_[static_cast<size_t>(version)]) {
    const BufferId buffer = aims_[static_cast<size_t>(version)];
    if (buffer != kNone) return module_.buffer(buffer).shape == graph_.value(value).shape ? buffer : kNone;
  }
  return kNone;
}

void Placement::put(ValueId value, BufferId buffer) {
  buffers_[static_cast<size_t>(value)] = buffer;
  if (is_writable(buffer)) occupants[buffer] = value;
}

BufferId Placement::put_anywhere(ValueId value) {
  const BufferId aimed = aim_of(value);
  put(value, aimed != kNone && occupant_of(aimed) == kNone ? aimed : new_temporary(value));
  return buffer_of(value);
}

BufferId Placement::new_temporary(ValueId value) {
  const Value& held = graph_.value(value);
  return module_.add_temporary(held.name, held.type, held.shape);
}

void Placement::release(ValueId value) {
  if (occupant_of(buffer_of(value)) == value) occupants.erase(buffer_of(value));
}

Body Placement::copies_for(std::vector<Move> moves) {
  std::erase_if(moves, [](const Move& move) { return move.to == move.from; });
  std::unordered_map<BufferId, int> readers;
  for (const Move& move : moves) ++readers[move.from];
  Body copies;
  while (!moves.empty()) {
    std::vector<Move> waiting;
    for (const Move& move : moves) {
      if (readers[move.to] > 0) {
        waiting.push_back(move);
        continue;
      }
      copies.push_back({Copy{move.to, move.from}});
      --readers[move.from];
    }
    if (waiting.size() == moves.size()) {
      // Only cycles are left, and setting one buffer aside opens one.
      const BufferId source = waiting.front().from;
      const Buffer like = module_.buffer(source);
      waiting.front().from = module_.add_temporary(like.name, like.type, like.shape);
      copies.push_back({Copy{waiting.front().from, source}});
      --readers[source];
    }
    moves = std::move(waiting);
  }
  return copies;
}

std::vector<std::vector<ValueId>> deaths_in(std::span<const Node* const> nodes,
                                            std::span<const ValueId> owned,
                                            std::span<const ValueId> results) {
  std::map<ValueId, size_t> last_use;
  for (const ValueId value : owned) last_use[value] = nodes.size();
  for (size_t position = 0; position < nodes.size(); ++position) {
    for_each_use(*nodes[position], [&](ValueId value) {
      if (const auto found = last_use.find(value); found != last_use.end()) found->second = position;
    });
    for (const ValueId output : nodes[position]->outputs) last_use[output] = position;
  }
  for (const ValueId result : results) last_use.erase(result);
  std::vector<std::vector<ValueId>> deaths(nodes.size() + 1);
  for (const auto& [value, position] : last_use) deaths[position].push_back(value);
  return deaths;
}

}  // namespace hdfg::loops
