#include "edit/fold.h"

#include "tests/edit/support.h"

namespace hdfg::testing {
namespace {

TEST_CASE("folding changes no result") {
  for (const NamedProgram& sample : runnable_samples()) {
    CAPTURE(sample.name);
    CHECK(behaviour_of(through_store(edit::fold(sample.program))) == behaviour_of(sample.program));
  }
}

TEST_CASE("folding goes into each instance with its own weights, and leaves what is unknown or would grow") {
  Program program = program_of(R"(import: [nn]
components:
  layer:
    args: [x: 'input f32[N]', y: 'output f32[N]']
    locals: [w: param f32]
    body: [e = exp(w), v = nn.relu(e + 1), y = x * v]
  main:
    args: [x: 'input f32[N]', y: 'output f32[N]', table: 'output f32[100, 100]']
    body: [y = layer(layer(x)), 'table[i, j] = i * j']
)");
  program.values.emplace("layer0/w", Tensor(real_scalar(0, DType::F32)));
  const Program folded = edit::fold(program);
  CHECK(instances_of(folded) == Texts{"layer0: layer_folded", "layer1: layer", "layer1/relu0: nn.relu"});
  CHECK(count_nodes<Constant>(flatten(folded)) == 1);
  CHECK(folded.values.empty());
  CHECK(behaviour_of(folded) == behaviour_of(program));
}

}  // namespace
}  // namespace hdfg::testing
