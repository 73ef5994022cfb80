#include "translator/cpp/target.h"

#include <array>

#include "hdfg/passes/share_variables.h"
#include "hdfg/print/listing.h"
#include "translator/config/idle_rules.h"
#include "translator/cpp/interface.h"
#include "translator/cpp/pipeline.h"
#include "translator/cpp/runtime_header.h"
#include "translator/cpp/source.h"

namespace hdfg::cpp {
namespace {

std::vector<MappedProgram> graphs_after(std::string_view last, std::span<const Program> programs,
                                        const TargetConfig& config, const TranslateOptions& options) {
  const std::string& name = options.name;
  if (config.writer != "cpp")
    throw Error(config.at, "this config is for the {} writer, not for cpp", config.writer);
  check_request(programs, config, name);
  const SharingPrograms sharing =
      programs.size() > 1 ? share_variables(programs) : SharingPrograms{{programs.front()}, {}};
  std::vector<MappedProgram> graphs;
  for (const Program& program : sharing.programs) {
    MappedProgram& mapped = graphs.emplace_back(flatten_to_rules(program, config, name, sharing.states));
    mapped.program = rewritten(std::move(mapped.program), options, last);
  }
  return graphs;
}

std::vector<OutputFile> files_of(const loops::Module& module, std::span<const loops::Entry> entries,
                                 const TargetConfig& config, const std::string& name) {
  Constants constants = place_constants(module);
  const bool has_weights = constants.has_file();
  WrittenSource source = write_source(module, entries, constants, config, name);
  std::vector<OutputFile> files = {{name + ".h", write_header(module, entries, config, name, has_weights)},
                                   {name + ".cpp", std::move(source.text)},
                                   {name + ".runtime.h", write_runtime(source.runtime_files, name + ".cpp")},
                                   {name + ".json", write_manifest(module, entries, name, has_weights)}};
  if (has_weights) files.push_back({name + ".weights", "", std::move(constants.file)});
  return files;
}

/// Throws Error where two tops would have one function.
void check_entry_names(std::span<const loops::Entry> entries) {
  std::map<std::string, std::string> tops;
  for (const loops::Entry& entry : entries) {
    if (const auto [other, is_new] = tops.emplace(suffix_of(entry), entry.name); !is_new) {
      throw Error({}, "the tops '{}' and '{}' would both have the function 'run{}'; rename one",
                  other->second, entry.name, other->first);
    }
  }
}

}  // namespace

Plan plan_for_cpp(const Program& program, const TargetConfig& config, const TranslateOptions& options) {
  std::vector<MappedProgram> graphs = graphs_after({}, std::span(&program, 1), config, options);
  loops::Module module = lowered(graphs, config, options).module;
  return {std::move(graphs.front().program), std::move(module)};
}

std::vector<OutputFile> write_cpp(const loops::Module& module, const TargetConfig& config,
                                  const std::string& name) {
  return files_of(module, std::array{only_entry(module)}, config, name);
}

Translation translate_to_cpp(const Program& program, const TargetConfig& config,
                             const TranslateOptions& options) {
  loops::Module module = plan_for_cpp(program, config, options).module;
  std::vector<OutputFile> files = write_cpp(module, config, options.name);
  return {std::move(module), std::move(files)};
}

std::vector<OutputFile> translate_tops_to_cpp(std::span<const Program> programs, const TargetConfig& config,
                                              const TranslateOptions& options) {
  const LoweredTops tops = lowered(graphs_after({}, programs, config, options), config, options);
  check_entry_names(tops.entries);
  return files_of(tops.module, tops.entries, config, options.name);
}

std::string dump_after(const std::string& pass, std::span<const Program> programs, const TargetConfig& config,
                       const TranslateOptions& options) {
  const Stage stage = find_stage(pass);
  const std::vector<MappedProgram> graphs = graphs_after(pass, programs, config, options);
  if (stage.rewrite != nullptr) {
    std::string text;
    for (const MappedProgram& mapped : graphs) text += (text.empty() ? "" : "\n") + listing(mapped.program);
    return text;
  }
  const LoweredTops tops = lowered(graphs, config, options, pass);
  return write_source(tops.module, tops.entries, place_constants(tops.module), config, options.name).text;
}

}  // namespace hdfg::cpp
