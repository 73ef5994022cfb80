#include "frontends/import/import_model.h"

#include <algorithm>
#include <climits>
#include <filesystem>

#include "frontends/graphdef/graphdef.h"
#include "frontends/import/code.h"
#include "frontends/import/design_writer.h"
#include "frontends/onnx/onnx.h"
#include "hdfg/activity.h"
#include "hdfg/instantiate/instantiate.h"
#include "hdfg/io/files.h"
#include "hdfg/io/utf8.h"
#include "hdfg/names.h"
#include "hdfg/print/notation.h"
#include "hdfg/print/yaml_text.h"
#include "hdfg/syntax/tensor_text.h"

namespace hdfg::importing {
namespace {

namespace fs = std::filesystem;

std::string node_words(const Operation& operation) {
  if (!operation.name.empty()) return fmt::format("node '{}' ({})", operation.name, operation.type);
  return fmt::format("the {} that gives '{}'", operation.type, operation.outputs.front());
}

/// One attempt to import a model, which it may change.
class Importer {
 public:
  Importer(const std::string& path, Model model, Bindings bindings, const ImportOptions& options,
           DesignReader& reader, OperatorMap& map)
      : path_(path),
        model_(std::move(model)),
        bindings_(std::move(bindings)),
        options_(options),
        reader_(reader),
        map_(map) {}

  Imported run(const DesignFile& file, bool decides_control_flow) {
    warn_of_new_opset();
    take_given_values();

    is_planning_ = true;
    Plan plan = Planner(model_, map_, decides_control_flow).run();
    if (take_deciding_inputs(plan)) plan = Planner(model_, map_, decides_control_flow).run();
    open_instances(plan.steps, is_data_needed(plan) ? INT_MAX : file.depth);
    const Ports ports = declare_inputs(model_, bindings_.inputs);
    is_planning_ = false;
    text_ = write_components(model_, plan, ports, map_);
    for (const std::string& symbol : symbols_of_constants_) {
      if (std::ranges::count(ports.symbols, symbol) == 0) bindings_.dims.erase(symbol);
    }

    const std::string head = head_of(ports, {});
    head_lines_ = static_cast<size_t>(std::ranges::count(head, '\n'));
    source_ = std::make_shared<const Source>(Source{path_ + " (as YAML)", head + text_.components});
    const auto module = std::make_shared<Module>(*reader_.read(source_));
    module->path = path_;
    module->values = text_.weights;
    result_.loaded.program = instantiate(*module, bindings_, result_.loaded.warnings);
    for (Diagnostic& warning : result_.loaded.warnings) warning = in_model_terms(warning);
    result_.templates = module;
    if (!file.path.empty()) result_.written = {head_of(ports, file) + text_.components, given_weights()};
    return std::move(result_);
  }

  /// The node on whose line an error arose, if any.
  [[nodiscard]] const Operation* node_of(const Diagnostic& diagnostic) const {
    std::vector<Remark> remarks = diagnostic.notes;
    remarks.insert(remarks.begin(), diagnostic.main);
    for (const Remark& remark : remarks) {
      const size_t line = static_cast<size_t>(remark.at.line) - head_lines_ - 1;
      if (source_ && remark.at.source == source_ && line < text_.origins.size() &&
          text_.origins[line] != nullptr)
        return text_.origins[line];
    }
    return nullptr;
  }

  [[noreturn]] void rethrow_in_model_terms(const Error& error) const {
    const Diagnostic& raised = error.diagnostic();
    if (node_of(raised) != nullptr || (is_planning_ && !raised.main.at.source))
      throw NotImportable(in_model_terms(raised));
    throw Error(in_model_terms(raised));
  }

