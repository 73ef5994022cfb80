#include "translator/loops/group_buffers.h"

#include <algorithm>

namespace hdfg::loops {
namespace {

bool dies_in(const GroupSite& site, ValueId value) { return std::ranges::count(site.dying, value) > 0; }

bool node_reads(const Node* node, ValueId value) { return std::ranges::count(node->inputs, value) > 0; }

/// The result that can be written over that of `member`, element by element, or kNone.
ValueId heir_of(const GroupSite& site, size_t member) {
  const ValueId result = site.nodes[member]->outputs[0];
  const Node* last = nullptr;
  for (const Node* node : site.nodes) last = node_reads(node, result) ? node : last;
  const bool fits = last != nullptr && reads_own_element(site.graph, *last, result) &&
                    !contains(last->as<Equation>()->value, Op::Reduce) &&
                    site.graph.value(last->outputs[0]).type == site.graph.value(result).type;
  return fits ? last->outputs[0] : kNone;
}

/// A row that is computed where its heir will be needs no memory of its own, and its work hides the wait for
/// that of the heir.
std::set<ValueId> place_rows(const GroupSite& site, const RowGroup& group) {
  // A failure names the tensor by its buffer.
  const bool may_share = site.reuses_rows && std::ranges::none_of(site.nodes, [&](const Node* node) {
                           return may_fail(site.graph, *node, site.facts);
                         });
  std::set<ValueId> inner;
  std::set<ValueId> heirs;
  for (size_t member = site.nodes.size(); member-- > 0;) {
    const Node& node = *site.nodes[member];
    const ValueId result = node.outputs[0];
    const Value& value = site.graph.value(result);
    if (!dies_in(site, result) || !is_plain_definition(*node.as<Equation>(), value.shape)) {
      site.placement.put_anywhere(result);
      continue;
    }
    const bool is_row = long_axes_of(value.shape).size() > group.row_ranges[member].size();
    const ValueId heir = may_share && is_row ? heir_of(site, member) : kNone;
    if (heir == kNone || !heirs.insert(heir).second) {
      site.placement.put(result, site.module.add({value.name, value.type, value.shape, Storage::Scratch}));
      inner.insert(result);
      continue;
    }
    const BufferId buffer = site.placement.buffer_of(heir);
    const ValueId owner = site.placement.occupant_of(buffer);
    site.placement.put(result, buffer);
    site.placement.put(owner, buffer);
    if (inner.contains(heir)) inner.insert(result);
  }
  return inner;
}

/// The value that the member's result can replace in the buffer where it is wanted, or kNone.
ValueId replaced_by(const GroupSite& site, size_t member) {
  const ValueId earlier = site.placement.occupant_of(site.placement.aim_of(site.nodes[member]->outputs[0]));
  if (earlier == kNone || !dies_in(site, earlier)) return kNone;
  for (size_t n = 0; n < site.nodes.size(); ++n) {
    if (node_reads(site.nodes[n], earlier) &&
        (n > member || !reads_own_element(site.graph, *site.nodes[n], earlier)))
      return kNone;
  }
  return earlier;
}

/// Each gets a whole buffer, in case their loops stay apart. One that is never stored takes no memory.
std::set<ValueId> place_siblings(const GroupSite& site) {
  std::set<ValueId> inner;
  for (size_t member = 0; member < site.nodes.size(); ++member) {
    const ValueId result = site.nodes[member]->outputs[0];
    const ValueId earlier = replaced_by(site, member);
    if (earlier == kNone) site.placement.put_anywhere(result);
    if (earlier != kNone) site.placement.put(result, site.placement.buffer_of(earlier));
    if (dies_in(site, result)) inner.insert(result);
  }
  return inner;
}

std::set<ValueId> place_stencils(const GroupSite& site) {
  std::set<ValueId> inner;
  for (const Node* node : site.nodes.first(site.nodes.size() - 1)) {
    const Value& value = site.graph.value(node->outputs[0]);
    site.placement.put(node->outputs[0],
                       site.module.add({value.name, value.type, value.shape, Storage::Scratch}));
    inner.insert(node->outputs[0]);
  }
  site.placement.put_anywhere(site.nodes.back()->outputs[0]);
  return inner;
}

}  // namespace

std::set<ValueId> place_members(const GroupSite& site, const Group& group) {
  if (const auto* rows = std::get_if<RowGroup>(&group.form)) return place_rows(site, *rows);
  return std::holds_alternative<SiblingGroup>(group.form) ? place_siblings(site) : place_stencils(site);
}

}  // namespace hdfg::loops
