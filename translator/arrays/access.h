// Which subscripts of a read or a write are slices and reshapes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "translator/arrays/space.h"

namespace hdfg::arrays {

/// `rest + slope * axis + …`, where no slope has an index, and `rest` has no axis.
struct Affine {
  struct Term {
    std::string axis;
    Dim slope;
  };
  std::vector<Term> terms;
  Dim rest;
};

/// Of several terms, those whose axis has one point are left out.
[[nodiscard]] std::optional<Affine> as_affine(const Expr& subscript, const Space& space);

/// A subscript as one cut, which is then reversed if `is_reversed`, and reshaped into `axes`.
struct Strip {
  Cut cut;
  Names axes = {};
  bool is_reversed = false;
};

/// Nothing unless the terms are the digits of one number, which neither overlap nor leave gaps.
[[nodiscard]] std::optional<Strip> as_strip(const Expr& subscript, const Space& space);

/// For each subscript, its strip; nothing for one that must be computed, or that shares an axis with another.
[[nodiscard]] std::vector<std::optional<Strip>> strips_of(std::span<const Expr> subscripts,
                                                          const Space& space);

/// Whether the subscript and the size are the same in every run. A framework may then refuse one that is
/// outside its axis even in a block that does not run.
[[nodiscard]] bool is_fixed(const Expr& subscript, const Dim& size, const Space& space);

/// Those of `candidates` that slide a window: they share an affine subscript that is no strip with another
/// axis.
[[nodiscard]] Names window_axes(std::span<const Expr> subscripts, const Names& candidates,
                                const Space& space);

}  // namespace hdfg::arrays
