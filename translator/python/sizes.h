// Says the holes of merged specialisations in terms of shapes and the design's dimensions.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "translator/python/draft.h"

namespace hdfg::python {

/// Finds, for each hole, one expression that has the right value in every specialisation: a literal, a size
/// that is read from an argument, simple arithmetic on those, or else a parameter.
class SizeNames {
 public:
  /// One hole, as each specialisation has it.
  using Column = std::vector<Hole>;

  /// `draft` is that of the first of `functions`. No new name is one of `taken`.
  SizeNames(const Context& context, std::vector<arrays::FunctionId> functions, const Draft& draft,
            Identifiers taken);

  [[nodiscard]] Code resolve(const Column& column, bool in_constructor);

  struct Parameter {
    std::string wanted;
    std::string name;
    Column values;
    bool is_constructed;         ///< The constructor takes it, and not each call.
    std::string attribute = {};  ///< Where the constructor keeps it, if calls need it.
  };
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  /// The lines that define the sizes that have been used, for the start of the body.
  [[nodiscard]] std::string definitions() const;

 private:
  /// One size, in each specialisation.
  using Values = std::vector<Dim>;

  struct Source {
    enum class Origin : uint8_t { Param, Axis, Dimension };
    Origin origin;
    std::string name;
    Values values;
    ValueId argument = kNone;
    size_t position = 0;              ///< The axis of the argument, or the item of `list`.
    std::optional<Column> list = {};  ///< A setting that is a list, of which this is an item.
    std::string variable = {};        ///< Once the body has defined it.
  };
  /// An expression whose symbols are positions in `sources_`.
  using Formula = Dim;
  using Filter = std::function<bool(const Source&)>;

  [[nodiscard]] const arrays::Function& function(size_t member) const;
  void add_symbols();
  void add_settings(Setting::Role role);
  void add_axes();
  [[nodiscard]] std::string name_for_axis(const Values& values, Identifiers& given) const;

  [[nodiscard]] Code resolve_size(const Column& column, bool in_constructor, std::vector<size_t>& used);
  [[nodiscard]] std::optional<Formula> substituted(const Values& values, const Filter& filter) const;
  [[nodiscard]] std::optional<Formula> fit(const Values& values, const Filter& filter) const;
  [[nodiscard]] Code print(const Formula& formula, bool in_constructor);
  [[nodiscard]] Code use(size_t position, bool in_constructor);
  /// Defines a dimension from the arguments' shapes, where it follows from them.
  void derive(Source& dimension);
  [[nodiscard]] Code parameter(const std::string& name, const Column& values, bool in_constructor);
  [[nodiscard]] std::string new_variable(const std::string& wanted);

  const Context& context_;
  std::vector<arrays::FunctionId> functions_;
  const Draft& draft_;
  Identifiers taken_;
  Identifiers attributes_;
  std::vector<Source> sources_;
  std::vector<Parameter> parameters_;
  std::string derived_;
};

}  // namespace hdfg::python