 private:
  /// The user has the model and not the design, so a message starts there.
  [[nodiscard]] Diagnostic in_model_terms(Diagnostic diagnostic) const {
    if (const Operation* node = node_of(diagnostic)) {
      diagnostic.notes.insert(diagnostic.notes.begin(), {diagnostic.main.at, "raised here"});
      diagnostic.main.message = print::one_line(node_words(*node)) + ": " + diagnostic.main.message;
    } else if (diagnostic.main.at.source && diagnostic.main.at.source != source_) {
      return diagnostic;
    }
    diagnostic.main.at = whole_file(path_);
    return diagnostic;
  }

  void warn_of_new_opset() {
    const auto newer = std::ranges::find_if(model_.body.operations, [&](const Operation& operation) {
      return operation.version > map_.newest_opset() && operation.type.find('.') == std::string::npos;
    });
    if (map_.newest_opset() == 0 || newer == model_.body.operations.end()) return;
    result_.loaded.warnings.push_back(
        {{whole_file(path_), fmt::format("this model is of opset {}; its operators are taken to mean what "
                                         "they do in opset {}, the newest that this release knows",
                                         newer->version, map_.newest_opset())}});
  }

  void fix(const std::string& name, const Tensor& value) {
    if (std::ranges::count(model_.body.inputs, name) > 0) {
      for (const DeclaredSize& size : model_.declared.at(name).shape.value_or(std::vector<DeclaredSize>())) {
        if (const auto* symbol = std::get_if<std::string>(&size)) symbols_of_constants_.push_back(*symbol);
      }
    }
    make_constant(model_, name, value);
    bindings_.inputs.erase(name);
  }

  /// Values go by the model's own names too. An initializer may also be given as an input, of which it is the
  /// default.
  void take_given_values() {
    const auto is_own = [&](const std::string& name) {
      return model_.constants.contains(name) || std::ranges::count(model_.body.inputs, name) > 0;
    };
    for (const auto& [name, value] : options_.run_inputs) {
      if (!model_.constants.contains(name)) continue;
      fix(name, value);
      result_.loaded.constant_inputs.push_back(name);
    }
    for (const auto& [name, value] : std::exchange(bindings_.param_files, {})) {
      if (is_own(name))
        fix(name, value);
      else
        bindings_.param_files.emplace(name, value);
    }
    for (const auto& [name, value] : std::exchange(bindings_.params, {})) {
      if (is_own(name))
        fix(name, std::holds_alternative<Tensor>(value) ? std::get<Tensor>(value)
                                                        : parse_tensor_text(std::get<std::string>(value)));
      else
        bindings_.params.emplace(name, value);
    }
  }

  /// Says whether there were any.
  bool take_deciding_inputs(const Plan& plan) {
    const std::map<std::string, Decision> decisions = find_decisions(plan.steps, map_);
    std::vector<std::string> deciding = model_.body.inputs;
    std::erase_if(deciding, [&](const std::string& input) { return !decisions.contains(input); });
    for (const std::string& input : deciding) {
      const Decision& decision = decisions.at(input);
      const auto given = options_.run_inputs.find(input);
      const bool is_by_data = decision.is_by_data ||
                              (given != options_.run_inputs.end() && given->second.size() > kMaxLiteralSize);
      if (is_by_data && !options_.sizes_may_follow_data) {
        throw Error({},
                    "the size of a result of {} depends on the data in the input '{}'. Only hdfg-run on the "
                    "target ref can run that; "
                    "--outputs can end the model before that node",
                    node_words(*decision.operation), input);
      }
      if (given == options_.run_inputs.end()) {
        throw Error({},
                    "the input '{0}' decides a shape in {1}, so its value must be known; give it with "
                    "--param '{0}=VALUE'",
                    input, node_words(*decision.operation));
      }
      fix(input, given->second);
      result_.loaded.constant_inputs.push_back(input);
    }
    return !deciding.empty();
  }

  /// Large tensors are known at translation only within one component.
  [[nodiscard]] bool is_data_needed(const Plan& plan) const {
    return std::ranges::any_of(find_decisions(plan.steps, map_), [&](const auto& entry) {
      const auto constant = model_.constants.find(entry.first);
      return entry.second.is_by_data ||
             (constant != model_.constants.end() && !can_be_literal(std::get<Tensor>(constant->second)));
    });
  }

