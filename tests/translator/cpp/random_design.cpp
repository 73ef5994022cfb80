#include "tests/translator/cpp/random_design.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <sstream>

#include "tests/translator/cpp/random_expressions.h"
#include "tests/translator/cpp/support.h"

namespace hdfg {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kHelpers = R"(  smooth:
    args:
      - x: input T[L]
      - y: output T[L]
    body:
      - y[i] = x[i] + (x[i - 1] if i > 0 else 0)
      - for: 1 <= t < L
        do:
          - y[t] max= y[t - 1] - 1
  tally:
    args:
      - x: input T[L]
      - y: output T[L]
    locals:
      - total: state T = 1
    body:
      - y = x + total
      - total += sum[i](x[i])
)";

class DesignMaker {
 public:
  explicit DesignMaker(uint64_t seed) : dice_(seed), exprs_(dice_, tensors_, dims_) {}

  RandomDesign make() {
    for (const std::string& dim : dims_) {
      const auto size =
          dice_.any_of<int64_t>({1, 2, 3, 5, 8, 9, 16, 17, 20, 33, 41, 70, dice_.one_in(3) ? 0 : 12});
      (dim == "F" || dice_.one_in(2) ? made_.bindings.dims : made_.symbols)[dim] = size;
    }
    // The first three have one axis, which keeps subscripts that read them short.
    for (const std::string& dim : dims_) declare("input", any_type(), {dim}, 4);
    for (int count = 0; count < 3; ++count) declare("input", any_type(), any_shape(), 4);
    declare("state", any_type(), Words(static_cast<size_t>(dice_.below(3)), "F"), kUnbounded);
    const size_t given = tensors_.size();
    for (int count = 4 + dice_.below(6); count > 0; --count) add_statement({});
    for (size_t n = given; n < tensors_.size(); ++n) {
      if (n + 2 < tensors_.size() && dice_.one_in(2)) continue;
      const RandomTensor& tensor = tensors_[n];
      args_.push_back(fmt::format("y{}: output {}{}", n, name_of(tensor.type), bracketed(tensor.dims)));
      body_.push_back(fmt::format("y{} = {}", n, tensor.name));
    }
    made_.yaml = design_of(args_, {}, locals_) + "    body:\n";
    for (const std::string& line : body_)
      made_.yaml += (line.starts_with(' ') ? "      " : "      - ") + line + "\n";
    made_.yaml += kHelpers;
    return made_;
  }

 private:
  DType any_type() {
    using enum DType;
    return dice_.any_of<DType>({F32, F32, F32, F32, F32, F64, I32, I32, I64, U8, I16, U32, F16, Bool});
  }

  Words any_shape() {
    Words shape(static_cast<size_t>(dice_.any_of<int>({0, 1, 1, 2, 2, 2, 2, 3})));
    for (std::string& dim : shape) dim = dice_.any_of(dims_);
    return shape;
  }

  RandomTensor declare(const std::string& kind, DType type, const Words& dims, double bound) {
    RandomTensor tensor{fmt::format("{}{}", kind.empty() ? 't' : kind[0], args_.size() + locals_.size()),
                        type, dims, bound};
    (kind.empty() ? locals_ : args_)
        .push_back(fmt::format("{}: {} {}{}", tensor.name, kind, name_of(type), bracketed(dims)));
    if (kind == "input" || kind == "state") tensors_.push_back(tensor);
    return tensor;
  }

  /// A constant if its sizes are fixed, else an input.
  std::string new_operand(DType type, const Words& dims) {
    Sizes shape;
    for (const std::string& dim : dims) {
      if (made_.bindings.dims.contains(dim)) shape.push_back(made_.bindings.dims.at(dim));
    }
    if (shape.size() != dims.size() || dice_.one_in(4)) return declare("input", type, dims, 4).name;
    std::string name = declare("param", type, dims, 4).name;
    made_.bindings.params.emplace(name, small_numbers(type, shape, args_.size()));
    return name;
  }

  RandomIndices indices_for(const Words& dims) {
    RandomIndices indices;
    for (const std::string& dim : dims) indices.push_back(exprs_.new_index(dim));
    return indices;
  }

  static Words each(const RandomIndices& indices, std::string RandomIndex::*part) {
    Words words;
    for (const RandomIndex& index : indices) words.push_back(index.*part);
    return words;
  }
  static std::string at(const RandomIndices& indices) { return bracketed(each(indices, &RandomIndex::name)); }
  static RandomIndices joined(RandomIndices first, const RandomIndices& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }
  static std::string ranges(const RandomIndices& indices) {
    std::string text;
    for (const RandomIndex& index : indices)
      text += fmt::format("{}{} < {}", text.empty() ? "" : ", ", index.name, index.dim);
    return text;
  }

  RandomIndices shuffled(RandomIndices indices) {
    for (size_t n = indices.size(); n > 1; --n)
      std::swap(indices[n - 1], indices[static_cast<size_t>(dice_.below(n))]);
    return indices;
  }

  std::string stored_value(DType type, const RandomIndices& indices, double bound) {
    const DType computed = info(type).computed_in;
    return RandomExpressions::limited(computed, exprs_.value(computed, indices, 1 + dice_.below(3)), bound)
        .text;
  }

