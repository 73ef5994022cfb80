// Statements of the loop IR as C++.
#pragma once

#include <functional>

#include "translator/cpp/expressions.h"
#include "translator/cpp/text.h"

namespace hdfg::cpp {

/// What `run` returns. Failure `n` of the module is kFirstFailure + n.
enum Status : uint8_t { kSuccess, kBadSize, kOutOfMemory, kFirstFailure };

class StatementPrinter {
 public:
  StatementPrinter(const loops::Module& module, const TargetConfig& config, Names& names, ExprPrinter& exprs)
      : module_(module), config_(config), names_(names), exprs_(exprs) {}

  /// In a scope of its own.
  Code print(const loops::Body& body);

  std::string arguments_text(const std::vector<loops::Argument>& arguments);

  /// A function for each kernel that the bodies so far invoke.
  Code functions;

 private:
  /// Declares the indices and prints the body, then whatever `ending` adds. Gives the indices as parameters
  /// too.
  struct Lambda {
    std::vector<std::string> parameters;
    Code body;
  };
  Lambda print_lambda(const std::vector<std::string>& indices, const loops::Body& body,
                      const std::function<void(Code&)>& ending = {});
  Code print_in_scope(const loops::Body& body, const std::function<void(Code&)>& ending = {});
  /// `call` lacks its last argument, the lambda, and its closing parenthesis.
  static void add_call(Code& code, const std::string& call, Lambda lambda, bool can_fail,
                       std::string_view attribute = {});
  std::string lanes_call(const std::string& function, const loops::Lanes& lanes);
  std::string loop_head(const loops::For& loop, const std::string& index);
  std::string runtime_name(const loops::RuntimeName& name);
  std::string count_of(loops::BufferId buffer);

  void add(Code& code, const loops::Declare& declare);
  void add(Code& code, const loops::Array& array);
  void add(Code& code, const loops::Bind& bind);
  void add(Code& code, const loops::Slice& slice);
  void add(Code& code, const loops::Store& store);
  void add(Code& code, const loops::Require& require);
  void add(Code& code, const loops::For& loop);
  static void add(Code& code, const loops::Break& leave);
  void add(Code& code, const loops::If& branch);
  void add(Code& code, const loops::VectorFor& loop);
  void add(Code& code, const loops::VectorReduce& loop);
  void add(Code& code, const loops::Parallel& loop);
  void add(Code& code, const loops::Routine& routine);
  void add(Code& code, const loops::Copy& copy);
  void add(Code& code, const loops::Clear& clear);
  void add(Code& code, const loops::Invoke& invoke);
  void add(Code& code, const loops::External& external);
  static void add(Code& code, const loops::Comment& comment);

  // In kernel_functions.cpp.
  struct Twin {
    size_t family;
    NamesInOrder names;
    int first_failure;
  };
  /// Kernels that one function serves, and its parameters. Positions are those in each one's `names`.
  struct Family {
    std::vector<size_t> kernels;
    std::optional<std::string> function;  ///< Once it is printed. Empty if there is nothing to do.
    std::vector<size_t> indices;
    std::vector<std::string> symbols;
    std::vector<size_t> buffers;
    std::vector<loops::BufferId> constants;  ///< Those that it names, and is not given.
  };
  Code print_kernel(const loops::Kernel& kernel);
  void find_twins();
  [[nodiscard]] std::vector<loops::BufferId> counterparts(const Twin& twin, loops::BufferId buffer) const;
  Code print_function_body(size_t index, std::vector<std::string>& parameters);
  void add_function(size_t index);

  const loops::Module& module_;
  const TargetConfig& config_;
  Names& names_;
  ExprPrinter& exprs_;
  std::vector<Twin> twins_;  ///< One for each kernel.
  std::vector<Family> families_;
  /// In a function that several kernels share, the failure that its caller gives the status of.
  int first_failure_ = kNone;
  bool is_on_device_ = false;
};

}  // namespace hdfg::cpp
