#include "frontends/onnx/values.h"

#include <algorithm>

#include "hdfg/io/onnx_tensor.h"
#include "hdfg/io/tensor_formats.h"
#include "hdfg/io/utf8.h"

namespace hdfg::importing {
namespace {

using AttributeType = onnx::AttributeProto::AttributeType;

std::optional<AttributeType> type_of_value(const onnx::AttributeProto& message) {
  using onnx::AttributeProto;
  if (message.has_f()) return AttributeProto::FLOAT;
  if (message.has_i()) return AttributeProto::INT;
  if (message.has_s()) return AttributeProto::STRING;
  if (message.has_t()) return AttributeProto::TENSOR;
  if (!message.floats().empty()) return AttributeProto::FLOATS;
  if (!message.ints().empty()) return AttributeProto::INTS;
  if (!message.strings().empty()) return AttributeProto::STRINGS;
  return std::nullopt;
}

/// Early files give only a value, and some writers leave out one that is zero or empty.
std::optional<AttributeType> type_of(const onnx::AttributeProto& message) {
  const std::optional<AttributeType> held = type_of_value(message);
  if (!message.has_type()) return held;
  if (held && held != message.type()) {
    throw Error({}, "it is declared {}, but holds {}",
                onnx::AttributeProto::AttributeType_Name(message.type()),
                onnx::AttributeProto::AttributeType_Name(*held));
  }
  return message.type();
}

template <class Number>
Tensor number_tensor(DType type, Number number) {
  return tensor_from_bytes(type, {}, {reinterpret_cast<const char*>(&number), sizeof number});
}

template <class Number>
Tensor list_tensor(DType type, const google::protobuf::RepeatedField<Number>& list) {
  if (list.empty()) return {type, {0}};
  const size_t length = static_cast<size_t>(list.size()) * sizeof(Number);
  return tensor_from_bytes(type, {list.size()}, {reinterpret_cast<const char*>(list.data()), length});
}

Attribute as_attribute(const OnnxValues::Constant& constant) {
  return std::visit([](const auto& value) -> Attribute { return value; }, constant);
}

Tensor scatter_sparse(const Tensor& values, const Tensor& indices, const Sizes& shape) {
  const int64_t count = values.size();
  const bool has_offsets = indices.shape() == Sizes{count};
  if (!is_integer(indices.type()) || !(has_offsets || indices.shape() == Sizes{count, std::ssize(shape)})) {
    throw Error({}, "indices of {} do not place {} values in a sparse tensor of {}", describe(indices), count,
                describe(values.type(), shape));
  }
  Tensor dense(values.type(), shape);
  const Sizes bounds = has_offsets ? Sizes{dense.size()} : shape;
  const size_t width = byte_size(values.type());
  for (int64_t value = 0, next = 0; value < count; ++value) {
    int64_t offset = 0;
    for (const int64_t bound : bounds) {
      const int64_t index = indices.at(next++).integer;
      if (index < 0 || index >= bound || dense.size() == 0) {
        throw Error({}, "the index {} is outside a sparse tensor of {}", index, describe(dense));
      }
      offset = offset * bound + index;
    }
    std::ranges::copy(values.bytes().subspan(static_cast<size_t>(value) * width, width),
                      dense.mutable_bytes().data() + static_cast<size_t>(offset) * width);
  }
  return dense;
}

DeclaredSize declared_size(const onnx::TensorShapeProto::Dimension& size) {
  if (size.has_dim_value() && size.dim_value() >= 0) return size.dim_value();
  return escape_invalid_utf8(size.dim_param());
}

}  // namespace

OnnxValues::Constant OnnxValues::tensor(onnx::TensorProto& message) {
  if (const auto found = taken_.find(&message); found != taken_.end()) return found->second;
  if (message.data_type() == 0) throw Error({}, "the tensor has no element type");
  const std::optional<DType> type = onnx_element_type(message.data_type());
  if (!type) return Unsupported{describe_onnx_element_type(message.data_type())};
  Tensor value =
      message.data_location() != 0 ? external_.read(message, *type) : take_onnx_tensor(message, *type);
  return taken_[&message] = std::move(value);
}

OnnxValues::Constant OnnxValues::tensor(onnx::SparseTensorProto& message) {
  if (const auto found = taken_.find(&message); found != taken_.end()) return found->second;
  Constant values = tensor(*message.mutable_values());
  if (std::holds_alternative<Unsupported>(values)) return values;
  // With no values, the indices may be left out.
  Constant indices = message.has_indices() ? tensor(*message.mutable_indices()) : Tensor(DType::I64, {0});
  if (std::holds_alternative<Unsupported>(indices)) return indices;
  return taken_[&message] = scatter_sparse(std::get<Tensor>(values), std::get<Tensor>(indices),
                                           Sizes(message.dims().begin(), message.dims().end()));
}

Attribute OnnxValues::attribute(onnx::AttributeProto& message) {
  using onnx::AttributeProto;
  const std::optional<AttributeType> type = type_of(message);
  if (!type) return Unsupported{"an attribute of an unknown kind"};
  switch (*type) {
    case AttributeProto::FLOAT: return number_tensor(DType::F32, message.f());
    case AttributeProto::INT: return number_tensor(DType::I64, message.i());
    case AttributeProto::FLOATS: return list_tensor(DType::F32, message.floats());
    case AttributeProto::INTS: return list_tensor(DType::I64, message.ints());
    case AttributeProto::STRING: return escape_invalid_utf8(message.s());
    case AttributeProto::STRINGS: {
      std::vector<std::string> texts;
      for (const std::string& text : message.strings()) texts.push_back(escape_invalid_utf8(text));
      return texts;
    }
    case AttributeProto::TENSOR: return as_attribute(tensor(*message.mutable_t()));
    case AttributeProto::SPARSE_TENSOR: return as_attribute(tensor(*message.mutable_sparse_tensor()));
    case AttributeProto::GRAPH: throw Error({}, "the graph is missing");
    case AttributeProto::GRAPHS: return Unsupported{"a list of graphs"};
    case AttributeProto::TENSORS:
    case AttributeProto::SPARSE_TENSORS: return Unsupported{"a list of tensors"};
    default: return Unsupported{"a type as an attribute"};
  }
}

std::optional<Declared> declared_by(const onnx::TypeProto& type) {
  if (type.has_sequence_type()) return Declared{Unsupported{"sequences"}};
  if (type.has_map_type()) return Declared{Unsupported{"maps"}};
  if (type.has_optional_type()) return Declared{Unsupported{"optionals"}};
  if (type.has_sparse_tensor_type()) return Declared{Unsupported{"sparse tensors"}};
  const int code = type.tensor_type().elem_type();
  if (code == 0) return std::nullopt;
  Declared declared{Unsupported{describe_onnx_element_type(code)}};
  if (const std::optional<DType> element = onnx_element_type(code)) declared.type = *element;
  if (type.tensor_type().has_shape()) {
    declared.shape.emplace();
    for (const auto& size : type.tensor_type().shape().dim()) declared.shape->push_back(declared_size(size));
  }
  return declared;
}

}  // namespace hdfg::importing
