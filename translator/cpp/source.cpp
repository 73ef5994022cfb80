#include "translator/cpp/source.h"

#include <algorithm>
#include <utility>

#include "translator/cpp/external.h"
#include "translator/cpp/interface.h"
#include "translator/cpp/statements.h"

namespace hdfg::cpp {
namespace {

using namespace loops;

class SourceWriter {
 public:
  SourceWriter(const Module& module, const Constants& constants, const TargetConfig& config,
               const std::string& name)
      : module_(module),
        constants_(constants),
        config_(config),
        name_(name),
        plan_(plan_memory(module)),
        names_(module, config, name),
        exprs_(module, config, names_),
        statements_(module, config, names_, exprs_) {
    exprs_.runtime_files = {"memory.h"};
    if (constants.has_file()) exprs_.runtime_files.insert("weights.h");
    if (!plan_.slots.empty()) exprs_.runtime_files.insert("arena.h");
    for (const BufferId buffer : constants.in_source) {
      if (!is_stored_as_bits(module.buffer(buffer).type)) exprs_.embedded.insert(buffer);
    }
    for (size_t slot = 0; slot < plan_.slots.size(); ++slot) {
      for (const BufferId buffer : plan_.slots[slot]) slot_of_.emplace(buffer, slot);
    }
  }

  WrittenSource write() {
    // The bodies come first, since what surrounds them depends on what they use.
    const Code run = run_function();
    const Code setup = with_declarations(module_.setup);
    const Code reset = with_declarations(module_.reset);
    const Code reserve = has_layout() ? reserve_function() : Code();
    Code code = instance();
    code.add("\nnamespace {\n");
    code.append(arrays());
    code.append(statements_.functions);
    code.append(reserve);
    code.add("}  // namespace\n");
    code.append(create_function(setup));
    code.line("\nvoid {0}_destroy({0}_instance* self) {{ delete self; }}\n", name_);
    code.append(run);
    code.add();
    code.block(fmt::format("void {0}_reset({0}_instance*{1})", name_, reset.empty() ? "" : " self"), reset,
               "\n");
    code.append(state_function());
    code.append(message_function());
    const std::string head = opening().str();
    const std::string rest = code.str();
    return {head + definitions_for(rest, config_) + rest, exprs_.runtime_files};
  }

 private:
  [[nodiscard]] bool has_layout() const { return !plan_.slots.empty() || !module_.symbols.empty(); }
  [[nodiscard]] bool has_arena() const { return has_layout() || !plan_.fixed.offsets.empty(); }
  [[nodiscard]] bool has_workers() const { return all_used_.indices.contains(kWorkers); }

  Code opening() {
    Code code;
    if (!module_.doc.empty()) code.comment(module_.doc);
    code.comment("Written by hdfg. Build it without -ffast-math, for example with:");
    code.comment(fmt::format("  c++ -std=c++17 -O3 -march=native -fopenmp -shared -fPIC {}.cpp", name_));
    code.verbatim(fmt::format("#include \"{0}.h\"\n\n#include <new>\n\n#include \"{0}.runtime.h\"", name_));
    for (const std::string& import : config_.imports) code.verbatim(import);
    code.add();
    if (config_.folders.empty()) return code;
    // A user's config may respell types, but the layout of memory is settled.
    std::set<DType> types;
    for (const Buffer& buffer : module_.buffers) types.insert(buffer.type);
    for (const DType type : types)
      code.line("static_assert(sizeof({}) == {});", exprs_.type(type), byte_size(type));
    code.add();
    return code;
  }

  Code instance() {
    Code members;
    if (has_workers()) members.add("int64_t workers = rt::count_workers();");
    if (constants_.has_file()) members.add("rt::Memory weights;");
    if (!plan_.kept.offsets.empty())
      members.add("rt::Memory kept;  // State, and what is computed from constants.");
    if (has_arena()) members.add("rt::Memory arena;  // Temporaries.");
    if (!plan_.slots.empty())
      members.line("rt::Offsets<{}, {}> slots;  // Where they lie in it.", plan_.slots.size(), size_count_);
    Code code;
    code.block(fmt::format("struct {}_instance", name_), members, ";");
    return code;
  }

  Code arrays() {
    Code code;
    for (const BufferId buffer : constants_.in_source) {
      if (all_used_.buffers.contains(buffer))
        code.append(array_definition(names_.buffer(buffer), module_.buffer(buffer).data, exprs_));
    }
    if (code.empty()) return code;
    Code wrapped;
    wrapped.add("namespace constants {");
    wrapped.append(code);
    wrapped.add("}  // namespace constants\n");
    return wrapped;
  }

