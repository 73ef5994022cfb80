#include <algorithm>
#include <random>

#include "tests/support/behaviour.h"
#include "tests/visualize/read_dot.h"
#include "visualize/grouping.h"
#include "visualize/hiding.h"
#include "visualize/repeats.h"
#include "visualize/view.h"

namespace hdfg::testing {
namespace {

std::string scalar_component(const std::string& name, const std::vector<std::string>& body) {
  std::string text = fmt::format(
      "  {}:\n    args: [x: input f32, y: output f32]\n    locals: [w: param f32]\n    body:\n", name);
  for (const std::string& statement : body) text += "      - " + statement + "\n";
  return text;
}

Program with_stages(const std::string& components) {
  std::string text = "components:\n" + components;
  for (const char* name : {"a", "b", "c"}) text += scalar_component(name, {"y = w * x"});
  return program_of(text);
}

std::vector<Repeat> repeats_in(std::string_view letters, std::vector<int> cut_costs = {}) {
  cut_costs.resize(letters.size() + 1);
  return find_repeats(std::vector<size_t>(letters.begin(), letters.end()), cut_costs);
}

/// Steps that read any earlier results, with repeats among them.
Program random_body(std::mt19937& random) {
  std::vector<std::string> body = {"t0 = x"};
  const size_t reach = 1 + random() % 60;
  for (const size_t length = 60 + random() % 400; body.size() < length;) {
    const size_t period = 1 + random() % 4;
    const size_t first = random();
    for (size_t n = 0, end = period * (1 + random() % 5); n < end; ++n) {
      const size_t other = body.size() - 1 - random() % std::min(reach, body.size());
      body.push_back(fmt::format("t{} = {}(t{} + t{})", body.size(), "abc"[(first >> (n % period)) % 3],
                                 body.size() - 1, other));
    }
  }
  body.push_back(fmt::format("y = w + t{}", body.size() - 1));
  return with_stages(scalar_component("main", body));
}

TEST_CASE("repeats are found, the greatest saving first") {
  CHECK(repeats_in("abcabd").empty());
  CHECK(repeats_in("xaaaaaay") == std::vector<Repeat>{{1, 1, 6}});
  CHECK(repeats_in("abababxcdecde") == std::vector<Repeat>{{0, 2, 3}, {7, 3, 2}});
  CHECK(repeats_in("aaaaaabaaaaaaaaaaaaaaaab") == std::vector<Repeat>{{0, 1, 6}, {7, 1, 16}});
  CHECK(repeats_in("abababa", {5}) == std::vector<Repeat>{{1, 2, 3}});
}

TEST_CASE("a small design is drawn whole, and nothing is said") {
  const Program program = load_sample("examples/lenet.yaml");
  const Picture picture = make_picture(program, {.fits = true}, DiagramFormat::Dot);
  CHECK(picture.notes.empty());
  CHECK(picture.bytes == draw(program, {}, DiagramFormat::Dot));
}

TEST_CASE("a tree of a million instances is drawn to the depth that is said, with no flattening") {
  std::string levels;
  for (int level = 0; level < 13; ++level) {
    const std::string callee = level == 0 ? "a" : fmt::format("level{}_", level - 1);
    levels += scalar_component(level == 12 ? "main" : fmt::format("level{}_", level),
                               {fmt::format("y = {0}({0}({0}(x)))", callee)});
  }
  const Program program = with_stages(levels);
  const Picture picture = make_picture(program, {.fits = true}, DiagramFormat::Dot);
  REQUIRE(picture.notes.size() == 1);
  CHECK(picture.notes[0].find("to depth 2;") != std::string::npos);
  CHECK(ReadDot(picture.bytes).edges == drawn(program, {.opening = {.depth = 2}}).edges);
  CHECK(
      drawn(program, {.fits = true, .focus = "level11_2/level10_0"}).clusters.contains("/level9_0: level9_"));
  CHECK(make_picture(program, {.fits = true, .sizes = SymbolValues()}, DiagramFormat::Html).notes.size() ==
        2);
  CHECK_THROWS_WITH_AS(drawn(program, {.fits = true, .colour = Measure::Bytes, .sizes = SymbolValues()}),
                       doctest::Contains("--focus"), Error);
}

TEST_CASE("a long body folds into its repeats, also one level down") {
  const std::string chain =
      scalar_component("chain", {"y = c(x)", "{for: s < 500, unroll: true, do: [y = b(a(y))]}"});
  const Program program = with_stages(chain + scalar_component("main", {"y = w * chain(x)"}));
  const ReadDot dot = drawn(program, {.fits = true, .colour = Measure::Operations, .sizes = SymbolValues()});
  CHECK(dot.clusters == Names{"/chain0: chain"});
  CHECK(dot.node_count < 12);
  CHECK(dot.nodes.at("500 × 2 steps").label.find("a0 … b499") != std::string::npos);
  CHECK(dot.nodes.at("500 × 2 steps").label.find("1 k ops") != std::string::npos);
}

TEST_CASE("a folded loop shows its feedback, and many loops close") {
  const auto loop_of = [](int steps) {
    return fmt::format("{{for: t < 3, do: [{{for: s < {}, unroll: true, do: [y = y * x]}}]}}", steps);
  };
  const ReadDot one = drawn(with_stages(scalar_component("main", {"y = w", loop_of(500)})), {.fits = true});
  CHECK(one.edges.contains("y@2 <- y@502"));
  std::vector<std::string> body(13, loop_of(40));
  body[0] = "y = w";
  CHECK(drawn(with_stages(scalar_component("main", body)), {.fits = true}).node_count < 30);
}

TEST_CASE("the state that a loop carries to many instances is bundled") {
  const Program program = program_of(R"(components:
  delay: {args: [x: input f32, y: output f32], locals: [last: state f32], body: [y = last, last = x]}
  main:
    args: [x: input f32, y: output f32]
    body: [y = x, {for: t < 3, do: [{for: s < 200, unroll: true, do: [y = delay(y)]}]}]
)");
  CHECK(drawn(program, {.fits = true}).node_count < 20);
  CHECK(std::ranges::count_if(drawn(program, {.hides_state = true}).edges, [](const std::string& edge) {
          return edge.find("<-") != std::string::npos;
        }) == 1);
}

TEST_CASE("many ports are one bundle") {
  std::string text = "components:\n  main:\n    args:\n";
  std::string body = "    body:\n";
  for (int n = 0; n < 300; ++n) {
    text += fmt::format("      - x{0}: input f32\n      - y{0}: output f32\n", n);
    body += fmt::format("      - y{0} = -x{0}\n", n);
  }
  CHECK(drawn(program_of(text + body), {.fits = true}).edges ==
        Names{"300 inputs -> 300 equations like y0 = -x0", "300 equations like y0 = -x0 -> 300 outputs"});
}

TEST_CASE("random bodies lose nothing to their groups, and fit") {
  std::mt19937 random(6);
  for (int trial = 0; trial < 12; ++trial) {
    CAPTURE(trial);
    const Program program = random_body(random);
    const Diagram whole = diagram_of(*flatten(program).top, true);
    const Diagram grouped = with_groups(whole);
    const Diagram dissolved = without_groups(grouped);
    REQUIRE(grouped.clusters.size() > whole.clusters.size());
    CHECK(dissolved.edges == whole.edges);
    const auto homes_in = [](const Diagram& diagram) {
      std::vector<std::string> homes;
      for (const Diagram::Vertex& vertex : diagram.vertices)
        homes.push_back(diagram.clusters[vertex.cluster].about.scope);
      return homes;
    };
    CHECK(homes_in(dissolved) == homes_in(whole));

    const View view{0, true};
    CHECK(collapsed(grouped, closed_in(grouped, view)).vertices.size() == visible_count(grouped, view));
    CHECK(collapsed(grouped, closed_beyond(grouped, 300)).vertices.size() <= 300);
    CHECK(drawn(program, {.fits = true}).node_count <= 120);
  }
}

}  // namespace
}  // namespace hdfg::testing
