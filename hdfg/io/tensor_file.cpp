#include "hdfg/io/tensor_file.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "hdfg/io/files.h"
#include "hdfg/io/tensor_formats.h"

namespace hdfg {
namespace {

constexpr size_t kMaxRank = 64;

bool holds_many(const std::string& path) {
  return extension_of(path) == ".npz" || extension_of(path) == ".safetensors";
}

/// Runs `action`, and places what it throws in the file.
auto in_file(const std::string& path, const auto& action) {
  try {
    return action();
  } catch (Error& error) {
    error.locate(whole_file(path));
    throw;
  }
}

Tensor choose(const NamedTensors& tensors, const std::string& key) {
  if (const auto found = tensors.find(key); found != tensors.end()) return found->second;
  if (key.empty() && tensors.size() == 1) return tensors.begin()->second;
  if (key.empty()) throw Error({}, "this file holds {} tensors, where one is wanted", tensors.size());
  std::vector<std::string> names;
  for (const auto& entry : tensors) names.push_back(entry.first);
  throw Error({}, "this file holds no tensor named '{}'{}", key, did_you_mean(key, names));
}

Tensor read_single(const std::string& path) {
  if (extension_of(path) == ".npy") return decode_npy(read_file(path));
  if (extension_of(path) == ".pb") return decode_onnx_tensor(read_file(path, kProtobufFileLimit));
  return decode_csv(std::make_shared<const Source>(Source{path, read_file(path, kTableFileLimit)}));
}

}  // namespace

void check_tensor_bytes(DType type, const Sizes& shape, size_t byte_count) {
  if (shape.size() > kMaxRank) throw Error({}, "a tensor has more than {} axes", kMaxRank);
  auto needed = static_cast<double>(byte_size(type));
  for (const int64_t size : shape) needed *= static_cast<double>(size);
  if (needed != static_cast<double>(byte_count)) {
    throw Error({}, "the data is cut short or damaged: {} bytes do not make a tensor of {}", byte_count,
                describe(type, shape));
  }
}

Tensor tensor_from_bytes(DType type, Sizes shape, std::string_view bytes) {
  check_tensor_bytes(type, shape, bytes.size());
  Tensor tensor(type, std::move(shape));
  const std::span<std::byte> elements = tensor.mutable_bytes();
  if (!bytes.empty()) std::memcpy(elements.data(), bytes.data(), bytes.size());
  if (type == DType::Bool) {
    for (std::byte& element : elements) element = std::min(element, std::byte{1});
  }
  return tensor;
}

std::string_view bytes_of(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()};
}

bool is_table_file(const std::string& path) {
  return extension_of(path) == ".csv" || extension_of(path) == ".tsv";
}

bool is_tensor_file(const std::string& path) {
  return extension_of(path) == ".npy" || extension_of(path) == ".pb" || holds_many(path) ||
         is_table_file(path);
}

Tensor read_tensor(const std::string& path, const std::string& key) {
  return in_file(path, [&] {
    if (holds_many(path)) return choose(read_tensors(path), key);
    if (!is_tensor_file(path))
      throw Error({}, "tensors are read from .npy, .npz, .safetensors, .csv, .tsv and .pb");
    if (!key.empty()) throw Error({}, "this file holds one tensor with no name, so it has no '{}'", key);
    return read_single(path);
  });
}

NamedTensors read_tensors(const std::string& path) {
  return in_file(path, [&] {
    if (!holds_many(path)) throw Error({}, "named tensors are read from .npz and .safetensors");
    const std::string bytes = read_file(path);
    return extension_of(path) == ".npz" ? decode_npz(bytes) : decode_safetensors(bytes);
  });
}

Tensor fit_rank(const Tensor& tensor, const std::string& path, size_t rank) {
  if (!is_table_file(path)) return tensor;
  Sizes shape = tensor.shape();
  while (shape.size() > rank) {
    const auto unit = std::ranges::find(shape, 1);
    if (unit == shape.end()) break;
    shape.erase(unit);
  }
  return tensor.reshaped(std::move(shape));
}

std::string encode_tensors(const NamedTensors& tensors, const std::string& path) {
  return in_file(path, [&] {
    if (extension_of(path) == ".npz") return encode_npz(tensors);
    if (extension_of(path) == ".safetensors") return encode_safetensors(tensors);
    if (extension_of(path) != ".npy") throw Error({}, "tensors are written as .npz, .safetensors and .npy");
    if (tensors.size() != 1)
      throw Error({}, "an .npy file holds one tensor, not {}; use .npz", tensors.size());
    return encode_npy(tensors.begin()->second);
  });
}

}  // namespace hdfg
