// What every command does alike: options, messages, standard output and the exit status.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cli/manual.h"

// Only command.cpp includes CLI11, which is slow to compile.
namespace CLI {
class App;
}

namespace hdfg {

/// A command line that makes no sense, whatever the files hold: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Command {
 public:
  Command(const std::string& name, const std::string& summary, const std::string& examples);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  /// The heading of the options that follow.
  void group(const std::string& heading) { group_ = heading; }
  void flag(const std::string& names, const std::string& help, bool& is_given);
  void option(const OptionText& text, std::string& value);
  /// May be given many times.
  void option(const OptionText& text, std::vector<std::string>& values);
  void option(const OptionText& text, std::optional<int64_t>& value, int64_t least);
  void option(const OptionText& text, std::optional<double>& value);
  /// May be given many times, and `take` sees these in the order of the command line. With no `text.value` it
  /// is a flag.
  void step(const OptionText& text, const std::function<void(const std::string&)>& take);

  /// Parses the arguments into the variables above, calls `action`, reports what it throws, and gives the
  /// exit status.
  int run(int argc, char** argv, const std::function<void()>& action);

 private:
  void add(const OptionText& text, const std::function<void(const std::string&)>& store);
  int run_here(int argc, char** argv, const std::function<void()>& action);

  std::unique_ptr<CLI::App> app_;
  CommandText text_;
  std::string group_ = "Options";
};

/// Throws UsageError, which starts with `what`, unless `text` is a decimal integer that is at least `least`.
[[nodiscard]] int64_t parse_integer(std::string_view text, int64_t least, std::string_view what);

/// Writes to standard output. A reader that has gone is no failure, but a full disk is an Error.
void print_result(std::string_view text);
/// Writes to standard error.
void print_message(std::string_view text);

}  // namespace hdfg
