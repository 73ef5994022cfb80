// Reads the tables that all components of a stored program share, and lists of terms.
#pragma once

#include "hdfg/store/messages.h"

namespace hdfg {

/// Passes recurse over expressions, blocks and calls, so a file may not nest them without bound.
inline constexpr int kMaxStoredDepth = 10'000;

/// The entry of a table, which holds only the entries so far. `what` names one: "term".
auto& entry_of(auto& table, uint32_t id, std::string_view what) {
  if (id >= table.size()) throw damaged(fmt::format("{} {} is used, but not defined before that", what, id));
  return table[id];
}

/// An entry of a table, and how deeply other entries nest in it.
template <class T>
struct Nested {
  T content;
  int depth;
};

/// The depth of what holds something of this depth. Throws Error past kMaxStoredDepth.
[[nodiscard]] int nested_in(int depth);

/// Moves an entry out to its one owner, and raises `depth` to that of the owner.
template <class T>
T take_nested(std::vector<Nested<std::optional<T>>>& table, uint32_t id, std::string_view what, int& depth) {
  Nested<std::optional<T>>& entry = entry_of(table, id, what);
  std::optional<T> taken = std::exchange(entry.content, std::nullopt);
  if (!taken) throw damaged(fmt::format("{} {} is used twice", what, id));
  depth = std::max(depth, nested_in(entry.depth));
  return std::move(*taken);
}

[[nodiscard]] DType stored_type(const std::string& name);
[[nodiscard]] Op stored_op(const std::string& name);

class TableReader {
 public:
  explicit TableReader(const stored::Program& program);

  /// The message's `location`, if it has one.
  [[nodiscard]] Location place(const auto& message) const {
    if (!message.has_location()) return {};
    const stored::Location& at = message.location();
    return {entry_of(sources_, at.source(), "source"), at.line(), at.column()};
  }
  [[nodiscard]] Dim dim(const stored::Dimension& message) const;
  [[nodiscard]] Shape shape(const google::protobuf::RepeatedPtrField<stored::Dimension>& sizes) const;
  [[nodiscard]] std::vector<Expr> terms(const google::protobuf::RepeatedPtrField<stored::Term>& list) const;
  [[nodiscard]] const Tensor& tensor(uint32_t id) const { return entry_of(tensors_, id, "tensor"); }
  [[nodiscard]] std::shared_ptr<const Signature> signature(uint32_t id) const {
    return entry_of(signatures_, id, "signature");
  }

 private:
  struct Compound {
    Dim dim;
    size_t parts;  ///< If it were written out as a tree.
  };

  [[nodiscard]] Compound read_compound(const stored::CompoundDimension& message) const;
  [[nodiscard]] Signature read_signature(const stored::Signature& message) const;
  [[nodiscard]] Expr read_term(const stored::Term& term, const std::vector<Expr>& earlier) const;

  std::vector<std::shared_ptr<const Source>> sources_;
  std::vector<Compound> compounds_;
  std::vector<Tensor> tensors_;
  std::vector<std::shared_ptr<const Signature>> signatures_;
};

}  // namespace hdfg
