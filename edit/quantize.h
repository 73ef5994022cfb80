// Turns the products of a design with its weights into ones of 8-bit integers or 16-bit floats.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "edit/calibration.h"
#include "hdfg/graph.h"

namespace hdfg::edit {

struct QuantizeOptions {
  DType type = DType::I8;                  ///< Or `f16` or `bf16`.
  std::vector<Samples> samples = {};       ///< `i8` needs some.
  std::vector<std::string> excluded = {};  ///< Globs of scopes, or of a layer's own name.
  bool balances_channels = true;           ///< Off, an activation has one scale.
  std::string target = {};  ///< Runs the samples. By default `ref`, or `cpp` where that would take long.
};

/// Errors are root mean squares, as a share of the float tensor's.
struct Quantized {
  struct Row {
    std::string name;
    std::string reason = {};  ///< Why it stays as it is, or in part.
    int64_t weights = 0;      ///< How many are quantised.
    double weight_error = 0;
    double low = 0;  ///< Of its activations.
    double high = 0;
    std::optional<double> error =
        {};  ///< Of its result on the samples, given the float design's activations.
  };

  Program program;
  DType type;
  std::vector<Row> layers = {};
  std::vector<std::pair<std::string, double>> output_errors = {};  ///< Of the whole, on the samples.
};

/// Throws Error where a param has no value, a pattern matches no layer, or no layer is left to quantise.
[[nodiscard]] Quantized quantize(const Program& program, const QuantizeOptions& options);

}  // namespace hdfg::edit
