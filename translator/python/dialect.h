// A config's `python:` section: how one framework's users write classes, state, constants and control flow.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "translator/config/config.h"
#include "translator/python/code.h"
#include "translator/python/identifiers.h"

namespace hdfg::python {

/// Python text with places, `${name}`. A line that starts with `?flag ` is kept only if the flag holds, and
/// one that starts with `!flag ` only if it does not.
class Template {
 public:
  using Fields = std::map<std::string, Code, std::less<>>;

  Template() = default;
  /// Throws Error for a place or a flag that is none of the words of `fields` or `flags`.
  Template(std::string text, const Location& at, std::string_view fields, std::string_view flags = {});

  explicit operator bool() const { return !text_.empty(); }
  /// Python's own statement is to be used.
  [[nodiscard]] bool is_native() const { return text_ == "native"; }
  [[nodiscard]] const std::string& text() const { return text_; }

  [[nodiscard]] Code expression(const Fields& fields) const;
  /// With `${x}` as its one place. An empty template gives `x`.
  [[nodiscard]] Code around(const Code& x) const { return text_.empty() ? x : expression({{"x", x}}); }
  /// Whole lines.
  [[nodiscard]] std::string lines(const Fields& fields, const Identifiers& flags = {}) const;

 private:
  std::string text_;
};

struct Dialect {
  enum class Style : uint8_t {
    Classes,    ///< A class for each component that owns variables, and a function for each other.
    Modules,    ///< A class for each component.
    Functions,  ///< Pure functions of dictionaries of params and state.
  };
  Style style = Style::Classes;

  std::string base;
  std::string construct;
  std::string call = "__call__";
  std::string empty_owner;  ///< The key `namespace`.
  Identifiers attributes;
  Template read, write, keep, methods;

  Template decorators, input_spec, refuse, load;
  Template scalar, constant, bind, device;
  Identifiers takes_numbers;
  Template size;
  std::string min, max;

  Template for_loop, while_loop, branch, number;
  Template copy;
  bool saves_operands = false;

  [[nodiscard]] bool has_classes() const { return style != Style::Functions; }
  /// The length of an axis of a tensor.
  [[nodiscard]] Code axis_size(const Code& tensor, size_t axis) const;
};

/// Throws a located Error for a bad section.
[[nodiscard]] Dialect read_dialect(const TargetConfig& config);

}  // namespace hdfg::python
