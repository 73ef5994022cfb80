#include "frontends/graphdef/values.h"

#include <algorithm>
#include <cstring>

#include "frontends/graphdef/nodes.h"
#include "hdfg/diagnostic.h"
#include "hdfg/io/utf8.h"
#include "hdfg/names.h"

namespace hdfg::importing::graphdef {
namespace {

Sizes sizes_of(const tf::Shape& shape) {
  Sizes sizes;
  for (const tf::Shape::Dim& dim : shape.dim()) sizes.push_back(dim.size());
  return sizes;
}

/// The stored form of a list's values: a narrow type takes the low bytes of each.
template <class Values>
std::string packed(const Values& values, size_t width) {
  std::string bytes(values.size() * width, '\0');
  char* next = bytes.data();
  for (const auto& value : values) {
    std::memcpy(next, &value, width);
    next += width;
  }
  return bytes;
}

std::string listed_bytes(const tf::TensorValue& value, DType type) {
  const size_t width = byte_size(real_type(type));
  switch (type) {
    case DType::Bool: return packed(value.bool_val(), width);
    case DType::I64: return packed(value.int64_val(), width);
    case DType::U32: return packed(value.uint32_val(), width);
    case DType::U64: return packed(value.uint64_val(), width);
    case DType::F16:
    case DType::BF16: return packed(value.half_val(), width);
    case DType::F32: return packed(value.float_val(), width);
    case DType::F64: return packed(value.double_val(), width);
    case DType::C64: return packed(value.scomplex_val(), width);
    case DType::C128: return packed(value.dcomplex_val(), width);
    default: return packed(value.int_val(), width);
  }
}

/// A list may stop early, and then its last value repeats. An empty one leaves the zeros.
void fill_from_list(Tensor& tensor, const std::string& list) {
  const std::span<std::byte> bytes = tensor.mutable_bytes();
  const size_t width = byte_size(tensor.type());
  if (list.empty() || bytes.empty()) return;
  if (list.size() > bytes.size() || list.size() % width != 0) {
    throw Error({}, "a tensor {} holds {} values", describe(tensor), (list.size() + width - 1) / width);
  }
  std::memcpy(bytes.data(), list.data(), list.size());
  for (size_t at = list.size(); at < bytes.size(); ++at) bytes[at] = bytes[at - width];
}

void fill_from_content(Tensor& tensor, const std::string& content) {
  const std::span<std::byte> bytes = tensor.mutable_bytes();
  if (content.size() != bytes.size()) {
    throw Error({}, "a tensor {} holds {} bytes, not {}", describe(tensor), content.size(), bytes.size());
  }
  std::memcpy(bytes.data(), content.data(), bytes.size());
  if (tensor.type() != DType::Bool) return;
  for (std::byte& flag : bytes) flag = std::min(flag, std::byte{1});
}

template <class Values>
Tensor list_of(const Values& values, DType type) {
  Tensor list(type, {static_cast<int64_t>(values.size())});
  fill_from_list(list, packed(values, byte_size(type)));
  return list;
}

Attribute read_list(const tf::AttrValue::List& list) {
  if (!list.f().empty()) return list_of(list.f(), DType::F32);
  if (!list.b().empty()) return list_of(list.b(), DType::Bool);
  if (!list.type().empty()) return Unsupported{"a list of types"};
  if (!list.shape().empty()) return Unsupported{"a list of shapes"};
  if (list.s().empty()) return list_of(list.i(), DType::I64);
  if (!std::ranges::all_of(list.s(), is_utf8)) return Unsupported{"strings that are not UTF-8"};
  return std::vector<std::string>(list.s().begin(), list.s().end());
}

template <class Variant>
Attribute as_attribute(Variant value) {
  return std::visit([](auto& held) -> Attribute { return std::move(held); }, value);
}

}  // namespace

std::variant<DType, Unsupported> read_type(tf::DataType type) {
  switch (type) {
    case tf::DT_HALF: return DType::F16;
    case tf::DT_FLOAT: return DType::F32;
    case tf::DT_DOUBLE: return DType::F64;
    case tf::DT_STRING: return Unsupported{"strings"};
    default: break;
  }
  if (!tf::DataType_IsValid(type))
    return Unsupported{fmt::format("the element type {}", static_cast<int>(type))};
  // After `DT_`, the other types have NumPy's names.
  const std::string name = lower_case(tf::DataType_Name(type).substr(3));
  if (const std::optional<DType> parsed = parse_type(name)) return *parsed;
  return Unsupported{"the element type " + name};
}

std::variant<Tensor, Unsupported> read_tensor(const tf::TensorValue& value) {
  const auto type = read_type(value.dtype());
  if (const auto* unsupported = std::get_if<Unsupported>(&type)) return *unsupported;
  Tensor tensor(std::get<DType>(type), sizes_of(value.tensor_shape()));
  if (value.tensor_content().empty()) {
    fill_from_list(tensor, listed_bytes(value, tensor.type()));
  } else {
    fill_from_content(tensor, value.tensor_content());
  }
  return tensor;
}

Attribute read_attribute(const tf::AttrValue& value) {
  switch (value.value_case()) {
    case tf::AttrValue::kList: return read_list(value.list());
    case tf::AttrValue::kI: return Tensor(integer_scalar(value.i()));
    case tf::AttrValue::kF: return Tensor(real_scalar(value.f(), DType::F32));
    case tf::AttrValue::kB: return Tensor(integer_scalar(value.b() ? 1 : 0, DType::Bool));
    case tf::AttrValue::kType: return as_attribute(read_type(value.type()));
    case tf::AttrValue::kTensor: return as_attribute(read_tensor(value.tensor()));
    case tf::AttrValue::kFunc: return Unsupported{"a function"};
    case tf::AttrValue::kS:
      if (!is_utf8(value.s())) return Unsupported{"a string that is not UTF-8"};
      return value.s();
    case tf::AttrValue::kShape:
      if (value.shape().unknown_rank()) return Unsupported{"a shape of unknown rank"};
      return list_of(sizes_of(value.shape()), DType::I64);
    default: return Unsupported{"an attribute with no value"};
  }
}

Declared read_placeholder(const tf::Node& node) {
  Declared declared{read_type(attribute(node, "dtype").type())};
  const tf::AttrValue& shape = attribute(node, "shape");
  if (!shape.has_shape() || shape.shape().unknown_rank()) return declared;
  declared.shape.emplace();
  for (const int64_t size : sizes_of(shape.shape())) {
    declared.shape->push_back(size < 0 ? DeclaredSize("") : DeclaredSize(size));
  }
  return declared;
}

}  // namespace hdfg::importing::graphdef
