// Makes each specialisation of a component once, and keeps what all of them share.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "hdfg/instantiate/builder.h"
#include "hdfg/instantiate/given.h"
#include "hdfg/instantiate/survey.h"

namespace hdfg::instantiation {

class Frame;

/// A call, once its arguments have settled the callee's types, dimensions and settings.
struct Request {
  /// An argument that stays a tensor.
  struct Argument {
    const Declaration* declared;
    DType type;
    Shape shape;
    Builder::Supplier supplier = {};  ///< For a param, and an open input that is known.
    bool needs_weights = true;
  };

  ComponentRef component;
  Scope scope;
  std::vector<Argument> arguments = {};
  bool matches_symbols = false;  ///< As its caller does.
};

/// What an instance brings to its caller, from any depth.
struct Traits {
  bool has_state = false;
  bool reads_given = false;  ///< Its form depends on private params, which the user sets for each instance.
  int64_t flat_nodes = 0;

  void add(const Traits& inner);
};

struct KnownOutput {
  std::string name;
  std::optional<List> elements;  ///< Where it is open, small and known. It then may have no port.
};

struct Specialisation {
  GraphPtr graph;
  Traits traits;
  std::vector<KnownOutput> outputs = {};  ///< One for each that is declared.
  /// The positions among the request's arguments of the known open inputs that have no port.
  std::set<size_t> spent_inputs = {};
  /// The arguments whose values shaped it, by position among the request's arguments.
  std::map<size_t, std::optional<Contents>> used_params = {};
};

class Instantiator {
 public:
  Instantiator(const Bindings& bindings, std::vector<Diagnostic>& warnings);

  /// `path` is the instance's flat scope, and `at` its call.
  const Specialisation& specialise(Request request, const std::string& path, const Location& at);
  const Survey& survey_of(const Template& component);
  /// Whether running the graph could fail on a subscript or a check.
  bool can_fail(const Graph& graph);
  /// Each warning is given once, with the first instance that showed it.
  void warn(const Location& at, std::string message);

  [[nodiscard]] GivenValues& given() { return given_; }
  [[nodiscard]] DefaultFiles& files() { return files_; }
  /// The given values that instantiation used, and that a program must carry.
  [[nodiscard]] NamedTensors& used_values() { return used_values_; }

 private:
  struct ActiveCall {
    const Frame* frame;
    Remark note;
  };

  Specialisation build(Request request, const std::string& path, const Location& at);
  void check_recursion(const ComponentRef& component, const Location& at) const;

  GivenValues given_;
  DefaultFiles files_;
  NamedTensors used_values_;
  std::vector<Diagnostic>& warnings_;
  std::set<std::string> warned_;
  std::map<const Template*, Survey> surveys_;
  std::deque<Specialisation> specialisations_;
  std::unordered_multimap<std::string, const Specialisation*> shared_;
  std::unordered_map<const Graph*, bool> can_fail_;
  std::vector<ActiveCall> stack_;
};

}  // namespace hdfg::instantiation
