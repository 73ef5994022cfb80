#include "hdfg/instantiate/term.h"

#include <algorithm>
#include <numeric>

#include "hdfg/diagnostic.h"
#include "hdfg/instantiate/sizes.h"

namespace hdfg::instantiation {
namespace {

constexpr char kNotInUtf8 = '\xff';

Expr read_part(const List& list, std::span<const Expr> subscripts, size_t axis, int64_t row) {
  if (axis == list.shape.size()) return list.elements[static_cast<size_t>(row)];
  const int64_t size = list.shape[axis];
  const Expr& subscript = subscripts[axis];
  if (subscript->op == Op::Const && subscript->value.integer >= 0 && subscript->value.integer < size) {
    return read_part(list, subscripts, axis + 1, row * size + subscript->value.integer);
  }
  // A Pick needs an item, so an empty axis gets one that no position reaches.
  if (size == 0) return pick(poly(-1), {zero(list.type)});
  std::vector<Expr> items;
  for (int64_t n = 0; n < size; ++n) items.push_back(read_part(list, subscripts, axis + 1, row * size + n));
  return pick(subscript, std::move(items));
}

std::string part_to_string(const List& list, size_t axis, int64_t row) {
  if (axis == list.shape.size()) {
    const Expr& element = list.elements[static_cast<size_t>(row)];
    if (element->op == Op::Const) return to_string(element->value);
    const std::optional<Dim> size = as_size(element);
    return size ? to_string(*size) : "?";
  }
  std::string text;
  for (int64_t n = 0; n < list.shape[axis]; ++n) {
    text += (n > 0 ? ", " : "") + part_to_string(list, axis + 1, row * list.shape[axis] + n);
  }
  return "[" + text + "]";
}

}  // namespace

std::string axis_index(size_t from_right) { return kNotInUtf8 + std::to_string(from_right); }

bool is_axis_index(const std::string& index) { return index.starts_with(kNotInUtf8); }

std::vector<Expr> whole_axes(const Shape& shape) {
  std::vector<Expr> subscripts;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    subscripts.push_back(shape[axis] == 1 ? Expr() : index_expr(axis_index(shape.size() - 1 - axis)));
  }
  return subscripts;
}

Expr element_at(const Expr& expr, std::span<const Dim> position) {
  std::map<std::string, Dim> axes;
  for (size_t axis = 0; axis < position.size(); ++axis)
    axes.emplace(axis_index(position.size() - 1 - axis), position[axis]);
  return substitute_indices(expr, axes);
}

Term untyped_term(Expr expr) {
  const DType type = expr->type;
  return {.expr = std::move(expr), .type = type, .untyped = type != DType::Bool};
}

Term stored_term(const Expr& element, Shape shape) {
  return {cast(info(element->type).computed_in, element), element->type, std::move(shape)};
}

Expr stored_expr(const Term& term) { return cast(term.type, term.expr); }

Shape to_shape(const Sizes& sizes) { return {sizes.begin(), sizes.end()}; }

int64_t element_count(const Sizes& sizes) { return product(to_shape(sizes)).offset(); }

bool is_small(const Shape& shape) {
  const std::optional<Sizes> sizes = constant_sizes(shape);
  const auto is_short = [](int64_t size) { return size <= kMaxSettingSize; };
  return sizes && std::ranges::all_of(*sizes, is_short) && element_count(*sizes) <= kMaxSettingSize;
}

Shape position_of(int64_t offset, const Sizes& sizes) {
  Shape position(sizes.size());
  for (size_t axis = sizes.size(); axis-- > 0; offset /= sizes[axis]) position[axis] = offset % sizes[axis];
  return position;
}

List scalar_list(const Dim& value) { return {DType::I64, {}, {poly(value)}}; }

List vector_list(const Shape& values) {
  List list{DType::I64, {std::ssize(values)}, {}};
  for (const Dim& value : values) list.elements.push_back(poly(value));
  return list;
}

List to_list(const Contents& contents) {
  if (const List* list = std::get_if<List>(&contents)) return *list;
  const auto& tensor = std::get<Tensor>(contents);
  List list{tensor.type(), tensor.shape(), {}};
  for (int64_t offset = 0; offset < tensor.size(); ++offset)
    list.elements.push_back(constant(tensor.at(offset)));
  return list;
}

Expr read_list(const List& list, std::span<const Expr> subscripts) {
  return read_part(list, subscripts, 0, 0);
}

Term list_term(const List& list) {
  const Shape shape = to_shape(list.shape);
  return stored_term(read_list(list, whole_axes(shape)), shape);
}

std::optional<Expr> element_of(const Contents& contents, const std::vector<Expr>& subscripts) {
  const Tensor* tensor = std::get_if<Tensor>(&contents);
  const Sizes& shape = tensor != nullptr ? tensor->shape() : std::get<List>(contents).shape;
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t position = subscripts[axis]->value.integer;
    if (subscripts[axis]->op != Op::Const || position < 0 || position >= shape[axis]) return std::nullopt;
    offset = offset * shape[axis] + position;
  }
  return tensor != nullptr ? constant(tensor->at(offset))
                           : std::get<List>(contents).elements[static_cast<size_t>(offset)];
}

Contents simplest(List list) {
  if (!std::ranges::all_of(list.elements, [](const Expr& element) { return element->op == Op::Const; }))
    return list;
  Tensor tensor(list.type, list.shape);
  for (size_t n = 0; n < list.elements.size(); ++n)
    tensor.set(static_cast<int64_t>(n), list.elements[n]->value);
  return tensor;
}

std::string to_string(const List& list) { return part_to_string(list, 0, 0); }

}  // namespace hdfg::instantiation