  /// Where a buffer that is no argument of the run lies.
  std::string address_of(BufferId buffer) {
    const std::string type = exprs_.type(module_.buffer(buffer).type);
    const auto in = [&](const char* memory, const auto& offset) {
      return fmt::format("self->{}.at<{}>({})", memory, type, offset);
    };
    if (slot_of_.contains(buffer)) return in("arena", fmt::format("self->slots[{}]", slot_of_.at(buffer)));
    if (plan_.fixed.offsets.contains(buffer)) return in("arena", plan_.fixed.offsets.at(buffer));
    if (plan_.kept.offsets.contains(buffer)) return in("kept", plan_.kept.offsets.at(buffer));
    if (constants_.in_file.offsets.contains(buffer))
      return in("weights", constants_.in_file.offsets.at(buffer));
    return fmt::format("reinterpret_cast<const {}*>(constants::{})", type, names_.buffer(buffer));
  }

  /// Leaves what the body uses in `names_.used`.
  Code with_declarations(const Body& body) {
    names_.used = {};
    const Code statements = statements_.print(body);
    all_used_.add(names_.used);
    Code code;
    if (names_.used.indices.contains(kWorkers)) code.add("const int64_t workers = self->workers;");
    for (const BufferId id : names_.used.buffers) {
      const Buffer& buffer = module_.buffer(id);
      if (buffer.storage <= Storage::Output || exprs_.embedded.contains(id)) continue;
      const std::string type =
          (buffer.storage == Storage::Constant ? "const " : "") + exprs_.type(buffer.type);
      if (buffer.storage == Storage::Cell) {
        code.line("{} {}[1] = {{}};", type, names_.buffer(id));
      } else {
        code.line("{}* const {} = {};", type, names_.buffer(id), address_of(id));
      }
    }
    if (!code.empty() && statements.size() > 1) code.add();
    code.append(statements);
    return code;
  }

  /// Whether the run, which has just been printed, needs anything of the instance.
  [[nodiscard]] bool uses_instance() const {
    return !module_.symbols.empty() || has_workers() ||
           std::ranges::any_of(names_.used.buffers, [&](BufferId id) {
             const Storage storage = module_.buffer(id).storage;
             return storage == Storage::Scratch || plan_.kept.offsets.contains(id) ||
                    constants_.in_file.offsets.contains(id);
           });
  }

  Code run_function() {
    const Code statements = with_declarations(module_.run);
    const std::set<BufferId> used = names_.used.buffers;
    std::vector<std::string> parameters = {
        fmt::format("{}_instance*{}", name_, uses_instance() ? " self" : "")};
    std::vector<std::string> sizes = {"self"};
    std::vector<std::string> negative;
    for (const std::string& symbol : module_.symbols) {
      parameters.push_back("int64_t " + names_.symbol(symbol));
      sizes.push_back(names_.symbol(symbol));
      negative.push_back(names_.symbol(symbol) + " < 0");
    }
    Code body;
    if (!negative.empty()) {
      body.line("if ({}) return {};", joined(negative, " || "), int{kBadSize});
      body.line("if (const int status = reserve_arena({})) return status;", joined(sizes));
    }
    for (const BufferId id : run_buffers(module_))
      parameters.push_back(port_parameter(id, used.contains(id), body));
    body.append(statements);
    body.add("return 0;");
    Code code;
    code.block(fmt::format("int {}_run({})", name_, joined(parameters)), body);
    return code;
  }

  /// Where C has no such type, the body starts by viewing the argument as it.
  std::string port_parameter(BufferId id, bool is_used, Code& body) {
    const Buffer& port = module_.buffer(id);
    const std::string outer = pointer_type(port, config_);
    const std::string& own = names_.buffer(id);
    if (!is_used) return fmt::format("{} /*{}*/", outer, own);
    const std::string inner =
        fmt::format("{}{}*", port.storage == Storage::Input ? "const " : "", exprs_.type(port.type));
    if (inner == outer) return outer + " " + own;
    const std::string given = names_.new_global(own + "_data");
    body.line("auto* const {} = reinterpret_cast<{}>({});", own, inner, given);
    return outer + " " + given;
  }

  std::string bytes_of(BufferId buffer) {
    std::vector<std::string> sizes;
    for (const Dim& size : module_.buffer(buffer).shape) sizes.push_back(exprs_.size(size).text);
    return fmt::format("rt::bytes_of<{}>({{{}}})", exprs_.type(module_.buffer(buffer).type), joined(sizes));
  }

  std::vector<std::string> distinct_bytes(const std::vector<BufferId>& buffers) {
    std::vector<std::string> texts;
    for (const BufferId buffer : buffers) {
      if (constant_sizes(module_.buffer(buffer).shape)) continue;
      std::string text = bytes_of(buffer);
      if (std::ranges::find(texts, text) == texts.end()) texts.push_back(std::move(text));
    }
    return texts;
  }

