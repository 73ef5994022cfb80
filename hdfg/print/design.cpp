#include "hdfg/print/design.h"

#include <algorithm>
#include <tuple>

#include "hdfg/print/design_body.h"
#include "hdfg/print/expression.h"

namespace hdfg {
namespace {

using print::Callee;
using print::string_literal;
using print::YamlList;

constexpr size_t kItemIndent = 6;

/// What makes one written component differ from another.
struct Specialisation {
  const Graph* graph;
  /// For each argument, whether it stays a param. One whose value the caller computes becomes an input.
  std::vector<bool> is_param;
  /// The instance's path, where values are given for what is private to it.
  std::optional<std::string> scope;

  friend bool operator<(const Specialisation& a, const Specialisation& b) {
    return std::tie(a.graph, a.is_param, a.scope) < std::tie(b.graph, b.is_param, b.scope);
  }
};

/// What the components of one design share.
class DesignWriter {
 public:
  DesignWriter(const Program& program, const std::string& tensor_file)
      : program(program), tensor_file_(tensor_file) {
    // A component would hide the function of its name.
    for (const OpInfo& op : all_ops()) component_names_.reserve(std::string(op.name));
    for (const ReductionInfo& reduction : all_reductions())
      component_names_.reserve(std::string(reduction.name));
    for (const DTypeInfo& type : all_types()) component_names_.reserve(std::string(type.name));
    component_names_.reserve("file");
    keys_.reserve("__metadata__");
  }

  WrittenDesign write() && {
    const Graph& top = *program.top;
    const std::string name = component({&top, std::vector<bool>(top.arguments.size(), true), ""}).name;
    return {fmt::format("top: {}\ncomponents:{}", print::yaml_scalar(name), components_),
            std::move(tensors_)};
  }

  /// Writes it unless it has been written.
  const Callee& component(const Specialisation& specialisation);

  std::string value_text(const Tensor& tensor, const std::string& flat_name, print::Notation& notation) {
    if (print::is_written_inline(tensor)) return print::tensor_text(tensor, notation);
    const std::string key = keys_.unique(print::one_line(flat_name));
    tensors_.emplace(key, tensor);
    return fmt::format("file({}, {})", string_literal(tensor_file_), string_literal(key));
  }

  const Program& program;

 private:
  const std::string& tensor_file_;
  std::map<Specialisation, Callee> written_;
  NameSet component_names_;
  NameSet keys_;
  std::string components_;
  NamedTensors tensors_;
};

class ComponentWriter {
 public:
  ComponentWriter(DesignWriter& design, const Specialisation& specialisation)
      : design_(design),
        own_(specialisation),
        graph_(*specialisation.graph),
        tensors_(graph_, design.program.symbols) {
    notation_.is_exact = true;
    notation_.is_declared = [this](const std::string& name) { return tensors_.is_declared(name); };
    notation_.symbol_name = [this](const std::string& symbol) {
      used_symbols_.insert(symbol);
      return tensors_.symbol_name(symbol);
    };
  }

  /// The component's keys. Adds the keywords that a caller must pass to `callee`.
  std::string write(Callee& callee) {
    YamlList body(kItemIndent);
    print::write_body(
        graph_, tensors_, notation_, [this](const Node& call) { return callee_of(call); }, body);
    for (size_t n = 0; n < graph_.arguments.size(); ++n)
      declare(graph_.arguments[n], kind_of(n), is_top(), arguments_);
    if (is_top()) declare_other_symbols();
    for (const Port& port : graph_.variables) declare(port, port.kind, true, locals_);
    for (const auto& entry :
         std::span(tensors_.entries()).subspan(graph_.arguments.size() + graph_.variables.size())) {
      declare_local(entry);
    }
    if (!is_top()) take_symbols(callee);

    const std::string& doc = graph_.signature().doc;
    std::string text = doc.empty() ? "" : fmt::format("    doc: {}\n", print::yaml_scalar(doc));
    text += arguments_.under("args");
    if (!locals_.is_empty()) text += locals_.under("locals");
    if (!lets_.is_empty()) text += lets_.under("let");
    return text + body.under("body");
  }

 private:
  [[nodiscard]] bool is_top() const { return &graph_ == design_.program.top.get(); }

  [[nodiscard]] Kind kind_of(size_t argument) const {
    const Kind kind = graph_.arguments[argument].kind;
    return is_param(kind) && !own_.is_param[argument] ? Kind::Input : kind;
  }

  Callee callee_of(const Node& node) {
    const Call& call = *node.as<Call>();
    Specialisation callee{call.callee.get(), {}, {}};
    size_t input = 0;
    for (const Port& port : call.callee->arguments) {
      const bool is_whole = is_param(port.kind) && (call.mapped.empty() || call.mapped[input] == 0);
      const size_t tensor = is_whole ? tensors_.of(node.inputs[input]) : 0;
      callee.is_param.push_back(
          is_whole &&
          is_param(tensor < graph_.arguments.size() ? kind_of(tensor) : tensors_.entries()[tensor].kind));
      if (port.incoming != kNone) ++input;
    }
    if (own_.scope) {
      const std::string scope =
          join_scope(*own_.scope, join_scope(scope_path(graph_, node.instance), node.name));
      const auto given = design_.program.values.lower_bound(scope + '/');
      if (given != design_.program.values.end() && given->first.starts_with(scope + '/'))
        callee.scope = scope;
    }
    return design_.component(callee);
  }

