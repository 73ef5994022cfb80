#include "translator/run/c_interface.h"

#include <algorithm>
#include <array>

#include "hdfg/activity.h"
#include "translator/cpp/interface.h"
#include "translator/cpp/statements.h"

namespace hdfg {
namespace {

Sizes sizes_at(const loops::Buffer& buffer, const SymbolValues& symbols) {
  Sizes shape;
  for (const Dim& size : buffer.shape) shape.push_back(substitute_symbols(size, symbols).offset());
  return shape;
}

}  // namespace

std::string entry_source(const loops::Module& module, const TargetConfig& config) {
  std::string arguments;
  for (size_t n = 0; n < module.symbols.size(); ++n) arguments += fmt::format(", sizes[{}]", n);
  size_t position = 0;
  for (const loops::BufferId id : cpp::run_buffers(module)) {
    arguments += fmt::format(", static_cast<{}>(tensors[{}])", cpp::pointer_type(module.buffer(id), config),
                             position++);
  }
  return fmt::format(
      "extern \"C\" int hdfg_entry(model_instance* self, [[maybe_unused]] const int64_t* sizes,\n"
      "                          [[maybe_unused]] void* const* tensors) {{\n"
      "  return model_run(self{});\n}}\n",
      arguments);
}

void build_in(const TemporaryFolder& folder, std::vector<OutputFile> files, const std::string& more,
              const std::vector<std::string>& words, std::string_view advice) {
  for (OutputFile& file : files) {
    if (file.name == "model.cpp" || file.name == "model.cu") file.bytes += more;
    write_files(std::array{file.in(folder / "")});
  }
  const Activity activity("compiling");
  ProcessResult result;
  try {
    result = run_process(words);
  } catch (Error& error) {
    error.note({}, std::string(advice));
    throw;
  }
  constexpr size_t kLongestReport = 4000;
  if (!result.succeeded)
    throw InternalError("the generated code does not build:\n" + result.output.substr(0, kLongestReport));
}

std::vector<int64_t> sizes_for(const loops::Module& module, const SymbolValues& symbols) {
  std::vector<int64_t> sizes;
  for (const std::string& symbol : module.symbols) {
    if (!symbols.contains(symbol))
      throw Error({}, "the size '{0}' is not known; give it with --dim {0}=SIZE", symbol);
    sizes.push_back(symbols.at(symbol));
  }
  return sizes;
}

Tensor tensor_for(const loops::Buffer& buffer, const SymbolValues& symbols) {
  Sizes shape = sizes_at(buffer, symbols);
  for (int64_t& size : shape) size = std::max<int64_t>(size, 0);
  return {buffer.type, shape};
}

const Tensor& given_for(const loops::Buffer& port, const NamedTensors& inputs, const SymbolValues& symbols) {
  const auto given = inputs.find(port.name);
  if (given == inputs.end()) throw Error({}, "input '{}' has no value", port.name);
  const Sizes shape = sizes_at(port, symbols);
  if (given->second.type() != port.type || given->second.shape() != shape)
    throw Error({}, "input '{}' must be {}, not {}", port.name, describe(port.type, shape),
                describe(given->second));
  return given->second;
}

void check_status(const loops::Module& module, int status) {
  if (status >= cpp::kFirstFailure)
    throw Error(module.failures.at(static_cast<size_t>(status - cpp::kFirstFailure)));
  if (status != cpp::kSuccess)
    throw Error({}, "{}", cpp::status_messages(module).at(static_cast<size_t>(status)));
}

}  // namespace hdfg
