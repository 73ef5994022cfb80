// hdfg-translate: a design as a target's source files.
#include "translator/translate.h"

#include <filesystem>

#include "cli/design_options.h"
#include "cli/pass_options.h"
#include "cli/target_options.h"
#include "hdfg/io/files_read.h"
#include "translator/cpp/pipeline.h"
#include "translator/cpp/target.h"

namespace hdfg {
namespace {

struct Options {
  DesignOptions design;
  std::string target;
  std::string folder;
  std::string name;
  std::string depfile;
  PassOptions passes;
  TargetOptions of_target;
  std::string dump_after;
  bool list_passes = false;
  bool list_targets = false;
};

void list_passes() {
  for (const cpp::Stage& stage : cpp::all_stages())
    print_result(
        fmt::format("{:24} {}{}\n", stage.name, stage.summary, stage.is_optional ? "" : " (always runs)"));
}

std::string depfile_of(const std::vector<FileToWrite>& files, const FilesRead& files_read) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const FileToWrite& file : files) paths.push_back(file.path);
  return files_read.depfile(paths);
}

void run(const Options& options) {
  if (options.list_passes) return list_passes();
  const bool dumps = !options.dump_after.empty();
  if (options.list_targets) {
    for (const std::string& target : list_targets()) print_result(target + '\n');
    return;
  }
  const std::string stem = std::filesystem::path(options.design.path()).stem();
  if (options.target.empty() && !dumps)
    throw UsageError("--target is required; --list-targets names the choices");
  if (options.folder.empty() && !dumps) throw UsageError("-o DIR is required");
  const FilesRead files_read;
  const std::vector<Program> programs = options.design.load_each_top();
  const TranslateOptions target = options.of_target.applied_to(
      with_config(
          options.passes.applied_to({.target = options.target.empty() ? "cpp" : options.target,
                                     .name = options.name.empty() ? identifier_from_stem(stem) : options.name,
                                     .include_folders = options.design.include_folders(),
                                     .origin = origin_of(options.design.path()),
                                     .shares_weights = true})),
      options.design);
  options.design.warn(translation_warnings(programs, target));
  if (dumps) print_result(cpp::dump_after(options.dump_after, programs, *target.config, target));
  if (options.folder.empty()) return;
  const std::vector<OutputFile> outputs = translate_tops(programs, target);
  std::vector<FileToWrite> files;
  files.reserve(outputs.size() + 1);
  for (const OutputFile& output : outputs) files.push_back(output.in(options.folder));
  const std::string rule = options.depfile.empty() ? "" : depfile_of(files, files_read);
  if (!rule.empty()) files.push_back({options.depfile, rule});
  for (const FileToWrite& file : files) {
    if (files_read.holds(file.path))
      throw Error(whole_file(file.path),
                  "this output would replace the design or a file that it needs; give another -o or --name");
  }
  write_files(files);
}

}  // namespace
}  // namespace hdfg

int main(int argc, char** argv) {
  hdfg::Options options;
  hdfg::Command command("hdfg-translate", "Translates a design into standalone code for a target.",
                        "  hdfg-translate fir.yaml --target cpp -o out\n"
                        "  hdfg-translate lenet.yaml --target cpp --params weights.npz --name digits -o out\n"
                        "  hdfg-translate learner.yaml --target cpp --top train --top predict -o out\n");
  command.option({"--target", "TARGET", "A built-in target, or the path of an op config"}, options.target);
  command.option({"-o,--output", "DIR", "The folder for the files; made if it is missing"}, options.folder);
  command.option(
      {"--name", "NAME", "The files' stem and the functions' prefix; by default the design's stem"},
      options.name);
  command.option({"--depfile", "FILE", "Also list each file that was read, for Make, Ninja, Meson or CMake"},
                 options.depfile);
  options.passes.declare(command);
  command.option({"--dump-after", "PASS", "Print the program as that pass of the cpp target leaves it"},
                 options.dump_after);
  command.flag("--list-passes", "Print the passes of the cpp target, in order", options.list_passes);
  command.flag("--list-targets", "Print the built-in targets", options.list_targets);
  options.of_target.declare_grid(command);
  options.of_target.declare_hardware(command);
  options.design.declare(command);
  return command.run(argc, argv, [&] { hdfg::run(options); });
}
