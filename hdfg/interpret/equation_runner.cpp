#include "hdfg/interpret/equation_runner.h"

#include "hdfg/arithmetic.h"

namespace hdfg::interpret {

EquationRunner::EquationRunner(const Equation& equation, const Value& output, const SymbolValues& symbols)
    : equation_(equation),
      type_(output.type),
      shape_(sizes_of(output.shape, symbols)),
      formula_(symbols),
      value_(formula_.add(equation.value)) {
  for (const Range& range : equation.ranges) ranges_.push_back(formula_.add(range));
  for (const Expr& subscript : equation.target) target_.push_back(formula_.add(subscript));
}

Tensor EquationRunner::run(std::vector<Tensor> inputs, const LoopValues& loops) const {
  Tensor output = equation_.has_base ? inputs.front() : Tensor(type_, shape_);
  // Writing while `inputs` shares the base copies it. A few writes therefore wait until all is read.
  constexpr int64_t kElementsForEachWaitingWrite = 16;
  int64_t room = equation_.has_base ? output.size() / kElementsForEachWaitingWrite : 0;
  std::vector<Write> waiting;
  Evaluator evaluator(formula_, inputs, loops);
  evaluator.for_each_chunk(ranges_, [&](const Mask& lanes) {
    Column values = evaluator.evaluate(value_, lanes);
    waiting.push_back({evaluator.locate(target_, output.shape(), lanes), std::move(values), lanes});
    room -= static_cast<int64_t>(lanes.width());
    if (room < 0) apply(waiting, output);
  });
  inputs.clear();
  apply(waiting, output);
  return output;
}

void EquationRunner::apply(std::vector<Write>& writes, Tensor& output) const {
  for (const Write& write : writes) {
    if (!equation_.update) {
      scatter(write.values, write.offsets, write.lanes, output);
      continue;
    }
    write.lanes.for_each([&](size_t lane) {
      const int64_t offset = write.offsets.integers()[lane];
      const std::array<Scalar, 2> operands = {convert(output.at(offset), write.values.type()),
                                              write.values.at(lane)};
      output.set(offset, evaluate(*equation_.update, operands));
    });
  }
  writes.clear();
}

}  // namespace hdfg::interpret
