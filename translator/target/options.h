// What a translation may be asked for.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hdfg {

struct Diagnostic;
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
  /// Is given what the target does that its user may not mean. It may throw.
  std::function<void(const Diagnostic&)> warn = {};
};

/// A file's stem as an identifier of C: `2-layer net` gives `_2_layer_net`. An identifier stays as it is.
[[nodiscard]] std::string identifier_from_stem(std::string_view stem);

}  // namespace hdfg
