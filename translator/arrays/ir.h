// Array programs: a design as whole-tensor operations, with its hierarchy. Every framework target writes one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hdfg/graph.h"
#include "translator/config/primitive.h"
#include "translator/config/rule_value.h"

namespace hdfg::arrays {

struct Node;
/// A position in Module::functions.
using FunctionId = int;

/// Defined once, and visible after that in its block and those inside it.
struct Value {
  DType type;
  Shape shape;  ///< Over symbols only, so it never changes from one pass of a loop to the next.
  /// The design's name, which a tensor's versions share. It may hold any character. Empty for a temporary.
  std::string name = {};
  bool is_adapted = false;  ///< An importer's component made it, and not the design.
  std::string role = {};    ///< The last argument of a callee that it is passed for.
};

/// `count` elements of an axis, `step` apart, all inside it. With no count: the one at `start`, and the axis
/// is dropped.
struct Cut {
  Dim start = 0;
  std::optional<Dim> count = {};
  int64_t step = 1;  ///< Above 0.
  friend bool operator==(const Cut&, const Cut&) = default;
};

/// One primitive. The result's type and shape are those of the node's output.
struct Operation {
  Primitive primitive;
  Op op = Op::Const;  ///< Elementwise
  std::vector<int64_t> axes = {};
  bool keeps_axes = false;  ///< A reduction leaves its axes, with size 1.
  std::vector<Cut> cuts = {};
  Shape before = {};
  Shape after = {};
  Scalar value = {};  ///< Of the result's type.
  Dim size = {};      ///< Over symbols, and the variables of the loops around it.
  std::string text = {};
  std::vector<int64_t> strides = {};
  std::vector<int64_t> dilations = {};
  Dim groups = 1;
  friend bool operator==(const Operation&, const Operation&) = default;
};

/// An instance, named by the node. Its inputs are the callee's arguments that have an `incoming` value, and
/// its outputs those with an `outgoing` one. The callee's variables stay inside it, and its state changes
/// with each call, in a block too.
struct Call {
  FunctionId callee;
};

/// A component that the config maps. The rule's tensors are the node's inputs.
struct External {
  std::string component;
  AppliedRule call;
  /// For each thing that the call gives, which output it is, or -1. With one item it gives no tuple.
  std::vector<int> results;
};

struct Block {
  std::vector<Node> nodes;
  std::vector<ValueId> results;
};

/// Python's `for index in range(start, stop, step)`. The inputs start the carried values, and then give
/// `start` and `stop` as `i64` scalars. `body.results` are the next pass's carried values, and the outputs
/// are the last ones.
struct Loop {
  /// The `Dim::index` of sizes inside it. It differs from those of the loops around it.
  std::string index;
  int64_t step = 1;
  std::vector<ValueId> carried = {};
  /// Runs before each pass, on the carried values; its one `bool` scalar says whether to go on. It changes no
  /// state, and the body does not use its values.
  std::optional<Block> test;
  Block body;
};

/// An `if` on input 0, a `bool` scalar. The outputs are the results of the block that ran.
struct Branch {
  Block then;
  Block otherwise;
};

struct Node {
  std::variant<Operation, Constant, Call, External, Loop, Branch> op;
  std::vector<ValueId> inputs = {};
  std::vector<ValueId> outputs = {};
  /// A call's scope or a statement's label, as a path within the function; often empty.
  std::string name = {};
  Location at = {};

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&op);
  }
  template <class T>
  [[nodiscard]] T* as() {
    return std::get_if<T>(&op);
  }
  /// The operation, if the node is that primitive.
  [[nodiscard]] const Operation* is(Primitive primitive) const {
    const auto* operation = as<Operation>();
    return operation != nullptr && operation->primitive == primitive ? operation : nullptr;
  }
};

struct Port {
  std::string name;  ///< That of a variable is a path where the design was stored flat.
  Kind kind;
  ValueId incoming = kNone;  ///< All but outputs.
  ValueId outgoing = kNone;  ///< Outputs and state. It may be any value, even `incoming`.
};

/// One specialisation of a component. Where instances are mapped, it does the work of them all.
struct Function {
  std::shared_ptr<const Signature> signature;
  std::vector<Port> arguments = {};  ///< The top's are its inputs and outputs only.
  /// What each instance owns, all of fixed size: `State`, weights that train (`Param`), and `Const`.
  std::vector<Port> variables = {};
  std::vector<Node> nodes = {};
  std::vector<Value> values = {};  ///< Some may be unused.

  [[nodiscard]] const Value& value(ValueId id) const { return values[static_cast<size_t>(id)]; }
  [[nodiscard]] Value& value(ValueId id) { return values[static_cast<size_t>(id)]; }
  ValueId add(Value value);
};

struct Module {
  std::vector<Function> functions;
  FunctionId top = 0;
  /// The run-time sizes. They mean the same in every function, and follow from the top's inputs.
  std::vector<std::string> symbols = {};
  /// The value of every variable of every instance, by flat name; for state, the initial one.
  NamedTensors values = {};

  [[nodiscard]] const Function& function(FunctionId id) const { return functions[static_cast<size_t>(id)]; }
};

/// The blocks that a node holds: test then body, or then and otherwise.
[[nodiscard]] std::vector<const Block*> blocks_of(const Node& node);
[[nodiscard]] std::vector<Block*> blocks_of(Node& node);
/// Visits the nodes in order, each before those of its blocks.
void for_each_node(const std::vector<Node>& nodes, const std::function<void(const Node&)>& visitor);
/// Visits the node's inputs, and the inputs and results inside its blocks.
void for_each_use(const Node& node, const std::function<void(ValueId)>& visitor);
/// The values that leave the function through its ports.
[[nodiscard]] std::vector<ValueId> results_of(const Function& function);
/// The functions that the top reaches, each after those that it calls.
[[nodiscard]] std::vector<FunctionId> callees_first(const Module& module);

struct ModuleVariable {
  std::string name;  ///< Flat: a key of Module::values.
  Kind kind;
  FunctionId owner = 0;
  ValueId incoming = kNone;
};
/// Those of every instance, the top's first.
[[nodiscard]] std::vector<ModuleVariable> variables_of(const Module& module);

/// How a symbol follows from the shape of an argument: it is `(shape[axis] - rest) // slope`.
struct SizeSource {
  std::string symbol;
  ValueId argument;
  size_t axis;
  Dim slope = 1;  ///< These use only the symbols of earlier sources.
  Dim rest = 0;
};
/// For each symbol that the function's incoming arguments give. A callee may use others too.
[[nodiscard]] std::vector<SizeSource> size_sources(const Function& function);

/// One line for each node, for tests and for finding faults.
[[nodiscard]] std::string to_string(const Module& module);

}  // namespace hdfg::arrays
