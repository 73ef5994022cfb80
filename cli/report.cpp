// hdfg-report: a design's tensors, work, schedule and memory.
#include "translator/report/report.h"

#include "cli/design_options.h"
#include "cli/pass_options.h"
#include "translator/config/config.h"

namespace hdfg {
namespace {

constexpr int64_t kUsualSize = 128;

struct Options {
  DesignOptions design;
  PassOptions passes;
  std::string target = "cpp";
  std::vector<std::string> sizes;
  std::optional<int64_t> threads;
  bool json = false;
};

SymbolValues sizes_for(const Program& program, const std::vector<std::string>& given) {
  SymbolValues sizes;
  for (const std::string& symbol : program.symbols) sizes.emplace(symbol, kUsualSize);
  for (const auto& [name, size] : parse_assignments(given, "--at")) {
    if (!sizes.contains(name))
      throw Error({}, "--at names '{}', which is no open size of the design{}", name,
                  did_you_mean(name, program.symbols));
    sizes[name] = parse_integer(size, 0, "--at " + name);
  }
  return sizes;
}

void run(const Options& options) {
  const TranslateOptions target =
      with_config(options.passes.applied_to({.target = options.target,
                                             .include_folders = options.design.include_folders(),
                                             .origin = origin_of(options.design.path())}));
  if (target.config->writer != "cpp")
    throw Error({}, "'{}' makes its own schedule; the report is of cpp, or a config that extends it",
                options.target);
  const Program program = options.design.load();
  std::vector<Diagnostic> warnings;
  const report::Report made = report::make_report(
      program, target, {sizes_for(program, options.sizes), options.threads.value_or(1)}, warnings);
  options.design.warn(warnings);
  print_result(options.json ? to_json(made) : to_text(made));
}

}  // namespace
}  // namespace hdfg

int main(int argc, char** argv) {
  hdfg::Options options;
  hdfg::Command command(
      "hdfg-report",
      "Prints a design's ports, params and state, the work of each instance, and the\nschedule and memory of "
      "its C++ kernel. It needs no weights.",
      "  hdfg-report lenet.yaml --at B=32\n  hdfg-report model.onnx --dim batch=1 --threads 8 --json\n");
  command.flag("--json", "Print JSON, instead of tables", options.json);
  command.option({"--at", "NAME=SIZE", "Count an open size at this value, and leave it open; 128 by default"},
                 options.sizes);
  command.option({"--threads", "N", "Count the temporaries of this many threads; 1 by default"},
                 options.threads, 1);
  command.option({"--target", "TARGET", "The path of an op config that extends cpp"}, options.target);
  options.passes.declare(command);
  options.design.declare(command);
  return command.run(argc, argv, [&] { hdfg::run(options); });
}
