// The graph: one specialisation of a component, in single-assignment form.
//
// Hierarchical and flat graphs are the same type; a flat one has no Call nodes left.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hdfg/diagnostic.h"
#include "hdfg/expr.h"
#include "hdfg/kind.h"
#include "hdfg/tensor.h"

namespace hdfg {

struct Graph;
struct Node;
using GraphPtr = std::shared_ptr<const Graph>;

/// A position in Graph::values, and one in Graph::instances.
using ValueId = int;
using InstanceId = int;
inline constexpr int kNone = -1;

/// An edge: one version of a tensor. It is defined once, by a port, a node or a block, and may be used after
/// that in the same block and those inside it.
struct Value {
  std::string name;  ///< Flat name within this graph. The versions of a tensor share it.
  DType type;
  Shape shape;  ///< Over symbols only.
  /// The instance whose component computes or declares it, and what it is called there.
  InstanceId instance = 0;
  std::string alias = {};
};

/// For each combination of `ranges`, in row-major order: `output[target] = value`.
///
/// Reads see the inputs as they were before the node. Elements that are not reached keep the value of input 0
/// if `has_base`, else they are zero. Without `update`, `value` has the output's type. With it (Add, Sub,
/// Mul, Max or Min), the element is cast to the type of `value`, combined with it, and cast back, once for
/// each combination.
struct Equation {
  std::vector<Range> ranges;  ///< Polynomial bounds: they read no data.
  std::vector<Expr> target;   ///< One `i64` subscript for each axis of the output.
  Expr value;
  std::optional<Op> update = {};
  bool has_base = false;
};

struct Constant {
  Tensor data;
};

/// Fails the run unless `condition` holds. Has no outputs; its inputs are what the condition reads.
struct Check {
  Expr condition;
  std::string message;
};

/// An axis along which a call is repeated.
struct MapAxis {
  std::string index;
  Dim size;
};

/// An instance of `callee`, or with `axes` an array of them. The node's name is its scope.
///
/// Inputs are the callee's arguments that have an `incoming` value, in order, and outputs those with an
/// `outgoing` one. Each output has all of `axes` as leading axes, and so has the callee's private state.
/// Input `n` has those whose bit is set in `mapped[n]`; a state argument has them all.
struct Call {
  GraphPtr callee;
  std::vector<MapAxis> axes = {};
  std::vector<uint32_t> mapped = {};  ///< One for each input.
  /// The call stands in a conditional expression, and could fail. A last, extra `bool` input says which
  /// instances run; the others give zeros. A guarded callee has no state.
  bool guarded = false;
};

/// Nodes that run in order. They may use any value that is defined before the node that holds them.
struct Block {
  std::vector<Node> nodes;
  std::vector<ValueId> results;
};

/// A rolled `for` or `while`.
///
/// The first `carried.size()` inputs start the carried values, `body.results` give them to the next pass, and
/// the outputs are what is left after the last. Further inputs are what the bounds read. The index goes up
/// from `begin`, or down from `end - 1`, and is visible in both blocks.
struct Loop {
  Range range;  ///< For a `while`, from 0 to its limit, with an empty index name.
  int64_t step = 1;
  bool downward = false;
  std::vector<ValueId> carried = {};
  /// A `while` only: runs before each pass, and its one result, a `bool` scalar, says whether to go on.
  /// It changes no state, and the body does not use its values.
  std::optional<Block> test;
  Block body;
};

/// A run-time `if` on input 0, a `bool` scalar. The outputs are the results of the block that ran.
struct Branch {
  Block then;
  Block otherwise;
};

struct Node {
  std::variant<Equation, Constant, Check, Call, Loop, Branch> op;
  std::vector<ValueId> inputs = {};
  std::vector<ValueId> outputs = {};
  std::string name = {};  ///< A label or a call's scope, relative to `instance`; often empty.
  InstanceId instance = 0;
  Location at = {};

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&op);
  }
  template <class T>
  [[nodiscard]] T* as() {
    return std::get_if<T>(&op);
  }
};

/// A declared default, which broadcasts to its port's shape: elements, or one expression of symbols.
using Default = std::variant<std::monostate, Tensor, Expr>;

/// An argument of the component, or a state or param that is private to it.
struct Port {
  std::string name;  ///< Flat name within this graph.
  Kind kind;
  ValueId incoming = kNone;  ///< All but outputs.
  ValueId outgoing = kNone;  ///< Outputs and state. It may be any value of the graph, even `incoming`.
  Default initial = {};      ///< Only where no caller gives the value: at the top, and in `variables`.
  /// Instantiation used the value, so a stored graph cannot be given another.
  bool is_fixed = false;
  Location at = {};
  /// At the top: the dimension that each axis was declared with, or nothing. It is not stored.
  std::vector<std::string> dimensions = {};

