// TensorFlow's types, shapes, tensors and attributes, as an imported model holds them.
#pragma once

#include <variant>

#include "frontends/graphdef/graphdef.pb.h"
#include "frontends/model/model.h"

namespace hdfg::importing::graphdef {

[[nodiscard]] std::variant<DType, Unsupported> read_type(tf::DataType type);

/// Throws Error, with no place, if the elements do not fit the shape.
[[nodiscard]] std::variant<Tensor, Unsupported> read_tensor(const tf::TensorValue& value);

/// A shape is the list of its sizes, with -1 for an unknown one.
[[nodiscard]] Attribute read_attribute(const tf::AttrValue& value);

/// The type and shape of a Placeholder.
[[nodiscard]] Declared read_placeholder(const tf::Node& node);

}  // namespace hdfg::importing::graphdef
