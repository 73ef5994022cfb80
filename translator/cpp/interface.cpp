#include "translator/cpp/interface.h"

#include <filesystem>

#include "translator/cpp/text.h"

namespace hdfg::cpp {
namespace {

using loops::Storage;

void add_comment(Code& code, const std::vector<std::string>& lines) {
  for (size_t n = 0; n < lines.size(); ++n) {
    const std::string text = comment_text(lines[n]);
    code.verbatim(fmt::format("{}{}{}", n == 0 ? "/* " : "   ", text, n + 1 == lines.size() ? " */" : ""));
  }
}

std::string describe_port(const loops::Buffer& port, std::string_view kind) {
  const char* const layout = is_complex(port.type)                      ? ", as pairs"
                             : info(port.type).computed_in != port.type ? ", as bits"
                                                                        : "";
  return fmt::format("  {}: {} {}{}", port.name, kind, describe(port.type, port.shape), layout);
}

void declare_run(Code& code, const loops::Module& module, const TargetConfig& config,
                 const std::string& name) {
  Names names(module, config, name);
  std::vector<std::string> notes = {
      "Runs the design once, and returns 0 on success. After a failure the state is unspecified until a "
      "reset.",
      "Tensors are dense and row-major, and an output must not overlap any other."};
  std::vector<std::string> parameters = {name + "_instance* self"};
  for (const std::string& symbol : module.symbols) parameters.push_back("int64_t " + names.symbol(symbol));
  for (const loops::BufferId id : run_buffers(module)) {
    const loops::Buffer& port = module.buffer(id);
    parameters.push_back(pointer_type(port, config) + " " + names.buffer(id));
    notes.push_back(describe_port(port, port.storage == Storage::Input ? "input" : "output"));
  }
  add_comment(code, notes);
  code.line("int {}_run({});", name, joined(parameters));
}

void declare_functions(Code& code, const loops::Module& module, const TargetConfig& config,
                       const std::string& name, bool has_weights) {
  code.line("typedef struct {0}_instance {0}_instance;", name);
  code.add();
  add_comment(
      code,
      {has_weights
           ? fmt::format(
                 "Takes the path of {}.weights. Returns NULL if it is not that file, or if memory runs out.",
                 name)
           : "Ignores the path, as this design has no weights file. Returns NULL if memory runs out.",
       "Instances are independent; one thread at a time may use each."});
  code.line("{0}_instance* {0}_create(const char* weights_path);", name);
  code.line("void {0}_destroy({0}_instance* self);", name);
  code.add();
  declare_run(code, module, config, name);
  code.add();
  add_comment(code, {"What a result of a run means."});
  code.line("const char* {}_message(int status);", name);
  code.add();
  std::vector<std::string> notes = {
      "The elements of a state, to read or to set; NULL if there is none of that name."};
  for (const loops::BufferId id : module.buffers_in(Storage::State))
    notes.push_back(describe_port(module.buffer(id), "state"));
  add_comment(code, notes);
  code.line("void* {0}_state({0}_instance* self, const char* flat_name);", name);
  code.add();
  add_comment(code, {"Gives each state its initial value."});
  code.line("void {0}_reset({0}_instance* self);", name);
}

}  // namespace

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

std::string suffix_of(const loops::Entry& entry) { return entry.name.empty() ? "" : "_" + entry.name; }

std::string pointer_type(const loops::Buffer& port, const TargetConfig& config) {
  return fmt::format("{}{}*", port.storage == Storage::Input ? "const " : "",
                     config.types.at(port.type).interface);
}

std::string write_header(const loops::Module& module, const TargetConfig& config, const std::string& name,
                         bool has_weights) {
  Code code;
  std::vector<std::string> notes = {
      fmt::format("The interface of {}.cpp, for C and C++. Written by hdfg.", name)};
  if (!module.doc.empty()) notes.insert(notes.begin(), module.doc);
  add_comment(code, notes);
  code.verbatim(fmt::format("#ifndef HDFG_{0}_H\n#define HDFG_{0}_H\n", name));
  code.add("#include <stdbool.h>\n#include <stdint.h>\n");
  code.add("#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
  declare_functions(code, module, config, name, has_weights);
  code.add("\n#ifdef __cplusplus\n}\n#endif\n\n#endif");
  return code.str();
}

}  // namespace hdfg::cpp
