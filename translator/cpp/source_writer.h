// Writes a generated source file. The `mpi` and `cuda` targets replace some of its parts.
#pragma once

#include "translator/cpp/arena.h"
#include "translator/cpp/source.h"
#include "translator/cpp/statements.h"

namespace hdfg::cpp {

class SourceWriter {
 public:
  /// `largest` bounds the symbols in the shapes of what the instance keeps.
  SourceWriter(const loops::Module& module, std::span<const loops::Entry> entries, const Constants& constants,
               const TargetConfig& config, const std::string& name, const SymbolValues& largest = {});
  virtual ~SourceWriter() = default;

  WrittenSource write();

 protected:
  /// An entry, and the memory of its temporaries.
  struct RunFunction {
    const loops::Entry* entry;
    loops::Body statements;
    ArenaPrinter arena;
    std::string reserver;  ///< The function that lays the arena out.

    [[nodiscard]] bool has_layout() const { return !arena.plan().slots.empty() || !entry->symbols.empty(); }
    [[nodiscard]] bool has_arena() const { return has_layout() || !arena.plan().lives.empty(); }
  };

  [[nodiscard]] virtual std::string build_command() const;
  [[nodiscard]] virtual Code own_members() const { return {}; }
  [[nodiscard]] virtual std::string memory_type(bool /*holds_state*/) const { return "rt::Memory"; }
  /// Declares the symbols that the text has used, and that are no parameters.
  virtual Code derived_sizes(std::string_view /*type*/) { return {}; }
  virtual Code set_up_preamble() { return {}; }
  /// A call that reads a part of the weights file, and says whether it could.
  virtual std::string load_call(const std::string& file, const std::string& to, int64_t bytes,
                                uint64_t checksum);
  /// Whether `stream_call` takes the place of both the constant's load and the step that reads it.
  [[nodiscard]] virtual bool is_streamed(const Constants::Passing& /*constant*/) const { return false; }
  virtual std::string stream_call(const std::string& /*file*/, const Constants::Passing& /*constant*/) {
    return "";
  }
  /// `set_up` is empty where there is no such function.
  virtual Code create_function(const std::string& set_up);
  virtual Code run_function(const RunFunction& run);
  virtual Code reset_body();
  [[nodiscard]] virtual std::string other_message() const { return R"("unknown status")"; }
  virtual Code further_functions() { return {}; }

  /// Conditions that make the instance's memory and fill it, and hold where they cannot.
  [[nodiscard]] std::vector<std::string> failures_to_create(const std::string& set_up) const;
  /// A function of that name which takes what the entry does, and runs its statements.
  Code steps_function(const RunFunction& run, const std::string& function);
  [[nodiscard]] bool has_workers() const;

  const loops::Module& module_;
  const Constants& constants_;
  const TargetConfig& config_;
  const std::string& name_;
  loops::Region kept_;
  Names names_;
  ExprPrinter exprs_;
  StatementPrinter statements_;
  std::vector<RunFunction> runs_;

 private:
  Code opening();
  Code instance();
  Code arrays();
  std::string address_of(loops::BufferId buffer);
  Code with_declarations(const Code& statements, const ArenaPrinter* arena, const Code& room = {});
  [[nodiscard]] bool uses_instance() const;
  std::string port_parameter(loops::BufferId id, bool is_used, Code& body);
  Code reserve_function(RunFunction& run);
  Code set_up_steps();
  Code set_up_function(const std::string& function);
  Code state_function();
  Code message_function();

  Used all_used_;
};

}  // namespace hdfg::cpp
