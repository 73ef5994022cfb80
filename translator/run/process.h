// Temporary folders and child processes, for building generated code.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hdfg {

/// A new, private folder, which goes with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  /// The path of a file in it.
  [[nodiscard]] std::string operator/(const std::string& name) const { return (path_ / name).string(); }

 private:
  std::filesystem::path path_;
};

struct ProcessResult {
  bool succeeded;
  std::string output;  ///< Standard output and standard error together.
};

/// Runs a command with no shell, and waits for it. Throws Error if it cannot be started.
[[nodiscard]] ProcessResult run_process(const std::vector<std::string>& words);

/// The words of `$CXX`, such as `ccache g++`; `c++` if there are none.
[[nodiscard]] std::vector<std::string> cpp_compiler();

}  // namespace hdfg
