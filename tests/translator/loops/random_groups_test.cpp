// Random chains of equations that are groups, or nearly so, as C++ and on the interpreter.
#include <fmt/ranges.h>

#include <array>
#include <cstdlib>
#include <random>
#include <sstream>

#include "tests/translator/cpp/support.h"

namespace hdfg {
namespace {

/// Writes independent chains into one design. Every value is a small whole number, so that results are exact.
class ChainWriter {
 public:
  explicit ChainWriter(uint64_t seed) : random_(seed) {
    add_rows();
    add_attention();
    add_siblings();
    add_stencils();
  }

  [[nodiscard]] std::string design() const { return design_of(args_, body_); }

  SymbolValues symbols;

 private:
  using Names = std::vector<std::string>;

  int64_t draw(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % static_cast<uint64_t>(most - least + 1));
  }
  bool one_in(int64_t count) { return draw(1, count) == 1; }
  template <class T = std::string>
  T any_of(const std::vector<T>& items) {
    return items[random_() % items.size()];
  }

  std::string fresh(std::string_view stem) { return fmt::format("{}{}", stem, ++names_); }

  /// A number, or a symbol that will have it.
  std::string size(int64_t value) {
    if (!one_in(3)) return std::to_string(value);
    return symbols.emplace(fresh("N"), one_in(12) ? 1 : value).first->first;
  }

  std::string declare(std::string_view kind, const Names& shape) {
    std::string name = fresh(kind.substr(0, 1));
    args_.push_back(fmt::format("{}: {} {}[{}]", name, kind, type_, fmt::join(shape, ", ")));
    return name;
  }

  /// A temporary, and now and then an output.
  std::string result(const Names& shape, bool is_output) {
    return is_output || one_in(8) ? declare("output", shape) : fresh("t");
  }

  static std::string at(const std::string& tensor, const Names& subscripts) {
    return fmt::format("{}[{}]", tensor, fmt::join(subscripts, ", "));
  }

  static std::string ranges(const Names& indices, const Names& shape) {
    Names each;
    for (size_t axis = 0; axis < shape.size(); ++axis) each.push_back(indices[axis] + " < " + shape[axis]);
    return fmt::format("{}", fmt::join(each, ", "));
  }

  void define(const std::string& name, const Names& indices, const Names& shape, const std::string& value) {
    body_.push_back(fmt::format("{} = {} for {}", at(name, indices), value, ranges(indices, shape)));
  }

  std::string mixed(const std::string& a, const std::string& b) {
    const std::string form =
        any_of({"max(min({0} - {1}, 7), -7)", "min({0} * {1}, 5) if {0} * {1} > -9 else 1",
                "max({0}, 0) - min(abs({1}), 3)", "min(max({0} + {1}, -6), 6)"});
    return fmt::format(fmt::runtime(form), a, b);
  }

  void add_rows() {
    type_ = any_of({"f32", "f32", "f64", "i32"});
    Names outer = {size(any_of<int64_t>({5, 67, 130, 521}))};
    if (one_in(2)) outer.insert(outer.begin(), size(draw(1, 3)));
    Names inner = {size(any_of<int64_t>({3, 8, 19, 33}))};
    if (one_in(4)) inner.insert(inner.begin(), size(draw(1, 2)));
    const Names rows = outer.size() == 1 ? Names{"i"} : Names{"b", "i"};
    const Names along = inner.size() == 1 ? Names{"j"} : Names{"p", "j"};
    Names all = rows;
    Names shape = outer;
    all.insert(all.end(), along.begin(), along.end());
    shape.insert(shape.end(), inner.begin(), inner.end());
    Names wholes = {declare("input", shape), declare("input", shape)};
    Names totals;
    for (int64_t left = draw(2, 4); left > 0; --left) {
      totals.push_back(result(outer, false));
      define(totals.back(), rows, outer,
             fmt::format("{}[{}]({})", any_of({"sum", "max", "min"}), ranges(along, inner),
                         at(wholes.back(), all)));
      Names turned = all;
      Names row = rows;
      if (one_in(4)) turned.back() = inner.back() + " - 1 - j";
      if (one_in(10)) row.back() = outer.back() + " - 1 - i";
      const std::string value =
          mixed(fmt::format("({} - {})", at(wholes.back(), all), at(totals.back(), row)),
                at(any_of(wholes), turned));
      wholes.push_back(result(shape, left == 1));
      define(wholes.back(), all, shape, value);
      if (one_in(4)) {
        body_.push_back(fmt::format("{} {} 2 for {}, i < j < {}", at(wholes.back(), all), any_of({"=", "+="}),
                                    ranges(all, {shape.begin(), shape.end() - 1}), shape.back()));
      }
    }
  }

