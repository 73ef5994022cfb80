// The temporaries of one generated function as C++: where they lie, and the code that makes room for them.
#pragma once

#include <map>
#include <string>

#include "translator/cpp/expressions.h"
#include "translator/cpp/text.h"
#include "translator/loops/memory_plan.h"

namespace hdfg::cpp {

class ArenaPrinter {
 public:
  /// `memory` spells an `rt::Memory`, and `offsets` a variable of `offsets_type()`.
  ArenaPrinter(const loops::Module& module, loops::ArenaPlan plan, std::string memory, std::string offsets,
               Names& names, ExprPrinter& exprs);

  [[nodiscard]] const loops::ArenaPlan& plan() const { return plan_; }
  [[nodiscard]] bool holds(loops::BufferId buffer) const { return plan_.lives.contains(buffer); }
  [[nodiscard]] std::string address_of(loops::BufferId buffer) const;

  /// Declares `layout`, whose bytes the memory must have, and which overflows if one of `ports` does.
  Code layout(const std::vector<loops::BufferId>& ports);
  /// Known after `layout`, where the plan has slots.
  [[nodiscard]] std::string offsets_type() const;

 private:
  std::string bytes_of(loops::BufferId buffer);
  Code arrangement();

  const loops::Module& module_;
  loops::ArenaPlan plan_;
  std::string memory_;
  std::string offsets_;
  Names& names_;
  ExprPrinter& exprs_;
  std::map<loops::BufferId, size_t> slot_of_;
  std::map<std::string, size_t> size_positions_;  ///< By their text.
};

}  // namespace hdfg::cpp
