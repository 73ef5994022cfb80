// A command's description as a man page, and as completion for a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hdfg {

/// How an option looks in `--help`.
struct OptionText {
  std::string names;  ///< `-o,--output`; with no dash, a positional argument.
  std::string value;  ///< `FILE`; empty for a flag.
  std::string help;
};

struct CommandText {
  struct Option : OptionText {
    std::string group;
  };

  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Option> options = {};
};

constexpr std::string_view kExitStatuses =
    "0 done, 1 bad or unsupported input or a failed check, 2 bad usage, 3 a fault in hdfg.";

[[nodiscard]] std::string man_page(const CommandText& command);

/// Empty unless `shell` is bash, fish or zsh.
[[nodiscard]] std::string completion_script(const CommandText& command, std::string_view shell);

}  // namespace hdfg
