// ONNX's TensorProto, as its test data sets hold it.
#include <array>

#include "hdfg/io/onnx_tensor.pb.h"
#include "hdfg/io/tensor_formats.h"

namespace hdfg {
namespace {

DType type_of(int code) {
  using enum DType;
  constexpr std::array<std::optional<DType>, 17> kByCode = {
      std::nullopt, F32, U8, I8, U16, I16, I32, I64, std::nullopt, Bool, F16, F64, U32, U64, C64, C128, BF16};
  const auto type =
      code >= 0 && code < std::ssize(kByCode) ? kByCode[static_cast<size_t>(code)] : std::nullopt;
  if (!type) throw Error({}, "ONNX's element type {} is not supported", code);
  return *type;
}

/// The low `width` bytes of each item.
std::string pack(const auto& items, size_t width) {
  std::string bytes;
  for (const auto& item : items) bytes.append(reinterpret_cast<const char*>(&item), width);
  return bytes;
}

std::string listed_elements(const onnx::TensorProto& message, DType type) {
  const size_t width = byte_size(real_type(type));
  switch (real_type(type)) {
    case DType::F32: return pack(message.float_data(), width);
    case DType::F64: return pack(message.double_data(), width);
    case DType::I64: return pack(message.int64_data(), width);
    case DType::U32:
    case DType::U64: return pack(message.uint64_data(), width);
    default: return pack(message.int32_data(), width);
  }
}

}  // namespace

Tensor decode_onnx_tensor(const std::string& bytes) {
  onnx::TensorProto message;
  if (!message.ParseFromString(bytes) || !message.has_data_type()) {
    throw Error({}, "this is not an ONNX tensor (a TensorProto), or it is damaged");
  }
  if (message.data_location() != 0) throw Error({}, "the tensor's data is in another file; save it inline");
  const DType type = type_of(message.data_type());
  Sizes shape(message.dims().begin(), message.dims().end());
  if (message.has_raw_data()) return tensor_from_bytes(type, std::move(shape), message.raw_data());
  return tensor_from_bytes(type, std::move(shape), listed_elements(message, type));
}

}  // namespace hdfg
