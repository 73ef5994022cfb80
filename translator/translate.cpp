#include "translator/translate.h"

#include <algorithm>

#include "translator/config/config.h"
#include "translator/config/idle_rules.h"
#include "translator/cpp/cpp.h"
#include "translator/onnx/onnx.h"
#include "translator/python/python.h"

namespace hdfg {

std::vector<OutputFile> translate(const Program& program, const TranslateOptions& options) {
  const TargetConfig config = load_config(options.target, options.include_folders);
  if (config.writer == "onnx") return onnx::translate_to_onnx(program, config, options);
  if (config.writer == "python") return python::translate_to_python(program, config, options);
  return cpp::translate_to_cpp(program, config, options).files;
}

std::vector<Diagnostic> translation_warnings(const Program& program, const TranslateOptions& options) {
  if (options.include_folders.empty() && std::ranges::count(built_in_configs(), options.target) > 0)
    return {};
  const TargetConfig config = load_config(options.target, options.include_folders);
  refuse_misspelt_operations(config, program);
  return idle_rule_warnings(config, program);
}

std::vector<std::string> list_targets() { return built_in_configs(); }

std::string identifier_from_stem(std::string_view stem) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::string name;
  for (const char letter : stem) {
    if (is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
        (letter >= 'A' && letter <= 'Z')) {
      name += letter;
    } else if (!name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.empty() || name == "_") return "model";
  return is_digit(name[0]) ? "_" + name : name;
}

}  // namespace hdfg
