#include "frontends/import/design_writer.h"

#include <algorithm>

#include "frontends/import/code.h"
#include "frontends/import/naming.h"
#include "hdfg/names.h"
#include "hdfg/print/notation.h"
#include "hdfg/print/yaml_text.h"

namespace hdfg::importing {
namespace {

using print::yaml_scalar;

/// Longer lists of integers are tables, which belong with the weights unless they decide a shape.
constexpr int64_t kMostInlineIntegers = 16;
constexpr size_t kLineWidth = 100;

struct Lines {
  std::string text;
  std::vector<const Operation*> origins;

  void add(size_t indent, std::string_view line, const Operation* origin = nullptr) {
    text.append(indent, ' ').append(line) += '\n';
    origins.push_back(origin);
  }
  void add(const Lines& more) {
    text += more.text;
    origins.insert(origins.end(), more.origins.begin(), more.origins.end());
  }
};

/// How often some steps read each tensor, and which they write, each in the order of the text.
struct Usage {
  std::unordered_map<std::string, size_t> counts;
  std::vector<std::string> read;
  std::vector<std::string> written;

  explicit Usage(const std::vector<Step>& steps) {
    for_each_step(steps, [&](const Step& step) {
      for (const std::string& name : tensors_read(step)) {
        if (counts[name]++ == 0) read.push_back(name);
      }
      std::ranges::move(tensors_written(step), std::back_inserter(written));
    });
  }
};

/// What the components of one design share.
class Components {
 public:
  Components(const Model& model, const Plan& plan, const OperatorMap& map)
      : model(model),
        map(map),
        reads_(Usage(plan.steps).counts),
        decisions_(find_decisions(plan.steps, map)) {
    for (const std::string& result : plan.results) ++reads_[result];
    names_.reserve("main");
  }

  /// The constant, if it is written out where it is read.
  [[nodiscard]] const Tensor* literal_of(const std::string& tensor) const {
    const Tensor* constant = model.constant(tensor);
    if (constant == nullptr || !can_be_literal(*constant)) return nullptr;
    const bool is_short = constant->size() <= (is_discrete(constant->type()) ? kMostInlineIntegers : 1);
    const bool is_trained = tensor.ends_with("weight") || tensor.ends_with("bias");
    return (is_short && !is_trained) || decisions_.contains(tensor) ? constant : nullptr;
  }

  [[nodiscard]] bool is_read_outside(const std::string& tensor, const Usage& usage) const {
    const auto all = reads_.find(tensor);
    const auto inside = usage.counts.find(tensor);
    return all != reads_.end() && (inside == usage.counts.end() || inside->second < all->second);
  }

  /// A component with params of its own is never known at translation, so it is handed those that decide.
  [[nodiscard]] bool is_private(const std::string& tensor, const Usage& usage) const {
    return model.constant(tensor) != nullptr && !is_read_outside(tensor, usage) &&
           !decisions_.contains(tensor);
  }

  /// The name of the component with this text, which is added unless it is there.
  const std::string& add(const Step& instance, const Lines& lines) {
    const auto [entry, is_new] = by_text_.try_emplace(instance.scope.kind + '\n' + lines.text);
    if (!is_new) return entry->second;
    written.add(0, "");
    written.add(2, yaml_scalar(entry->second = names_.unique(component_name_of(instance), "")) + ':');
    written.add(lines);
    return entry->second;
  }

  const Model& model;
  const OperatorMap& map;
  Lines written;
  std::set<std::string> libraries;
  NamedTensors weights;

 private:
  std::unordered_map<std::string, size_t> reads_;
  std::map<std::string, Decision> decisions_;
  std::unordered_map<std::string, std::string> by_text_;
  NameSet names_;
};

class BodyWriter {
 public:
  /// `path` is the flat name of the instance, and empty for the top.
  BodyWriter(Components& design, std::string path) : design_(design), path_(std::move(path)) {
    for (const char* word : {"_", "if", "else", "and", "or", "not", "for", "true", "false", "while",
                             "require", "then", "do", "step", "unroll", "limit"}) {
      names_.reserve(word);
      labels_.reserve(word);
    }
  }

