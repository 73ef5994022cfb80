#include "frontends/onnx/external_data.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <optional>

#include "hdfg/io/files_read.h"
#include "hdfg/io/tensor_formats.h"
#include "hdfg/io/utf8.h"

namespace hdfg::importing {
namespace {

namespace fs = std::filesystem;

const std::string* find_entry(const onnx::TensorProto& message, std::string_view key) {
  for (const auto& entry : message.external_data()) {
    if (entry.key() == key) return &entry.value();
  }
  return nullptr;
}

std::optional<size_t> count_entry(const onnx::TensorProto& message, std::string_view key) {
  const std::string* text = find_entry(message, key);
  if (text == nullptr) return std::nullopt;
  size_t count = 0;
  const char* end = text->data() + text->size();
  const auto [stop, failure] = std::from_chars(text->data(), end, count);
  if (failure != std::errc() || stop != end) {
    throw Error({}, "the {} of its external data, '{}', is not a number of bytes", key,
                escape_invalid_utf8(*text));
  }
  return count;
}

Error bad_data_file(const std::string& location, std::string_view reason) {
  return {{}, "its external data '{}' {}", escape_invalid_utf8(location), reason};
}

Error unreadable_data_file(const std::string& location, const std::error_code& reason) {
  return bad_data_file(location, "cannot be read: " + reason.message());
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
}

}  // namespace

fs::path ExternalData::resolve(const std::string& location) const {
  constexpr std::string_view kOutside = "is outside the model's folder, so it is not read";
  const fs::path relative(location);
  if (location.find('\0') != std::string::npos)
    throw bad_data_file(location.substr(0, location.find('\0')), "is no file name");
  if (relative.is_absolute() || std::find(relative.begin(), relative.end(), "..") != relative.end()) {
    throw bad_data_file(location, kOutside);
  }
  const auto real = [&](const fs::path& path) {
    std::error_code failure;
    fs::path resolved = fs::canonical(path, failure);
    if (failure) throw unreadable_data_file(location, failure);
    return resolved;
  };
  const fs::path folder = real(fs::absolute(model_).parent_path());
  fs::path file = real(folder / relative);
  if (!is_inside(file, folder) && file.parent_path() != real(model_).parent_path()) {
    throw bad_data_file(location, kOutside);
  }
  if (!fs::is_regular_file(file)) throw bad_data_file(location, "is not a regular file");
  return file;
}

const ExternalData::Mapping& ExternalData::map(const std::string& location) {
  if (const auto found = mappings_.find(location); found != mappings_.end()) return found->second;
  const fs::path file = resolve(location);
  FilesRead::note(file);
  const size_t size = fs::file_size(file);
  if (size == 0) return mappings_[location];
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  if (descriptor < 0) throw unreadable_data_file(location, {errno, std::generic_category()});
  // Writable, since a tensor's only owner may change it in place; private, so that the file never changes.
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
  const std::error_code failure(errno, std::generic_category());
  ::close(descriptor);
  if (start == MAP_FAILED) throw unreadable_data_file(location, failure);
  const auto unmap = [size](std::byte* mapped) { ::munmap(mapped, size); };
  return mappings_[location] = {{static_cast<std::byte*>(start), unmap}, size};
}

Tensor ExternalData::read(const onnx::TensorProto& message, DType type) {
  const std::string* location = find_entry(message, "location");
  if (location == nullptr || location->empty()) throw Error({}, "its external data has no location");
  const Mapping& file = map(*location);

  Sizes shape(message.dims().begin(), message.dims().end());
  size_t needed = byte_size(type);
  for (const int64_t size : shape) needed *= static_cast<size_t>(size);  // If it wraps, the check fails.
  const size_t offset = count_entry(message, "offset").value_or(0);
  const size_t length = count_entry(message, "length").value_or(needed);
  check_tensor_bytes(type, shape, length);
  if (offset > file.size || length > file.size - offset) {
    throw bad_data_file(
        *location, fmt::format("is cut short: it has {} bytes, and {} are needed from offset {}", file.size,
                               length, offset));
  }
  std::byte* elements = file.start.get() + offset;
  if (length == 0 || type == DType::Bool || offset % byte_size(real_type(type)) != 0) {
    return tensor_from_bytes(type, std::move(shape), {reinterpret_cast<const char*>(elements), length});
  }
  return {type, std::move(shape), {file.start, elements}};
}

}  // namespace hdfg::importing
