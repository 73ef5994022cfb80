// Which results a function has made itself, so that it can give them away without a copy.
#pragma once

#include <map>
#include <vector>

#include "translator/arrays/ir.h"

namespace hdfg::python {

/// A tensor is *new* if it shares no memory with an argument, a variable or a stored constant.
class NewTensors {
 public:
  explicit NewTensors(const arrays::Module& module) : module_(module) {}

  /// The new tensor that the value is, or is a view of; kNone if it may be an old one.
  [[nodiscard]] ValueId source(arrays::FunctionId function, ValueId id);

 private:
  /// For each value of a function: its source, the argument that it may be a view of, or kNone.
  struct Sources {
    const arrays::Function& function;
    std::vector<ValueId> of_value;

    ValueId& operator[](ValueId id) { return of_value[static_cast<size_t>(id)]; }
    [[nodiscard]] bool is_new(ValueId id) const;
  };

  Sources& sources(arrays::FunctionId function);
  void trace(const std::vector<arrays::Node>& nodes, Sources& found);
  void trace_loop(const arrays::Node& node, Sources& found);
  void trace_call(const arrays::Node& node, Sources& found);

  const arrays::Module& module_;
  std::map<arrays::FunctionId, Sources> sources_;
};

}  // namespace hdfg::python
