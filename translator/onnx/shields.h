// Operators that change no value, and keep ONNX Runtime 1.24's optimiser from a rewrite that breaks the
// model.
#pragma once

#include "translator/onnx/model_builder.h"

namespace hdfg::onnx {

/// It fuses a Transpose into a MatMul. That kernel is missing for `f64`, and fails on an empty batch of
/// matrices whose first axis moves, or that one matrix multiplies. With a Cast between them it can crash.
/// Leaves any other operator alone.
void shield_product(ModelBuilder& builder, Operator& op);

/// It crashes on a Cast of an `f16` input that has an initializer. Gives what to read in place of the port.
[[nodiscard]] EdgeId shielded_state(ModelBuilder& builder, EdgeId port);

/// It computes constants as it loads a model. That fails for a check in a branch that is never taken, and for
/// an If that it can decide. Gives the same `bool` scalar, which is known only when the model runs.
[[nodiscard]] EdgeId shielded_flag(ModelBuilder& builder, EdgeId flag);

}  // namespace hdfg::onnx
