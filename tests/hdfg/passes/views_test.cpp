#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "hdfg/passes/inlining.h"
#include "hdfg/passes/sums_of_products.h"
#include "tests/hdfg/passes/small_designs.h"

namespace hdfg::small_designs {
namespace {

struct Kernels {
  int all = 0;
  int copies = 0;
  int unstrided_sides = 0;
};

Kernels kernels_left(const Words& args, const Words& body) {
  const Program program = with_weights(flat_program(args, body));
  const Program changed = simplified_graph(program);
  check_nearly_as(changed, program);
  Kernels kernels;
  for (const Node& node : changed.top->nodes) {
    if (node.as<Equation>() == nullptr) continue;
    ++kernels.all;
    kernels.copies += is_view(node.as<Equation>()->value) ? 1 : 0;
    kernels.unstrided_sides += count_unstrided_sides(*changed.top, node);
  }
  return kernels;
}

/// A chain of rearrangements, with some exact arithmetic between them. Each step may go back to an earlier
/// tensor.
class RandomRearrangements {
 public:
  explicit RandomRearrangements(unsigned seed) : random_(seed) {}

  Program design() {
    shapes_ = {{below(2) == 0 ? Dim::symbol("N") : Dim(4), 6, Dim(1) + static_cast<int64_t>(below(4))}};
    for (size_t steps = 3 + below(8); steps > 0; --steps) add_step();
    const size_t other = below(shapes_.size());
    body_.push_back(fmt::format("y = t{}", shapes_.size() - 1));
    body_.push_back(fmt::format("z = t{}", other));
    return flat_program(
        {"t0: input i32" + to_string(shapes_.front()), "y: output i32" + to_string(shapes_.back()),
         "z: output i32" + to_string(shapes_[other])},
        body_);
  }

 private:
  size_t below(size_t count) { return random_() % count; }

  void add_step() {
    const size_t source = below(6) == 0 ? below(shapes_.size()) : shapes_.size() - 1;
    const std::string x = fmt::format("t{}", source);
    const std::string y = fmt::format("t{}", shapes_.size());
    Shape shape = shapes_[source];
    const size_t axis = below(shape.size());
    switch (below(9)) {
      case 0: body_.push_back(fmt::format("{0} = {1} * {1} + 3", y, x)); break;
      case 1:
      case 2: body_.push_back(transposed(y, x, shape)); break;
      case 3:
        shape[axis] = shape[axis] * 2;
        body_.push_back(fmt::format("{0} = array.concat({1}, {1} + 1, axis={2})", y, x, axis));
        break;
      case 4: body_.push_back(sliced(y, x, shape, axis)); break;
      case 5:
        body_.push_back(fmt::format("{0}[..., j] = sum[k]({1}[..., k] * t0[0, j, 0]) for j < 6", y, x));
        shape.back() = 6;
        break;
      default:
        shape = regrouped(shape);
        body_.push_back(fmt::format("{} = array.reshape({}, {})", y, x, to_string(shape)));
    }
    shapes_.push_back(shape);
  }

  std::string transposed(const std::string& y, const std::string& x, Shape& shape) {
    std::vector<size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    const size_t first = below(shape.size());
    const size_t second = below(shape.size());
    std::swap(order[first], order[second]);
    std::swap(shape[first], shape[second]);
    return fmt::format("{} = array.transpose({}, [{}])", y, x, fmt::join(order, ", "));
  }

  std::string sliced(const std::string& y, const std::string& x, Shape& shape, size_t axis) {
    Words places(shape.size(), ":");
    if (const std::optional<int64_t> size = shape[axis].constant()) {
      const auto first = static_cast<int64_t>(below(static_cast<size_t>(*size)));
      const auto step = static_cast<int64_t>(1 + below(2));
      places[axis] = fmt::format("{}::{}", first, step);
      shape[axis] = (*size - first + step - 1) / step;
    }
    return fmt::format("{} = {}[{}]", y, x, fmt::join(places, ", "));
  }

  /// The same factors, mostly in the same order, in other axes.
  Shape regrouped(const Shape& shape) {
    Shape factors;
    for (Dim size : shape) {
      for (const int64_t prime : {2, 3, 2}) {
        if (const std::optional<Dim> rest = exact_div(size, prime)) {
          factors.emplace_back(prime);
          size = *rest;
        }
      }
      factors.push_back(size);
    }
    if (below(4) == 0) std::ranges::reverse(factors);
    Shape axes = {1};
    for (const Dim& factor : factors) {
      if (axes.size() < 4 && below(3) == 0) axes.emplace_back(1);
      axes.back() = axes.back() * factor;
    }
    return axes;
  }

