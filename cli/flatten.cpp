// hdfg-flatten: instantiates and flattens a design, then lists or stores it.
#include "hdfg/flatten/flatten.h"

#include <climits>
#include <filesystem>

#include "cli/design_options.h"
#include "cli/keep_options.h"
#include "frontends/import/import.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/print/design.h"
#include "hdfg/print/listing.h"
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

/// Not plain NAME.safetensors, which may well be the user's own weights.
std::filesystem::path tensor_file_of(const Options& options) {
  return std::filesystem::path(options.output).replace_extension(".values.safetensors");
}

void write_yaml(const WrittenDesign& design, const Options& options) {
  const std::filesystem::path tensor_file = tensor_file_of(options);
  const std::string tensors = encode_tensors(design.tensors, tensor_file);
  std::vector<FileToWrite> files = {{options.output, design.yaml}};
  if (!design.tensors.empty()) files.push_back({tensor_file, tensors});
  options.design.write(files);
}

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
  const std::string tensor_file = tensor_file_of(options).filename();
  const bool is_yaml = extension_of(output) == ".yaml" || extension_of(output) == ".yml";
  if (is_yaml && importing::is_model_file(options.design.path()) && options.keep.components.empty()) {
    const auto depth = static_cast<int>(std::min<int64_t>(options.keep.depth.value_or(INT_MAX), INT_MAX));
    return write_yaml(options.design.import_as_design(output, tensor_file, depth), options);
  }
  const Program program = options.design.load();
  const Program flat = flatten(program, options.keep.resolve(program));
  if (output.empty()) return print_result(listing(flat));
  if (const auto format = stored_format_of(output))
    return options.design.write(output, encode_program(flat, *format));
  if (extension_of(output) == ".txt") return options.design.write(output, listing(flat));
  if (extension_of(output) == ".dot")
    return options.design.write(output, draw(flat, {.depth = 0}, DiagramFormat::Dot));
  write_yaml(write_design(flat, tensor_file), options);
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
