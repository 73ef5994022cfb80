#include "edit/probes.h"

namespace hdfg::edit {
namespace {

class ProbeBuilder {
 public:
  ProbeBuilder(const Graph& caller, const std::vector<ValueId>& tensors) : tensors_(tensors) {
    probe_.instances.push_back({std::make_shared<const Signature>(Signature{"probe"})});
    for (const ValueId id : tensors) {
      const std::string name = fmt::format("x{}", probe_.arguments.size());
      probe_.arguments.push_back(
          {name, Kind::Input, probe_.add({name, caller.value(id).type, caller.value(id).shape})});
    }
    whole_ = over_all_of(probe_.value(0).shape);
  }

  [[nodiscard]] Expr element(int tensor) const {
    const DType type = probe_.value(tensor).type;
    return cast(info(type).computed_in, read(tensor, type, whole_.target));
  }

  /// A state that joins `term` over every axis but `kept`.
  void add_state(const std::string& name, Reduction reduction, const Expr& term,
                 std::optional<size_t> kept = {}) {
    std::vector<Range> others = whole_.ranges;
    Equation equation{.update = info(reduction).step, .has_base = true};
    Shape shape;
    if (kept) {
      equation.ranges = {others[*kept]};
      equation.target = {whole_.target[*kept]};
      shape = {probe_.value(0).shape[*kept]};
      others.erase(others.begin() + static_cast<ptrdiff_t>(*kept));
    }
    const Expr after_base = rewrite(term, [](const Expr& expr) {
      return expr->op == Op::Read ? read(expr->slot + 1, expr->type, expr->args) : expr;
    });
    equation.value = others.empty() ? after_base : reduce(reduction, others, boolean(true), after_base);
    const Port state{name, Kind::State, probe_.add({name, term->type, shape}),
                     probe_.add({name, term->type, shape})};
    Node node{equation, {state.incoming}, {state.outgoing}};
    for (const Port& argument : probe_.arguments) node.inputs.push_back(argument.incoming);
    probe_.nodes.push_back(std::move(node));
    probe_.variables.push_back(state);
  }

  Node call(const std::string& label) && {
    return {
        Call{std::make_shared<const Graph>(std::move(probe_)), {}, std::vector<uint32_t>(tensors_.size())},
        tensors_,
        {},
        label};
  }

 private:
  std::vector<ValueId> tensors_;
  Graph probe_;
  Equation whole_;
};

}  // namespace

Node range_probe(const Graph& graph, ValueId tensor, std::optional<size_t> channel,
                 const std::string& label) {
  ProbeBuilder builder(graph, {tensor});
  builder.add_state("low", Reduction::Min, builder.element(0), channel);
  builder.add_state("high", Reduction::Max, builder.element(0), channel);
  return std::move(builder).call(label);
}

Node error_probe(const Graph& graph, ValueId got, ValueId wanted, const std::string& label) {
  ProbeBuilder builder(graph, {got, wanted});
  const Expr exact = cast(DType::F64, builder.element(1));
  const Expr difference = apply(Op::Sub, {cast(DType::F64, builder.element(0)), exact});
  builder.add_state("noise", Reduction::Sum, apply(Op::Mul, {difference, difference}));
  builder.add_state("signal", Reduction::Sum, apply(Op::Mul, {exact, exact}));
  return std::move(builder).call(label);
}

}  // namespace hdfg::edit
