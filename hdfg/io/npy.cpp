// NumPy's .npy: a magic string, a version, a Python dictionary, then the elements.
#include <algorithm>
#include <charconv>
#include <cstring>

#include "hdfg/io/tensor_formats.h"

namespace hdfg {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kAlignment = 64;

Error damaged() { return {{}, "the .npy header is cut short or damaged"}; }

/// `f4`: NumPy's code, less the byte order.
std::string type_code(DType type) {
  const char letter =
      is_integer(type) && !info(type).is_signed ? 'u' : "bifc"[static_cast<int>(family_of(type))];
  return fmt::format("{}{}", letter, byte_size(type));
}

/// The dictionary's text from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t start = header.find_first_not_of(' ', header.find(':', header.find(key)) + 1);
  if (start == 0 || start == std::string_view::npos) throw damaged();
  return header.substr(start);
}

DType parse_descr(std::string_view descr) {
  for (const DTypeInfo& row : all_types()) {
    if (row.type != DType::BF16 && descr.size() > 1 && descr.substr(1) == type_code(row.type))
      return row.type;
  }
  throw Error({}, "NumPy's type '{}' is not supported; save an array of numbers or bools", descr);
}

Sizes parse_shape(std::string_view text) {
  if (!text.starts_with('(')) throw damaged();
  Sizes shape;
  // Python 2 wrote an L after each size.
  for (size_t at = 1; (at = text.find_first_not_of(" ,L", at)) != std::string_view::npos;) {
    if (text[at] == ')') return shape;
    const auto parsed = std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    if (parsed.ec != std::errc()) break;
    at = static_cast<size_t>(parsed.ptr - text.data());
  }
  throw damaged();
}

void swap_byte_order(Tensor& tensor) {
  const size_t width = byte_size(real_type(tensor.type()));
  const std::span<std::byte> bytes = tensor.mutable_bytes();
  for (size_t at = 0; at < bytes.size(); at += width) std::ranges::reverse(bytes.subspan(at, width));
}

/// `tensor` has the right shape, but its first axis changes fastest.
Tensor from_column_major(const Tensor& tensor) {
  if (tensor.size() == 0) return tensor;
  Tensor result(tensor.type(), tensor.shape());
  const size_t width = byte_size(tensor.type());
  const std::byte* from = tensor.bytes().data();
  std::byte* to = result.mutable_bytes().data();
  for (int64_t offset = 0; offset < tensor.size(); ++offset, from += width) {
    int64_t rest = offset;
    int64_t row_major = 0;
    for (const int64_t size : tensor.shape()) {
      row_major = row_major * size + rest % size;
      rest /= size;
    }
    std::memcpy(to + static_cast<size_t>(row_major) * width, from, width);
  }
  return result;
}

}  // namespace

Tensor decode_npy(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw Error({}, "this is not a NumPy .npy file; numpy.save writes one");
  bytes.remove_prefix(kMagic.size());
  if (bytes.size() < 6) throw damaged();
  if (bytes[0] < 1 || bytes[0] > 3) throw Error({}, ".npy version {} is not supported", int{bytes[0]});
  const size_t length_bytes = bytes[0] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 2, length_bytes);
  bytes.remove_prefix(2 + length_bytes);
  if (length > bytes.size()) throw damaged();
  const std::string_view header = bytes.substr(0, length);

  std::string_view descr = value_of(header, "descr");
  if (descr.starts_with('[')) throw Error({}, "an array of records is not supported; save one field of it");
  descr = descr.substr(1, descr.find(descr[0], 1) - 1);
  const DType type = parse_descr(descr);
  Tensor tensor = tensor_from_bytes(type, parse_shape(value_of(header, "shape")), bytes.substr(length));
  if (descr.starts_with('>')) swap_byte_order(tensor);
  return value_of(header, "fortran_order").starts_with("True") ? from_column_major(tensor) : tensor;
}

std::string encode_npy(const Tensor& tensor) {
  if (tensor.type() == DType::BF16) return encode_npy(tensor.converted(DType::F32));
  std::string sizes;
  for (const int64_t size : tensor.shape()) sizes += fmt::format("{}, ", size);
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                  byte_size(tensor.type()) == 1 ? '|' : '<', type_code(tensor.type()), sizes);
  header.append(kAlignment - 1 - (kMagic.size() + 4 + header.size()) % kAlignment, ' ') += '\n';
  std::string bytes(kMagic);
  bytes += {1, 0, static_cast<char>(header.size() & 0xFF), static_cast<char>(header.size() >> 8)};
  return std::move(bytes.append(header).append(bytes_of(tensor)));
}

}  // namespace hdfg
