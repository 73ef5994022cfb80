// From the tensors that the user gave to all that a run needs.
#pragma once

#include <optional>

#include "translator/run/runner.h"

namespace hdfg {

struct FeedOptions {
  std::optional<int64_t> steps = {};
  std::optional<uint64_t> seed = {};  ///< Makes up what is missing.
};

/// The names of the top's inputs, in declared order.
[[nodiscard]] std::vector<std::string> input_names(const Program& program);

/// The program with no symbols left and, with a seed, a value for every param.
/// Without one, throws Error for a missing input, or else for an open dimension.
[[nodiscard]] Program make_runnable(const Program& program, const NamedTensors& given,
                                    const FeedOptions& options);

/// Converts the given inputs to their declared types, and adds the defaults of the others or makes them up.
/// Takes what `make_runnable` gave. Names that are no input are passed over.
[[nodiscard]] Feed make_feed(const Program& program, const NamedTensors& given, const FeedOptions& options);

}  // namespace hdfg
