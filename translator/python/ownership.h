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

/// A framework may give the memory of the Operation node's first operand as its result.
[[nodiscard]] bool may_share_operand(const arrays::Function& function, const arrays::Node& node);

}  // namespace hdfg::python
