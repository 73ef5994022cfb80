#include <cmath>
#include <utility>

#include "hdfg/arithmetic.h"
#include "hdfg/passes/given_values.h"
#include "translator/estimate/stand_ins.h"
#include "translator/run/hardware_kernels.h"
#include "translator/scalars/tabla.h"

namespace hdfg {
namespace {

class TablaKernel : public Runner {
 public:
  TablaKernel(const Program& program, const TranslateOptions& options)
      : graph_(scalars::plan_for_tabla(program, *options.config, options)) {
    for (const scalars::ScalarPort& port : graph_.scalars.ports) {
      if (port.kind == Kind::State) state_.emplace(port.name, port.initial);
    }
  }

  NamedTensors run(const NamedTensors& inputs) override {
    std::map<std::string, double> leaves;
    for (const NamedTensors* tensors : {&inputs, &std::as_const(state_)}) {
      for (const auto& [name, tensor] : *tensors) {
        for (int64_t n = 0; n < tensor.size() * scalars::parts_in(tensor.type()); ++n)
          leaves[scalars::element_name(name, tensor.type(), tensor.shape(), n)] =
              convert(scalars::part_at(tensor, n), DType::F64).real;
      }
    }
    std::vector<double> values;
    for (const scalars::Dataflow::Vertex& vertex : graph_.dataflow.vertices) {
      using enum scalars::Dataflow::Vertex::Role;
      if (vertex.role != Operation) {
        values.push_back(vertex.role == Constant ? std::strtod(vertex.label.c_str(), nullptr)
                                                 : leaves.at(vertex.label));
        continue;
      }
      const double a = values[static_cast<size_t>(vertex.operands.front())];
      const std::optional<Op> op = parse_op(graph_.operations.at(vertex.label));
      values.push_back(op ? evaluate_real(*op, a, values[static_cast<size_t>(vertex.operands.back())])
                          : 1 / (1 + std::exp(-a)));
    }
    NamedTensors outputs;
    auto result = graph_.dataflow.results.begin();
    for (const scalars::ScalarPort& port : graph_.scalars.ports) {
      if (port.kind != Kind::Output && port.kind != Kind::State) continue;
      Tensor& tensor = (port.kind == Kind::Output ? outputs : state_)
                           .try_emplace(port.name, port.type, port.shape)
                           .first->second;
      for (int64_t n = 0; n < std::ssize(port.outgoing); ++n)
        scalars::set_part(tensor, n, real_scalar(values[static_cast<size_t>(result++->vertex)]));
    }
    return outputs;
  }

  [[nodiscard]] NamedTensors state() const override { return state_; }
  [[nodiscard]] std::function<void()> bind(const NamedTensors& inputs) override {
    return [this, inputs] { run(inputs); };
  }

 private:
  scalars::TablaGraph graph_;
  NamedTensors state_;
};

}  // namespace

std::unique_ptr<Runner> make_tabla_kernel(const Program& program, const TranslateOptions& options) {
  require_none_missing(report::params_without_values(program));
  return std::make_unique<TablaKernel>(program, with_config(options));
}

}  // namespace hdfg
