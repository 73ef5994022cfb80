// Whole files in and out. Failures are Errors that name the file and the system's reason.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hdfg/diagnostic.h"

namespace hdfg {

/// The place of an error that concerns a file as a whole.
[[nodiscard]] Location whole_file(const std::string& path);

/// With its dot, in lower case: `.npy`.
[[nodiscard]] std::string extension_of(const std::string& path);

struct FileLimit {
  unsigned gibibytes;
  std::string_view kind;
};
constexpr FileLimit kYamlFileLimit = {1, "YAML"};
constexpr FileLimit kProtobufFileLimit = {2, "a protobuf message"};
constexpr FileLimit kTableFileLimit = {16, "a table"};
constexpr FileLimit kTensorFileLimit = {256, "tensors"};

/// Throws Error if `bytes` is past the limit.
void check_file_size(const std::string& path, uintmax_t bytes, const FileLimit& limit);

/// Refuses a file that is past the limit before it reads any of it.
[[nodiscard]] std::string read_file(const std::string& path, const FileLimit& limit);
/// The same with the highest limit.
[[nodiscard]] std::string read_file(const std::string& path);

struct FileToWrite {
  std::string path;
  std::string_view content;
  std::vector<std::string_view> more = {};  ///< What follows `content`, from elsewhere in memory.
};

/// Writes all of the files or, on failure, leaves each as it was. Makes missing folders.
void write_files(std::span<const FileToWrite> files);
void write_file(const std::string& path, std::string_view content);

}  // namespace hdfg
