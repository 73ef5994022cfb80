// The loop IR: buffers, and the loops that fill them. It says what runs where and in which order, in no
// language.
//
// Its expressions are the graph's, with three differences. A Read's slot is a BufferId. Nothing in them can
// fail, and there is no Reduce or Pick: those have become statements. And no index hides another: each has a
// name of its own, `i#7`, whose stem is what the design called it.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "hdfg/graph.h"
#include "translator/config/rule_value.h"
#include "translator/loops/schedule.h"

namespace hdfg::loops {

/// A position in Module::buffers.
using BufferId = int;

enum class Storage : uint8_t {
  Input,
  Output,
  State,
  Constant,
  Prepared,  ///< Computed from constants by Module::setup.
  Scratch,   ///< In the arena, which buffers share when they are not live together.
  Cell,      ///< A temporary of one element.
  Local,     ///< A variable, made by Declare or VectorReduce.
  Slice,     ///< Part of another buffer, made by a Slice statement.
  Sums,      ///< What a Routine hands to its body.
  Array,     ///< In a device's registers or shared memory, made by an Array statement.
};

/// Dense and row-major. Only their sum of subscripts times strides must be inside it, since merged loops run
/// one subscript past the end of its axis.
struct Buffer {
  std::string name;
  DType type;
  Shape shape;
  Storage storage;
  Tensor data = {};        ///< Constant only.
  bool is_vector = false;  ///< A Local that has a value for each lane.
};

struct Statement;
using Body = std::vector<Statement>;

struct Declare {
  BufferId local;
  Expr value;
  bool is_mutable = false;
};

/// Makes a buffer of fixed size in a device's kernel: each thread's own, which starts as zeros, or one for
/// its whole block.
struct Array {
  BufferId buffer;
  bool is_shared = false;
};

/// Gives an index one value for the rest of the body.
struct Bind {
  std::string index;
  Dim value;
};

/// Points `slice` at an offset in `whole`, for the rest of the body.
struct Slice {
  BufferId slice;
  BufferId whole;
  Dim offset;
};

struct Store {
  Expr target;  ///< A Read.
  Expr value;
};

/// Ends the run unless `condition` holds.
struct Require {
  Expr condition;
  int failure;  ///< A position in Module::failures.
};

/// Goes up from `begin`, or down from `end - 1`. The bounds do not change while it runs.
struct For {
  Range range;
  Body body;
  int64_t step = 1;
  bool downward = false;
};

/// Leaves the innermost For.
struct Break {};

struct If {
  Expr condition;  ///< The same in all lanes.
  Body then;
  Body otherwise;
};

/// Each pass takes `parts` vectors' worth of the index, where a vector holds as many lanes as fit of
/// `widest`. An expression that uses the index has a value for each lane, and a Select on such a value
/// computes both sides.
struct Lanes {
  Range range;
  DType widest;
  int parts;
};

struct VectorFor {
  Lanes lanes;
  Body body;
};

/// Declares `result`: the reduction of `term`, which follows `body` in each pass.
struct VectorReduce {
  Lanes lanes;
  Reduction reduction;
  BufferId result;
  Body body;
  Expr term;
};

/// Runs `body` for slices [first, last) of [0, count), at once if `cycles` of work pay for it. Slices start
/// at multiples of `grain`, and those that run together have different `worker`s, all below kWorkers.
struct Parallel {
  Expr cycles;  ///< An `f64`.
  Dim count;
  int64_t grain;
  std::string first;
  std::string last;
  std::string worker;
  Body body;
};

struct Pointer {
  BufferId buffer;
  Dim offset = 0;
  bool is_written = false;
};

struct Argument;

/// A routine or a type of the run-time support, for these element types and numbers.
struct RuntimeName {
  std::string name = {};
  std::vector<std::variant<DType, int64_t>> parameters = {};
};

/// A value of a type of the run-time support. With no name, the routine's own declaration says which.
struct Record {
  RuntimeName type;
  std::vector<Argument> fields;
};

struct Argument {
  std::variant<Dim, Expr, Pointer, Record> value;
  std::string label = {};  ///< For the reader, where a bare number would say nothing.
};

/// A call of a routine of translator/runtime, which may call `body` back, from several workers at once.
struct Routine {
  std::string file;  ///< Where it is defined.
  RuntimeName callee;
  std::vector<Argument> arguments;
  /// The body is given these, then its lanes if it has any, then `given`.
  std::vector<std::string> indices = {};
  /// The one of `indices` for which the body takes several values at once, as that of a VectorFor does.
  std::string lane_index = {};
  /// Locals, or buffers of storage Sums.
  std::vector<BufferId> given = {};
  Body body;
  /// What it uses though it is not passed them, as the end of a transfer does.
  std::vector<Pointer> held = {};
  bool gives_status = false;  ///< One that is not zero ends the run.
};

struct Copy {
  BufferId to;
  BufferId from;
};

/// Sets each element to zero.
struct Clear {
  BufferId buffer;
};

struct Invoke {
  size_t kernel;
};

/// A call of a function that the config names for a component.
struct External {
  struct Operand {
    BufferId buffer = kNone;
    Dim offset = 0;
    bool is_written = false;  ///< An output, or a state, which is updated in place.
  };
  AppliedRule call;
  std::map<std::string, Operand> tensors = {};  ///< By the component's names for them.
  std::vector<std::string> results = {};        ///< In the rule's order; empty for one that it drops.
};

struct Comment {
  std::string text;
};

struct Statement {
  std::variant<Declare, Bind, Slice, Store, Require, For, Break, If, VectorFor, VectorReduce, Parallel,
               Routine, Copy, Clear, Invoke, External, Comment, Array>
      op;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&op);
  }
};

