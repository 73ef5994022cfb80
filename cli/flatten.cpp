// hdfg-flatten: instantiates and flattens a design, then lists or stores it.
#include "hdfg/flatten/flatten.h"

#include <climits>

#include "cli/keep_options.h"
#include "cli/program_output.h"
#include "frontends/import/import_model.h"
#include "frontends/load.h"
#include "hdfg/store/store.h"
#include "visualize/draw.h"

namespace hdfg {
namespace {

struct Options {
  DesignOptions design;
  KeepOptions keep;
  std::string output;
  bool templates = false;
};

void store_templates(const Options& options) {
  const std::optional<StoredFormat> format = stored_format_of(options.output);
  if (!format) throw UsageError("--templates needs -o with a .hdfg, .txtpb or .json file");
  if (options.design.fixes_anything() || options.keep.depth || !options.keep.components.empty()) {
    throw UsageError(
        "--templates stores the design as it is written, so it takes no option that instantiates or "
        "flattens");
  }
  const auto design = load_templates(options.design.path(), options.design.include_folders());
  options.design.write(options.output, encode_templates(*design, *format, options.output));
}

void run(const Options& options) {
  if (options.templates) return store_templates(options);
  const std::string& output = options.output;
  require_extension(output, {".hdfg", ".txtpb", ".json", ".yaml", ".yml", ".dot", ".txt"});
  const bool is_yaml = extension_of(output) == ".yaml" || extension_of(output) == ".yml";
  if (is_yaml && importing::is_model_file(options.design.path()) && options.keep.components.empty()) {
    const auto depth = static_cast<int>(std::min<int64_t>(options.keep.depth.value_or(INT_MAX), INT_MAX));
    return write_yaml(options.design.import_as_design(output, tensor_file_beside(output), depth), output,
                      options.design);
  }
  const Program program = options.design.load();
  const Program flat = flatten(program, options.keep.resolve(program));
  if (extension_of(output) == ".dot")
    return options.design.write(output, draw(flat, {.depth = 0}, DiagramFormat::Dot));
  write_program(flat, output, options.design);
}

}  // namespace
}  // namespace hdfg

int main(int argc, char** argv) {
  hdfg::Options options;
  hdfg::Command command("hdfg-flatten",
                        "Instantiates a design and opens its calls, then lists or stores the graph.",
                        "  hdfg-flatten lenet.yaml --depth 1\n"
                        "  hdfg-flatten lenet.yaml --params weights.npz -o lenet.hdfg\n");
  command.option({"-o,--output", "FILE",
                  "Write a stored graph (.hdfg, .txtpb, .json), a design (.yaml), a\ndiagram (.dot) or the "
                  "listing (.txt), instead of printing"},
                 options.output);
  options.keep.declare(command);
  command.flag("--templates", "Store the components uninstantiated, with all that they import",
               options.templates);
  options.design.declare(command);
  return command.run(argc, argv, [&] { hdfg::run(options); });
}
