// Places in the user's files, and the errors and warnings that point at them.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hdfg {

/// A file that diagnostics quote. `text` is empty where only the path survives, as in a stored graph.
struct Source {
  std::string path;
  std::string text = {};
};

/// A place in a source, counted in characters from 1. Line 0 means the file as a whole.
struct Location {
  std::shared_ptr<const Source> source = {};
  int line = 0;
  int column = 0;
};

struct Remark {
  Location at;
  std::string message;
};

/// What is wrong, then the chain of instances that led there, innermost first.
struct Diagnostic {
  Remark main;
  std::vector<Remark> notes = {};
};

/// `file:line:column: SEVERITY: message`, the line with a caret, and the notes. Ends with a newline.
[[nodiscard]] std::string render(const Diagnostic& diagnostic, std::string_view severity);

/// A mistake in the user's input, or something that a target cannot do: exit status 1.
class Error : public std::exception {
 public:
  explicit Error(Diagnostic diagnostic);
  template <class... Args>
  Error(const Location& at, fmt::format_string<Args...> message, Args&&... args)
      : Error(Diagnostic{{at, fmt::format(message, std::forward<Args>(args)...)}}) {}

  /// Each enclosing instance catches, adds its own place, and rethrows.
  void note(const Location& at, std::string message);
  /// Gives a place to an error that was raised with none.
  void locate(const Location& at);
  [[nodiscard]] const Diagnostic& diagnostic() const { return diagnostic_; }
  [[nodiscard]] const char* what() const noexcept override;

 private:
  Diagnostic diagnostic_;
  mutable std::string rendered_;
};

/// Our own fault, never the user's: exit status 3.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// Asserts an invariant of ours, in every build type.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) throw InternalError(invariant);
}

/// The candidate that `name` most likely misspells, or nothing.
[[nodiscard]] std::string closest_name(std::string_view name, std::span<const std::string> candidates);

/// "; did you mean 'x'?", or nothing. Made to end a message.
[[nodiscard]] std::string did_you_mean(std::string_view name, std::span<const std::string> candidates);

}  // namespace hdfg
