#include "translator/loops/ir.h"

namespace hdfg::loops {
namespace {

struct UseCollector {
  const Module& module;
  BufferUses& uses;

  void reads(const Expr& root) const {
    visit(root, [&](const Expr& expr) {
      if (expr->op == Op::Read) uses.all.insert(expr->slot);
    });
  }
  void reads(const Range& range) const {
    reads(range.begin);
    reads(range.end);
  }
  void writes(BufferId buffer) const {
    uses.all.insert(buffer);
    uses.written.insert(buffer);
  }

  void passes(const std::vector<Argument>& arguments) const {
    for (const Argument& argument : arguments) {
      if (const auto* expr = std::get_if<Expr>(&argument.value)) reads(*expr);
      if (const auto* record = std::get_if<Record>(&argument.value)) passes(record->fields);
      if (const auto* pointer = std::get_if<Pointer>(&argument.value)) {
        uses.all.insert(pointer->buffer);
        if (pointer->is_written) writes(pointer->buffer);
      }
    }
  }

  void operator()(const Declare& declare) const { reads(declare.value); }
  void operator()(const Slice& slice) const { writes(slice.whole); }
  void operator()(const Require& require) const { reads(require.condition); }
  void operator()(const For& loop) const { reads(loop.range); }
  void operator()(const If& branch) const { reads(branch.condition); }
  void operator()(const VectorFor& loop) const { reads(loop.lanes.range); }
  void operator()(const Clear& clear) const { writes(clear.buffer); }
  void operator()(const Store& store) const {
    writes(store.target->slot);
    reads(store.target);
    reads(store.value);
  }
  void operator()(const VectorReduce& loop) const {
    reads(loop.lanes.range);
    reads(loop.term);
  }
  void operator()(const Routine& routine) const {
    passes(routine.arguments);
    for (const Pointer& pointer : routine.held) passes({{pointer}});
  }
  void operator()(const Copy& copy) const {
    writes(copy.to);
    uses.all.insert(copy.from);
  }
  void operator()(const Invoke& invoke) const {
    for_each_statement(module.kernels[invoke.kernel].body,
                       [&](const Statement& held) { add_uses(module, held, uses); });
  }
  void operator()(const External& external) const {
    for (const auto& [name, tensor] : external.tensors) {
      uses.all.insert(tensor.buffer);
      if (tensor.is_written) writes(tensor.buffer);
    }
  }
  void operator()(const Bind& /*bind*/) const {}
  void operator()(const Array& /*array*/) const {}
  void operator()(const Break& /*leave*/) const {}
  void operator()(const Parallel& /*loop*/) const {}
  void operator()(const Comment& /*comment*/) const {}
};

}  // namespace

std::vector<BufferId> Module::buffers_in(Storage storage) const {
  std::vector<BufferId> found;
  for (BufferId id = 0; id < std::ssize(buffers); ++id) {
    if (buffer(id).storage == storage) found.push_back(id);
  }
  return found;
}

BufferId Module::add(Buffer buffer) {
  buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(buffers.size() - 1);
}

BufferId Module::add_temporary(std::string name, DType type, Shape shape) {
  const Storage storage = product(shape) == 1 ? Storage::Cell : Storage::Scratch;
  return add({std::move(name), type, std::move(shape), storage});
}

int Module::add_failure(Diagnostic failure) {
  failures.push_back(std::move(failure));
  return static_cast<int>(failures.size() - 1);
}

std::string Module::fresh_index(std::string_view stem) {
  // Terms of a polynomial sort by name, and equal widths keep that order the same all through a module.
  return fmt::format("{}#{:07}", stem, indices_made++);
}

std::string_view stem_of(std::string_view index) { return index.substr(0, index.rfind('#')); }

void append(Body& body, Body more) {
  body.insert(body.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

std::vector<const Body*> bodies_of(const Statement& statement) {
  return std::visit(
      [](const auto& op) -> std::vector<const Body*> {
        if constexpr (requires { op.body; }) return {&op.body};
        if constexpr (requires { op.then; }) return {&op.then, &op.otherwise};
        return {};
      },
      statement.op);
}

void for_each_statement(const Body& body, const std::function<void(const Statement&)>& visitor) {
  for (const Statement& statement : body) {
    visitor(statement);
    for (const Body* held : bodies_of(statement)) for_each_statement(*held, visitor);
  }
}

bool can_fail(const Body& body) {
  bool found = false;
  for_each_statement(
      body, [&](const Statement& statement) { found = found || statement.as<Require>() != nullptr; });
  return found;
}

void add_uses(const Module& module, const Statement& statement, BufferUses& uses) {
  std::visit(UseCollector{module, uses}, statement.op);
}

BufferUses uses_of(const Module& module, const Body& body) {
  BufferUses uses;
  for_each_statement(body, [&](const Statement& statement) { add_uses(module, statement, uses); });
  return uses;
}

}  // namespace hdfg::loops
