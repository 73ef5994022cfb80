// Rewrites of contractions. None makes a tensor the size of the whole iteration space.
#include "translator/legalize/rewrites.h"

namespace hdfg::legalization {
namespace {

/// A tensor with a letter for each axis.
struct Lettered {
  ValueId id;
  std::string letters;
};

bool has_letter(const std::string& letters, char letter) { return letters.find(letter) != std::string::npos; }

/// Those of `letters` that are in `others`, or those that are not.
std::string filtered(std::string letters, const std::string& others, bool are_in) {
  std::erase_if(letters, [&](char letter) { return has_letter(others, letter) != are_in; });
  return letters;
}

Axes axes_of(const Lettered& x, const std::string& letters) {
  Axes axes;
  for (const char letter : letters) axes.push_back(static_cast<int64_t>(x.letters.find(letter)));
  return axes;
}

Shape sizes_of(const Builder& b, const Lettered& x, const std::string& letters) {
  Shape sizes;
  for (const char letter : letters) sizes.push_back(b.shape(x.id)[x.letters.find(letter)]);
  return sizes;
}

Lettered summed_except(Builder& b, const Lettered& x, const std::string& kept) {
  return {b.reduce(Primitive::Sum, x.id, axes_of(x, filtered(x.letters, kept, false))),
          filtered(x.letters, kept, true)};
}

/// `x` as matrices, under the axes of `batch`.
ValueId as_matrices(Builder& b, const Lettered& x, const std::string& batch, const std::string& rows,
                    const std::string& columns) {
  Shape shape = sizes_of(b, x, batch);
  shape.insert(shape.end(), {product(sizes_of(b, x, rows)), product(sizes_of(b, x, columns))});
  return b.reshape(b.transpose(x.id, axes_of(x, batch + rows + columns)), shape);
}

/// A side of a product, with the leading axes of the result as one.
ValueId as_one_batch(Builder& b, ValueId x, const Shape& batch) {
  const Shape shape = b.shape(x);
  Shape whole = batch;
  whole.insert(whole.end(), shape.end() - 2, shape.end());
  return b.reshape(b.broadcast(x, whole), {product(batch), shape.end()[-2], shape.back()});
}

}  // namespace

ValueId einsum_by_matmul(const Site& site) {
  if (!site.is(Primitive::Einsum)) return kNone;
  Builder& b = site.b;
  const std::string& text = site.operation.text;
  const size_t comma = text.find(',');
  const size_t arrow = text.find("->");
  const std::string output = text.substr(arrow + 2);
  const std::string right = text.substr(comma + 1, arrow - comma - 1);
  const Lettered x = summed_except(b, {site.x(), text.substr(0, comma)}, right + output);
  const Lettered y = summed_except(b, {site.y(), right}, x.letters + output);

  const std::string shared = filtered(x.letters, y.letters, true);
  const std::string batch = filtered(output, shared, true);
  const std::string depth = filtered(shared, output, false);
  const std::string rows = filtered(x.letters, shared, false);
  const std::string columns = filtered(y.letters, shared, false);
  const ValueId matrices =
      b.matmul(as_matrices(b, x, batch, rows, depth), as_matrices(b, y, batch, depth, columns));

  Shape shape = sizes_of(b, x, batch + rows);
  for (const Dim& size : sizes_of(b, y, columns)) shape.push_back(size);
  const Lettered result = {b.reshape(matrices, shape), batch + rows + columns};
  return b.transpose(result.id, axes_of(result, output));
}

/// Leaves two matrices, or two equally long batches of them.
ValueId matmul_of_matrices(const Site& site) {
  if (!site.is(Primitive::MatMul)) return kNone;
  Builder& b = site.b;
  ValueId x = b.rank(site.x()) == 1 ? b.unsqueeze(site.x(), {0}) : site.x();
  ValueId y = b.rank(site.y()) == 1 ? b.unsqueeze(site.y(), {1}) : site.y();
  const Shape left = b.shape(x);
  const Shape right = b.shape(y);
  if (right.size() == 2) {
    x = b.reshape(x, {product({left.begin(), left.end() - 1}), left.back()});
  } else {
    const Shape batch =
        arrays::broadcast_shapes({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
    x = as_one_batch(b, x, batch);
    y = as_one_batch(b, y, batch);
  }
  return x == site.x() && y == site.y() ? kNone : b.reshape(b.matmul(x, y), site.result.shape);
}

/// A sum of outer products.
ValueId matmul_by_loop(const Site& site) {
  Builder& b = site.b;
  if (!site.is(Primitive::MatMul) || b.rank(site.x()) < 2 || b.rank(site.y()) < 2) return kNone;
  const DType type = info(site.type).computed_in;
  const ValueId x = b.cast(type, site.x());
  const ValueId y = b.cast(type, site.y());
  const auto add_product = [&](const Values& carried) {
    const auto line = [&](ValueId side, int64_t from_last) {
      const int64_t axis = std::ssize(b.shape(side)) - from_last;
      return b.unsqueeze(b.slice(side, axis, {Dim::index(site.index)}), {axis});
    };
    return Values{b.apply(Op::Add, {carried[0], b.apply(Op::Mul, {line(x, 1), line(y, 2)})})};
  };
  const ValueId zeros = b.full(site.result.shape, integer_scalar(0, type));
  return b.cast(site.type,
                b.loop(site.index, b.integer(0), b.size(b.shape(x).back()), {zeros}, add_product)[0]);
}

}  // namespace hdfg::legalization
