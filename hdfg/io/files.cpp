#include "hdfg/io/files.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <vector>

#include "hdfg/io/files_read.h"
#include "hdfg/io/interruption.h"
#include "hdfg/names.h"

namespace hdfg {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::error_code last_failure() { return {errno, std::generic_category()}; }

Error cannot_write(const std::string& path, const std::error_code& reason) {
  return {whole_file(path), "cannot write this file: {}", reason.message()};
}

/// A failure, also that which left `stream` null, is told under the name that the user knows.
void put(const FileToWrite& file, const File& stream) {
  const auto add = [&](std::string_view bytes) {
    return bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, stream.get()) == 1;
  };
  if (!stream || !add(file.content) || !std::ranges::all_of(file.more, add) || std::fflush(stream.get()) != 0)
    throw cannot_write(file.path, last_failure());
}

/// New contents, held beside their files until all are written. What is not committed is removed.
class Staging {
 public:
  Staging() = default;
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  ~Staging() { discard(); }

  void add(const FileToWrite& file) {
    std::error_code failure;
    const fs::file_status status = fs::status(file.path, failure);
    if (failure && status.type() != fs::file_type::not_found) throw cannot_write(file.path, failure);
    // A device or a pipe cannot be replaced, and a folder fails here with the right reason.
    if (fs::exists(status) && !fs::is_regular_file(status))
      return put(file, File(std::fopen(file.path.c_str(), "wb")));
    if (fs::exists(status) && ::access(file.path.c_str(), W_OK) != 0) {
      throw cannot_write(file.path, last_failure());
    }
    const fs::path target = fs::weakly_canonical(fs::absolute(file.path));
    if (!target.has_filename())
      throw cannot_write(file.path, std::make_error_code(std::errc::is_a_directory));
    if (std::ranges::count(drafts_, target, &Draft::target) > 0)
      throw Error(whole_file(file.path), "two outputs have this name");
    auto held = hold_interruptions();
    make_folder(target.parent_path(), file.path);
    const fs::path temporary = target.parent_path() / fmt::format(".hdfg-{}-{}", ::getpid(), drafts_.size());
    drafts_.push_back({temporary, target});
    const File stream(std::fopen(temporary.c_str(), "wbx"));
    held.unlock();
    put(file, stream);
    if (fs::exists(status)) fs::permissions(temporary, status.permissions(), failure);
  }

  void commit() {
    const auto held = hold_interruptions();
    for (const Draft& draft : drafts_) {
      std::error_code failure;
      fs::rename(draft.temporary, draft.target, failure);
      if (failure) throw cannot_write(draft.target, failure);
    }
    drafts_.clear();
    new_folders_.clear();
  }

 private:
  struct Draft {
    fs::path temporary;
    fs::path target;
  };

  void discard() {
    const auto held = hold_interruptions();
    std::error_code ignored;
    for (const Draft& draft : drafts_) fs::remove(draft.temporary, ignored);
    for (; !new_folders_.empty(); new_folders_.pop_back()) fs::remove(new_folders_.back(), ignored);
  }

  void make_folder(const fs::path& folder, const std::string& for_file) {
    std::error_code failure;
    if (fs::exists(folder, failure)) return;
    make_folder(folder.parent_path(), for_file);
    if (fs::create_directory(folder, failure)) new_folders_.push_back(folder);
    if (failure) throw cannot_write(for_file, failure);
  }

  std::vector<Draft> drafts_;
  std::vector<fs::path> new_folders_;
  OnInterruption on_interruption_{[this] { discard(); }};
};

}  // namespace

Location whole_file(const std::string& path) { return {std::make_shared<const Source>(Source{path})}; }

std::string extension_of(const std::string& path) { return lower_case(fs::path(path).extension().string()); }

void check_file_size(const std::string& path, uintmax_t bytes, const FileLimit& limit) {
  if (bytes > uintmax_t{limit.gibibytes} << 30)
    throw Error(whole_file(path), "this file is past the limit of {} GiB for {}", limit.gibibytes,
                limit.kind);
}

std::string read_file(const std::string& path) { return read_file(path, kTensorFileLimit); }

std::string read_file(const std::string& path, const FileLimit& limit) {
  const auto cannot_read = [&] {
    const std::string reason = last_failure().message();
    return Error(whole_file(path), "cannot read this file: {}", reason);
  };
  const File stream(std::fopen(path.c_str(), "rb"));
  if (!stream) throw cannot_read();
  std::string bytes;
  std::error_code has_no_size;
  if (const auto size = fs::file_size(path, has_no_size); !has_no_size) {
    check_file_size(path, size, limit);
    bytes.reserve(size);
    FilesRead::note(path);
  }
  std::array<char, size_t{1} << 16> chunk{};
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), stream.get())) {
    check_file_size(path, bytes.size() + count, limit);  // A pipe or a device has stated no size.
    bytes.append(chunk.data(), count);
  }
  if (std::ferror(stream.get()) != 0) throw cannot_read();
  return bytes;
}

void write_files(std::span<const FileToWrite> files) {
  Staging staging;
  for (const FileToWrite& file : files) staging.add(file);
  staging.commit();
}

void write_file(const std::string& path, std::string_view content) {
  write_files(std::array{FileToWrite{path, content}});
}

}  // namespace hdfg
