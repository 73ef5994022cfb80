#include "translator/onnx/scans.h"

#include <algorithm>

#include "translator/arrays/builder.h"

namespace hdfg::onnx {
namespace {

constexpr int64_t kLongestHistory = 8;

size_t count_uses(const arrays::Block& block, ValueId value) {
  auto count = static_cast<size_t>(std::ranges::count(block.results, value));
  for (const arrays::Node& node : block.nodes) {
    arrays::for_each_use(node, [&](ValueId used) { count += used == value ? 1 : 0; });
  }
  return count;
}

/// The axis that the cuts drop, if they take all of every other.
std::optional<size_t> row_axis(const std::vector<arrays::Cut>& cuts, const Shape& shape) {
  const auto row = std::ranges::find_if(cuts, [](const arrays::Cut& cut) { return !cut.count; });
  if (row == cuts.end()) return std::nullopt;
  const auto axis = static_cast<size_t>(row - cuts.begin());
  std::vector<arrays::Cut> one_row = arrays::whole_cuts(shape);
  one_row[axis] = *row;
  return cuts == one_row ? std::optional(axis) : std::nullopt;
}

/// Whether a Slice of the tensor can do without its updates, or with only the rows that are carried.
bool accept_read(const arrays::Node& node, const Shape& shape, const arrays::Loop& loop, Scan& scan) {
  const std::vector<arrays::Cut>& cuts = node.as<arrays::Operation>()->cuts;
  const auto behind = (Dim::index(loop.index) + scan.offset - cuts[scan.axis].start).constant();
  if (!behind) return false;
  const int64_t lag = *behind * loop.step;
  if (lag < 0 || (lag == 0 && node.inputs[0] == scan.update->inputs[0])) return true;
  if (lag > kLongestHistory || row_axis(cuts, shape) != scan.axis) return false;
  scan.history = std::max(scan.history, scan.lags[&node] = static_cast<size_t>(lag));
  return true;
}

}  // namespace

std::optional<Scan> find_scan(const arrays::Function& function, const arrays::Loop& loop, size_t position) {
  if (loop.test || std::abs(loop.step) != 1) return std::nullopt;
  const ValueId before = loop.carried[position];
  const ValueId after = loop.body.results[position];
  const Shape& shape = function.value(before).shape;
  const auto node = std::ranges::find(loop.body.nodes, std::vector{after}, &arrays::Node::outputs);
  const auto* update = node != loop.body.nodes.end() ? node->is(arrays::Primitive::UpdateSlice) : nullptr;
  if (update == nullptr || node->inputs[0] != before) return std::nullopt;
  const std::optional<size_t> axis = row_axis(update->cuts, shape);
  if (!axis) return std::nullopt;
  Scan scan = {&*node, *axis, update->cuts[*axis].start - Dim::index(loop.index)};
  if (mentions_index(scan.offset, loop.index)) return std::nullopt;

  size_t accepted = 2;  // The update reads the one, and the body gives the other.
  arrays::for_each_node(loop.body.nodes, [&](const arrays::Node& read) {
    const bool is_read =
        read.is(arrays::Primitive::Slice) != nullptr && (read.inputs[0] == before || read.inputs[0] == after);
    if (is_read && accept_read(read, shape, loop, scan)) ++accepted;
  });
  return count_uses(loop.body, before) + count_uses(loop.body, after) == accepted ? std::optional(scan)
                                                                                  : std::nullopt;
}

}  // namespace hdfg::onnx
