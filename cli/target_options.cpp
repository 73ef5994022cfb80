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

void TargetOptions::declare(Command& command) {
  command.group("Options of mpi and cuda");
  command.option({"--grid", "SIZES", "The grid of processes, such as 4 or 2x2; 2 by default"}, grid_);
  command.option(
      {"--shard", "DIM=AXIS", "Split a dimension over an axis of the grid, from 0, or several: 0+1"},
      shards_);
  command.option({"--placement", "FILE", "A YAML file that places single tensors, as in x: [0, _]"},
                 placement_);
  command.flag("--no-vendor-libraries", "Use our own kernels in the place of cuBLAS", no_vendor_libraries_);
}

TranslateOptions TargetOptions::applied_to(TranslateOptions options) const {
  const auto require = [&](bool is_given, std::string_view option, std::string_view writer) {
    if (is_given && (!options.config || options.config->writer != writer))
      throw UsageError(fmt::format("{} needs --target {}", option, writer));
  };
  require(!grid_.empty(), "--grid", "mpi");
  require(!shards_.empty(), "--shard", "mpi");
  require(!placement_.empty(), "--placement", "mpi");
  require(no_vendor_libraries_, "--no-vendor-libraries", "cuda");
  if (!grid_.empty()) options.grid.sizes = parse_list(lower_case(grid_), 'x', 1, "each size of --grid");
  for (const std::string& shard : shards_) {
    const auto [dimension, axes] = *parse_assignments({shard}, "--shard").begin();
    for (const int64_t axis : parse_list(axes, '+', 0, "an axis of --shard"))
      options.grid.shards.emplace_back(dimension, static_cast<int>(std::min<int64_t>(axis, INT32_MAX)));
  }
  options.grid.placement_file = placement_;
  options.uses_vendor_libraries = !no_vendor_libraries_;
  options.tell = print_message;
  return options;
}

}  // namespace hdfg
