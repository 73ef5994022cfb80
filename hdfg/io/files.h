// Whole files in and out. Failures are Errors that name the file and the system's reason.
#pragma once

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
