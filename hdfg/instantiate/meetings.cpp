// The part of Frame that brings a tensor to one type and shape where two paths meet: after the branches of an
// `if`, and between the passes of a loop.
#include <algorithm>

#include "hdfg/instantiate/frame.h"
#include "hdfg/instantiate/typing.h"

namespace hdfg::instantiation {
namespace {

/// Adds the nodes that `emit` makes to a block that is already closed.
void append(Builder& builder, Block& block, const std::function<void()>& emit) {
  builder.open_block();
  emit();
  for (Node& node : builder.close_block()) block.nodes.push_back(std::move(node));
}

}  // namespace

/// A new local that one branch makes of an untyped value takes the type that the other gives it.
void Frame::meet_other_branch(const std::string& name, TensorBinding& own, Block& block, DType type,
                              const Location& at) {
  if (!own.was_untyped || own.type == type || family_of(own.type) > family_of(type)) return;
  append(builder_, block,
         [&] { own.value = builder_.materialize(cast_term(builder_.whole(own.value), type), name, at); });
  own.type = type;
}

bool Frame::may_match(const Shape& a, const Shape& b) const {
  const auto may_be_equal = [](const Dim& x, const Dim& y) { return x == y || !(x - y).is_constant(); };
  return builder_.options().matches_symbols && a != b && std::ranges::equal(a, b, may_be_equal);
}

void Frame::match_shape(const std::string& name, TensorBinding& own, Block& block, const Shape& shape,
                        const Location& at) {
  append(builder_, block, [&] {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      builder_.require_equal(own.shape[axis], shape[axis], at, [&] {
        return fmt::format("'{}' must have one shape here, but is {} and {}", name, to_string(shape),
                           to_string(own.shape));
      });
    }
  });
  reshape_in(block, name, own, shape, at);
}

std::optional<Shape> Frame::chosen_shape(const Expr& condition, const Shape& then,
                                         const Shape& otherwise) const {
  if (!builder_.options().matches_symbols || then == otherwise || then.size() != otherwise.size())
    return std::nullopt;
  Shape shape;
  for (size_t axis = 0; axis < then.size(); ++axis) {
    const std::optional<Dim> size = as_size(select(condition, poly(then[axis]), poly(otherwise[axis])));
    if (!size || has_indices(*size)) return std::nullopt;
    shape.push_back(Facts().simplify(*size));
  }
  return shape;
}

void Frame::reshape_in(Block& block, const std::string& name, TensorBinding& own, const Shape& shape,
                       const Location& at) {
  Term copy = builder_.whole(own.value);
  own.shape = copy.shape = shape;
  append(builder_, block, [&] { own.value = builder_.materialize(copy, name, at); });
}

/// Exporters write "drop this axis if its size is 1" so, for a size that the model means to be 1.
void Frame::insist_on(const Expr& equality, Block then, const Location& at) {
  const auto side = [&](size_t n) {
    return to_string(List{equality->args[n]->type, {}, {equality->args[n]}});
  };
  std::string message = fmt::format(
      "the branches of this 'if' differ in rank, so only sizes for which {} is {} can run; for others use "
      "--dim",
      side(0), side(1));
  instantiator_.warn(at, message);
  builder_.require(equality, at, [&] { return message; });
  builder_.adopt(std::move(then.nodes));
}

}  // namespace hdfg::instantiation