  [[nodiscard]] ValueId value() const { return incoming != kNone ? incoming : outgoing; }
};

/// A name of the component that instantiation fixed: a dimension, a pack, a type variable, or a param that is
/// a string, a component, or a few integers or bools. Such a param is no port.
struct Setting {
  enum class Role : uint8_t { Dimension, Type, Param };
  std::string name;
  Role role;
  std::vector<Dim> sizes = {};  ///< Integers, and bools as 0 and 1.
  bool is_list = false;
  std::string text = {};  ///< What is no integer: a type's or a component's name, a string, `true`.
};

/// What all instances of one specialisation share.
struct Signature {
  std::string component;  ///< With its library: `nn.conv`.
  std::string doc = {};
  std::vector<Setting> settings = {};
  Location at = {};
};

/// One argument of an instance that was opened: the callee's name for it, and the edges that it became.
struct ArgumentBinding {
  std::string name;
  Kind kind;
  ValueId incoming = kNone;
  ValueId outgoing = kNone;
};

/// The graph itself (instance 0), or a call that flattening opened. Parents come before their children.
struct Instance {
  std::shared_ptr<const Signature> signature;
  InstanceId parent = kNone;
  std::string scope = {};  ///< The last part of its path.
  std::vector<MapAxis> axes = {};
  std::vector<ArgumentBinding> arguments = {};
  Location at = {};  ///< Of the call.
};

struct Graph {
  std::vector<Port> arguments;  ///< In declared order.
  /// Private state and params, with those of opened instances. Those of calls stay inside their callees.
  std::vector<Port> variables;
  std::vector<Node> nodes;
  std::vector<Value> values;  ///< Passes keep ids, so some entries may be unused.
  std::vector<Instance> instances;

  [[nodiscard]] const Signature& signature() const { return *instances.front().signature; }
  [[nodiscard]] const Value& value(ValueId id) const { return values[static_cast<size_t>(id)]; }
  [[nodiscard]] Value& value(ValueId id) { return values[static_cast<size_t>(id)]; }
  [[nodiscard]] const Instance& instance(InstanceId id) const { return instances[static_cast<size_t>(id)]; }
  ValueId add(Value value);
};

/// A top graph with all that it needs to run.
struct Program {
  GraphPtr top;
  std::vector<std::string> symbols = {};  ///< In order of first appearance among the top's declarations.
  /// Values given for params and state, by flat name, each of its port's type and full shape. They override
  /// defaults.
  NamedTensors values = {};
};

/// `block1/dense0`; empty for instance 0.
[[nodiscard]] std::string scope_path(const Graph& graph, InstanceId instance);
/// `f32[N, 3]`, or `f32` for a scalar.
[[nodiscard]] std::string describe(DType type, const Shape& shape);
[[nodiscard]] inline std::string describe(const Value& value) { return describe(value.type, value.shape); }
/// `3`, `[2, 2]`, `f32`.
[[nodiscard]] std::string to_string(const Setting& setting);

/// The blocks that a node holds: test then body, or then and otherwise.
[[nodiscard]] std::vector<const Block*> blocks_of(const Node& node);
[[nodiscard]] std::vector<Block*> blocks_of(Node& node);
/// Visits the nodes in order, each before those of its blocks. Does not enter callees.
void for_each_node(const std::vector<Node>& nodes, const std::function<void(const Node&)>& visitor);
/// Visits the node's inputs, and the inputs and results inside its blocks.
void for_each_use(const Node& node, const std::function<void(ValueId)>& visitor);
void replace_uses(Node& node, const std::function<ValueId(ValueId)>& replacement);
/// The expressions that a node itself holds, without those of its blocks. They read the node's inputs by
/// slot.
void for_each_expr(const Node& node, const std::function<void(const Expr&)>& visitor);
void replace_exprs(Node& node, const std::function<Expr(const Expr&)>& replacement);
/// Drops the inputs of an equation or a check that nothing reads, merges repeated ones, and renumbers the
/// slots.
void tidy_inputs(Node& node);

/// Whether the equation assigns each element of `shape` once, as `y[i, j] = …` over whole axes, in axis
/// order.
[[nodiscard]] bool is_plain_definition(const Equation& equation, const Shape& shape);

/// The port's `dimensions`, with the first symbol of its size for each axis that has none.
[[nodiscard]] std::vector<std::string> dimensions_of(const Graph& top, const Port& port);

/// A port whose value comes from outside the program, wherever in the hierarchy it is declared.
struct Variable {
  std::string name;  ///< Flat name.
  const Port* port;
  DType type;
  Shape shape;  ///< With the leading axes that mapped calls give to state.
};
/// The top's state and param arguments, then all private ones, those inside callees too.
[[nodiscard]] std::vector<Variable> variables_of(const Graph& top);

}  // namespace hdfg