  std::string form_text(ValueId id) {
    const Value& value = graph_.value(id);
    for (const Dim& size : value.shape) collect_names(size, Atom::Kind::Symbol, declared_symbols_);
    return notation_.text(name_of(value.type), value.shape);
  }

  void declare(const Port& port, Kind kind, bool has_default, YamlList& list) {
    const std::string form = form_text(port.value());
    const std::string initial = has_default ? default_text(port) : "";
    list.item(quote_name(port.name),
              fmt::format("{} {}{}{}", name_of(kind), form, initial.empty() ? "" : " = ", initial));
  }

  std::string default_text(const Port& port) {
    const std::string flat_name = join_scope(own_.scope.value_or(""), port.name);
    const auto given = design_.program.values.find(flat_name);
    if (own_.scope && given != design_.program.values.end()) {
      return design_.value_text(one_instance(given->second, port, flat_name), flat_name, notation_);
    }
    if (const auto* elements = std::get_if<Tensor>(&port.initial))
      return design_.value_text(*elements, flat_name, notation_);
    const auto* expr = std::get_if<Expr>(&port.initial);
    return expr != nullptr ? print::closed_text(*expr, notation_) : "";
  }

  /// The state of a mapped call has leading axes, but a component has one default.
  [[nodiscard]] Tensor one_instance(Tensor given, const Port& port, const std::string& flat_name) const {
    while (given.rank() > graph_.value(port.incoming).shape.size()) {
      Tensor first = given.shape()[0] > 0
                         ? given.row(0)
                         : Tensor(given.type(), Sizes(given.shape().begin() + 1, given.shape().end()));
      if (first.broadcast_to(given.shape()) != given) {
        throw Error(port.at,
                    "'{}' starts differently in each instance, which a kept component cannot say; open '{}', "
                    "or store the graph as .hdfg",
                    flat_name, graph_.signature().component);
      }
      given = std::move(first);
    }
    return given;
  }

  void declare_local(const print::DesignTensors::Entry& entry) {
    std::string text = form_text(entry.like);
    if (entry.elements != nullptr)
      text = "const " + text + " = " + design_.value_text(*entry.elements, entry.name, notation_);
    locals_.item(quote_name(entry.name), text);
  }

  /// Symbols are ordered by their first appearance, so those that no argument has get an empty local.
  void declare_other_symbols() {
    Shape shape = {0};
    for (const std::string& symbol : design_.program.symbols) {
      if (!declared_symbols_.contains(symbol)) shape.push_back(Dim::symbol(symbol));
    }
    if (shape.size() > 1)
      locals_.item(quote_name(tensors_.unique("sizes")),
                   "const " + notation_.text("bool", shape) + " = false");
  }

  /// A symbol that is in no declared shape cannot be a dimension, and comes in as a param.
  void take_symbols(Callee& callee) {
    for (const std::string& symbol : design_.program.symbols) {
      if (!used_symbols_.contains(symbol)) continue;
      std::string keyword = tensors_.symbol_name(symbol);
      if (!declared_symbols_.contains(symbol)) {
        const std::string dimension = quote_name(keyword);
        keyword = tensors_.unique(symbol + "_size");
        arguments_.item(quote_name(keyword), "param i64");
        lets_.item(dimension + " = " + quote_name(keyword));
      }
      callee.sizes.emplace_back(keyword, symbol);
    }
  }

  DesignWriter& design_;
  const Specialisation& own_;
  const Graph& graph_;
  print::DesignTensors tensors_;
  print::Notation notation_;
  std::set<std::string> used_symbols_;
  std::set<std::string> declared_symbols_;
  YamlList arguments_{kItemIndent};
  YamlList locals_{kItemIndent};
  YamlList lets_{kItemIndent};
};

const Callee& DesignWriter::component(const Specialisation& specialisation) {
  const auto [entry, is_new] = written_.try_emplace(specialisation);
  Callee& callee = entry->second;
  if (!is_new) return callee;
  std::string name = specialisation.graph->signature().component;
  std::ranges::replace(name, '.', '_');
  callee.name = quote_name(component_names_.unique(name.empty() ? "main" : name));
  const std::string keys = ComponentWriter(*this, specialisation).write(callee);
  components_ += fmt::format("\n  {}:\n{}", print::yaml_scalar(callee.name), keys);
  return callee;
}

}  // namespace

WrittenDesign write_design(const Program& program, const std::string& tensor_file) {
  return DesignWriter(program, tensor_file).write();
}

}  // namespace hdfg
