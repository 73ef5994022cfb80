// Fills the tables that all components of a stored program share, with each entry once.
#pragma once

#include <map>
#include <unordered_map>

#include "hdfg/store/messages.h"

namespace hdfg {

class TableWriter {
 public:
  explicit TableWriter(stored::Program& program) : program_(program) {}

  /// Sets the message's `location`, if there is a place.
  void locate(const Location& at, auto& message) {
    if (at.source) write(at, *message.mutable_location());
  }
  void write(const Dim& dim, stored::Dimension& message);
  uint32_t tensor_id(const Tensor& tensor);
  uint32_t signature_id(const Signature& signature);

 private:
  void write(const Location& at, stored::Location& message);
  stored::CompoundDimension compound(const Dim& dim);

  stored::Program& program_;
  std::unordered_map<std::string, uint32_t> sources_;
  std::map<Dim, uint32_t> compounds_;
  /// By the hash of their bytes, so that the output does not depend on what happens to be shared in memory.
  std::unordered_multimap<size_t, std::pair<Tensor, uint32_t>> tensors_;
  std::unordered_map<const Signature*, uint32_t> signatures_;
};

/// Adds expressions to one list of terms, with each distinct term once.
class TermWriter {
 public:
  TermWriter(TableWriter& tables, google::protobuf::RepeatedPtrField<stored::Term>& terms)
      : tables_(tables), terms_(terms) {}

  uint32_t id(const Expr& expr);
  void write(const Range& range, stored::Range& message);

 private:
  TableWriter& tables_;
  google::protobuf::RepeatedPtrField<stored::Term>& terms_;
  std::unordered_map<const Expr::Node*, uint32_t> by_node_;
  std::unordered_map<std::string, uint32_t> by_content_;
};

}  // namespace hdfg
