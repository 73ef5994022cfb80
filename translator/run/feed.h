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

/// With a seed, gives a value to each param that has none. Without one, throws Error for a missing input.
/// Throws Error for an open dimension in either case.
[[nodiscard]] Program make_runnable(const Program& program, const NamedTensors& given,
                                    const FeedOptions& options);

/// Converts the given inputs to their declared types, and adds the defaults of the others or makes them up.
/// Takes what `make_runnable` gave. Names that are no input are passed over.
[[nodiscard]] Feed make_feed(const Program& program, const NamedTensors& given, const FeedOptions& options);

}  // namespace hdfg