  Code arrangement() {
    std::map<std::string, size_t> positions;
    Code sizes;
    Code slots;
    for (const std::vector<BufferId>& tenants : plan_.slots) {
      const auto [size, is_new] =
          positions.try_emplace(bytes_of(largest_in(module_, tenants)), positions.size());
      if (is_new) sizes.add(size->first + ",");
      const Life life = plan_.life_of(tenants);
      slots.verbatim(fmt::format("{{{}, {}, {}}},  // {}{}", life.first, life.last, size->second,
                                 names_.buffer(tenants.front()), tenants.size() > 1 ? " and others" : ""));
    }
    size_count_ = positions.size();
    Code code;
    const std::string sizes_name = names_.new_global("sizes");
    const std::string slots_name = names_.new_global("slots");
    code.block(fmt::format("const rt::Size {}[] =", sizes_name), sizes, ";");
    code.comment("The first and the last step that need each slot, and which size it has.");
    code.block(fmt::format("static constexpr rt::Slot {}[] =", slots_name), slots, ";");
    code.line("layout.add({{self->slots.arrange({}, {})}});", slots_name, sizes_name);
    return code;
  }

  Code reserve_function() {
    names_.used = {};
    Code layout;
    layout.line("rt::Layout layout({});", plan_.fixed.bytes);
    for (const std::string& bytes : distinct_bytes(run_buffers(module_)))
      layout.line("layout.admit({});", bytes);
    if (!plan_.slots.empty()) layout.append(arrangement());
    Code body;
    if (names_.used.indices.contains(kWorkers)) body.add("const rt::Size workers = self->workers;");
    body.append(layout);
    body.line("if (layout.bytes().overflowed) return {};", int{kBadSize});
    body.line("return self->arena.reserve(layout.bytes()) ? 0 : {};", int{kOutOfMemory});
    std::vector<std::string> parameters = {name_ + "_instance* self"};
    for (const std::string& symbol : module_.symbols) {
      parameters.push_back(names_.used.symbols.contains(symbol) ? "rt::Size " + names_.symbol(symbol)
                                                                : "rt::Size");
    }
    Code code;
    code.comment("Places the temporaries, and grows the arena if they need more than it has.");
    code.block(fmt::format("int reserve_arena({})", joined(parameters)), body, "\n");
    return code;
  }

  Code create_function(const Code& setup) {
    std::vector<std::string> failed = {"self == nullptr"};
    if (!plan_.kept.offsets.empty())
      failed.push_back(fmt::format("!self->kept.reserve({})", plan_.kept.bytes));
    if (has_arena() && module_.symbols.empty()) {
      failed.push_back(has_layout() ? "reserve_arena(self) != 0"
                                    : fmt::format("!self->arena.reserve({})", plan_.fixed.bytes));
    }
    if (constants_.has_file()) {
      failed.push_back(fmt::format("!self->weights.reserve({})", constants_.in_file.bytes));
      failed.push_back(fmt::format("!rt::read_weights(weights_path, self->weights.at<char>(0), {}, {:#x}U)",
                                   constants_.in_file.bytes, constants_.checksum));
    }
    Code give_up;
    give_up.add("delete self;");
    give_up.add("return nullptr;");
    Code body;
    body.line("auto* const self = new (std::nothrow) {}_instance;", name_);
    if (failed.size() == 1) body.add("if (self == nullptr) return nullptr;");
    if (failed.size() > 1) body.block("if (" + joined(failed, " || ") + ")", give_up);
    if (has_workers()) body.add("rt::start_workers(self->workers);");
    body.append(setup);
    body.line("{}_reset(self);", name_);
    body.add("return self;");
    Code code;
    code.block(fmt::format("{0}_instance* {0}_create(const char* {1})", name_,
                           constants_.has_file() ? "weights_path" : "/*weights_path*/"),
               body);
    return code;
  }

  Code state_function() {
    Code body;
    for (const BufferId id : module_.buffers_in(Storage::State)) {
      body.line("if (rt::is_named(flat_name, {})) return {};", string_literal(module_.buffer(id).name),
                address_of(id));
    }
    const char* const parameters = body.empty() ? "*, const char*" : "* self, const char* flat_name";
    body.add("return nullptr;");
    Code code;
    code.block(fmt::format("void* {0}_state({0}_instance{1})", name_, parameters), body, "\n");
    return code;
  }

  Code message_function() {
    Code cases;
    const std::vector<std::string> messages = status_messages(module_);
    for (size_t status = 0; status < messages.size(); ++status) {
      cases.verbatim(fmt::format("case {}: return {};", status, string_literal(messages[status])));
    }
    cases.add("default: return \"unknown status\";");
    Code body;
    body.block("switch (status)", cases);
    Code code;
    code.block(fmt::format("const char* {}_message(int status)", name_), body);
    return code;
  }

  const Module& module_;
  const Constants& constants_;
  const TargetConfig& config_;
  const std::string& name_;
  MemoryPlan plan_;
  std::map<BufferId, size_t> slot_of_;
  size_t size_count_ = 0;
  Names names_;
  ExprPrinter exprs_;
  StatementPrinter statements_;
  Used all_used_;
};

}  // namespace

WrittenSource write_source(const Module& module, const Constants& constants, const TargetConfig& config,
                           const std::string& name) {
  return SourceWriter(module, constants, config, name).write();
}

}  // namespace hdfg::cpp
