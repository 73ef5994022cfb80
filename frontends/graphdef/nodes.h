// What a GraphDef leaves to TensorFlow's own knowledge of each operator: how many outputs it has, and their
// names.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "frontends/graphdef/graphdef.pb.h"

namespace hdfg::importing::graphdef {

/// An input of a node: `^node`, `node` or `node:1`, or in a function `argument` or `node:values:0`.
struct Reference {
  std::string node;
  std::string output = {};  ///< The operator's name for one of its outputs, which may be a list.
  size_t index = 0;         ///< Within that output, or among all where it has no name.
  bool is_control = false;  ///< It orders the two nodes, and carries no tensor.
};

/// Throws Error, with no place, if what follows the last colon is no port.
[[nodiscard]] Reference parse_reference(std::string_view text);

/// `node` for port 0, else `node:1`.
[[nodiscard]] std::string tensor_name(const std::string& node, size_t port);

/// The attribute, or one with no value.
[[nodiscard]] const tf::AttrValue& attribute(const tf::Node& node, std::string_view key);

/// Nothing for an operator of which we know no more than that it has an output.
[[nodiscard]] std::optional<size_t> output_count(const tf::Node& node);

/// The position of an operator's named output, if it is one of several that we know.
[[nodiscard]] std::optional<size_t> named_port(std::string_view op, std::string_view output);

}  // namespace hdfg::importing::graphdef
