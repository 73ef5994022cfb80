// Which files a piece of work has read, so that a build system can repeat it when one changes.
#pragma once

#include <set>
#include <span>
#include <string>

namespace hdfg {

/// Collects the files that its own thread reads while it lives.
class FilesRead {
 public:
  FilesRead();
  FilesRead(const FilesRead&) = delete;
  FilesRead& operator=(const FilesRead&) = delete;
  ~FilesRead();

  /// Whatever opens a user's file calls this.
  static void note(const std::string& path);

  /// Also under another name.
  [[nodiscard]] bool holds(const std::string& path) const;

  /// The rule, in the syntax that Make and Ninja share, that `outputs` depend on them. Throws Error for a
  /// path that this syntax cannot hold.
  [[nodiscard]] std::string depfile(std::span<const std::string> outputs) const;

 private:
  FilesRead* outer_;
  std::set<std::string> paths_;
};

}  // namespace hdfg