  [[nodiscard]] NamedTensors given_weights() const {
    NamedTensors weights = text_.weights;
    for (const auto& [name, value] : result_.loaded.program.values) weights[name] = value;
    return weights;
  }

  /// The keys before the components. Those of a design that is never saved take as many lines.
  [[nodiscard]] std::string head_of(const Ports& ports, const DesignFile& file) const {
    const bool is_saved = !file.path.empty();
    std::vector<std::string> imports;
    for (const std::string& library : text_.libraries) {
      std::string wanted = map_.import_of(library);
      if (is_saved && is_import_path(wanted))
        wanted = "./" + fs::proximate(wanted, fs::absolute(file.path).parent_path()).string();
      imports.push_back(wanted == library ? library
                                          : fmt::format("{}: {}", print::yaml_scalar(quote_name(library)),
                                                        print::yaml_scalar(wanted)));
    }
    const std::string name = fs::path(path_).filename();
    std::string head = fmt::format(
        "doc: {}\n", print::yaml_scalar(is_utf8(name) ? "Imported from " + name + '.' : "Imported."));
    head += fmt::format("import: [{}]\n", print::comma_list(imports));
    if (!text_.weights.empty())
      head += is_saved ? fmt::format("params: {}\n", print::yaml_scalar(file.tensor_file)) : "\n";
    if (!ports.symbols.empty()) head += "match_symbols: true\n";
    if (!bindings_.dims.empty()) head += "dims:\n";
    for (const auto& [symbol, size] : bindings_.dims)
      head += is_saved ? fmt::format("  {}: {}\n", print::yaml_scalar(quote_name(symbol)), size) : "\n";
    return head + "components:\n";
  }

  const std::string& path_;
  Model model_;
  Bindings bindings_;
  const ImportOptions& options_;
  DesignReader& reader_;
  OperatorMap& map_;
  std::vector<std::string> symbols_of_constants_;
  bool is_planning_ = false;
  DesignText text_;
  size_t head_lines_ = 0;
  std::shared_ptr<const Source> source_;
  Imported result_;
};

}  // namespace

bool is_model_file(const std::string& path) {
  const std::string extension = extension_of(path);
  return extension == ".onnx" || extension == ".pb" || extension == ".pbtxt";
}

Model read_model(const std::string& path, const ImportOptions& options) try {
  Model model =
      extension_of(path) == ".onnx" ? read_onnx(path, options.outputs) : read_graphdef(path, options.outputs);
  drop_unused(model.body);
  if (!options.outputs.empty()) {
    const std::vector<std::string> read = reads_of(model.body);
    std::erase_if(model.body.inputs,
                  [&](const std::string& input) { return std::ranges::count(read, input) == 0; });
  }
  for (const auto& [input, shape] : options.shapes) set_shape(model, input, shape);
  return model;
} catch (Error& error) {
  error.locate(whole_file(path));
  throw;
}

Imported import_model(const std::string& path, const Bindings& bindings,
                      const std::vector<std::string>& include_folders, const ImportOptions& options,
                      const DesignFile& file) {
  const Activity activity("importing");
  const Model model = read_model(path, options);
  DesignReader reader(include_folders);
  OperatorMap map(model.format, options.operator_maps, reader);
  Importer rolled(path, model, bindings, options, reader, map);
  try {
    return rolled.run(file, false);
  } catch (const Error& error) {
    // A shape may differ between the branches of an If, or the passes of a Loop.
    const Operation* node = rolled.node_of(error.diagnostic());
    if (node == nullptr || bodies_in(*node).empty()) rolled.rethrow_in_model_terms(error);
  }
  Importer unrolled(path, model, bindings, options, reader, map);
  try {
    return unrolled.run(file, true);
  } catch (const Error& error) {
    unrolled.rethrow_in_model_terms(error);
  }
}

}  // namespace hdfg::importing