  void add_definition(const RandomIndices& outer) {
    const DType type = any_type();
    const RandomTensor tensor = declare("", type, any_shape(), is_float(type) ? 50 : kUnbounded);
    const RandomIndices own = indices_for(tensor.dims);
    body_.push_back(fmt::format("{}{} = {}{}{}", tensor.name, at(own),
                                stored_value(type, joined(outer, own), 50), own.empty() ? "" : " for ",
                                ranges(own)));
    tensors_.push_back(tensor);
  }

  /// Overwrites or updates part of a tensor, often from itself.
  void add_update(const RandomIndices& outer) {
    std::vector<size_t> writable;
    for (size_t n = 0; n < tensors_.size(); ++n) {
      if (tensors_[n].name[0] != 'i') writable.push_back(n);
    }
    const size_t chosen = dice_.any_of(writable);
    const RandomTensor tensor = tensors_[chosen];
    const std::string how =
        tensor.type == DType::Bool ? "=" : dice_.word({"=", "=", "+=", "+=", "-=", "max=", "min="});
    RandomIndices indices = outer;
    Words subscripts;
    std::string clause;
    const auto add_range = [&](const std::string& dim, const std::string& begin) {
      indices.push_back(exprs_.new_index(dim));
      clause +=
          fmt::format("{} {} <= {} < {}", clause.empty() ? " for" : ",", begin, indices.back().name, dim);
    };
    for (const std::string& dim : tensor.dims) {
      if (!outer.empty() && outer.back().dim == dim && !dice_.one_in(4)) {
        subscripts.push_back(outer.back().name);
        continue;
      }
      add_range(dim, dice_.word({"0", "0", "0", "1", indices.empty() ? "2" : indices.back().name}));
      const std::string index = indices.back().name;
      subscripts.push_back(
          dice_.word({index, index, index, index, index + " // 2", fmt::format("{} - 1 - {}", dim, index)}));
      if (dice_.one_in(8))
        subscripts.back() = fmt::format("({} + {}) % {}", index, exprs_.position(dim, indices), dim);
    }
    if (how != "=" && indices.size() < 3 && dice_.one_in(3)) add_range(dice_.any_of(dims_), "0");
    std::string value = stored_value(tensor.type, indices, 4);
    if (tensor.type != DType::Bool && dice_.one_in(2)) {
      const DType computed = info(tensor.type).computed_in;
      value = RandomExpressions::limited(
                  computed, {value + " + " + exprs_.element(computed, tensor, indices).text, 54}, 4)
                  .text;
    }
    body_.push_back(fmt::format("{}{} {} {}{}", tensor.name, bracketed(subscripts), how, value, clause));
    tensors_[chosen].bound = kUnbounded;
  }

  void add_contraction() {
    const auto type = dice_.any_of<DType>({DType::F32, DType::F32, DType::F64, DType::I32});
    const auto group = [&](size_t count) { return indices_for(Words(count, dice_.any_of(dims_))); };
    // At most one role has a second index, which keeps the interpreter quick.
    const int doubled = dice_.below(8);
    const RandomIndices batch = group(doubled == 0 ? 1 : 0);
    const RandomIndices rows = joined(group(1), group(doubled == 1 ? 1 : 0));
    const RandomIndices columns = joined(group(1), group(doubled == 2 ? 1 : 0));
    const RandomIndices depth = joined(group(1), group(doubled == 3 ? 1 : 0));
    const auto factor = [&](const RandomIndices& side) {
      const RandomIndices own = shuffled(joined(joined(batch, side), depth));
      if (dice_.one_in(3)) return exprs_.element(type, dice_.any_of(tensors_), own).text;
      return fmt::format("{}({}{})", name_of(type),
                         new_operand(dice_.one_in(5) ? DType::I8 : type, each(own, &RandomIndex::dim)),
                         at(own));
    };
    const auto sum = [&] {
      const std::string left = factor(rows);
      return fmt::format("sum[{}]({} * {})", ranges(depth), left, factor(columns));
    };
    const RandomIndices own = shuffled(joined(joined(batch, rows), columns));
    std::string value = sum();
    if (dice_.one_in(5)) value += " - " + sum();
    if (dice_.one_in(2))
      value = fmt::format("max({} + {}, 0)", value, exprs_.element(type, dice_.any_of(tensors_), own).text);
    const RandomTensor tensor = declare("", type, each(own, &RandomIndex::dim), kUnbounded);
    body_.push_back(fmt::format("{}{} = {} for {}", tensor.name, at(own), value, ranges(own)));
    tensors_.push_back(tensor);
  }

