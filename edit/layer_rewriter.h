// One walk over a design's layers, which watches them or quantises them.
#pragma once

#include <map>

#include "edit/quantize.h"
#include "edit/scales.h"

namespace hdfg::edit {

enum class Stage : uint8_t {
  Ranges,  ///< Adds a probe for each activation.
  Errors,  ///< Adds each layer's quantised twin, and a probe that compares the two.
  Final,
};

struct Rewritten {
  Program program;  ///< Not pruned.
  std::vector<Quantized::Row> layers = {};
  /// The scopes of the probes, each with its layer's position.
  std::vector<std::pair<std::string, size_t>> probes = {};
};

/// Every stage finds the same layers in the same order. `ranges` has what each probe of the first stage saw.
[[nodiscard]] Rewritten rewrite_layers(const Program& program, const QuantizeOptions& options, Stage stage,
                                       const std::vector<ActivationRange>& ranges);

/// Whether the pattern matches the layer, or a scope around it.
[[nodiscard]] bool covers(const std::string& pattern, const std::string& layer);

}  // namespace hdfg::edit
