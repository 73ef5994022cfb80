// Temporary folders and child processes, for building and running generated code.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hdfg/io/interruption.h"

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
  void remove() const;

  std::filesystem::path path_;
  OnInterruption on_interruption_;
};

struct ProcessResult {
  bool succeeded;
  std::string output;  ///< Standard output and standard error together.
};

/// Runs a command with no shell, and waits for it. Throws Error if it cannot be started.
[[nodiscard]] ProcessResult run_process(const std::vector<std::string>& words);

/// A command that answers each line of its standard input, a socket, with a line. What it prints goes to our
/// standard error. It must end when its input does.
class ChildProcess {
 public:
  /// Throws Error if it cannot be started. With `answers_by_printing`, its standard output is the socket too.
  explicit ChildProcess(const std::vector<std::string>& words, bool answers_by_printing = false);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Neither line has its line end. Nothing if the process has ended.
  [[nodiscard]] std::optional<std::string> ask(const std::string& line) const;

 private:
  int socket_ = -1;
  int id_ = 0;
  std::optional<OnInterruption> on_interruption_;
};

/// The words of an environment variable, such as `ccache g++`; `usual` if there are none.
[[nodiscard]] std::vector<std::string> command_in(const char* variable, const std::string& usual);
/// Those of `$CXX`, or `c++`.
[[nodiscard]] std::vector<std::string> cpp_compiler();

}  // namespace hdfg
