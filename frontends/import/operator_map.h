// The rules that say what a format's operators mean: see docs/operator-maps.md.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "frontends/yaml/modules.h"

namespace hdfg::importing {

enum class Builtin : uint8_t { None, If, Loop, Scan, Einsum };

/// What one file of rules imports, by the name that its rules use.
using MapImports = std::map<std::string, LocatedText>;

struct OperatorRule {
  Location at;
  std::shared_ptr<const MapImports> imports;
  int64_t since = 0;
  int64_t until = INT64_MAX;
  std::vector<std::string> inputs = {};
  bool is_variadic = false;                       ///< The last of `inputs` takes all that remain.
  std::set<std::string> optional = {};            ///< Inputs and attributes that may be absent.
  std::map<std::string, Syntax> attributes = {};  ///< With their defaults; Omitted for none.
  std::vector<std::pair<std::string, Syntax>> lets = {};
  Syntax when = {};
  std::vector<Syntax> values = {};
  bool has_value_per_output = false;
  std::string refusal = {};
  Builtin builtin = Builtin::None;
  bool sized_by_data = false;
};

class OperatorMap {
 public:
  /// The rules of `user_files` come before the built-in ones of `format`.
  OperatorMap(const std::string& format, const std::vector<std::string>& user_files, DesignReader& reader);

  [[nodiscard]] std::span<const OperatorRule> rules_for(const std::string& type) const;
  /// Of the standard domain; 0 where the format has none.
  [[nodiscard]] int64_t newest_opset() const { return newest_opset_; }
  [[nodiscard]] bool ignores(const std::string& attribute) const;
  /// The name of the type with this code, which may be one that hdfg lacks.
  [[nodiscard]] std::string type_name(int64_t code) const;

  /// Reads the library that a rule calls `name` when it is first needed, since most models need few.
  const Module& library(const OperatorRule& rule, const Syntax& name);
  /// The component that a call in expanded code names, or null for a function.
  [[nodiscard]] const Template* component(const Syntax& callee) const;
  /// What a design must import to call the library of that name: a library's name, or a file's path.
  [[nodiscard]] const std::string& import_of(const std::string& library) const;

 private:
  struct Library {
    std::shared_ptr<const Module> module;
    std::string imported_as;
  };

  void add_file(const std::shared_ptr<const Source>& source);

  DesignReader& reader_;
  std::map<std::string, std::vector<OperatorRule>> rules_;
  std::map<int64_t, std::string> types_;
  std::vector<std::string> ignored_;
  int64_t newest_opset_ = 0;
  std::map<const LocatedText*, const Module*> resolved_;
  std::map<std::string, Library> libraries_;
};

}  // namespace hdfg::importing