  /// Names that the model's author chose are kept, whatever they hide.
  void reserve(const std::string& name) {
    names_.reserve(name);
    authors_.insert(name);
  }

  void add_argument(const std::string& tensor, const std::string& name, const std::string& declaration) {
    names_.reserve(name);
    local_names_.emplace(tensor, name);
    arguments_.item(quote_name(name), declaration);
    in_line_.push_back(name + ": " + declaration);
  }

  /// Says whether the tensor itself can take the name; else it must be copied there.
  [[nodiscard]] bool is_unnamed(const std::string& tensor) const {
    return !local_names_.contains(tensor) && design_.model.constant(tensor) == nullptr;
  }

  Lines write(const std::vector<Step>& steps) {
    for (const char* constant : {"pi", "inf", "nan"}) names_.reserve(constant);
    for (const DTypeInfo& type : all_types()) names_.reserve(std::string(type.name));
    write_steps(steps, 6);
    Lines lines;
    const std::string in_line = "args: [" + print::comma_list(in_line_) + ']';
    if (!path_.empty() && in_line.size() < kLineWidth) {
      lines.add(4, in_line);
    } else {
      const std::string list = arguments_.under("args");
      lines.add({list, std::vector<const Operation*>(static_cast<size_t>(std::ranges::count(list, '\n')))});
    }
    if (!locals_.text.empty()) lines.add(4, "locals:");
    lines.add(locals_);
    lines.add(4, "body:");
    lines.add(body_);
    return lines;
  }

 private:
  void write_steps(const std::vector<Step>& steps, size_t indent) {
    for (const Step& step : steps) {
      if (step.form == Step::Form::Assign) {
        write_assignment(step, indent);
      } else if (step.form == Step::Form::Instance) {
        write_instance(step, indent);
      } else {
        write_block(step, indent);
      }
    }
  }

  void write_assignment(const Step& step, size_t indent) {
    const Template* callee =
        step.value.is(Syntax::Form::Call) ? design_.map.component(step.value.args[0]) : nullptr;
    if (callee != nullptr) {
      for_each_argument(step.value, *callee, [&](const Syntax& argument, const Declaration* declared) {
        if (is_tensor(argument) && declared != nullptr) declare_weight(step, argument.text, declared->name);
      });
    }
    std::string value = text_of(step, step.value);
    // A lone number would stay untyped, and take the type of whatever reads it.
    if (step.value.is(Syntax::Form::Number) && step.value.number.type != DType::Bool)
      value = fmt::format("{}({})", is_float(step.value.number.type) ? "f32" : "i64", value);
    if (!step.index.empty())
      value += fmt::format(" for {} < {}", index_name(step.index), text_of(step, step.limit));
    const std::string label = callee == nullptr || step.scope.name.empty() ? "" : new_label(step);
    write_statement(step, label, step.targets, value, indent);
  }

  void write_instance(const Step& step, size_t indent) {
    const std::string label = new_label(step);
    BodyWriter inner(design_, join_scope(path_, label));
    const Usage usage(step.body);
    const std::set<std::string> written(usage.written.begin(), usage.written.end());
    std::vector<std::string> arguments;
    for (const std::string& tensor : usage.read) {
      if (written.contains(tensor) || design_.literal_of(tensor) != nullptr ||
          design_.is_private(tensor, usage))
        continue;
      inner.add_argument(tensor, inner.names_.unique("x", ""), "input");
      arguments.push_back(text_of(step, tensor_code(tensor)));
    }
    std::vector<Syntax> targets;
    for (const std::string& tensor : usage.written) {
      if (!design_.is_read_outside(tensor, usage) || !inner.is_unnamed(tensor)) continue;
      inner.add_argument(tensor, inner.names_.unique("y", ""), "output");
      targets.push_back(tensor_code(tensor));
    }
    const std::string& component = design_.add(step, inner.write(step.body));
    write_statement(step, label, targets, fmt::format("{}({})", component, print::comma_list(arguments)),
                    indent);
  }

