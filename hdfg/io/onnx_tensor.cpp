#include "hdfg/io/onnx_tensor.h"

#include <array>

#include "hdfg/io/onnx_tensor.pb.h"
#include "hdfg/io/tensor_formats.h"

namespace hdfg {
namespace {

/// The low `width` bytes of each item. Frees the list.
template <class Item>
std::string pack(google::protobuf::RepeatedField<Item>* list, size_t width) {
  google::protobuf::RepeatedField<Item> items;
  items.Swap(list);
  std::string bytes;
  bytes.reserve(static_cast<size_t>(items.size()) * width);
  for (const Item& item : items) bytes.append(reinterpret_cast<const char*>(&item), width);
  return bytes;
}

std::string take_elements(onnx::TensorProto& message, DType type) {
  if (!message.raw_data().empty()) return std::move(*message.mutable_raw_data());
  const size_t width = byte_size(real_type(type));
  switch (real_type(type)) {
    case DType::F32: return pack(message.mutable_float_data(), width);
    case DType::F64: return pack(message.mutable_double_data(), width);
    case DType::I64: return pack(message.mutable_int64_data(), width);
    case DType::U32:
    case DType::U64: return pack(message.mutable_uint64_data(), width);
    case DType::Bool:
      for (int32_t& item : *message.mutable_int32_data()) item = item != 0 ? 1 : 0;
      [[fallthrough]];
    default: return pack(message.mutable_int32_data(), width);
  }
}

}  // namespace

std::optional<DType> onnx_element_type(int code) {
  using enum DType;
  constexpr std::array<std::optional<DType>, 17> kByCode = {
      std::nullopt, F32, U8, I8, U16, I16, I32, I64, std::nullopt, Bool, F16, F64, U32, U64, C64, C128, BF16};
  return code >= 0 && code < std::ssize(kByCode) ? kByCode[static_cast<size_t>(code)] : std::nullopt;
}

std::string describe_onnx_element_type(int code) {
  constexpr int kString = 8;
  constexpr int kFirstNarrow = 17;
  constexpr std::array kNarrow = {"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",
                                  "int4",         "float4e2m1",     "float8e8m0", "uint2",          "int2"};
  if (code == kString) return "strings";
  if (code >= kFirstNarrow && code - kFirstNarrow < std::ssize(kNarrow)) {
    return fmt::format("the element type {}", kNarrow[static_cast<size_t>(code - kFirstNarrow)]);
  }
  return fmt::format("the element type {}", code);
}

Tensor take_onnx_tensor(onnx::TensorProto& message, DType type) {
  Sizes shape(message.dims().begin(), message.dims().end());
  const auto bytes = std::make_shared<std::string>(take_elements(message, type));
  if (type == DType::Bool) return tensor_from_bytes(type, std::move(shape), *bytes);  // Makes each 0 or 1.
  check_tensor_bytes(type, shape, bytes->size());
  return {type, std::move(shape), {bytes, reinterpret_cast<std::byte*>(bytes->data())}};
}

Tensor decode_onnx_tensor(const std::string& bytes) {
  onnx::TensorProto message;
  if (!message.ParseFromString(bytes) || !message.has_data_type()) {
    throw Error({}, "this is not an ONNX tensor (a TensorProto), or it is damaged");
  }
  if (message.data_location() != 0) throw Error({}, "the tensor's data is in another file; save it inline");
  const std::optional<DType> type = onnx_element_type(message.data_type());
  if (!type)
    throw Error({}, "tensors of {} are not supported", describe_onnx_element_type(message.data_type()));
  try {
    return take_onnx_tensor(message, *type);
  } catch (const Error&) {
    // Those start with their name, which parses as a packed list of sizes.
    if (!bytes.starts_with('\x0a')) throw;
    throw Error({}, "this is a damaged ONNX tensor, or a sequence, map or optional, which are not supported");
  }
}

}  // namespace hdfg
