// Conditions on indices, such as those of padding, as bounds.
#pragma once

#include <optional>
#include <vector>

#include "translator/loops/nest.h"

namespace hdfg::loops {

/// What is not negative just where a comparison of polynomials by `<`, `<=`, `>` or `>=` holds.
[[nodiscard]] std::optional<Dim> slack_of(const Expr& comparison);
/// Those of an `and` of such comparisons.
[[nodiscard]] std::optional<std::vector<Dim>> slacks_of(const Expr& condition);

/// Schedules `reduction if inside else border` as a nest for the inside and one for each border, so that the
/// reduction stands under no condition. Says whether the nest has that form.
[[nodiscard]] bool lower_inside_and_borders(Builder& builder, const Nest& nest, Sharing sharing);

}  // namespace hdfg::loops
