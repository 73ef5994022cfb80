#include "translator/translate.h"

#include <algorithm>

#include "hdfg/activity.h"
#include "translator/config/config.h"
#include "translator/config/idle_rules.h"
#include "translator/cpp/target.h"
#include "translator/cuda/cuda.h"
#include "translator/mpi/mpi.h"
#include "translator/onnx/target.h"
#include "translator/python/target.h"
#include "translator/scalars/tabla.h"
#include "translator/verilog/verilog.h"

namespace hdfg {
namespace {

std::vector<OutputFile> files_for(std::span<const Program> programs, const TranslateOptions& options) {
  const Activity activity("translating");
  const TargetConfig& config = *options.config;
  if (options.name.find('/') != std::string::npos)
    throw Error({}, "the name '{}' holds a folder; give the files' stem, such as an identifier",
                options.name);
  refuse_misspelt_operations(config, programs);
  if (config.writer == "cpp") return cpp::translate_tops_to_cpp(programs, config, options);
  if (programs.size() > 1) {
    throw Error({},
                "the target '{}' takes one top: only cpp gives an instance several run functions. Translate "
                "each top by itself",
                options.target);
  }
  if (config.writer == "mpi")
    return mpi::write_mpi(mpi::plan_for_mpi(programs.front(), config, options), config, options.name);
  if (config.writer == "cuda")
    return cuda::write_cuda(cuda::plan_for_cuda(programs.front(), config, options), config, options.name);
  if (config.writer == "tabla")
    return scalars::write_tabla(scalars::plan_for_tabla(programs.front(), config, options), options.name);
  if (config.writer == "verilog")
    return verilog::write_verilog(verilog::plan_circuit(programs.front(), config, options), options.name);
  if (config.writer == "onnx") return onnx::translate_to_onnx(programs.front(), config, options);
  return python::translate_to_python(programs.front(), config, options);
}

}  // namespace

TranslateOptions with_config(TranslateOptions options) {
  if (!options.config)
    options.config = std::make_shared<const TargetConfig>(
        load_config(options.target, options.include_folders, options.origin));
  return options;
}

std::vector<OutputFile> translate(const Program& program, const TranslateOptions& options) {
  return translate_tops(std::span(&program, 1), options);
}

std::vector<Diagnostic> translation_warnings(const Program& program, const TranslateOptions& options) {
  return translation_warnings(std::span(&program, 1), options);
}

std::vector<OutputFile> translate_tops(std::span<const Program> programs, const TranslateOptions& options) {
  ensure(!programs.empty(), "there is a top to translate");
  std::vector<OutputFile> files = files_for(programs, with_config(options));
  if (!options.shares_weights) std::ranges::for_each(files, &OutputFile::join);
  return files;
}

std::vector<Diagnostic> translation_warnings(std::span<const Program> programs,
                                             const TranslateOptions& options) {
  const std::shared_ptr<const TargetConfig> config = with_config(options).config;
  refuse_misspelt_operations(*config, programs);  // So that an error is not first told as a warning.
  return idle_rule_warnings(*config, programs);
}

std::vector<std::string> list_targets() { return built_in_configs(); }

std::string origin_of(const std::string& path) { return extension_of(path).erase(0, 1); }

}  // namespace hdfg
