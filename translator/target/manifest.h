// NAME.json: a translation's interface, for the programs that call it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hdfg/dim.h"
#include "hdfg/dtype.h"

namespace hdfg {

struct Manifest {
  struct Entry {
    std::string name;
    DType type;
    Shape shape;
    /// With a grid: for each axis, those of the grid that it is split over.
    std::optional<std::vector<std::vector<int>>> split = {};
  };

  struct EntryPoint {
    std::string name;
    std::string function;
    std::vector<std::string> dims;
    std::vector<Entry> inputs;
    std::vector<Entry> outputs;
  };

  std::string name;
  std::string target;
  std::vector<std::string> dims;
  std::vector<Entry> inputs = {};
  std::vector<Entry> outputs = {};
  std::vector<Entry> state = {};
  std::string weights = {};  ///< The file beside the code, if there is one.
  /// What each status means, where a run gives one.
  std::optional<std::vector<std::string>> statuses = {};
  /// Where there are several, they take the place of `dims`, `inputs` and `outputs`.
  std::vector<EntryPoint> entry_points = {};
  std::vector<int64_t> grid = {};
  std::vector<std::string> libraries = {};  ///< That the source must be linked with.
};

[[nodiscard]] std::string to_json(const Manifest& manifest);

}  // namespace hdfg
