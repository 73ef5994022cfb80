// One operation of a model under one rule: whether the rule fits, and the code that it gives.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontends/import/fold.h"
#include "frontends/import/operator_map.h"
#include "frontends/model/model.h"

namespace hdfg::importing {

/// What an operation sees of the model around it.
struct Surroundings {
  std::function<std::string(const std::string&)> source_of;      ///< The tensor of which this one is a copy.
  std::function<const Tensor*(const std::string&)> constant_of;  ///< Null if it is no constant.
  std::function<bool(const std::string&)> is_used;
};

/// Outputs of an operation, of which an empty one is not wanted, and the code that gives them.
struct Result {
  std::vector<std::string> outputs;
  Syntax value;
};

/// Its methods throw Unsupported where the node is at fault, and Error where the rule is.
class Expansion {
 public:
  Expansion(const Operation& operation, const OperatorRule& rule, OperatorMap& map,
            const Surroundings& around);

  /// Whether `when` holds. Throws if the node's inputs or attributes are not those of the rule.
  [[nodiscard]] bool applies();
  [[nodiscard]] std::vector<Result> results();

 private:
  void survey(const Syntax& code);
  void check_form() const;
  Syntax fold_given(const Syntax& code);
  std::optional<Syntax> meaning_of(const Syntax& code, const Folder& folder);
  std::optional<Syntax> name_meaning(const Syntax& name, const Folder& folder);
  std::optional<Syntax> function_meaning(const Syntax& call, const Folder& folder);
  [[nodiscard]] Syntax input_code(size_t position, const std::string& name) const;
  [[nodiscard]] Syntax attribute_code(const std::string& name, const Folder& folder) const;
  [[nodiscard]] Syntax type_code(const Syntax& code) const;
  Syntax component_name(const Syntax& name);
  Syntax component_call(const Syntax& call, const Folder& folder);
  [[nodiscard]] Syntax as_setting(const Syntax& value, const Declaration& declared) const;
  [[nodiscard]] const Tensor* constant_input(size_t position) const;
  [[nodiscard]] size_t position_of(const std::string& input) const;
  [[nodiscard]] bool is_used(size_t output) const;
  Result result_of(Syntax value, size_t first, size_t count);

  const Operation& operation_;
  const OperatorRule& rule_;
  OperatorMap& map_;
  const Surroundings& around_;
  std::set<std::string> literals_;  ///< The inputs that the rule asks to see as numbers.
  std::set<std::string> indices_;
  size_t visible_lets_;
  std::optional<int64_t> output_index_;
  bool has_read_output_index_ = false;
};

}  // namespace hdfg::importing
