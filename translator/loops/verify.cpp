#include "translator/loops/verify.h"

namespace hdfg::loops {
namespace {

/// The buffers that a statement makes for the rest of its body.
std::vector<BufferId> declared_by(const Statement& statement) {
  if (const auto* declare = statement.as<Declare>()) return {declare->local};
  if (const auto* array = statement.as<Array>()) return {array->buffer};
  if (const auto* slice = statement.as<Slice>()) return {slice->slice};
  if (const auto* reduction = statement.as<VectorReduce>()) return {reduction->result};
  return {};
}

class ModuleVerifier {
 public:
  explicit ModuleVerifier(const Module& module) : module_(module) {}

  void check(const Body& body, bool is_setup) {
    for (const Statement& statement : body) {
      if (const auto* invoke = statement.as<Invoke>()) {
        check(module_.kernels.at(invoke->kernel).body, is_setup);
        continue;
      }
      if (const auto* routine = statement.as<Routine>())
        ready_.insert(routine->given.begin(), routine->given.end());
      // The term of a reduction may use what its body declares.
      const bool body_is_first = statement.as<VectorReduce>() != nullptr;
      if (!body_is_first) check_uses(statement, is_setup);
      for (const Body* held : bodies_of(statement)) check(*held, is_setup);
      if (body_is_first) check_uses(statement, is_setup);
      for (const BufferId buffer : declared_by(statement)) ready_.insert(buffer);
    }
  }

 private:
  void check_uses(const Statement& statement, bool is_setup) {
    BufferUses uses;
    add_uses(module_, statement, uses);
    for (const BufferId id : uses.all) {
      ensure(id >= 0 && id < std::ssize(module_.buffers), "the loops use only the module's buffers");
      const Storage storage = module_.buffer(id).storage;
      const bool is_written = uses.written.contains(id);
      if (storage == Storage::Prepared && is_setup) ready_.insert(id);
      const bool is_fixed = storage == Storage::Input || storage == Storage::Constant ||
                            (storage == Storage::Prepared && !is_setup);
      const bool is_made = storage == Storage::Prepared || storage == Storage::Local ||
                           storage == Storage::Slice || storage == Storage::Sums || storage == Storage::Array;
      // A slice may be taken of what is only read.
      if (is_fixed && is_written && statement.as<Slice>() == nullptr) fail(id, "write to");
      if (is_made && !ready_.contains(id)) fail(id, "have not yet made");
    }
  }

  [[noreturn]] void fail(BufferId buffer, std::string_view fault) const {
    throw InternalError(
        fmt::format("after the lowering: the loops {} '{}'", fault, module_.buffer(buffer).name));
  }

  const Module& module_;
  std::set<BufferId> ready_;
};

}  // namespace

void verify(const Module& module) {
  ModuleVerifier verifier(module);
  verifier.check(module.setup, true);
  verifier.check(module.reset, false);
  verifier.check(module.run, false);
}

}  // namespace hdfg::loops
