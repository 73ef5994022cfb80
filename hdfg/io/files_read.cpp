#include "hdfg/io/files_read.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "hdfg/io/files.h"

namespace hdfg {
namespace {

thread_local FilesRead* innermost_record = nullptr;

std::string depfile_word(const std::string& path) {
  std::string word;
  for (const char letter : path) {
    // Make would start a command or an assignment there, and Ninja has no escape for them.
    if (static_cast<unsigned char>(letter) < ' ' ||
        std::string_view(R"(;=|\)").find(letter) != std::string::npos)
      throw Error(whole_file(path), R"(a depfile cannot name a path with ; = | \ or a control character)");
    if (letter == ' ' || letter == '#' || letter == ':') word += '\\';
    if (letter == '$') word += '$';
    word += letter;
  }
  return word;
}

}  // namespace

FilesRead::FilesRead() : outer_(std::exchange(innermost_record, this)) {}

FilesRead::~FilesRead() { innermost_record = outer_; }

void FilesRead::note(const std::string& path) {
  for (FilesRead* record = innermost_record; record != nullptr; record = record->outer_)
    record->paths_.insert(std::filesystem::absolute(path));
}

bool FilesRead::holds(const std::string& path) const {
  std::error_code is_new;
  return std::ranges::any_of(
      paths_, [&](const std::string& read) { return std::filesystem::equivalent(path, read, is_new); });
}

std::string FilesRead::depfile(std::span<const std::string> outputs) const {
  std::string text;
  for (const std::string& output : outputs) text += (text.empty() ? "" : " ") + depfile_word(output);
  text += ':';
  for (const std::string& path : paths_) text += " \\\n  " + depfile_word(path);
  text += '\n';
  // With these empty rules, Make goes on when a file has been removed.
  for (const std::string& path : paths_) text += depfile_word(path) + ":\n";
  return text;
}

}  // namespace hdfg
