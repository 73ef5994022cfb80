// The identifier of each thing in a generated source, and a record of those that the text has used.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hdfg/names.h"
#include "translator/config/config.h"
#include "translator/loops/ir.h"

namespace hdfg::cpp {

struct Used {
  std::set<std::string> symbols;
  std::set<std::string> indices;
  std::set<loops::BufferId> buffers;

  void add(const Used& more);
};

/// What some text has named, in order of first appearance.
struct NamesInOrder {
  std::vector<std::string> indices;
  std::vector<loops::BufferId> buffers;
};

/// Symbols, buffers and functions have one identifier all through the file. Indices and variables have the
/// first that is free in their scope. Asking for an identifier records a use of it.
class Names {
 public:
  /// `prefix` starts the names of the C interface.
  Names(const loops::Module& module, const TargetConfig& config, const std::string& prefix);

  const std::string& symbol(const std::string& name);
  std::string index(const std::string& name);
  std::string buffer(loops::BufferId id);
  std::string new_global(const std::string& wanted);
  [[nodiscard]] bool is_global(loops::BufferId id) const { return global_buffers_.contains(id); }

  /// These last until the scope closes, and are not uses.
  std::string declare_index(const std::string& name);
  std::string declare_buffer(loops::BufferId id);
  void rename_buffer(loops::BufferId id, std::string_view wanted);
  void open_scope() { scopes_.emplace_back(); }
  /// Forgets the uses of what the scope declared.
  void close_scope();

  Used used;
  /// While there is one, indices and buffers are called by their positions in it.
  std::optional<NamesInOrder> numbered;

 private:
  struct Scope {
    std::vector<std::string> indices;
    std::vector<loops::BufferId> buffers;
  };

  std::string new_local(std::string_view wanted);

  const loops::Module& module_;
  NameSet globals_;
  std::set<std::string> locals_;
  std::vector<Scope> scopes_;
  std::map<std::string, std::string> symbols_;
  std::map<std::string, std::string> indices_;
  std::map<loops::BufferId, std::string> global_buffers_;
  std::map<loops::BufferId, std::string> local_buffers_;
};

}  // namespace hdfg::cpp