  void write_statement(const Step& step, const std::string& label, const std::vector<Syntax>& targets,
                       const std::string& value, size_t indent) {
    std::vector<std::string> texts;
    for (const Syntax& target : targets) {
      const Syntax& name = *tensor_name(target);
      if (is_tensor(name) && is_unnamed(name.text))
        local_names_[name.text] = names_.unique(result_name(step, name.text, path_.empty()));
      texts.push_back(is_tensor(name) ? text_of(step, target) : "_");
    }
    const std::string statement = yaml_scalar(print::comma_list(texts) + " = " + value);
    body_.add(indent,
              label.empty() ? "- " + statement : fmt::format("- {}: {}", yaml_scalar(label), statement),
              step.origin);
  }

  void write_block(const Step& step, size_t indent) {
    const std::string value = text_of(step, step.value);
    const auto head = [&](std::string_view key, const std::string& text) {
      body_.add(indent, fmt::format("- {}: {}", key, yaml_scalar(text)), step.origin);
    };
    const auto part = [&](std::string_view key, const std::vector<Step>& steps) {
      body_.add(indent + 2, fmt::format("{}:{}", key, steps.empty() ? " []" : ""), step.origin);
      write_steps(steps, indent + 4);
    };
    if (step.form == Step::Form::If) {
      head("if", value);
      part("then", step.body);
      if (!step.otherwise.empty()) part("else", step.otherwise);
      return;
    }
    if (step.form == Step::Form::While) {
      head("while", value);
      body_.add(indent + 2, "limit: " + yaml_scalar(text_of(step, step.limit)), step.origin);
    } else {
      head("for", index_name(step.index) + " < " + value);
    }
    if (step.form == Step::Form::Unrolled) body_.add(indent + 2, "unroll: true", step.origin);
    part("do", step.body);
  }

  std::string new_label(const Step& step) { return labels_.unique(step.prefix + label_of(step.scope)); }

  void declare_weight(const Step& step, const std::string& tensor, const std::string& role) {
    const Tensor* weight = design_.model.constant(tensor);
    if (weight == nullptr || local_names_.contains(tensor) || design_.literal_of(tensor) != nullptr) return;
    const std::string name = names_.unique(weight_name(step, tensor, weight->rank(), role, path_.empty()));
    local_names_[tensor] = name;
    locals_.add(6, fmt::format("- {}: param {}", yaml_scalar(name), describe(*weight)));
    design_.weights.emplace(join_scope(path_, name), *weight);
  }

  const std::string& index_name(const std::string& index) {
    const auto [entry, is_new] = index_names_.try_emplace(index);
    if (is_new)
      entry->second = names_.unique(identifier_from(index).empty() ? "i" : identifier_from(index), "");
    return entry->second;
  }

  std::string text_of(const Step& step, const Syntax& code) {
    for (const std::string& tensor : tensors_read({.value = code})) declare_weight(step, tensor, "");
    return to_text(with_literals(code, Typing::Always), [&](const Syntax& name) { return spelled(name); });
  }

  std::string spelled(const Syntax& name) {
    if (is_tensor(name)) return quote_name(local_names_.at(name.text));
    if (const std::optional<DType> type = parse_type(name.text); type && name_of(*type) == name.text)
      return name.text;
    const bool is_hidden = authors_.contains(name.text);
    if (name.text == "pi") return is_hidden ? "3.141592653589793" : "pi";
    if (name.text == "inf") return is_hidden ? "(1.0 / 0.0)" : "inf";
    if (name.text == "nan") return is_hidden ? "(0.0 / 0.0)" : "nan";
    return index_name(name.text);
  }

  /// When a literal needs its type written: beside a tensor it takes that tensor's, and as an argument the
  /// usual one.
  enum class Typing : uint8_t { Always, UnlessUsual, UnlessNarrow };

