#include "frontends/graphdef/nodes.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <vector>

#include "hdfg/diagnostic.h"

namespace hdfg::importing::graphdef {
namespace {

constexpr size_t kMaxPorts = size_t{1} << 20;

using OutputNames = std::vector<std::string_view>;

/// The operators with a fixed number of outputs other than one.
const OutputNames* output_names(std::string_view op) {
  static const OutputNames kBatchNorm = {"y", "batch_mean", "batch_variance", "reserve_space_1",
                                         "reserve_space_2"};
  static const std::map<std::string_view, OutputNames> kNames = {
      {"Assert", {}},
      {"NoOp", {}},
      {"PrintV2", {}},
      {"FusedBatchNorm", kBatchNorm},
      {"FusedBatchNormV2", kBatchNorm},
      {"FusedBatchNormV3",
       {"y", "batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2", "reserve_space_3"}},
      {"TopKV2", {"values", "indices"}},
  };
  const auto found = kNames.find(op);
  return found == kNames.end() ? nullptr : &found->second;
}

/// The attribute that counts an operator's list of outputs: a number, or a list of their types.
std::string_view counting_attribute(std::string_view op) {
  static const std::map<std::string_view, std::string_view> kCounts = {
      {"IdentityN", "T"},
      {"If", "Tout"},
      {"PartitionedCall", "Tout"},
      {"ShapeN", "N"},
      {"Split", "num_split"},
      {"SplitV", "num_split"},
      {"StatefulPartitionedCall", "Tout"},
      {"StatelessIf", "Tout"},
      {"StatelessWhile", "T"},
      {"Unpack", "num"},
      {"While", "T"},
  };
  const auto found = kCounts.find(op);
  return found == kCounts.end() ? "" : found->second;
}

}  // namespace

Reference parse_reference(std::string_view text) {
  if (text.starts_with('^')) return {.node = std::string(text.substr(1)), .is_control = true};
  const size_t first = text.find(':');
  Reference reference{std::string(text.substr(0, first))};
  if (first == std::string_view::npos) return reference;
  const size_t last = text.rfind(':');
  if (last > first) reference.output = text.substr(first + 1, last - first - 1);
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + last + 1, end, reference.index);
  if (parsed.ec != std::errc() || parsed.ptr != end || reference.index >= kMaxPorts) {
    throw Error({}, "'{}' names no tensor: a colon must be followed by the number of an output", text);
  }
  return reference;
}

std::string tensor_name(const std::string& node, size_t port) {
  return port == 0 ? node : fmt::format("{}:{}", node, port);
}

const tf::AttrValue& attribute(const tf::Node& node, std::string_view key) {
  const auto found = std::find_if(node.attr().rbegin(), node.attr().rend(),
                                  [&](const tf::Node::Attr& entry) { return entry.key() == key; });
  return found == node.attr().rend() ? tf::AttrValue::default_instance() : found->value();
}

std::optional<size_t> output_count(const tf::Node& node) {
  if (const OutputNames* names = output_names(node.op())) return names->size();
  const std::string_view key = counting_attribute(node.op());
  if (key.empty()) return std::nullopt;
  const tf::AttrValue& value = attribute(node, key);
  if (!value.has_list() && !value.has_i())
    throw Error({}, "node '{}' lacks the attribute '{}'", node.name(), key);
  const int64_t count = value.has_list() ? value.list().type_size() : value.i();
  if (static_cast<size_t>(count) > kMaxPorts) throw Error({}, "node '{}' has {} outputs", node.name(), count);
  return count;
}

std::optional<size_t> named_port(std::string_view op, std::string_view output) {
  const OutputNames* names = output_names(op);
  if (names == nullptr) return std::nullopt;
  return std::ranges::find(*names, output) - names->begin();
}

}  // namespace hdfg::importing::graphdef
