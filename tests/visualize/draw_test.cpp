#include "visualize/draw.h"

#include <doctest/doctest.h>
#include <graphviz/cgraph.h>

#include <memory>

#include "hdfg/flatten/flatten.h"
#include "tests/support/behaviour.h"

namespace hdfg::testing {
namespace {

/// DOT as cgraph reads it. Clusters and nodes go by the first line of their labels.
class ReadDot {
 public:
  explicit ReadDot(const std::string& dot) {
    const std::unique_ptr<Agraph_t, decltype(&agclose)> graph(agmemread(dot.c_str()), agclose);
    REQUIRE(graph != nullptr);
    add_clusters(graph.get(), "");
    std::set<std::tuple<Agnode_t*, Agnode_t*, std::string>> distinct;
    for (Agnode_t* node = agfstnode(graph.get()); node != nullptr; node = agnxtnode(graph.get(), node)) {
      shapes[title(node)] = attribute(node, "shape");
      for (Agedge_t* edge = agfstout(graph.get(), node); edge != nullptr;
           edge = agnxtout(graph.get(), edge)) {
        CHECK(distinct.emplace(node, aghead(edge), attribute(edge, "style")).second);
        edges.insert(title(node) + (attribute(edge, "dir") == "back" ? " <- " : " -> ") +
                     title(aghead(edge)));
      }
    }
  }

  std::set<std::string> clusters;  ///< Each with those around it: `/outer/inner`.
  std::set<std::string> edges;
  std::map<std::string, std::string> shapes;

 private:
  static std::string attribute(void* object, std::string name) {
    const char* value = agget(object, name.data());
    return value != nullptr ? value : "";
  }

  static std::string title(void* object) {
    const std::string label = attribute(object, "label");
    return label.substr(0, label.find('\\'));
  }

  void add_clusters(Agraph_t* graph, const std::string& path) {
    for (Agraph_t* inner = agfstsubg(graph); inner != nullptr; inner = agnxtsubg(inner)) {
      CHECK(agnnodes(inner) > 0);
      add_clusters(inner, *clusters.insert(path + "/" + title(inner)).first);
    }
  }
};

std::string dot_of(const Program& program, const DrawOptions& options = {}) {
  return draw(program, options, DiagramFormat::Dot);
}

std::string dot_keeping(const Program& program, const std::string& component) {
  const auto keep = [&](const Graph& callee) { return callee.signature().component == component; };
  return dot_of(flatten(program, {.keep = keep}), {.depth = 0});
}

TEST_CASE("DOT matches its golden files") {
  const Program swapped = load_sample("tests/cases/corners/dims_swapped.yaml");
  check_golden("dims_swapped.dot", dot_of(swapped));
  check_golden("dims_swapped.keep_leaf.dot", dot_keeping(swapped, "leaf"));
  check_golden("dims_swapped.depth_1.dot", dot_of(swapped, {.depth = 1}));
  const Program lenet = load_sample("examples/lenet.yaml");
  check_golden("lenet.dot", dot_of(lenet));
  check_golden("lenet.keep_conv.dot", dot_keeping(lenet, "conv"));
  check_golden("lenet.depth_0.dot", dot_of(lenet, {.depth = 0}));
}

TEST_CASE("instances are nested clusters, down to the depth") {
  const Program program = load_sample("tests/cases/corners/dims_swapped.yaml");
  CHECK(ReadDot(dot_of(program)).clusters == std::set<std::string>{"/leaf0: leaf", "/middle0: middle",
                                                                   "/middle0: middle/leaf0: leaf",
                                                                   "/middle0: middle/widen0: widen"});
  const ReadDot shallow(dot_of(program, {.depth = 1}));
  CHECK(shallow.clusters == std::set<std::string>{"/leaf0: leaf", "/middle0: middle"});
  CHECK(shallow.shapes.at("widen0: widen") == "box3d");
  CHECK(ReadDot(dot_of(program, {.flat = true})).clusters.empty());
}

TEST_CASE("kinds differ in shape, state is feedback, and loops and mapped instances are drawn once") {
  const ReadDot biquad(dot_of(load_sample("examples/biquad_cascade.yaml")));
  CHECK(std::set{biquad.shapes.at("x"), biquad.shapes.at("sos"), biquad.shapes.at("y"), biquad.shapes.at("z"),
                 biquad.shapes.at("z@2")}
            .size() == 5);
  CHECK(biquad.edges.contains("z <- z@5"));
  CHECK(biquad.clusters.contains("/biquad2: biquad/for n < Samples"));
  CHECK(ReadDot(dot_of(load_sample("examples/systolic_matmul.yaml")))
            .clusters.contains("/array: mesh/cell: pe for i < 3, j < 5"));
}

TEST_CASE("every example and corner case draws, the same each time") {
  for (const NamedProgram& sample : sample_programs()) {
    CAPTURE(sample.name);
    CHECK_FALSE(ReadDot(dot_of(sample.program)).edges.empty());
    const std::string svg = draw(sample.program, {}, DiagramFormat::Svg);
    CHECK(svg.find("</svg>") != std::string::npos);
    CHECK(draw(sample.program, {}, DiagramFormat::Svg) == svg);
  }
}

TEST_CASE("a name stays text") {
  const std::string name = R"(<script>\N&lt;"{|}\)";
  const Program program =
      program_of(fmt::format("components:\n  main:\n    args:\n      - '`{0}`': input f32\n      - ? {1}\n   "
                             "     : output f32\n    body: ['{1} = 2 * `{0}`']\n",
                             name, std::string(20000, 'y')));
  CHECK(ReadDot(dot_of(program)).edges.size() == 2);
  const std::string svg = draw(program, {}, DiagramFormat::Svg);
  CHECK(svg.find(R"(&lt;script&gt;\N&amp;lt;&quot;{|}\)") != std::string::npos);
  CHECK(svg.find("<script>") == std::string::npos);
}

TEST_CASE("PNG and PDF come out, and a PDF does not hold the time") {
  const Program program = load_sample("tests/cases/corners/dims_swapped.yaml");
  CHECK(draw(program, {}, *diagram_format(".PNG")).starts_with("\x89PNG"));
  const std::string pdf = draw(program, {}, *diagram_format(".pdf"));
  CHECK(pdf.starts_with("%PDF"));
  // Newer Cairo compresses the date into an object stream, where it cannot be overwritten.
  if (pdf.find("/ObjStm") == std::string::npos)
    CHECK(pdf.find("/CreationDate (D:19700101000000") != std::string::npos);
  CHECK_FALSE(diagram_format(".gif").has_value());
}

TEST_CASE("a picture that is too large is refused, but not its DOT or a shallower one") {
  const Program program = program_of(R"(components:
  chain:
    args: [x: input f32, y: output f32]
    body:
      - y = x
      - {for: s < 6000, unroll: true, do: [y = y * x + 1]}
  main:
    args: [x: input f32, y: output f32]
    body: [y = chain(x)]
)");
  CHECK_THROWS_WITH_AS(static_cast<void>(draw(program, {}, DiagramFormat::Svg)), doctest::Contains("--depth"),
                       Error);
  CHECK(dot_of(program).starts_with("digraph"));
  CHECK_FALSE(draw(program, {.depth = 0}, DiagramFormat::Svg).empty());
}

}  // namespace
}  // namespace hdfg::testing
