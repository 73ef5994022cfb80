#include "cli/design_options.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "frontends/import/import_model.h"
#include "frontends/load.h"
#include "hdfg/instantiate/instantiate.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/io/utf8.h"

namespace hdfg {
namespace {

DType parse_type_option(const std::string& name, const std::string& text) {
  if (const std::optional<DType> type = parse_type(text)) return *type;
  std::string names;
  for (const DTypeInfo& row : all_types()) names += fmt::format(" {}", row.name);
  throw UsageError(fmt::format("--type {}: '{}' is none of{}", name, text, names));
}

bool any_loose(const GivenTensors& tensors) {
  return std::ranges::any_of(tensors, [](const auto& entry) { return entry.second.is_loose(); });
}

/// With `firm_only`, leaves out the tensors whose type or rank is still to be settled.
Bindings with_params(Bindings bindings, const GivenTensors& params, bool firm_only) {
  for (const auto& [name, given] : params) {
    if (!firm_only || !given.is_loose()) bindings.params.insert_or_assign(name, given.tensor);
  }
  return bindings;
}

Bindings with_inputs(Bindings bindings, const GivenTensors& inputs, bool has_steps, bool firm_only) {
  for (const auto& [name, given] : inputs) {
    if (!firm_only || !given.is_loose())
      bindings.inputs[name] = {given.tensor.type(), given.tensor.shape(), has_steps};
  }
  return bindings;
}

/// If no size will do, the first refusal is as good as any.
Loaded load_with_made_up_dims(const std::string& path, Bindings bindings,
                              const std::vector<std::string>& include_folders, const ImportOptions& options) {
  std::exception_ptr first_refusal;
  for (const int64_t size : {8, 16, 12, 32, 60, 9, 2, 1}) {
    bindings.other_dims = size;
    try {
      return load(path, bindings, include_folders, options);
    } catch (const Error&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  std::rethrow_exception(first_refusal);
}

}  // namespace

void DesignOptions::declare(Command& command, const std::string& outputs_option) {
  outputs_option_ = outputs_option;
  command.option({"DESIGN", "",
                  "A .yaml design; a stored graph: .hdfg, .txtpb or .json;\nan ONNX model; or a frozen "
                  "TensorFlow graph: .pb or .pbtxt"},
                 path_);
  command.group("Design options");
  command.option({"--top", "NAME", "The top component; for the cpp target, one for each entry point"}, tops_);
  command.option({"--dim", "NAME=SIZE", "Fix a dimension of the top component"}, dims_);
  command.option({"--type", "T=TYPE", "Fix a type variable of the top component"}, types_);
  command.option({"--param", "NAME=VALUE",
                  "Give a param, a state's first value or a constant input, by flat\nname: 0.5, [1, 2], "
                  "same, or a tensor file"},
                 params_);
  command.option({"--params", "FILE", "Give many, from an .npz or .safetensors file"}, param_files_);
  command.option({"-I", "DIR", "Look for libraries and targets here first"}, include_folders_);
  command.flag("--strict", "Treat warnings as errors", strict_);
  command.group("Model options");
  command.option({outputs_option, "NAME,NAME", "Compute these tensors, instead of the model's own outputs"},
                 outputs_);
  command.option({"--shape", "NAME=SHAPE", "Declare an input's shape anew: x=[batch,3,224,224]"}, shapes_);
  command.option({"--ops", "FILE", "An operator map, for operators of your own"}, operator_maps_);
}

ImportOptions DesignOptions::import_options() const {
  if (!importing::is_model_file(path()) && !(outputs_.empty() && shapes_.empty() && operator_maps_.empty()))
    throw UsageError(outputs_option_ + ", --shape and --ops are for ONNX models and TensorFlow graphs");
  ImportOptions options{.operator_maps = operator_maps_, .shapes = parse_assignments(shapes_, "--shape")};
  for (const std::string& list : outputs_) {
    for (const std::string& name : split_at_commas(list)) options.outputs.push_back(name);
  }
  return options;
}

const std::string& DesignOptions::path() const {
  if (path_.empty()) throw UsageError("no design is named");
  return path_;
}

bool DesignOptions::fixes_anything() const {
  return !(tops_.empty() && dims_.empty() && types_.empty() && params_.empty() && param_files_.empty() &&
           outputs_.empty() && shapes_.empty() && operator_maps_.empty());
}

Bindings DesignOptions::parse_bindings(GivenTensors& param_files) const {
  if (std::ranges::count(tops_, "") > 0) throw UsageError("--top is given an empty value");
  Bindings bindings{.top = tops_.empty() ? "" : tops_.front()};
  for (const auto& [name, size] : parse_assignments(dims_, "--dim"))
    bindings.dims[name] = parse_integer(size, 0, "--dim " + name);
  for (const auto& [name, type] : parse_assignments(types_, "--type"))
    bindings.types[name] = parse_type_option(name, type);
  for (const auto& [name, value] : parse_assignments(params_, "--param")) {
    if (is_tensor_file(value)) {
      param_files.emplace(name, read_given(name, value));
    } else {
      if (!is_utf8(value)) throw UsageError(fmt::format("--param {}: the value is not valid UTF-8", name));
      bindings.params.emplace(name, value);
    }
  }
  for (const std::string& file : param_files_) {
    if (file.find('=') != std::string::npos && !std::filesystem::exists(file))
      throw Error({}, "--params takes a file of many; for one, write --param {}", file);
    for (const auto& [name, tensor] : read_tensors(file)) bindings.param_files.insert_or_assign(name, tensor);
  }
  return bindings;
}

void DesignOptions::refuse_several_tops() const {
  if (!has_several_tops()) return;
  throw UsageError(
      "a second --top is for hdfg-translate --target cpp, whose instance can have several run functions; "
      "here, give one --top at a time");
}

Program DesignOptions::load() const {
  GivenTensors no_inputs;
  return load(no_inputs, {});
}

Program DesignOptions::load(GivenTensors& inputs, const RunSetting& setting) const {
  refuse_several_tops();
  const std::string& design = path();
  GivenTensors params;
  const Bindings bindings = parse_bindings(params);
  ImportOptions options = import_options();
  options.sizes_may_follow_data = setting.is_interpreted;
  for (const auto& [name, given] : inputs) options.run_inputs.emplace(name, given.tensor);
  // A model fits a loose value to its input by itself, and may need it to be read at all.
  const bool is_model = importing::is_model_file(design);
  const auto load_with = [&](bool firm_only) {
    const Bindings all = with_inputs(with_params(bindings, params, firm_only && !is_model), inputs,
                                     setting.steps.has_value(), firm_only);
    if (setting.make_up_dims) return load_with_made_up_dims(design, all, include_folders_, options);
    return hdfg::load(design, all, include_folders_, options);
  };
  if (any_loose(params) || any_loose(inputs)) {
    Program sketch;
    try {
      sketch = load_with(/*firm_only=*/true).program;
    } catch (const Error&) {
      // The design may need the very sizes that were held back. A real mistake is reported by the load below.
      sketch.top = std::make_shared<const Graph>();
    }
    settle(params, *sketch.top, std::nullopt);
    settle(inputs, *sketch.top, setting.steps);
  }
  Loaded loaded = load_with(/*firm_only=*/false);
  for (const std::string& name : loaded.constant_inputs) inputs.erase(name);
  warn(loaded.warnings);
  return std::move(loaded.program);
}

std::vector<Program> DesignOptions::load_each_top() const {
  if (!has_several_tops()) return {load()};
  static_cast<void>(import_options());
  if (importing::is_model_file(path()))
    throw UsageError("a model has one top; for several, write a design that imports it");
  for (const std::string& top : tops_) {
    if (std::ranges::count(tops_, top) > 1) throw UsageError(fmt::format("--top {} is given twice", top));
  }
  GivenTensors params;
  const Bindings bindings = parse_bindings(params);
  const std::shared_ptr<const Module> design = load_templates(path(), include_folders_);
  std::vector<Diagnostic> warnings;
  if (any_loose(params)) {
    std::vector<Program> sketches;
    try {
      sketches = instantiate_each(*design, tops_, with_params(bindings, params, true), warnings);
    } catch (const Error&) {
      sketches.clear();  // As in `load`, a real mistake is reported below.
    }
    std::vector<const Graph*> graphs;
    graphs.reserve(sketches.size());
    for (const Program& sketch : sketches) graphs.push_back(sketch.top.get());
    settle(params, graphs, std::nullopt);
    warnings.clear();
  }
  std::vector<Program> programs =
      instantiate_each(*design, tops_, with_params(bindings, params, false), warnings);
  warn(warnings);
  return programs;
}

WrittenDesign DesignOptions::import_as_design(const std::string& output, const std::string& tensor_file,
                                              int depth) const {
  refuse_several_tops();
  GivenTensors params;
  const Bindings bindings = parse_bindings(params);
  importing::Imported imported =
      importing::import_model(path(), with_params(bindings, params, false), include_folders_,
                              import_options(), {output, tensor_file, depth});
  warn(imported.loaded.warnings);
  return std::move(imported.written);
}

void DesignOptions::warn(const std::vector<Diagnostic>& warnings) const {
  for (const Diagnostic& warning : warnings) {
    if (strict_ && &warning == &warnings.back()) throw Error(warning);
    print_message(render(warning, strict_ ? "error" : "warning"));
  }
}

void DesignOptions::write(std::span<const FileToWrite> files) const {
  for (const FileToWrite& file : files) {
    std::error_code is_new;
    if (!std::filesystem::equivalent(file.path, path(), is_new)) continue;
    throw Error(whole_file(file.path), "this output would replace the design itself; give it another name");
  }
  write_files(files);
}

void DesignOptions::write(const std::string& path, std::string_view content) const {
  write(std::array{FileToWrite{path, content}});
}

std::map<std::string, std::string> parse_assignments(const std::vector<std::string>& items,
                                                     std::string_view option) {
  std::map<std::string, std::string> values;
  for (const std::string& item : items) {
    const size_t equals = item.find('=');
    const std::string name = item.substr(0, equals);
    if (equals == std::string::npos || name.empty() || !is_utf8(name)) {
      throw UsageError(fmt::format("{} takes NAME=VALUE, not '{}'", option, item));
    }
    if (!values.emplace(name, item.substr(equals + 1)).second)
      throw UsageError(fmt::format("{} {} is given twice", option, name));
  }
  return values;
}

std::vector<std::string> split_at_commas(const std::string& list) {
  std::istringstream stream(list);
  std::vector<std::string> items;
  for (std::string item; std::getline(stream >> std::ws, item, ',');) items.push_back(item);
  return items;
}

void require_extension(const std::string& path, std::initializer_list<std::string_view> extensions) {
  if (path.empty() || std::ranges::count(extensions, extension_of(path)) > 0) return;
  std::string list;
  for (const std::string_view extension : extensions) list += fmt::format(" {}", extension);
  throw UsageError(fmt::format("the extension of '{}' must say its format:{}", path, list));
}

}  // namespace hdfg
