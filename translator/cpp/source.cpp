#include "translator/cpp/source.h"

#include <algorithm>
#include <utility>

#include "translator/cpp/external.h"
#include "translator/cpp/interface.h"
#include "translator/cpp/source_writer.h"

namespace hdfg::cpp {
namespace {

using namespace loops;

bool calls_users_code(const Body& body) {
  bool found = false;
  for_each_statement(body, [&](const Statement& each) { found = found || each.as<External>() != nullptr; });
  return found;
}

}  // namespace

SourceWriter::SourceWriter(const Module& module, std::span<const Entry> entries, const Constants& constants,
                           const TargetConfig& config, const std::string& name, const SymbolValues& largest)
    : module_(module),
      constants_(constants),
      config_(config),
      name_(name),
      kept_(place_kept(module, largest)),
      names_(module, config, name),
      exprs_(module, config, names_),
      statements_(module, config, names_, exprs_) {
  exprs_.runtime_files = {"memory.h"};
  if (constants.has_file()) exprs_.runtime_files.insert("weights.h");
  for (const BufferId buffer : constants.in_source) {
    if (!is_stored_as_bits(module.buffer(buffer).type)) exprs_.embedded.insert(buffer);
  }
  for (const Entry& entry : entries) {
    Body run = statements_of(module, entry);
    ArenaPrinter arena(module, plan_arena(module, run), "self->arena", "self->slots" + suffix_of(entry),
                       names_, exprs_);
    const std::string reserver = "reserve_arena" + suffix_of(entry);
    runs_.push_back({&entry, std::move(run), std::move(arena),
                     entry.name.empty() ? reserver : names_.new_global(reserver)});
  }
}

WrittenSource SourceWriter::write() {
  // The bodies come first, since what surrounds them depends on what they use.
  Code runs;
  Code helpers;
  for (RunFunction& run : runs_) {
    runs.append(run_function(run));
    runs.add();
    if (run.has_layout()) helpers.append(reserve_function(run));
  }
  const bool has_set_up = constants_.has_file() || !module_.setup.empty() || !set_up_preamble().empty();
  const std::string set_up = has_set_up ? names_.new_global("set_up") : "";
  if (has_set_up) helpers.append(set_up_function(set_up));
  names_.used = {};
  const Code reset = reset_body();
  const Code further = further_functions();
  if (has_workers()) exprs_.runtime_files.insert("parallel.h");
  Code code = instance();
  code.add("\nnamespace {\n");
  code.append(arrays());
  code.append(statements_.functions);
  code.append(helpers);
  code.add("}  // namespace\n");
  code.append(create_function(set_up));
  code.line("\nvoid {0}_destroy({0}_instance* self) {{ delete self; }}\n", name_);
  code.append(runs);
  code.block(fmt::format("void {0}_reset({0}_instance*{1})", name_, reset.empty() ? "" : " self"), reset,
             "\n");
  code.append(state_function());
  code.append(message_function());
  code.append(further);
  const std::string head = opening().str();
  const std::string rest = code.str();
  return {head + definitions_for(rest, config_) + rest, exprs_.runtime_files};
}

bool SourceWriter::has_workers() const { return all_used_.indices.contains(kWorkers); }

std::string SourceWriter::build_command() const {
  return fmt::format("c++ -std=c++17 -O3 -march=native -fopenmp -shared -fPIC {}.cpp", name_);
}

Code SourceWriter::reset_body() { return with_declarations(statements_.print(module_.reset), nullptr); }

Code SourceWriter::opening() {
  Code code;
  if (!module_.doc.empty()) code.comment(module_.doc);
  code.comment("Written by hdfg. Build it without -ffast-math, for example with:");
  code.comment("  " + build_command());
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

Code SourceWriter::instance() {
  Code members = own_members();
  if (has_workers()) members.add("int64_t workers = rt::count_workers();");
  if (!constants_.in_file.offsets.empty()) members.line("{} weights;", memory_type(false));
  if (!kept_.offsets.empty())
    members.line("{} kept;  // State, and what is computed from constants.", memory_type(true));
  if (std::ranges::any_of(runs_, &RunFunction::has_arena))
    members.line("{} arena;  // Temporaries.", memory_type(false));
  for (const RunFunction& run : runs_) {
    if (!run.arena.plan().slots.empty())
      members.line("{} slots{};  // Where they lie in it.", run.arena.offsets_type(), suffix_of(*run.entry));
  }
  Code code;
  code.block(fmt::format("struct {}_instance", name_), members, ";");
  return code;
}

Code SourceWriter::arrays() {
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

/// Where a buffer that lasts as long as the instance lies.
std::string SourceWriter::address_of(BufferId buffer) {
  const std::string type = exprs_.type(module_.buffer(buffer).type);
  const auto in = [&](const char* memory, int64_t offset) {
    return fmt::format("self->{}.at<{}>({})", memory, type, offset);
  };
  if (kept_.offsets.contains(buffer)) return in("kept", kept_.offsets.at(buffer));
  if (constants_.in_file.offsets.contains(buffer))
    return in("weights", constants_.in_file.offsets.at(buffer));
  return fmt::format("reinterpret_cast<const {}*>(constants::{})", type, names_.buffer(buffer));
}

/// Declares what `names_.used` has, before the statements. `room` makes the arena.
Code SourceWriter::with_declarations(const Code& statements, const ArenaPrinter* arena, const Code& room) {
  Code code = derived_sizes("int64_t");
  all_used_.add(names_.used);
  if (names_.used.indices.contains(kWorkers)) code.add("const int64_t workers = self->workers;");
  code.append(room);
  for (const BufferId id : names_.used.buffers) {
    const Buffer& buffer = module_.buffer(id);
    if (buffer.storage <= Storage::Output || exprs_.embedded.contains(id)) continue;
    const bool is_temporary = arena != nullptr && arena->holds(id);
    const std::string type =
        (buffer.storage == Storage::Constant && !is_temporary ? "const " : "") + exprs_.type(buffer.type);
    if (buffer.storage == Storage::Cell) {
      code.line("{} {}[1] = {{}};", type, names_.buffer(id));
    } else {
      code.line("{}* const {} = {};", type, names_.buffer(id),
                is_temporary ? arena->address_of(id) : address_of(id));
    }
  }
  if (!code.empty() && statements.size() > 1) code.add();
  code.append(statements);
  return code;
}

/// Whether what has just been printed needs anything of the instance.
bool SourceWriter::uses_instance() const {
  return names_.used.indices.contains(kWorkers) || names_.used.indices.contains(kPlatform) ||
         std::ranges::any_of(names_.used.buffers, [&](BufferId id) {
           return kept_.offsets.contains(id) || constants_.in_file.offsets.contains(id);
         });
}

Code SourceWriter::run_function(const RunFunction& run) {
  return steps_function(run, name_ + "_run" + suffix_of(*run.entry));
}

Code SourceWriter::steps_function(const RunFunction& run, const std::string& function) {
  names_.used = {};
  Code statements = with_declarations(statements_.print(run.statements), &run.arena);
  statements.add("return 0;");
  const Used used = names_.used;
  const bool uses_arena = std::ranges::any_of(used.buffers, [&](BufferId id) { return run.arena.holds(id); });
  const bool uses_self = !run.entry->symbols.empty() || uses_arena || uses_instance();
  std::vector<std::string> parameters = {fmt::format("{}_instance*{}", name_, uses_self ? " self" : "")};
  std::vector<std::string> sizes = {"self"};
  std::vector<std::string> bad_sizes;
  for (const std::string& symbol : run.entry->symbols) {
    parameters.push_back("int64_t " + names_.symbol(symbol));
    sizes.push_back(names_.symbol(symbol));
    bad_sizes.push_back(fmt::format("!rt::is_size({})", names_.symbol(symbol)));
  }
  Code body;
  if (!bad_sizes.empty()) {
    body.line("if ({}) return {};", joined(bad_sizes, " || "), int{kBadSize});
    body.line("if (const int status = {}({})) return status;", run.reserver, joined(sizes));
  }
  for (const BufferId id : run.entry->ports)
    parameters.push_back(port_parameter(id, used.buffers.contains(id), body));
  // A user's function may start threads of its own.
  if (used.indices.contains(kWorkers) && !calls_users_code(run.statements)) {
    body.block("return rt::with_team(self->workers, [=]", statements, ");");
  } else {
    body.append(statements);
  }
  Code code;
  code.block(fmt::format("int {}({})", function, joined(parameters)), body);
  return code;
}

/// Where C has no such type, the body starts by viewing the argument as it.
std::string SourceWriter::port_parameter(BufferId id, bool is_used, Code& body) {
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

Code SourceWriter::reserve_function(RunFunction& run) {
  names_.used = {};
  const Code layout = run.arena.layout(run.entry->ports);
  Code body = derived_sizes("rt::Size");
  if (names_.used.indices.contains(kWorkers)) body.add("const rt::Size workers = self->workers;");
  all_used_.indices.insert(names_.used.indices.begin(), names_.used.indices.end());
  body.append(layout);
  body.line("if (layout.bytes().overflowed) return {};", int{kBadSize});
  body.line("return self->arena.reserve(layout.bytes()) ? 0 : {};", int{kOutOfMemory});
  std::vector<std::string> parameters = {name_ + "_instance* self"};
  for (const std::string& symbol : run.entry->symbols) {
    parameters.push_back(names_.used.symbols.contains(symbol) ? "rt::Size " + names_.symbol(symbol)
                                                              : "rt::Size");
  }
  Code code;
  code.comment("Places the temporaries, and grows the arena if they need more than it has.");
  code.block(fmt::format("int {}({})", run.reserver, joined(parameters)), body, "\n");
  return code;
}

std::string SourceWriter::load_call(const std::string& file, const std::string& to, int64_t bytes,
                                    uint64_t checksum) {
  return fmt::format("{}.read({}, {}, {:#x}U)", file, to, bytes, checksum);
}

/// The statements of setup, each after the loads of the constants that it is the first to read.
Code SourceWriter::set_up_steps() {
  Code code = set_up_preamble();
  const std::string file = constants_.has_file() ? names_.new_global("file") : "";
  const auto require = [&](const std::string& call) { code.line("if (!{}) return false;", call); };
  if (constants_.has_file()) code.line("rt::WeightsFile {}(weights_path);", file);
  if (!constants_.in_file.offsets.empty())
    require(load_call(file, "self->weights.at<char>(0)", constants_.in_file.bytes, constants_.checksum));
  auto next = constants_.passing.begin();
  for (size_t step = 0; step < module_.setup.size(); ++step) {
    bool is_done = false;
    for (; next != constants_.passing.end() && next->step == step; ++next) {
      is_done = is_streamed(*next);
      require(is_done ? stream_call(file, *next)
                      : load_call(file, names_.buffer(next->buffer), next->bytes, next->checksum));
    }
    if (!is_done) code.append(statements_.print({module_.setup[step]}));
  }
  code.line("return {};", constants_.has_file() ? file + ".is_at_end()" : "true");
  return code;
}

Code SourceWriter::set_up_function(const std::string& function) {
  std::set<BufferId> loaded;
  for (const Constants::Passing& constant : constants_.passing) {
    if (!is_streamed(constant)) loaded.insert(constant.buffer);
  }
  const std::string memory = names_.new_global("scratch");
  const std::string offsets = names_.new_global("scratch_slots");
  ArenaPrinter scratch(module_, plan_setup(module_, loaded), memory, offsets, names_, exprs_);
  const ArenaPlan& plan = scratch.plan();
  names_.used = {};
  Code room;
  if (!plan.lives.empty()) room.line("{} {};", memory_type(false), memory);
  if (!plan.fixed.offsets.empty()) room.line("if (!{}.reserve({})) return false;", memory, plan.fixed.bytes);
  if (!plan.slots.empty()) {
    const Code layout = scratch.layout({});
    room.line("{} {};", scratch.offsets_type(), offsets);
    room.append(layout);
    room.line("if (!{}.reserve(layout.bytes())) return false;", memory);
  }
  names_.used.buffers.clear();
  const Code body = with_declarations(set_up_steps(), &scratch, room);
  const bool uses_self = !constants_.in_file.offsets.empty() || uses_instance();
  Code code;
  code.comment("Loads the weights, and computes what depends on constants alone.");
  code.block(fmt::format("bool {}({}_instance*{}{})", function, name_, uses_self ? " self" : "",
                         constants_.has_file() ? ", const char* weights_path" : ""),
             body, "\n");
  return code;
}

std::vector<std::string> SourceWriter::failures_to_create(const std::string& set_up) const {
  std::vector<std::string> failed;
  const auto reserve = [&](const char* memory, int64_t bytes) {
    failed.push_back(fmt::format("!self->{}.reserve({})", memory, bytes));
  };
  if (!kept_.offsets.empty()) reserve("kept", kept_.bytes);
  if (!constants_.in_file.offsets.empty()) reserve("weights", constants_.in_file.bytes);
  if (!set_up.empty())
    failed.push_back(fmt::format("!{}(self{})", set_up, constants_.has_file() ? ", weights_path" : ""));
  for (const RunFunction& run : runs_) {
    if (!run.has_arena() || !run.entry->symbols.empty()) continue;
    if (run.has_layout()) failed.push_back(run.reserver + "(self) != 0");
    if (!run.has_layout()) reserve("arena", run.arena.plan().fixed.bytes);
  }
  return failed;
}

Code SourceWriter::create_function(const std::string& set_up) {
  std::vector<std::string> failed = failures_to_create(set_up);
  failed.insert(failed.begin(), "self == nullptr");
  Code give_up;
  give_up.add("delete self;");
  give_up.add("return nullptr;");
  Code body;
  body.line("auto* const self = new (std::nothrow) {}_instance;", name_);
  if (failed.size() == 1) body.add("if (self == nullptr) return nullptr;");
  if (failed.size() > 1) body.block("if (" + joined(failed, " || ") + ")", give_up);
  if (has_workers()) body.add("rt::start_workers(self->workers);");
  body.line("{}_reset(self);", name_);
  body.add("return self;");
  Code code;
  code.block(fmt::format("{0}_instance* {0}_create(const char* {1})", name_,
                         constants_.has_file() ? "weights_path" : "/*weights_path*/"),
             body);
  return code;
}

Code SourceWriter::state_function() {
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

Code SourceWriter::message_function() {
  Code cases;
  const std::vector<std::string> messages = status_messages(module_);
  for (size_t status = 0; status < messages.size(); ++status) {
    cases.verbatim(fmt::format("case {}: return {};", status, string_literal(messages[status])));
  }
  cases.line("default: return {};", other_message());
  Code body;
  body.block("switch (status)", cases);
  Code code;
  code.block(fmt::format("const char* {}_message(int status)", name_), body);
  return code;
}

WrittenSource write_source(const Module& module, std::span<const Entry> entries, const Constants& constants,
                           const TargetConfig& config, const std::string& name) {
  return SourceWriter(module, entries, constants, config, name).write();
}

}  // namespace hdfg::cpp
