#include "visualize/draw.h"

#include "tests/support/behaviour.h"
#include "tests/visualize/read_dot.h"

namespace hdfg::testing {
namespace {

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
  CHECK(shallow.nodes.at("widen0: widen").cluster == "/middle0: middle");
  CHECK(ReadDot(dot_of(program, {.flat = true})).clusters.empty());
}

/// `h` is overwritten, and the second instance reads it at two ports.
constexpr const char* kTwoStages = R"(components:
  mix:
    args: [a: input f32, b: input f32, y: output f32]
    locals: [gain: param f32, last: state f32]
    body: [t = gain * a + last, last = b, y = t * t]
  main:
    args: [x: input f32, z: output f32]
    body:
      - first: h = mix(x, 2)
      - h = h + x
      - second: z = mix(h, h)
)";

TEST_CASE("each version is a node, and a tensor stands where all its users can see it") {
  const ReadDot dot = drawn(program_of(kTwoStages));
  CHECK(dot.edges ==
        Names{"x -> t = gain * a + last", "gain -> t = gain * a + last", "last -> t = gain * a + last",
              "t = gain * a + last -> t", "t -> y = t * t", "first/b -> last = b", "last = b -> last@2",
              "last <- last@2", "y = t * t -> h", "h -> h = h + x", "x -> h = h + x", "h = h + x -> h@2",
              "h@2 -> t = gain * a + last", "h@2 -> last = a", "last = a -> last@2", "y = t * t -> z"});
  CHECK(dot.nodes.at("h").cluster.empty());
  CHECK(dot.nodes.at("t").cluster == "/second: mix");
  CHECK(dot.nodes.at("first/b").label == "first/b: f32 = 2\\n");
}

TEST_CASE("a closed instance is a block with ports, whether or not the graph is flat") {
  const Names edges = {"x -> first: mix.a",    "first/b -> first: mix.b", "first: mix.y -> h",
                       "h -> h = h + x",       "x -> h = h + x",          "h = h + x -> h@2",
                       "h@2 -> second: mix.a", "h@2 -> second: mix.b",    "second: mix.y -> z"};
  const Program program = program_of(kTwoStages);
  for (const Direction direction : {Direction::Down, Direction::Right, Direction::Up, Direction::Left}) {
    const PictureOptions options{.opening = {.depth = 0}, .direction = direction};
    CHECK(drawn(program, options).direction == name_of(direction));
    CHECK(drawn(program, options).edges == edges);
    CHECK(drawn(flatten(program), options).edges == edges);
  }
}

TEST_CASE("state and params can be hidden") {
  const Program program = program_of(kTwoStages);
  const auto lost = [&](const PictureOptions& options) {
    Names edges = drawn(program).edges;
    for (const std::string& edge : drawn(program, options).edges) CHECK(edges.erase(edge) == 1);
    return edges;
  };
  CHECK(lost({.hides_state = true}) == Names{"last -> t = gain * a + last", "last <- last@2"});
  CHECK(lost({.hides_params = true}) == Names{"gain -> t = gain * a + last", "first/b -> last = b"});
}

TEST_CASE("what only prepares a param is hidden with it, unless it is a result") {
  const Program program = program_of(R"(components:
  main:
    args: [x: input f32, w: param f32, y: output f32, z: output f32]
    body: [v = exp(w), y = v * x, z = -w]
)");
  CHECK(drawn(program, {.hides_params = true}).edges ==
        Names{"x -> y = v * x", "y = v * x -> y", "z = -w -> z"});
}

TEST_CASE("what is computed from hidden state is no param") {
  const Program program = program_of(R"(components:
  count: {args: [y: output f32], locals: [n: state f32], body: [y = exp(n), n += 1]}
  main: {args: [x: input f32, y: output f32], body: [c = count(), y = c * x]}
)");
  CHECK(drawn(program, {.hides_params = true, .hides_state = true}).nodes.contains("y = exp(n)"));
  CHECK(drawn(program, {.opening = {.depth = 0}, .hides_params = true}).nodes.contains("count0: count"));
}

