// Safetensors: the length of a JSON header, the header, then the elements of each tensor.
#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "hdfg/io/tensor_formats.h"

namespace hdfg {
namespace {

using Json = nlohmann::json;

constexpr size_t kLengthBytes = 8;
constexpr std::string_view kMetadata = "__metadata__";
/// The header, a tensor's entry, and its lists.
constexpr int kMaxHeaderDepth = 3;

Error damaged_header() {
  return {{}, "this is not a safetensors file, or its header is cut short or damaged"};
}

std::string dtype_name(DType type) {
  std::string code(name_of(type));
  for (char& letter : code) {
    if (letter >= 'a') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return code;
}

Json parse_header(std::string_view text) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > kMaxHeaderDepth) throw damaged_header();
    return true;
  };
  Json header = Json::parse(text, limit_depth, /*allow_exceptions=*/false);
  if (!header.is_object()) throw damaged_header();
  return header;
}

const Json& field(const Json& entry, const char* key, Json::value_t kind) {
  const auto found = entry.find(key);
  if (found == entry.end() || found->type() != kind) throw damaged_header();
  return *found;
}

Sizes sizes_of(const Json& entry, const char* key) {
  Sizes sizes;
  for (const Json& item : field(entry, key, Json::value_t::array)) {
    if (!item.is_number_unsigned() || item.get<int64_t>() < 0) throw damaged_header();
    sizes.push_back(item.get<int64_t>());
  }
  return sizes;
}

Tensor decode_entry(const std::string& name, const Json& entry, std::string_view data) {
  const auto code = field(entry, "dtype", Json::value_t::string).get<std::string>();
  const std::optional<DType> type = parse_type(code);
  if (!type) throw Error({}, "'{}' has the type {}, which is not supported", name, code);
  const Sizes span = sizes_of(entry, "data_offsets");
  if (span.size() != 2 || span[0] > span[1]) throw damaged_header();
  if (span[1] > std::ssize(data)) throw Error({}, "the file is cut short: '{}' lies past its end", name);
  return tensor_from_bytes(*type, sizes_of(entry, "shape"),
                           data.substr(static_cast<size_t>(span[0]), static_cast<size_t>(span[1] - span[0])));
}

}  // namespace

NamedTensors decode_safetensors(std::string_view bytes) {
  uint64_t length = 0;
  if (bytes.size() < kLengthBytes) throw damaged_header();
  std::memcpy(&length, bytes.data(), kLengthBytes);
  bytes.remove_prefix(kLengthBytes);
  if (length > bytes.size()) throw damaged_header();
  const Json header = parse_header(bytes.substr(0, length));
  const std::string_view data = bytes.substr(length);
  NamedTensors tensors;
  size_t total = 0;
  for (auto entry = header.begin(); entry != header.end(); ++entry) {
    if (entry.key() == kMetadata) continue;
    total += tensors.emplace(entry.key(), decode_entry(entry.key(), entry.value(), data))
                 .first->second.bytes()
                 .size();
    if (total > data.size()) throw Error({}, "'{}' overlaps another tensor's data", entry.key());
  }
  return tensors;
}

std::string encode_safetensors(const NamedTensors& tensors) {
  // The format allows no gaps, so the widest types go first to keep each tensor aligned.
  std::vector<const NamedTensors::value_type*> order;
  for (const auto& entry : tensors) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater(),
                           [](const auto* entry) { return byte_size(entry->second.type()); });

  Json header = Json::object();
  size_t offset = 0;
  for (const auto* entry : order) {
    const auto& [name, tensor] = *entry;
    if (name == kMetadata) throw Error({}, "safetensors reserves the name '{}'; use .npz", name);
    const size_t end = offset + tensor.bytes().size();
    header[name] = {
        {"dtype", dtype_name(tensor.type())}, {"shape", tensor.shape()}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.append((kLengthBytes - text.size() % kLengthBytes) % kLengthBytes, ' ');

  const uint64_t length = text.size();
  std::string bytes(kLengthBytes, '\0');
  std::memcpy(bytes.data(), &length, kLengthBytes);
  bytes.reserve(kLengthBytes + text.size() + offset);
  bytes += text;
  for (const auto* entry : order) bytes += bytes_of(entry->second);
  return bytes;
}

}  // namespace hdfg