/// The threads of a device that run a kernel, each with its own kBlock and kThread.
struct Launch {
  Dim blocks;
  int threads;  ///< In each block.
};

/// The loops of one equation, or of a few that share them. It may use the indices around its Invoke.
struct Kernel {
  std::string name;
  std::vector<std::string> comments;
  Body body;
  std::vector<ValueId> results = {};  ///< Of its equations, in the graph that was lowered.
  std::set<Schedule> schedules = {};
  std::optional<Launch> launch = {};
};

/// Indices that no statement binds: the target gives them their values.
inline constexpr const char* kWorkers = "workers#";
inline constexpr const char* kSumsPerRow = "sums_per_row#";
inline constexpr const char* kBlock = "block#";
inline constexpr const char* kThread = "thread#";
/// As an argument of a Routine, the instance's grid of processes, or its device.
inline constexpr const char* kPlatform = "platform#";

struct Module {
  std::string doc;
  std::vector<std::string> symbols;
  std::vector<Buffer> buffers;  ///< Ports come first, in their order. Some others may be unused.
  std::vector<Kernel> kernels;
  Body setup;  ///< Once, when an instance is made.
  Body reset;  ///< Gives the state its initial value.
  Body run;
  std::vector<Diagnostic> failures;
  int indices_made = 0;
  bool shares_functions = false;           ///< Whether kernels that are alike may be printed once.
  std::map<Schedule, int> schedules_used;  ///< How often.

  [[nodiscard]] const Buffer& buffer(BufferId id) const { return buffers[static_cast<size_t>(id)]; }
  [[nodiscard]] Buffer& buffer(BufferId id) { return buffers[static_cast<size_t>(id)]; }
  [[nodiscard]] std::vector<BufferId> buffers_in(Storage storage) const;
  BufferId add(Buffer buffer);
  /// A Scratch buffer, or a Cell.
  BufferId add_temporary(std::string name, DType type, Shape shape);
  int add_failure(Diagnostic failure);
  std::string fresh_index(std::string_view stem);
};

[[nodiscard]] std::string_view stem_of(std::string_view index);

void append(Body& body, Body more);
/// The bodies that a statement holds.
[[nodiscard]] std::vector<const Body*> bodies_of(const Statement& statement);
/// Visits statements, each before those that it holds. Does not enter kernels.
void for_each_statement(const Body& body, const std::function<void(const Statement&)>& visitor);
/// Whether there is a Require in it.
[[nodiscard]] bool can_fail(const Body& body);

struct BufferUses {
  std::set<BufferId> all;
  std::set<BufferId> written;
};
/// Adds those of the statement itself, and of the kernel that it invokes; not those of its bodies.
void add_uses(const Module& module, const Statement& statement, BufferUses& uses);
[[nodiscard]] BufferUses uses_of(const Module& module, const Body& body);

}  // namespace hdfg::loops
