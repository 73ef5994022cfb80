// The tensors of one written component, and which of them holds each single-assignment value.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "hdfg/graph.h"
#include "hdfg/names.h"

namespace hdfg::print {

/// Versions that follow each other share a tensor, as they did in the design.
class DesignTensors {
 public:
  using Id = size_t;
  struct Entry {
    std::string name;
    ValueId like;  ///< Gives its type and shape.
    Kind kind;
    const Tensor* elements = nullptr;  ///< Of a `const` that stands for a constant node.
    ValueId holder = kNone;
    bool is_free = false;  ///< Nothing needs what it holds.
    bool is_zero = false;  ///< Nothing has written it yet.
  };

  /// The ports come first, in their order.
  DesignTensors(const Graph& graph, const std::vector<std::string>& symbols);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] bool is_held(ValueId value) const { return of(value) != kNowhere; }
  [[nodiscard]] Id of(ValueId value) const { return of_[static_cast<size_t>(value)]; }
  [[nodiscard]] std::string text(Id tensor) const { return quote_name(entries_[tensor].name); }
  [[nodiscard]] const std::string& symbol_name(const std::string& symbol) const {
    return symbols_.at(symbol);
  }

  /// Whether a tensor or a dimension has this identifier as its name, or may get it. If not, none ever will.
  bool is_declared(const std::string& name);
  /// A name for something else that the component declares.
  std::string unique(const std::string& wanted);

  /// A new local of the value's type and shape.
  Id add(ValueId like, const Tensor* elements = nullptr);
  /// A free tensor of the value's name, type and shape, else a new one.
  Id find_room(ValueId value);
  /// Whether `value` is held by a tensor that can be written.
  [[nodiscard]] bool can_take_over(ValueId value) const;
  /// Says whether the tensor held only the zeros that it started with.
  bool hold(Id tensor, ValueId value);
  void release(const std::vector<ValueId>& values);

 private:
  static constexpr Id kNowhere = ~Id{0};

  void declare(const std::string& name);

  const Graph& graph_;
  std::vector<Entry> entries_;
  std::vector<Id> of_;
  std::unordered_map<std::string_view, Id> latest_;  ///< By flat name.
  std::map<std::string, std::string> symbols_;
  std::unordered_set<std::string> declared_;
  NameSet names_;
};

}  // namespace hdfg::print
