// From a program to a target's files.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hdfg/graph.h"
#include "translator/output_file.h"

namespace hdfg {

struct TargetConfig;

/// How the `mpi` target spreads a design.
struct GridOptions {
  std::vector<int64_t> sizes = {};  ///< Of the grid of processes; by default, 2.
  /// Each a dimension of the top, and an axis of the grid that it is split over.
  std::vector<std::pair<std::string, int>> shards = {};
  std::string placement_file = {};
};

/// Signed numbers of `bits`, of which `fraction` lie after the point.
struct FixedFormat {
  int bits;
  int fraction;
};

/// For `tabla` and `verilog`.
struct HardwareOptions {
  int64_t most_nodes = 1'000'000;
  std::optional<FixedFormat> fixed = {};
  std::optional<int64_t> logic_depth = {};  ///< In the place of the config's.
  /// For a simulation: where to keep the waveform, and in what share of the clocks each side is not ready.
  std::string waveform_file = {};
  int stall_percent = 0;
};

struct TranslateOptions {
  std::string target = "cpp";  ///< A built-in target, or the path of an op config.
  std::string name = "model";  ///< An identifier: the files' stem, and the prefix of the C functions.
  bool optimize = true;        ///< Off, each equation becomes plain loops of its own.
  std::vector<std::string> include_folders = {};  ///< Searched for `TARGET.yaml` before the built-in targets.
  std::string origin = {};                        ///< `origin_of` the design's file, for the rules that ask.
  bool shares_weights = false;  ///< Leaves them in each file's `tail`, and does not copy them into `bytes`.
  std::shared_ptr<const TargetConfig> config = {};  ///< That of `target`, where it has been read already.
  std::vector<std::string> disabled_passes = {};
  GridOptions grid = {};
  HardwareOptions hardware = {};
  bool uses_vendor_libraries = true;  ///< Whether `cuda` may call cuBLAS.
  /// Is given, as lines of text, what the target has chosen and its user must know.
  std::function<void(std::string_view)> tell = {};
};

/// `options` with its `config` loaded. Throws a located Error for a bad target.
[[nodiscard]] TranslateOptions with_config(TranslateOptions options);

/// Takes a hierarchical or a flat program. Throws Error for a bad target or name, a param that has no value,
/// or what the target cannot do.
[[nodiscard]] std::vector<OutputFile> translate(const Program& program, const TranslateOptions& options);

/// What `translate` would go past, but its user may not mean: a rule that names no component of the design.
[[nodiscard]] std::vector<Diagnostic> translation_warnings(const Program& program,
                                                           const TranslateOptions& options);

/// The same for several tops of one design, which become the entry points of one instance, and share their
/// state and params by flat name. Only the cpp writer takes more than one.
[[nodiscard]] std::vector<OutputFile> translate_tops(std::span<const Program> programs,
                                                     const TranslateOptions& options);
[[nodiscard]] std::vector<Diagnostic> translation_warnings(std::span<const Program> programs,
                                                           const TranslateOptions& options);

/// The names of the built-in targets, sorted.
[[nodiscard]] std::vector<std::string> list_targets();

/// The kind of a design's file: its extension, in lower case and with no dot.
[[nodiscard]] std::string origin_of(const std::string& path);

/// A file's stem as an identifier of C: `2-layer net` gives `_2_layer_net`. An identifier stays as it is.
[[nodiscard]] std::string identifier_from_stem(std::string_view stem);

}  // namespace hdfg
