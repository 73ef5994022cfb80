#include "translator/cpp/interface.h"

#include <filesystem>

#include "translator/cpp/text.h"
#include "translator/target/options.h"

namespace hdfg::cpp {
namespace {

using loops::Storage;

std::string describe_port(const loops::Buffer& port, std::string_view kind,
                          const HeaderAdditions& additions = {}) {
  const auto note = additions.tensor_notes.find(port.name);
  const char* const layout = is_complex(port.type)                      ? ", as pairs"
                             : info(port.type).computed_in != port.type ? ", as bits"
                                                                        : "";
  return fmt::format("  {}: {} {}{}{}", port.name, kind, describe(port.type, port.shape), layout,
                     note == additions.tensor_notes.end() ? "" : ", " + note->second);
}

/// Which state the entry reads, and which it may change.
std::vector<std::string> describe_state_use(const loops::Module& module, const loops::Entry& entry) {
  const loops::BufferUses uses = uses_of(module, statements_of(module, entry));
  std::vector<std::string> lines;
  for (const loops::BufferId id : uses.all) {
    if (module.buffer(id).storage == Storage::State)
      lines.push_back(
          describe_port(module.buffer(id), uses.written.contains(id) ? "updates state" : "reads state"));
  }
  return lines;
}

void declare_run(Code& code, const loops::Module& module, const loops::Entry& entry,
                 const TargetConfig& config, const std::string& name, const HeaderAdditions& additions) {
  // The parameters are named as if no other entry had any.
  loops::Module alone;
  alone.symbols = entry.symbols;
  for (const loops::BufferId id : entry.ports) alone.add(module.buffer(id));
  Names names(alone, config, name);
  std::vector<std::string> notes = {
      fmt::format(
          "Runs {} once, and returns 0 on success. After a failure the state is unspecified until a reset.",
          entry.name.empty() ? "the design" : entry.name),
      "Tensors are dense and row-major, and an output must not overlap any other."};
  notes.insert(notes.end(), additions.run_notes.begin(), additions.run_notes.end());
  std::string sizes;
  std::string tensors;
  for (const std::string& symbol : entry.symbols) sizes += ", int64_t " + names.symbol(symbol);
  for (loops::BufferId id = 0; id < std::ssize(alone.buffers); ++id) {
    const loops::Buffer& port = alone.buffer(id);
    tensors += ", " + pointer_type(port, config) + " " + names.buffer(id);
    notes.push_back(describe_port(port, port.storage == Storage::Input ? "input" : "output", additions));
  }
  if (!entry.name.empty()) {
    if (!entry.doc.empty()) notes.insert(notes.begin(), entry.doc);
    for (std::string& line : describe_state_use(module, entry)) notes.push_back(std::move(line));
  }
  add_comment(code, notes);
  code.line("int {0}_run{1}({0}_instance* self{2}{3});", name, suffix_of(entry), sizes, tensors);
  code.add();
  if (additions.declare) additions.declare(code, sizes, tensors);
}

void declare_functions(Code& code, const loops::Module& module, std::span<const loops::Entry> entries,
                       const TargetConfig& config, const std::string& name, bool has_weights,
                       const HeaderAdditions& additions) {
  code.line("typedef struct {0}_instance {0}_instance;", name);
  code.add();
  std::vector<std::string> notes = {
      has_weights
          ? fmt::format(
                "Takes the path of {}.weights. Returns NULL if it is not that file, or if memory runs out.",
                name)
          : "Ignores the path, as this design has no weights file. Returns NULL if memory runs out.",
      "Instances are independent; one thread at a time may use each."};
  notes.insert(notes.end(), additions.create_notes.begin(), additions.create_notes.end());
  add_comment(code, notes);
  code.line("{0}_instance* {0}_create(const char* weights_path);", name);
  code.line("void {0}_destroy({0}_instance* self);", name);
  code.add();
  for (const loops::Entry& entry : entries) declare_run(code, module, entry, config, name, additions);
  add_comment(code, {"What a result of a run means."});
  code.line("const char* {}_message(int status);", name);
  code.add();
  notes = {"The elements of a state, to read or to set; NULL if there is none of that name."};
  for (const loops::BufferId id : module.buffers_in(Storage::State))
    notes.push_back(describe_port(module.buffer(id), "state", additions));
  add_comment(code, notes);
  code.line("void* {0}_state({0}_instance* self, const char* flat_name);", name);
  code.add();
  add_comment(code, {"Gives each state its initial value."});
  code.line("void {0}_reset({0}_instance* self);", name);
}

}  // namespace

void add_comment(Code& code, const std::vector<std::string>& lines) {
  for (size_t n = 0; n < lines.size(); ++n) {
    const std::string text = comment_text(lines[n]);
    code.verbatim(fmt::format("{}{}{}", n == 0 ? "/* " : "   ", text, n + 1 == lines.size() ? " */" : ""));
  }
}

std::vector<std::string> status_messages(const loops::Module& module) {
  std::vector<std::string> messages = {"success", "a size is negative or too large",
                                       "there is not enough memory"};
  for (const Diagnostic& failure : module.failures) {
    const Location& at = failure.main.at;
    const std::string place =
        at.source && at.line > 0
            ? fmt::format("{}:{}: ", std::filesystem::path(at.source->path).filename().string(), at.line)
            : "";
    messages.push_back(place + failure.main.message);
  }
  return messages;
}

std::vector<loops::BufferId> run_buffers(const loops::Module& module) { return only_entry(module).ports; }

std::string suffix_of(const loops::Entry& entry) {
  return entry.name.empty() ? "" : "_" + identifier_from_stem(entry.name);
}

std::string pointer_type(const loops::Buffer& port, const TargetConfig& config) {
  return fmt::format("{}{}*", port.storage == Storage::Input ? "const " : "",
                     config.types.at(port.type).interface);
}

std::string write_header(const loops::Module& module, std::span<const loops::Entry> entries,
                         const TargetConfig& config, const std::string& name, bool has_weights,
                         const HeaderAdditions& additions) {
  Code code;
  std::vector<std::string> notes = {fmt::format("The interface of {}{}, for C and C++. Written by hdfg.",
                                                name, additions.source_extension)};
  if (!module.doc.empty()) notes.insert(notes.begin(), module.doc);
  add_comment(code, notes);
  code.verbatim(fmt::format("#ifndef HDFG_{0}_H\n#define HDFG_{0}_H\n", name));
  code.add(additions.includes + "#include <stdbool.h>\n#include <stdint.h>\n");
  code.add("#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
  declare_functions(code, module, entries, config, name, has_weights, additions);
  code.add("\n#ifdef __cplusplus\n}\n#endif\n\n#endif");
  return code.str();
}

}  // namespace hdfg::cpp
