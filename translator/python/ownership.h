// Which tensors may be changed in place, for frameworks whose tensors are mutable and have views.
#pragma once

#include <map>

#include "translator/python/usage.h"

namespace hdfg::python {

/// A use *consumes* a tensor if it leads to an assignment into it. It needs a copy unless the function made
/// that tensor, nothing else refers to its memory, and nothing reads it later. A loop that assigns into a
/// carried tensor therefore copies it at most once, before it starts.
class Ownership {
 public:
  Ownership(const arrays::Function& function, const Usage& usage, const Dialect& dialect)
      : function_(function), usage_(usage), dialect_(dialect) {}

  /// For input `slot` of the node, or with a block for its result `slot`.
  [[nodiscard]] bool needs_copy(const arrays::Node& node, const arrays::Block* block, size_t slot);
  /// The node gives a view that would outlive a change of its tensor.
  [[nodiscard]] bool is_copied_view(const arrays::Node& node);

 private:
  [[nodiscard]] bool is_assigned(const Use& use);
  [[nodiscard]] bool is_assigned_in_loop(ValueId carried);
  [[nodiscard]] bool consumes(const Use& use);
  [[nodiscard]] bool is_consumed(ValueId id);
  [[nodiscard]] bool is_made_here(ValueId id);
  [[nodiscard]] bool is_view(const arrays::Node& node) const;
  /// It leaves no reference to the tensor behind.
  [[nodiscard]] bool only_reads(const Use& use) const;
  [[nodiscard]] bool is_exclusive(ValueId id);

  const arrays::Function& function_;
  const Usage& usage_;
  const Dialect& dialect_;
  std::map<ValueId, bool> assigned_;
  std::map<ValueId, bool> consumed_;
};

/// Whether a value of a function is sure to share no memory with its arguments, variables and constants.
class NewTensors {
 public:
  explicit NewTensors(const arrays::Module& module) : module_(module) {}

  /// The new tensor that the value is, or is a view of; kNone if it may be an old one.
  [[nodiscard]] ValueId source(arrays::FunctionId function, ValueId id);

 private:
  /// For each value, its source, or the argument that it may share memory with.
  const std::vector<ValueId>& sources(arrays::FunctionId function);
  void trace(const arrays::Function& function, const std::vector<arrays::Node>& nodes,
             std::vector<ValueId>& found);

  const arrays::Module& module_;
  std::map<arrays::FunctionId, std::vector<ValueId>> sources_;
};

}  // namespace hdfg::python