  std::mt19937 random_;
  std::vector<Shape> shapes_;
  Words body_;
};

}  // namespace

TEST_CASE("attention's heads, its scales and its residual need no kernels of their own") {
  for (const std::string sizes : {"1, 5", "B, S"}) {
    const std::string heads = fmt::format("[{}, 2, 4]", sizes);
    const Kernels kernels = kernels_left(
        {"x: input f32[" + sizes + ", 8]", "w: param f32[8, 24]", "out: param f32[8, 8]",
         "y: output f32[" + sizes + ", 8]"},
        {"all[b, s, j] = sum[k](x[b, s, k] * w[k, j])",
         "q = array.transpose(array.reshape(all[:, :, 0:8], " + heads + "), [0, 2, 1, 3]) * 0.3",
         "key = array.transpose(array.reshape(all[:, :, 8:16], " + heads + "), [0, 2, 3, 1]) / 7",
         "v = array.transpose(array.reshape(all[:, :, 16:24], " + heads + "), [0, 2, 1, 3])",
         "p[b, h, i, j] = sum[d](q[b, h, i, d] * key[b, h, d, j])", "weights = 1 + tanh(p / 64)",
         "mixed[b, h, i, d] = sum[j](weights[b, h, i, j] * v[b, h, j, d])",
         "rows = array.reshape(array.transpose(mixed, [0, 2, 1, 3]), [prod([" + sizes + "]), 8])",
         "projected[r, j] = sum[k](rows[r, k] * out[k, j]) * 0.01",
         "y = x + array.reshape(projected, [" + sizes + ", 8])"});
    CHECK(kernels.all == 4);
    CHECK(kernels.copies == 0);
    CHECK(kernels.unstrided_sides == 0);
  }
}

TEST_CASE("an activation that reads its input twice ends in the product, also after a reshape") {
  const Words args = {"x: input f32[N, 3, 8]", "w: param f32[8, 6]", "y: output f32[N, 3, 6]"};
  const Words product = {"rows = array.reshape(x, [3 * N, 8])", "z[r, j] = sum[k](rows[r, k] * w[k, j])",
                         "h = array.reshape(z, [N, 3, 6])"};
  for (const std::string gate :
       {"gate = 1 / (1 + exp(-h))", "gate = 1 + erf(h)", "gate = 1 if h > 0 else 0.1"}) {
    Words body = product;
    body.insert(body.end(), {gate, "y = h * f32(gate)"});
    CHECK(kernels_left(args, body).all == 1);
  }
}

TEST_CASE("a product keeps its matrices, and is never put under a condition") {
  const Kernels merged =
      kernels_left({"x: input f32[3, 5, 4]", "w: param f32[3, 4, 6]", "y: output f32[5, 6]"},
                   {"turned[s, h, d] = x[h, s, d]", "y[s, j] = sum[h, d](turned[s, h, d] * w[h, d, j])"});
  CHECK((merged.copies == 1 && merged.unstrided_sides == 0));
  CHECK(kernels_left({"x: input f32[4, 4]", "y: output f32[5, 4]"},
                     {"z[i, j] = sum[k](x[i, k] * x[k, j])", "y = array.pad(z, [0, 0], [1, 0])"})
            .all == 2);
}

TEST_CASE("a producer writes through a reshape whose axes do not line up, and into a concatenation") {
  CHECK(kernels_left({"x: input f32[6, 4]", "y: output f32[4]"},
                     {"z = array.reshape(exp(x), [4, 6])", "y[i] = max[k](z[i, k])"})
            .copies == 0);
  CHECK(kernels_left({"x: input f32[6, 4]", "y: output f32[6, 8]"}, {"y = array.concat(exp(x), -x, axis=1)"})
            .copies == 0);
}

TEST_CASE("random rearrangements keep their results") {
  int before = 0;
  int left = 0;
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    const Program program = RandomRearrangements(seed).design();
    before += count_nodes<Equation>(program);
    left += count_nodes<Equation>(after([](const Program& flat) { return run_passes(flat, true); }, program));
  }
  CHECK(2 * left < before);
}

}  // namespace hdfg::small_designs
