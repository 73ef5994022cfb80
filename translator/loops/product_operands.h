// Makes the operands of a matrix product into what `rt::multiply` takes.
#pragma once

#include <optional>

#include "translator/loops/product_form.h"

namespace hdfg::loops {

/// Whether the operand is a read whose offset is one part for the rows plus one for the columns. It then
/// needs no copy, whatever its layout.
[[nodiscard]] bool is_addressable(const Module& module, const Expr& operand, const Ranges& rows,
                                  const Ranges& columns);

/// The ranges in the order in which `access` goes through memory.
[[nodiscard]] Ranges in_memory_order(Builder& builder, const Expr& access, Ranges ranges);

/// Each adds what its operand needs: to the module's setup where it can, else to the current body.
/// With `Sharing::Allowed`, several workers may use the operand at once.
[[nodiscard]] Record left_operand(Builder& builder, const Contraction& product, Sharing sharing);
[[nodiscard]] Record right_operand(Builder& builder, const Contraction& product, Sharing sharing);

}  // namespace hdfg::loops
