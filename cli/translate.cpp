// hdfg-translate: a design as a target's source files.
#include "translator/translate.h"

#include <filesystem>

#include "cli/design_options.h"

namespace hdfg {
namespace {

struct Options {
  DesignOptions design;
  std::string target;
  std::string folder;
  std::string name;
  std::optional<int64_t> level;
  bool list_targets = false;
};

void run(const Options& options) {
  if (options.list_targets) {
    for (const std::string& target : list_targets()) print_result(target + '\n');
    return;
  }
  const std::string stem = std::filesystem::path(options.design.path()).stem();
  if (options.target.empty()) throw UsageError("--target is required; --list-targets names the choices");
  if (options.folder.empty()) throw UsageError("-o DIR is required");
  const Program program = options.design.load();
  const TranslateOptions target =
      with_config({.target = options.target,
                   .name = options.name.empty() ? identifier_from_stem(stem) : options.name,
                   .optimize = options.level != 0,
                   .include_folders = options.design.include_folders(),
                   .origin = origin_of(options.design.path()),
                   .shares_weights = true});
  options.design.warn(translation_warnings(program, target));
  const std::vector<OutputFile> outputs = translate(program, target);
  std::vector<FileToWrite> files;
  files.reserve(outputs.size());
  for (const OutputFile& output : outputs) files.push_back(output.in(options.folder));
  options.design.write(files);
}

}  // namespace
}  // namespace hdfg

int main(int argc, char** argv) {
  hdfg::Options options;
  hdfg::Command command(
      "hdfg-translate", "Translates a design into standalone code for a target.",
      "  hdfg-translate fir.yaml --target cpp -o out\n"
      "  hdfg-translate lenet.yaml --target cpp --params weights.npz --name digits -o out\n");
  command.option({"--target", "TARGET", "A built-in target, or the path of an op config"}, options.target);
  command.option({"-o,--output", "DIR", "The folder for the files; made if it is missing"}, options.folder);
  command.option(
      {"--name", "NAME", "The files' stem and the functions' prefix; by default the design's stem"},
      options.name);
  command.option({"-O", "LEVEL", "-O0 gives each equation plain loops of its own"}, options.level, 0);
  command.flag("--list-targets", "Print the built-in targets", options.list_targets);
  options.design.declare(command);
  return command.run(argc, argv, [&] { hdfg::run(options); });
}
