// Random expressions of the design language whose float arithmetic is exact, so that any order gives equal
// results.
#pragma once

#include <limits>
#include <random>
#include <string>
#include <vector>

#include "hdfg/dtype.h"

namespace hdfg {

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  int below(size_t count) { return static_cast<int>(random_() % count); }
  bool one_in(size_t count) { return below(count) == 0; }
  template <class T>
  T any_of(const std::vector<T>& items) {
    return items[static_cast<size_t>(below(items.size()))];
  }
  std::string word(const std::vector<std::string>& words) { return any_of(words); }

 private:
  std::mt19937_64 random_;
};

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

struct RandomTensor {
  std::string name;
  DType type;
  std::vector<std::string> dims;
  double bound;  ///< On the magnitude of its elements, which are whole numbers.
};

/// An index, which is below its dimension.
struct RandomIndex {
  std::string name;
  std::string dim;
};
using RandomIndices = std::vector<RandomIndex>;

struct RandomTerm {
  std::string text;
  double bound;
};

/// `[a, b]`, or nothing for none.
[[nodiscard]] std::string bracketed(const std::vector<std::string>& items);

class RandomExpressions {
 public:
  RandomExpressions(Dice& dice, const std::vector<RandomTensor>& tensors, std::vector<std::string> dims)
      : dice_(dice), tensors_(tensors), dims_(std::move(dims)) {}

  /// `type` is one that arithmetic happens in, or `bool`.
  RandomTerm value(DType type, const RandomIndices& indices, int depth);
  RandomTerm element(DType type, const RandomTensor& tensor, const RandomIndices& indices);
  std::string condition(const RandomIndices& indices, int depth);
  /// A subscript for an axis of `dim` that reads data.
  std::string position(const std::string& dim, const RandomIndices& indices);
  RandomIndex new_index(const std::string& dim);
  static RandomTerm limited(DType type, const RandomTerm& term, double bound);

 private:
  const RandomTensor& any_tensor();
  std::string subscript(const std::string& dim, const RandomIndices& indices, std::string& guard);
  RandomTerm leaf(DType type, const RandomIndices& indices);
  RandomTerm operation(DType type, const RandomIndices& indices, int depth);
  RandomTerm reduction(DType type, const RandomIndices& indices, int depth);

  Dice& dice_;
  const std::vector<RandomTensor>& tensors_;
  std::vector<std::string> dims_;
  int indices_made_ = 0;
};

}  // namespace hdfg
