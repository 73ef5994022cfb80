#include "translator/onnx/target.h"

#include "translator/arrays/lower.h"
#include "translator/arrays/manifest.h"
#include "translator/legalize/legalize.h"
#include "translator/onnx/encode.h"
#include "translator/onnx/writer.h"

namespace hdfg::onnx {

std::vector<OutputFile> translate_to_onnx(const Program& program, const TargetConfig& config,
                                          const TranslateOptions& options) {
  const Settings settings = read_settings(config);
  const arrays::Module module = legalize(arrays::lower(program, config, options.name), config);
  std::vector<OutputFile> files =
      encode(Writer(module, config, settings, options.name).write(), config, settings);
  files.push_back({options.name + ".json", arrays::manifest(module, options.name, "onnx")});
  return files;
}

}  // namespace hdfg::onnx
