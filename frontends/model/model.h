// A trained model as its file describes it, in a form that is the same for every file format.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hdfg/tensor.h"

namespace hdfg::importing {

struct Body;

/// Something that hdfg cannot hold. It is an error only where the model's outputs need it.
struct Unsupported {
  std::string what;  ///< "strings", "the element type float8e4m3fn"
};

/// Numbers and lists of them are tensors too: `i64`, `f32` or `bool`, of rank 0 or 1.
using Attribute = std::variant<Tensor, std::string, std::vector<std::string>, DType,
                               std::shared_ptr<const Body>, Unsupported>;

/// One level of the module tree in which the model's author placed an operation.
struct ScopePart {
  std::string name;       ///< Within its parent: `layer1`, `0`, `conv1`.
  std::string kind = {};  ///< Its class or function, where the file says: `BasicBlock`.

  friend bool operator==(const ScopePart&, const ScopePart&) = default;
};

struct Operation {
  std::string type;     ///< With its domain unless that is the standard one: `com.microsoft.Gelu`.
  int64_t version = 0;  ///< Of its domain's operator set.
  std::string name = {};
  /// Tensor names, which are unique in the whole model. An empty one is left out.
  std::vector<std::string> inputs = {};
  std::vector<std::string> outputs = {};
  std::map<std::string, Attribute> attributes = {};
  std::vector<ScopePart> scope = {};  ///< Outermost first, without the operation itself.
};

/// The model's graph, or one that an operation holds, which may also read the tensors around it.
struct Body {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Operation> operations;  ///< Each comes after those whose results it reads.
};

[[nodiscard]] std::vector<const Body*> bodies_in(const Operation& operation);
/// The tensors that an operation reads, with those that its bodies read.
[[nodiscard]] std::vector<std::string> reads_of(const Operation& operation);
/// Its outputs, and what its operations read, once for each read.
[[nodiscard]] std::vector<std::string> reads_of(const Body& body);

/// A size, or the text that the file gives for it (`batch`, `2*N`), which is empty for an unnamed one.
using DeclaredSize = std::variant<int64_t, std::string>;

struct Declared {
  std::variant<DType, Unsupported> type;
  std::optional<std::vector<DeclaredSize>> shape = {};  ///< Absent where even the rank is unknown.
};

struct Model {
  std::string format;  ///< Names the folder of its operator maps: `onnx`, `graphdef`.
  Body body = {};
  /// Every input of `body`, and as hints any other tensors that the file describes.
  std::map<std::string, Declared> declared = {};
  /// Initializers and constant nodes, from all bodies.
  std::map<std::string, std::variant<Tensor, Unsupported>> constants = {};

  /// Null unless the tensor is a constant that hdfg can hold.
  [[nodiscard]] const Tensor* constant(const std::string& name) const {
    const auto found = constants.find(name);
    return found == constants.end() ? nullptr : std::get_if<Tensor>(&found->second);
  }
};

}  // namespace hdfg::importing