TEST_CASE("the focus is one instance, with its tensors as ports") {
  const Program program = program_of(kTwoStages);
  const ReadDot called = drawn(program, {.focus = "second"});
  CHECK(called.clusters.empty());
  CHECK(called.nodes.at("a").shape == "invhouse");
  CHECK(called.nodes.at("y").shape == "house");
  const ReadDot opened = drawn(flatten(program), {.focus = "second"});
  CHECK(opened.clusters.empty());
  CHECK(opened.nodes.at("h@2").shape == "invhouse");
  CHECK_FALSE(opened.nodes.contains("x"));
  CHECK(drawn(flatten(program), {.focus = "first"}).nodes.at("h").shape == "house");
  CHECK_THROWS_WITH_AS(drawn(program, {.focus = "secnod"}), doctest::Contains("did you mean 'second'"),
                       Error);

  const Program nested = load_sample("tests/cases/corners/dims_swapped.yaml");
  for (const Program& form : {nested, flatten(nested), flatten(nested, {.depth = 1})}) {
    CHECK(drawn(form, {.focus = "middle0"}).clusters == Names{"/leaf0: leaf", "/widen0: widen"});
    CHECK(drawn(form, {.opening = {.depth = 0}, .focus = "middle0/"}).clusters.empty());
    CHECK(drawn(form, {.focus = "middle0/leaf0"}).clusters.empty());
  }
}

constexpr const char* kProductAndSoftmax = R"(components:
  softmax:
    args:
      - x: input f32[M, N]
      - y: output f32[M, N]
    body:
      - top[i] = max[j](x[i, j])
      - e[i, j] = exp(x[i, j] - top[i])
      - total[i] = sum[j](e[i, j])
      - y[i, j] = e[i, j] / total[i]
  main:
    args:
      - a: input f32[Rows, 64]
      - w: param f32[64, 32]
      - p: output f32[Rows, 32]
      - q: output f32[Rows, 64]
    body:
      - p[i, j] = sum[k](a[i, k] * w[k, j])
      - q = softmax(a)
)";

TEST_CASE("the optimised graph has its kernels as clusters") {
  const Program program = program_of(kProductAndSoftmax);
  const ReadDot dot = drawn(program, {.optimized = TranslateOptions()});
  CHECK(dot.clusters == Names{"/kernel p", "/kernel q"});
  CHECK(dot.nodes.at("top").cluster == "/kernel q");
  CHECK(drawn(program, {.optimized = TranslateOptions{.optimize = false}}).clusters.size() == 5);
  CHECK(drawn(program, {.focus = "softmax0", .optimized = TranslateOptions()}).clusters ==
        Names{"/kernel q"});
  CHECK(drawn(program, {.opening = {.depth = 0}, .optimized = TranslateOptions()}).edges ==
        Names{"a -> kernel p", "w -> kernel p", "kernel p -> p", "a -> kernel q", "kernel q -> q"});
}

TEST_CASE("colours follow the work, which a closed instance adds up") {
  const auto coloured = [](Measure measure) {
    return drawn(program_of(kProductAndSoftmax),
                 {.opening = {.depth = 0}, .colour = measure, .sizes = SymbolValues{{"Rows", 10}}});
  };
  const ReadDot operations = coloured(Measure::Operations);
  const ReadDot::Node& product = operations.nodes.at("p[i, j] = sum[k](a[i, k] * w[k, j])");
  CHECK(product.label.ends_with("41 k ops\\n"));
  CHECK(product.fill == "#a82a25");
  CHECK(operations.nodes.at("softmax0: softmax").label.find("3.2 k ops") != std::string::npos);
  CHECK(operations.nodes.at("w").fill == "#ffffff");
  CHECK(coloured(Measure::Bytes).nodes.at("w").label.ends_with("8.19 kB\\n"));
}

TEST_CASE("the legend has the kinds that the picture has") {
  const ReadDot dot = drawn(program_of(kProductAndSoftmax), {.has_legend = true});
  Names kinds;
  for (const auto& [title, node] : dot.nodes) {
    if (node.cluster == "/") kinds.insert(title);
  }
  CHECK(kinds == Names{"input", "output", "param", "local", "equation"});
}

TEST_CASE("kinds differ in shape, state is feedback, and loops and mapped instances are drawn once") {
  const ReadDot biquad(dot_of(load_sample("examples/biquad_cascade.yaml")));
  Names shapes;
  Names fills;
  for (const char* name : {"x", "sos", "y", "z", "z@2"}) {
    shapes.insert(biquad.nodes.at(name).shape);
    fills.insert(biquad.nodes.at(name).fill);
  }
  CHECK(shapes.size() == 5);
  CHECK(fills.size() == 5);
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
