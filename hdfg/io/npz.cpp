// NumPy's .npz: a zip archive of .npy files.
#include <zip.h>

#include <array>
#include <list>

#include "hdfg/io/tensor_formats.h"
#include "hdfg/io/utf8.h"

namespace hdfg {
namespace {

constexpr std::string_view kSuffix = ".npy";
/// 1 January 1980, the earliest date of the format, so that output does not depend on the clock.
constexpr zip_uint16_t kFixedDate = 1 << 5 | 1;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Buffer = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;
using Member = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

Buffer buffer_of(std::string_view bytes) {
  Buffer buffer(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free);
  if (!buffer) throw std::bad_alloc();
  return buffer;
}

/// Null if the bytes are no archive. The buffer stays ours as well.
Archive open_archive(const Buffer& buffer, int flags) {
  Archive archive(zip_open_from_source(buffer.get(), flags, nullptr), zip_discard);
  if (archive) zip_source_keep(buffer.get());
  return archive;
}

/// Reads to the end, where libzip tests the checksum, and believes no stated size. `read` is negative on
/// failure.
bool drain(const auto& read, std::string& bytes) {
  std::array<char, size_t{1} << 16> chunk{};
  zip_int64_t count = 0;
  while ((count = read(chunk.data(), chunk.size())) > 0)
    bytes.append(chunk.data(), static_cast<size_t>(count));
  return count == 0;
}

Tensor read_member(zip_t* archive, zip_uint64_t index, const std::string& name) {
  zip_stat_t stat;
  if (zip_stat_index(archive, index, 0, &stat) == 0 && stat.size > kMaxTensorBytes) {
    throw Error({}, "'{}' is past the limit of {} GiB", name, kMaxTensorBytes >> 30);
  }
  const Member member(zip_fopen_index(archive, index, 0), zip_fclose);
  if (!member) throw Error({}, "cannot unpack '{}': {}", name, zip_strerror(archive));
  std::string bytes;
  if (!drain([&](char* to, size_t size) { return zip_fread(member.get(), to, size); }, bytes)) {
    throw Error({}, "cannot unpack '{}': {}", name, zip_file_strerror(member.get()));
  }
  try {
    return decode_npy(bytes);
  } catch (const Error& error) {
    throw Error({}, "in '{}': {}", name, error.diagnostic().main.message);
  }
}

void add_member(zip_t* archive, const std::string& name, std::string_view bytes) {
  if (name.find('\0') != std::string::npos) throw Error({}, "a name in an .npz file cannot hold a zero byte");
  const Buffer buffer = buffer_of(bytes);
  const zip_int64_t added = zip_file_add(archive, name.c_str(), buffer.get(), ZIP_FL_ENC_UTF_8);
  if (added < 0) throw Error({}, "cannot pack '{}': {}", name, zip_strerror(archive));
  zip_source_keep(buffer.get());
  const auto index = static_cast<zip_uint64_t>(added);
  ensure(zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
             zip_file_set_dostime(archive, index, 0, kFixedDate, 0) == 0,
         "libzip takes a member's settings");
}

}  // namespace

NamedTensors decode_npz(std::string_view bytes) {
  const Buffer buffer = buffer_of(bytes);
  const Archive archive = open_archive(buffer, ZIP_RDONLY);
  if (!archive || bytes.empty()) throw Error({}, "this is not a NumPy .npz file, or it is cut short");
  NamedTensors tensors;
  const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive.get(), 0));
  for (zip_uint64_t index = 0; index < count; ++index) {
    const char* member = zip_get_name(archive.get(), index, 0);
    if (member == nullptr || !is_utf8(member)) throw Error({}, "a name in the archive is damaged");
    std::string name = member;
    if (name.ends_with('/')) continue;
    if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
    if (!tensors.emplace(name, read_member(archive.get(), index, name)).second) {
      throw Error({}, "the archive holds '{}' twice", name);
    }
  }
  return tensors;
}

std::string encode_npz(const NamedTensors& tensors) {
  // libzip deletes an archive that has no members, so that one is spelled out: just the closing record.
  if (tensors.empty()) return "PK\5\6" + std::string(18, '\0');
  std::list<std::string> members;  // libzip reads them when the archive is closed.
  const Buffer buffer = buffer_of({});
  Archive archive = open_archive(buffer, ZIP_TRUNCATE);
  ensure(archive != nullptr, "libzip opens an archive in memory");
  for (const auto& [name, tensor] : tensors) {
    add_member(archive.get(), name + std::string(kSuffix), members.emplace_back(encode_npy(tensor)));
  }
  zip_t* const closing = archive.release();
  if (zip_close(closing) != 0) {
    archive.reset(closing);
    throw Error({}, "cannot pack the tensors: {}", zip_strerror(closing));
  }
  members.clear();
  std::string bytes;
  ensure(zip_source_open(buffer.get()) == 0 &&
             drain([&](char* to, size_t size) { return zip_source_read(buffer.get(), to, size); }, bytes),
         "libzip gives back the archive that it wrote");
  return bytes;
}

}  // namespace hdfg