  /// A softmax, with some other function in the place of `exp`.
  void add_rows() {
    const RandomIndices rows =
        indices_for(Words(1 + static_cast<size_t>(dice_.below(2)), dice_.any_of(dims_)));
    const RandomIndices all = joined(rows, indices_for({dice_.any_of(dims_)}));
    const auto type = dice_.any_of<DType>({DType::F32, DType::F64});
    const std::string name = fmt::format("rough{}", args_.size());
    args_.push_back(
        fmt::format("{}: output {}{}", name, name_of(type), bracketed(each(all, &RandomIndex::dim))));
    const std::string function =
        dice_.word({"exp(", "2 + tanh(", "2 + erf(", "log(2 - ", "sqrt(1 - ", "2 + sin("});
    const std::string value = stored_value(type, all, 8);
    const std::string along = ranges({all.back()});
    body_.push_back(fmt::format("{}x{} = {} for {}", name, at(all), value, ranges(all)));
    body_.push_back(fmt::format("{0}m{1} = max[{2}]({0}x{3})", name, at(rows), along, at(all)));
    body_.push_back(fmt::format("{0}e{1} = {2}{0}x{1} - {0}m{3})", name, at(all), function, at(rows)));
    body_.push_back(fmt::format("{0}s{1} = sum[{2}]({0}e{3})", name, at(rows), along, at(all)));
    body_.push_back(fmt::format("{0}{1} = {0}e{1} / {0}s{2}", name, at(all), at(rows)));
  }

  void add_mapped_call() {
    const auto type = dice_.any_of<DType>({DType::F32, DType::I32});
    const bool has_state = dice_.one_in(2);
    const RandomIndices own = indices_for({has_state ? "F" : dice_.any_of(dims_), dice_.any_of(dims_)});
    const RandomTensor argument = declare("", type, each(own, &RandomIndex::dim), 4);
    const RandomTensor result = declare("", type, argument.dims, kUnbounded);
    body_.push_back(
        fmt::format("{}{} = {} for {}", argument.name, at(own), stored_value(type, own, 4), ranges(own)));
    body_.push_back(fmt::format("{0}[{1}] = {2}({3}[{1}])", result.name, own[0].name,
                                has_state ? "tally" : "smooth", argument.name));
    tensors_.push_back(result);
  }

  void add_block(const std::string& key, const RandomIndices& indices) {
    body_.push_back("  " + key + ":");
    const size_t start = body_.size();
    ++nesting_;
    for (int count = 1 + dice_.below(3); count > 0; --count) add_statement(indices);
    --nesting_;
    for (size_t n = start; n < body_.size(); ++n)
      body_[n].insert(0, body_[n].starts_with(' ') ? "    " : "    - ");
  }

  void add_control(const RandomIndices& outer) {
    if (dice_.one_in(3)) {
      body_.push_back("if: " + exprs_.condition(outer, 1));
      add_block("then", outer);
      if (dice_.one_in(2)) add_block("else", outer);
      return;
    }
    // A later pass may read what a later statement has updated.
    for (RandomTensor& tensor : tensors_) tensor.bound = tensor.name[0] == 'i' ? tensor.bound : kUnbounded;
    if (dice_.one_in(4) || !outer.empty()) {
      body_.insert(body_.end(), {"while: " + exprs_.condition(outer, 1), "  limit: 3"});
      return add_block("do", outer);
    }
    const RandomIndex pass = exprs_.new_index(dice_.any_of(dims_));
    body_.push_back(dice_.one_in(3) ? fmt::format("for: {} > {} >= 0", pass.dim, pass.name)
                                    : "for: " + ranges({pass}));
    body_.push_back(fmt::format("  step: {}", dice_.any_of<int>({1, 3, 7})));
    add_block("do", {pass});
  }

  void add_statement(const RandomIndices& outer) {
    const int kind = dice_.below(nesting_ > 0 ? 8 : 16);
    if (kind < 4) return add_update(outer);
    if (kind == 7 || kind == 8) return nesting_ < 2 ? add_control(outer) : add_update(outer);
    if (kind == 9 || kind == 10) return add_contraction();
    if (kind == 11) return add_rows();
    if (kind == 12) return add_mapped_call();
    add_definition(outer);
  }

  const Words dims_ = {"A", "B", "F"};
  Dice dice_;
  std::vector<RandomTensor> tensors_;
  RandomExpressions exprs_;
  RandomDesign made_;
  Words args_;
  Words locals_;
  Words body_;  ///< A line that starts with a space continues a block.
  int nesting_ = 0;
};

}  // namespace

RandomDesign random_design(uint64_t seed) { return DesignMaker(seed).make(); }

void check_random_designs(
    uint64_t count, const std::function<bool(const Program&, const SymbolValues&, uint64_t seed)>& check) {
  uint64_t first = 0;
  if (const char* const seeds = std::getenv("HDFG_SEEDS")) std::istringstream(seeds) >> first >> count;
  uint64_t ran = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const RandomDesign design = random_design(seed);
    std::string sizes;
    for (const auto& [name, size] : design.bindings.dims) sizes += fmt::format(" {} fixed at {}", name, size);
    for (const auto& [name, size] : design.symbols) sizes += fmt::format(" {} given as {}", name, size);
    INFO("seed ", seed, " with", sizes, ":\n", design.yaml);
    CHECK_NOTHROW(ran += check(load_yaml(design.yaml, design.bindings).program, design.symbols, seed));
  }
  // A design that fails on both compares no numbers.
  CHECK(4 * ran >= 3 * count);
}

}  // namespace hdfg