  Syntax with_literals(Syntax code, Typing typing) {
    if (const Tensor* literal = is_tensor(code) ? design_.literal_of(code.text) : nullptr) {
      const DType type = literal->type();
      const bool is_bare =
          typing == Typing::UnlessUsual
              ? is_literal_type(type) && (type == DType::I64 || literal->size() > 0)
              : typing == Typing::UnlessNarrow && info(type).computed_in == type && literal->size() > 0;
      return is_bare ? literal_code(*literal) : call_code(std::string(name_of(type)), literal_code(*literal));
    }
    if (code.is(Syntax::Form::Attribute)) design_.libraries.insert(code.args[0].text);
    const auto is_plain = [&](const Syntax& part) {
      return is_tensor(part) && design_.literal_of(part.text) == nullptr;
    };
    const bool meets_tensor =
        code.is(Syntax::Form::Operator) && code.op != Op::Pow && std::ranges::any_of(code.args, is_plain);
    const bool is_call = code.is(Syntax::Form::Call) && code.args[0].is(Syntax::Form::Attribute);
    const Typing inner = meets_tensor                     ? Typing::UnlessNarrow
                         : is_call                        ? Typing::UnlessUsual
                         : code.is(Syntax::Form::Keyword) ? typing
                                                          : Typing::Always;
    for (Syntax& part : code.args) part = with_literals(std::move(part), inner);
    for (RangeSyntax& range : code.ranges) {
      range.low = with_literals(std::move(range.low), Typing::Always);
      range.high = with_literals(std::move(range.high), Typing::Always);
    }
    return code;
  }

  Components& design_;
  std::string path_;
  NameSet names_;
  NameSet labels_;
  std::set<std::string> authors_;
  std::unordered_map<std::string, std::string> local_names_;
  std::map<std::string, std::string> index_names_;
  print::YamlList arguments_{6};
  std::vector<std::string> in_line_;  ///< The same for one line, which suits the plain names of an instance.
  Lines locals_;
  Lines body_;
};

void add_prefix(std::vector<Step>& steps, const std::string& prefix) {
  for (Step& step : steps) {
    step.prefix = prefix + step.prefix;
    if (step.form == Step::Form::Instance) continue;
    add_prefix(step.body, prefix);
    add_prefix(step.otherwise, prefix);
  }
}

}  // namespace

void open_instances(std::vector<Step>& steps, int depth) {
  if (depth == 0) return;
  std::vector<Step> opened;
  for (Step& step : steps) {
    if (step.form != Step::Form::Instance || step.is_plumbing) {
      opened.push_back(std::move(step));
      continue;
    }
    open_instances(step.body, depth - 1);
    add_prefix(step.body, label_of(step.scope) + '_');
    std::ranges::move(step.body, std::back_inserter(opened));
  }
  steps = std::move(opened);
}

DesignText write_components(const Model& model, const Plan& plan, const Ports& ports,
                            const OperatorMap& map) {
  Components design(model, plan, map);
  BodyWriter top(design, "");
  NameSet port_names;
  for (const std::string& symbol : ports.symbols) top.reserve(symbol);
  for (const InputPort& input : ports.inputs) {
    port_names.reserve(input.name);
    top.reserve(input.name);
    top.add_argument(input.name, input.name, "input " + input.form);
  }
  std::vector<Step> steps = plan.steps;
  std::set<std::string> seen;
  for (size_t n = 0; n < plan.results.size(); ++n) {
    const std::string& output = model.body.outputs[n];
    if (!seen.insert(output).second) continue;
    const std::string name = port_names.unique(port_names.contains(output) ? output + "_out" : output);
    top.reserve(name);
    const std::string tensor = top.is_unnamed(plan.results[n]) ? plan.results[n] : name + '\xff';
    top.add_argument(tensor, name, "output");
    if (tensor != plan.results[n])
      steps.push_back({.targets = {tensor_code(tensor)}, .value = tensor_code(plan.results[n])});
  }
  Lines lines;
  lines.add(2, "main:");
  lines.add(top.write(steps));
  lines.add(design.written);
  return {std::move(lines.text), std::move(lines.origins), std::move(design.libraries),
          std::move(design.weights)};
}

}  // namespace hdfg::importing
