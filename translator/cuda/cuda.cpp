#include "translator/cuda/cuda.h"

#include <array>

#include "hdfg/passes/store_conditions.h"
#include "translator/cpp/interface.h"
#include "translator/cpp/pipeline.h"
#include "translator/cpp/runtime_header.h"
#include "translator/cuda/gpu.h"
#include "translator/cuda/source.h"

namespace hdfg::cuda {
namespace {

void declare_device_functions(cpp::Code& code, const std::string& name, const std::string& parameters) {
  add_comment(
      code,
      {"The same for tensors on the device. It only queues the work on the stream, unless a kernel could "
       "fail",
       "or control flow depends on data. Wait for the stream before you use another, or touch the state."});
  code.line("int {0}_run_device({0}_instance* self, cudaStream_t stream{1});\n", name, parameters);
  add_comment(code, {"As create, with the reason for a failure: 0, or a status for message."});
  code.line("int {0}_try_create(const char* weights_path, {0}_instance** instance);\n", name);
}

}  // namespace

loops::Module plan_for_cuda(const Program& program, const TargetConfig& config,
                            const TranslateOptions& options) {
  cpp::check_request({&program, 1}, config, options.name);
  TranslateOptions own = options;
  // These suit a CPU's caches and vectors.
  own.disabled_passes.insert(own.disabled_passes.end(), {"channels-last", "inline-padding", "narrow-factors",
                                                         "fuse-attention", "fuse-stencils"});
  cpp::MappedProgram mapped = cpp::flatten_to_rules(program, config, options.name);
  mapped.program = cpp::rewritten(store_conditions(mapped.program), own);
  const Gpu gpu(options.uses_vendor_libraries);
  loops::Machine machine = cpp::machine_for(config, own);
  machine.has_vectors = [](Op, DType) { return false; };
  machine.joins_lanes = [](Reduction) { return false; };
  machine.device = &gpu;
  loops::Module module = cpp::lowered_on(machine, {&mapped, 1}, own).module;
  for (const loops::BufferId cell : module.buffers_in(loops::Storage::Cell))
    module.buffer(cell).storage = loops::Storage::Scratch;
  return module;
}

bool calls_cublas(const loops::Module& module) {
  bool found = false;
  for_each_statement(module.run, [&](const loops::Statement& statement) {
    found = found || statement.as<loops::Routine>() != nullptr;
  });
  return found;
}

std::vector<OutputFile> write_cuda(const loops::Module& module, const TargetConfig& config,
                                   const std::string& name) {
  const std::array entries{only_entry(module)};
  cpp::Constants constants = cpp::place_constants(module);
  const bool has_weights = constants.has_file();
  cpp::WrittenSource source = write_source(module, entries[0], constants, config, name);
  const cpp::HeaderAdditions additions{
      .source_extension = ".cu",
      .includes = "#include <cuda_runtime_api.h>\n",
      .create_notes = {"It uses the current device, which must also be current for each later call."},
      .run_notes = {"These are on the host. A result below zero is an error of CUDA, negated."},
      .declare = [&](cpp::Code& code, const std::string& sizes, const std::string& tensors) {
        declare_device_functions(code, name, sizes + tensors);
      }};
  Manifest manifest = cpp::manifest_of(module, entries, name, has_weights);
  manifest.target = "cuda";
  if (calls_cublas(module)) manifest.libraries = {"cublas"};
  std::vector<OutputFile> files = {
      {name + ".h", cpp::write_header(module, entries, config, name, has_weights, additions)},
      {name + ".cu", std::move(source.text)},
      {name + ".runtime.h", cpp::write_runtime(source.runtime_files, name + ".cu")},
      {name + ".json", to_json(manifest)}};
  if (has_weights) files.push_back({name + ".weights", "", std::move(constants.file)});
  return files;
}

}  // namespace hdfg::cuda
