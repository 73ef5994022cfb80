// Puts the definition of a tensor in the place of its reads. Whether that pays is for the caller to say.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "hdfg/passes/digits.h"

namespace hdfg {

/// A constant, a sum of indices times sizes, or a read at such: no dearer than reading a copy of it.
[[nodiscard]] bool is_view(const Expr& value);

using UseCounts = std::unordered_map<ValueId, int>;
/// How many times each value is used by `nodes`, the blocks in them, and `results`.
[[nodiscard]] UseCounts count_uses(const std::vector<Node>& nodes, const std::vector<ValueId>& results);

struct Inlined {
  Node node;
  std::vector<std::string> split = {};   ///< The consumer's indices that became two.
  std::vector<IndexValues> places = {};  ///< The different values that the producer's indices took.
  bool is_repeated = false;              ///< One read may meet an element for several combinations.
  bool is_conditional = true;            ///< A condition may skip each of the reads.
};

/// `consumer` with what `producer` computes in the place of its input `slot`. `axes` are the producer's
/// digits, and it cannot fail. Gives nothing if a read is not shown to be safe, or would need `//` or `%`.
[[nodiscard]] std::optional<Inlined> with_input_inlined(const Graph& graph, const Node& consumer, int slot,
                                                        const Node& producer, std::span<const Digits> axes,
                                                        const Facts& facts);

}  // namespace hdfg
