// TensorFlow's While, in the form that the `loop` builtin takes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontends/model/model.h"
#include "hdfg/names.h"

namespace hdfg::importing::graphdef {

/// Adds the operations of a function on these tensors to a body, and gives its results.
using OpenFunction = std::function<std::vector<std::string>(const std::vector<std::string>&, Body&)>;

/// Adds to `outer` the operations that compute the outputs of `node`, a While whose variables are its inputs.
///
/// A variable that never changes is read from outside, so it stays known at translation. A condition that
/// only compares counters with such values becomes the number of passes. A new TensorList in which each pass
/// sets an item is collected pass by pass, since the shape of its items is known only inside the loop.
void add_loop(const Operation& node, const OpenFunction& condition, const OpenFunction& step,
              const Model& model, NameSet& names, Body& outer);

}  // namespace hdfg::importing::graphdef