  void add_attention() {
    type_ = any_of({"f32", "f32", "f64"});
    const std::string heads = size(any_of<int64_t>({1, 2, 4}));
    const std::string queries = size(any_of<int64_t>({7, 33, 131}));
    const std::string keys = size(any_of<int64_t>({9, 16, 35}));
    const std::string width = std::to_string(any_of<int64_t>({4, 9, 16}));
    const std::string query = declare("input", {queries, heads, width});
    const std::string key = declare("input", {heads, keys, width});
    const std::string head = one_in(4) ? "0" : "h";
    const Names all = {"h", "i", "j"};
    const Names shape = {heads, queries, keys};
    const std::string score = result(shape, false);
    define(score, all, shape, fmt::format("sum[e]({}[i, h, e] * {}[{}, j, e]) * 2", query, key, head));
    if (one_in(2))
      body_.push_back(
          fmt::format("{}[h, i, j] = -99 for h < {}, i < {}, i < j < {}", score, heads, queries, keys));
    const std::string top = result({heads, queries}, false);
    define(top, {"h", "i"}, {heads, queries}, fmt::format("max[j]({})", at(score, all)));
    // Values that come between the scores and their use must not part the group.
    const std::string value = fresh("t");
    body_.push_back(fmt::format("{} = abs({}) - 1", value, declare("input", {heads, keys, width})));
    const std::string share = result(shape, false);
    define(share, all, shape, fmt::format("max({} - {}[h, i], -20)", at(score, all), top));
    const std::string sum = fmt::format("sum[j]({} * {}[{}, j, e])", at(share, all), value, head);
    const std::string target = any_of({"h, i, e", "i, h, e", "i, " + width + " * h + e"});
    const Names out = target == "h, i, e"   ? Names{heads, queries, width}
                      : target == "i, h, e" ? Names{queries, heads, width}
                                            : Names{queries, width + " * " + heads};
    body_.push_back(fmt::format("{}[{}] = {} for h < {}, i < {}, e < {}", declare("output", out), target, sum,
                                heads, queries, width));
  }

  void add_siblings() {
    type_ = any_of({"f32", "f32", "f64", "i32", "i16"});
    const bool is_line = one_in(2);
    const Names all = is_line ? Names{"j"} : Names{"i", "j"};
    const Names shape = is_line ? Names{std::to_string(any_of<int64_t>({5, 37, 9001}))}
                                : Names{std::to_string(draw(1, 20)), std::to_string(draw(2, 70))};
    const Names states = {declare("state", shape), declare("state", shape)};
    Names wholes = {states[0], states[1], declare("input", shape)};
    const std::string line = declare("input", {shape.back()});
    for (int64_t left = draw(3, 6); left > 0; --left) {
      Names turned = all;
      if (one_in(8)) turned.back() = shape.back() + " - 1 - j";
      const std::string value =
          mixed(at(wholes.back(), all), one_in(5) ? line + "[j]" : at(any_of(wholes), turned));
      wholes.push_back(left > 1 && one_in(2) ? any_of(states) : result(shape, left == 1));
      define(wholes.back(), all, shape, value);
    }
  }

  /// Along one axis: what the next tensor's size is, and how it reads the last at a few places.
  struct Slide {
    std::string size;
    Names subscripts;
    std::string guard = {};  ///< Of the first subscript.
  };

  Slide slide(const std::string& index, const std::string& size, bool is_short) {
    const auto form = [&](std::string_view text) { return fmt::format(fmt::runtime(text), index, size); };
    switch (is_short ? 0 : draw(0, 5)) {
      case 1: return {form("{1} - 2"), {index, form("{0} + 1"), form("{0} + 2")}};
      case 2: return {size, {form("{0} - 2"), index, index}, form("{0} >= 2")};
      case 3: return {size, {form("max({0} - 1, 0)"), index, form("min({0} + 2, {1} - 1)")}};
      case 4: return {form("({1}) // 2"), {form("2 * {0}"), form("2 * {0} + 1"), form("2 * {0}")}};
      case 5: return {form("{1} - 3"), {form("{0} + 3"), form("{0} + 1"), form("{0} + r")}};
      default: return {size, {index, index, index}};
    }
  }

  void add_stencils() {
    type_ = any_of({"f32", "f32", "f64", "i32"});
    const Sizes sizes = any_of<Sizes>({{70001}, {131, 531}, {67, 1203}, {3, 150, 171}, {41, 37, 45}});
    Names all = {"h", "i", "j"};
    all.erase(all.begin(), all.end() - std::ssize(sizes));
    Names shape;
    for (const int64_t each : sizes)
      shape.push_back(one_in(3) ? symbols.emplace(fresh("N"), each).first->first : std::to_string(each));
    std::string last = declare("input", shape);
    for (int64_t left = draw(2, 3); left > 0; --left) {
      std::array<Names, 3> places;
      std::string guard = "true";
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        const Slide along = slide(all[axis], shape[axis], sizes[axis] < 8);
        shape[axis] = along.size;
        for (size_t n = 0; n < places.size(); ++n) places[n].push_back(along.subscripts[n]);
        if (!along.guard.empty()) guard += " and " + along.guard;
      }
      const std::string third = at(last, places[2]);
      const std::string value =
          fmt::format("({} if {} else 1) - 2 * {} + {}", at(last, places[0]), guard, at(last, places[1]),
                      third.find("+ r") == std::string::npos ? third : "max[r < 3](" + third + ")");
      last = left == 1 ? declare("output", shape) : fresh("t");
      define(last, all, shape, value);
    }
  }

  std::mt19937_64 random_;
  Names args_;
  Names body_;
  std::string type_;
  int names_ = 0;
};

}  // namespace

TEST_CASE("random groups give the same results as C++ and on the interpreter") {
  uint64_t first = 0;
  uint64_t count = 5;
  if (const char* const seeds = std::getenv("HDFG_SEEDS")) std::istringstream(seeds) >> first >> count;
  std::set<loops::Schedule> used;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const ChainWriter chains(seed);
    INFO("seed ", seed, ":\n", chains.design());
    const Program program = load_yaml(chains.design()).program;
    CHECK(check_equals_reference(program, chains.symbols));
    for (const auto& [schedule, times] : schedules_of(program)) used.insert(schedule);
  }
  using enum loops::Schedule;
  for (const loops::Schedule schedule : {Rows, Attention, Siblings, Stencils}) CHECK(used.contains(schedule));
}

}  // namespace hdfg
