#include "cli/target_options.h"

#include <algorithm>

#include "cli/design_options.h"
#include "hdfg/names.h"
#include "translator/config/config.h"

namespace hdfg {
namespace {

std::vector<int64_t> parse_list(std::string_view text, char separator, int64_t least, std::string_view what) {
  std::vector<int64_t> numbers;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    numbers.push_back(parse_integer(text.substr(start, end - start), least, what));
    start = end + 1;
  }
  return numbers;
}

}  // namespace

void TargetOptions::declare_hardware(Command& command) {
  command.group("Options of verilog and tabla");
  command.option({"--fixed", "W.F", "Floats become signed numbers of W bits, F of them after the point"},
                 fixed_);
  command.option({"--logic-depth", "N", "The most delay in a stage of the pipeline; 8 by default"},
                 logic_depth_, 1);
  command.option({"--max-nodes", "N", "The most scalar nodes to unroll a design into; 1000000 by default"},
                 most_nodes_, 1);
}

void TargetOptions::declare_simulation(Command& command) {
  command.option({"--vcd", "FILE", "Keep the simulation's waveform"}, waveform_);
  command.option(
      {"--back-pressure", "PERCENT", "Stall each side of the circuit at random, in this share of the clocks"},
      stall_percent_, 0);
}

void TargetOptions::declare_grid(Command& command) {
  command.group("Options of mpi and cuda");
  command.option({"--grid", "SIZES", "The grid of processes, such as 4 or 2x2; 2 by default"}, grid_);
  command.option(
      {"--shard", "DIM=AXIS", "Split a dimension over an axis of the grid, from 0, or several: 0+1"},
      shards_);
  command.option({"--placement", "FILE", "A YAML file that places single tensors, as in x: [0, _]"},
                 placement_);
  command.flag("--no-vendor-libraries", "Use our own kernels in the place of cuBLAS", no_vendor_libraries_);
}

TranslateOptions TargetOptions::applied_to(TranslateOptions options, const DesignOptions& design) const {
  const auto require = [&](bool is_given, std::string_view option, std::string_view writer) {
    if (is_given && (!options.config || options.config->writer != writer))
      throw UsageError(fmt::format("{} needs --target {}", option, writer));
  };
  require(!grid_.empty(), "--grid", "mpi");
  require(!shards_.empty(), "--shard", "mpi");
  require(!placement_.empty(), "--placement", "mpi");
  require(no_vendor_libraries_, "--no-vendor-libraries", "cuda");
  require(!fixed_.empty(), "--fixed", "verilog");
  require(logic_depth_.has_value(), "--logic-depth", "verilog");
  require(!waveform_.empty(), "--vcd", "verilog");
  require(stall_percent_.has_value(), "--back-pressure", "verilog");
  if (stall_percent_ > 99) throw UsageError("--back-pressure is at most 99");
  require_extension(waveform_, {".vcd"});
  options.hardware = {most_nodes_.value_or(options.hardware.most_nodes),
                      {},
                      logic_depth_,
                      waveform_,
                      static_cast<int>(stall_percent_.value_or(0))};
  if (!fixed_.empty()) {
    const std::vector<int64_t> parts = parse_list(fixed_, '.', 0, "each part of --fixed W.F");
    if (parts.size() != 2)
      throw UsageError("--fixed takes the whole width and the bits after the point, as in 32.16");
    options.hardware.fixed = {static_cast<int>(std::min<int64_t>(parts[0], INT32_MAX)),
                              static_cast<int>(std::min<int64_t>(parts[1], INT32_MAX))};
  }
  if (!grid_.empty()) options.grid.sizes = parse_list(lower_case(grid_), 'x', 1, "each size of --grid");
  for (const std::string& shard : shards_) {
    const auto [dimension, axes] = *parse_assignments({shard}, "--shard").begin();
    for (const int64_t axis : parse_list(axes, '+', 0, "an axis of --shard"))
      options.grid.shards.emplace_back(dimension, static_cast<int>(std::min<int64_t>(axis, INT32_MAX)));
  }
  options.grid.placement_file = placement_;
  options.uses_vendor_libraries = !no_vendor_libraries_;
  options.tell = print_message;
  options.warn = [&design](const Diagnostic& warning) { design.warn({warning}); };
  return options;
}

}  // namespace hdfg
